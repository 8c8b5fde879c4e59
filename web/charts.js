// The last minutes as line charts, which share one cursor.

/** @import { Figure, Point } from "./types.js" */
import { h, redraw } from "./dom.js";
import { clock, count, percent, span } from "./format.js";

/**
 * @typedef {{name: string, look: string, of: (point: Point) => Figure}} Series
 * @typedef {{title: string, unit: string, series: Series[], format: (n: Figure) => string,
 *   top?: number}} Chart
 */

/** @type {(part: number, all: number) => Figure} */
const share = (part, all) => (all > 0 ? Math.min(1, part / all) : null);

/** @type {Chart[]} */
const charts = [
  {
    title: "Hit ratio",
    unit: "of reads",
    format: percent,
    top: 1,
    series: [
      { name: "Both tiers", look: "hit filled", of: (p) => share(p.local + p.shared, p.reads) },
      { name: "Local", look: "plain dashed", of: (p) => share(p.local, p.reads) },
      {
        name: "Filtered or merged",
        look: "spared dotted",
        of: (p) => share(p.filtered + p.merged, p.reads),
      },
    ],
  },
  {
    title: "Database load",
    unit: "a second",
    format: count,
    series: [
      { name: "Queries", look: "load filled", of: (p) => p.queries },
      { name: "Keys", look: "plain dashed", of: (p) => p.loaded },
      { name: "Shed or failed", look: "bad dotted", of: (p) => p.shed + p.failed },
    ],
  },
  {
    title: "Latency",
    unit: "of misses and queries",
    format: span,
    series: [
      { name: "Miss p99", look: "spared", of: (p) => p.miss_p99_ms },
      { name: "Miss p50", look: "spared dotted", of: (p) => p.miss_p50_ms },
      { name: "Query p99", look: "load dashed", of: (p) => p.query_p99_ms },
      { name: "Query p50", look: "plain dashdot", of: (p) => p.query_p50_ms },
    ],
  },
];

const [height, left, ceiling, floor] = [150, 48, 8, 128];
const longestGap = 3000;

/** The time that is pointed at, or null for the present. @type {number | null} */
let cursor = null;

/** @param {number | null} time */
function pointAt(time) {
  if (time === cursor) return;
  cursor = time;
  redraw();
}

/** A round number no less than it, whose half is round too. @param {number} n */
function roundUp(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * ([1, 2, 3, 4, 6, 8].find((digit) => digit * power >= n) ?? 10);
}

/** The stretches in which a series has values. @param {Point[]} points @param {Series} series */
function runsOf(points, { of }) {
  /** @type {[number, number][][]} */
  const runs = [];
  let last = -Infinity;
  for (const point of points) {
    const value = of(point);
    if (value != null) {
      if (point.time - last > longestGap) runs.push([]);
      runs[runs.length - 1].push([point.time, value]);
    }
    last = value == null ? -Infinity : point.time;
  }
  return runs;
}

