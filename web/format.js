/** @typedef {number | null | undefined} Figure */

const unknown = "–";
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const time = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const day = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });

/** A count or a rate. @param {Figure} n */
export function count(n) {
  if (n == null) return unknown;
  if (n > 0 && n < 0.1) return "<0.1";
  if (n < 10) return short.format(Math.round(n * 10) / 10);
  return (n < 100_000 ? whole : compact).format(n);
}

/** @param {number} n @param {string} noun */
export const plural = (n, noun, many = `${noun}s`) => `${count(n)} ${n === 1 ? noun : many}`;

/** Rounds down, so that only all is 100%. @param {Figure} share */
export const percent = (share) =>
  share == null ? unknown : `${(Math.floor(share * 1000 + 1e-6) / 10).toFixed(1)}%`;

/** @param {Figure} n @param {[string, number][]} units From the smallest. */
function scaled(n, units) {
  if (n == null) return unknown;
  const [unit, size] = units.findLast(([, size]) => n >= size * 0.9995) ?? units[0];
  return `${short.format(n / size)}\u00a0${unit}`;
}

/** @param {Figure} n */
export const bytes = (n) =>
  scaled(
    n,
    ["B", "kB", "MB", "GB", "TB"].map((unit, power) => [unit, 1000 ** power]),
  );

const spans = Object.entries({ ms: 1, s: 1000, min: 60_000, h: 3_600_000, d: 86_400_000 });

/** As "1.5 s", and from a minute on as "8 min 20 s". @param {Figure} ms */
export function span(ms) {
  if (ms == null || ms < 60_000) return scaled(ms && Math.round(ms * 100) / 100, spans.slice(0, 2));
  const index = spans.findLastIndex(([, size]) => ms >= size);
  const [[minor, small], [major, large]] = spans.slice(index - 1);
  const rest = Math.floor((ms % large) / small);
  return `${Math.floor(ms / large)}\u00a0${major}${rest ? `\u00a0${rest}\u00a0${minor}` : ""}`;
}

/** A span exactly, as a request spells it. @param {number} ms */
export function spanText(ms) {
  const [unit, size] = spans.findLast(([, size]) => ms % size === 0) ?? spans[0];
  return `${ms / size}${unit === "min" ? "m" : unit}`;
}

/** @param {number} ms */
export const clock = (ms) => time.format(ms);

/** With the day, unless that is today. @param {number} ms */
export const moment = (ms) =>
  day.format(ms) === day.format(Date.now()) ? clock(ms) : `${day.format(ms)} ${clock(ms)}`;

/** `cache_only` as "Cache only". @param {string} name */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
