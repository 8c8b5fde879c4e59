// The diagram of where reads end. Each outcome is a lane that runs through the stages, and turns
// off after the one that decides it. On a narrow screen the same drawing is transposed.

/** @import { View } from "./dom.js" */
/** @import { Scenario, Status } from "./types.js" */
import { post } from "./api.js";
import { h } from "./dom.js";
import { count, plural, span } from "./format.js";
import { attempt } from "./notices.js";
import { button, icon } from "./widgets.js";

/**
 * @typedef {{name: string, hint: string, rate: number, tone: string}} Lane
 * @typedef {{name: string, detail: string, lanes: Lane[], state?: string}} Stage
 */

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** @param {Status} status @returns {Stage[]} */
function stagesOf({ flow, caches, sources, shared }) {
  /** @type {(name: string, hint: string, rate: number, tone: string) => Lane} */
  const lane = (name, hint, rate, tone) => ({ name, hint, rate: Math.max(0, rate), tone });
  const filters = caches.filter((cache) => cache.filter).length;
  const breakers = caches.filter((cache) => cache.breakers_open > 0).length;
  const isFailing = sources.some(({ level }) => level === "error" || level === "critical");
  return [
    {
      name: "Local tier",
      detail: plural(sum(caches.map((cache) => cache.entries)), "entry", "entries"),
      lanes: [lane("Local hits", "from memory", flow.local, "hit")],
    },
    {
      name: "Filter",
      detail: filters > 0 ? `on ${plural(filters, "cache")}` : "not in use",
      state: filters > 0 ? "" : "unused",
      lanes: [lane("Filtered", "no such key", flow.filtered, "spared")],
    },
    {
      name: "Shared tier",
      detail: !shared
        ? "not in use"
        : shared.trouble
          ? "in trouble"
          : `log lag ${span(shared.lag_ms)}`,
      state: !shared ? "unused" : shared.trouble ? "failing" : "",
      lanes: [lane("Shared hits", "from the store", flow.shared, "hit")],
    },
    {
      name: "Guards",
      detail:
        breakers > 0
          ? `${plural(breakers, "breaker")} open`
          : `${count(sum(sources.map((source) => source.waiting)))} waiting`,
      state: breakers > 0 ? "failing" : "",
      lanes: [
        lane("Merged", "joined a load", flow.merged, "spared"),
        lane("Shed", "turned away", flow.shed, "bad"),
      ],
    },
    {
      name: sources.length > 1 ? "Sources" : "Source",
      detail: `${count(flow.queries)} queries/s${isFailing ? ", in trouble" : ""}`,
      state: isFailing ? "failing" : "",
      lanes: [
        lane("Loaded", "from the source", flow.loaded - flow.failed, "load"),
        lane("Failed", "load went wrong", flow.failed, "bad"),
      ],
    },
    {
      name: "Stand-ins",
      detail: "if shed, failed or slow",
      lanes: [
        lane("Stale", "an old value", flow.stale, "standin"),
        lane("Fallback", "a fixed value", flow.fallback, "standin"),
      ],
    },
  ];
}

/**
 * "Along" is the way that reads travel, and "across" the way that lanes turn off.
 * Along: `lead` comes before the first stage, `head` and `tail` around each one's lanes, and a lane
 * takes a `step`. Across: the lanes run from `top`, take up to `trunk`, and stop at `end`.
 * @typedef {{isTall: boolean} & Record<"width" | "lead" | "head" | "tail" | "step" | "top"
 *   | "trunk" | "end" | "widest", number>} Frame
 */

/** @param {number} room @param {number} lanes @returns {Frame} */
function frameFor(room, lanes) {
  const isTall = room < 860;
  const width = isTall ? room : Math.max(room, 1080);
  const step = isTall ? 42 : (width - 112) / lanes;
  const sizes = isTall
    ? { lead: 40, head: 18, tail: 14, top: 6, trunk: 66, end: 112, widest: 34 }
    : { lead: 112, head: 0, tail: 0, top: 52, trunk: 100, end: 186, widest: 70 };
  return { isTall, width, step, ...sizes };
}

/** @type {(frame: Frame, along: number, across: number) => string} */
const at = ({ isTall }, along, across) =>
  (isTall ? [across, along] : [along, across]).map((n) => n.toFixed(1)).join(" ");

/** @type {(x: number, y: number, kind: string, ...text: View[]) => View} */
const label = (x, y, kind, ...text) => h("text", { x, y, class: kind }, text);

/** @type {(frame: Frame, along: number, name: string, detail: string, indent?: number) => View} */
const caption = ({ isTall, trunk }, along, name, detail, indent = trunk + 18) =>
  isTall
    ? label(indent, along + 4, "title", name, h("tspan", { class: "hint", dx: 8 }, detail))
    : [label(along - 2, 16, "title", name), label(along - 2, 33, "hint", detail)];

/**
 * @param {Frame} frame
 * @param {Lane} lane
 * @param {Record<"start" | "turn" | "middle" | "size", number>} course
 */