/** @param {Chart} chart @param {Point[]} points @param {number} width */
function chartView({ title, unit, series, format, top: fixedTop }, points, width) {
  const now = points.at(-1)?.time ?? Date.now();
  const length = Math.max(30_000, now - (points[0]?.time ?? now));
  const top =
    fixedTop ?? roundUp(Math.max(1, ...series.flatMap(({ of }) => points.map((p) => of(p) ?? 0))));
  const right = width - 4;
  const x = (/** @type {number} */ time) =>
    +(right - ((now - time) / length) * (right - left)).toFixed(1);
  const y = (/** @type {number} */ value) =>
    +(floor - (value / top) * (floor - ceiling)).toFixed(1);
  const indexAt = (/** @type {number} */ time) =>
    Math.max(
      0,
      points.findLastIndex((p) => p.time <= time + 500),
    );
  const index = indexAt(cursor ?? now);
  /** @type {Point | undefined} */
  const point = points[index];
  const values = series.map(({ of }) => (point ? of(point) : null));

  const every =
    [10, 15, 30, 60, 120].find((s) => (s * 1000 * (right - left)) / length >= (s < 60 ? 72 : 52)) ??
    300;
  const times = [];
  for (let time = now - (now % (every * 1000)); x(time) > left + 8; time -= every * 1000) {
    if (x(time) < width - 26) times.push(time);
  }

  /** @param {Series} one */
  function lineView(one) {
    const runs = runsOf(points, one);
    const trace = (/** @type {number[][]} */ run) =>
      run.map(([t, v]) => `${x(t)} ${y(v)}`).join("L");
    const area = (/** @type {number[][]} */ run) =>
      `M${x(run[0][0])} ${floor}L${trace(run)}V${floor}z`;
    const value = point && cursor !== null ? one.of(point) : null;
    return h(
      "g",
      { class: one.look },
      one.look.includes("filled") && h("path", { class: "area", d: runs.map(area).join("") }),
      // The "h0" makes a dot of a lone value.
      h("path", { class: "line", d: runs.map((run) => `M${trace(run)}h0`).join("") }),
      point && value != null && h("circle", { cx: x(point.time), cy: y(value), r: 3.5 }),
    );
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    /** @type {Record<string, number>} */
    const moves = {
      ArrowLeft: -1,
      ArrowDown: -1,
      ArrowRight: 1,
      ArrowUp: 1,
      PageDown: -30,
      PageUp: 30,
      Home: -1e6,
      End: 1e6,
    };
    if (!(event.key in moves) || !point || event.altKey || event.metaKey) return;
    event.preventDefault();
    pointAt(points[Math.max(0, Math.min(points.length - 1, index + moves[event.key]))].time);
  }

  /** @param {PointerEvent & {currentTarget: Element}} event */
  function follow({ clientX, currentTarget }) {
    const offset = clientX - currentTarget.getBoundingClientRect().left;
    pointAt(points[indexAt(now - ((right - offset) / (right - left)) * length)]?.time ?? null);
  }

  const told = series.map(({ name }, i) => `${name} ${format(values[i])}`).join(", ");
  return h(
    "section",
    { class: "card chart" },
    h(
      "header",
      {},
      h("h2", {}, title),
      h("p", { class: "note" }, cursor !== null && point ? `at ${clock(point.time)}` : unit),
    ),
    h(
      "div",
      {
        role: "slider",
        tabindex: 0,
        "aria-label": `${title} over time`,
        "aria-valuemin": 0,
        "aria-valuemax": Math.max(0, points.length - 1),
        "aria-valuenow": index,
        "aria-valuetext": point ? `${clock(point.time)}: ${told}` : "No figures yet",
        onkeydown,
        onpointermove: follow,
        onpointerdown: follow,
        onpointerleave: (event) => event.pointerType === "touch" || pointAt(null),
        // Pinned, or a screen reader would speak each new second.
        onfocus: () => pointAt(cursor ?? point?.time ?? null),
        onblur: () => pointAt(null),
      },
      h(
        "svg",
        { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
        [0, top / 2, top].map((value) => [
          h("path", { class: "grid", d: `M${left} ${y(value)}H${right}` }),
          h(
            "text",
            { class: "hint last", x: left - 6, y: y(value) + 4 },
            value ? format(value).replace(".0%", "%") : "0",
          ),
        ]),
        times.map((time) => [
          h("path", { class: "grid", d: `M${x(time)} ${floor}v4` }),
          h(
            "text",
            { class: "hint mid", x: x(time), y: height - 4 },
            clock(time).slice(0, every < 60 ? 8 : 5),
          ),
        ]),
        cursor !== null &&
          point &&
          h("path", { class: "cursor", d: `M${x(point.time)} ${ceiling}V${floor}` }),
        series.toReversed().map(lineView),
      ),
    ),
    h(
      "dl",
      {},
      series.map(({ name, look }, i) =>
        h(
          "div",
          {},
          h(
            "dt",
            {},
            h(
              "svg",
              { class: look, viewBox: "0 0 16 4", "aria-hidden": "true" },
              h("path", { class: "line", d: "M1 2h14" }),
            ),
            name,
          ),
          h("dd", {}, format(values[i])),
        ),
      ),
    ),
  );
}

/** @param {Point[]} points @param {number} width Of one chart. */
export const chartsView = (points, width) => charts.map((chart) => chartView(chart, points, width));