function laneView(frame, { name, hint, rate, tone }, { start, turn, middle, size }) {
  const { isTall, width, end } = frame;
  const radius = size / 2 + (isTall ? 6 : 18);
  const bend = `A${radius} ${radius} 0 0 ${isTall ? 0 : 1} ${at(frame, turn, middle + radius)}`;
  const run = `M${at(frame, start, middle)}L${at(frame, turn - radius, middle)}`;
  const d = `${run}${bend}L${at(frame, turn, end)}`;
  const mouth = `M${at(frame, turn - size / 2 - 3, end)}L${at(frame, turn + size / 2 + 3, end)}`;
  const figure = [count(rate), h("tspan", { class: "unit" }, " /s")];
  return h(
    "g",
    { class: `lane ${rate > 0 ? tone : "idle"}` },
    h("path", { class: "pipe", d, "stroke-width": size }),
    h("path", { class: "drops", d, "stroke-width": Math.min(4, size) }),
    h("path", { class: "mouth", d: mouth }),
    isTall
      ? [
          label(end + 12, turn - 2, "name", name),
          label(end + 12, turn + 13, "hint", hint),
          label(Math.min(width, 420), turn + 5, "rate last", figure),
        ]
      : [
          label(turn, end + 26, "rate mid", figure),
          label(turn, end + 45, "name mid", name),
          label(turn, end + 61, "hint mid", hint),
        ],
  );
}

/** @param {Status} status @param {number} room */
function diagram(status, room) {
  const stages = stagesOf(status);
  const lanes = stages.flatMap((stage) => stage.lanes);
  const frame = frameFor(room, lanes.length);
  const { isTall, width, lead, head, tail, step, top, trunk, end, widest } = frame;
  // These reads are counted in other lanes too, so theirs start at their own stage.
  const standIns = stages[stages.length - 1].lanes;
  const trunkLanes = lanes.filter((lane) => !standIns.includes(lane));

  // By the square root, or the few reads that reach the source would not show beside the hits.
  const roots = sum(trunkLanes.map((lane) => Math.sqrt(lane.rate)));
  const gap = 2;
  const scale = (trunk - trunkLanes.length * (gap + 1)) / Math.max(roots, 10);
  const thickness = (/** @type {Lane} */ lane) =>
    1 + Math.min(widest, scale * Math.sqrt(lane.rate));

  const pipes = [];
  /** @type {View[]} */
  const gates = [];
  let along = lead;
  for (const { name, detail, state, lanes: own } of stages) {
    const gate = along;
    const isApart = own === standIns;
    const bundle = isApart ? standIns : trunkLanes;
    const depth = (/** @type {Lane} */ lane) =>
      top + sum(bundle.slice(bundle.indexOf(lane) + 1).map((later) => thickness(later) + gap));
    const start = isApart ? gate : isTall ? 24 : 0;
    along += head;
    for (const lane of own) {
      const size = thickness(lane);
      pipes.push(
        laneView(frame, lane, {
          start,
          turn: along + step / 2,
          middle: depth(lane) + size / 2,
          size,
        }),
      );
      along += step;
    }
    along += tail;
    const reach = Math.max(top + 16, depth(own[0]) + thickness(own[0]));
    const link = `M${at(frame, gate - tail - step / 2, top + 1)}L${at(frame, gate, top + 1)}`;
    gates.push(
      isApart && h("path", { class: "link", d: link }),
      h(
        "g",
        { class: `stage ${state ?? ""}` },
        h("path", { d: `M${at(frame, gate, top - 4)}L${at(frame, gate, reach + 4)}` }),
        caption(frame, gate, name, detail),
      ),
    );
  }

  const reads = count(status.flow.reads);
  const told = lanes.map((lane) => `${lane.name} ${count(lane.rate)}`).join(", ");
  return h(
    "svg",
    {
      viewBox: `0 0 ${width} ${isTall ? along - tail : end + 66}`,
      role: "img",
      "aria-label": `Of ${reads} reads a second: ${told}.`,
    },
    pipes,
    gates,
    caption(frame, isTall ? 9 : 2, "Reads", `${reads} /s`, top),
  );
}

/** @param {Status} status @param {number} room The width that it may take. */
export function flowView(status, room) {
  const { passed, copied } = status.flow;
  const redis = `Also ${count(passed)} commands/s for Redis, ${count(copied)} of them answered by a copy. `;
  return [
    h(
      "header",
      {},
      h("h2", {}, "Where reads end"),
      h("p", { class: "note" }, passed > 0 && redis, "Widths go by the square root of the rate."),
    ),
    diagram(status, room),
  ];
}

/** @param {Scenario[]} scenarios */
export const scenariosView = (scenarios) =>
  scenarios.map(({ name, title, text, is_running }) =>
    h(
      "div",
      { key: name, class: is_running ? "scenario running" : "scenario" },
      button([icon("play"), title], () => is_running || attempt(() => post("scenario", { name })), {
        class: "primary",
        "aria-disabled": String(is_running),
        "aria-describedby": `scenario-${name}`,
      }),
      h("span", { role: "status" }, is_running && "Running…"),
      h("p", { id: `scenario-${name}` }, text),
    ),
  );
