// The diagram of where reads end. Each outcome is a lane that runs through the stages, and turns
// off after the one that decides it. On a narrow screen the same drawing is transposed.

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

/** @param {Status} status @returns {Stage[]} */
function stagesOf({ flow, caches, sources, shared }) {
  /** @type {(name: string, hint: string, rate: number, tone: string) => Lane} */
  const lane = (name, hint, rate, tone) => ({ name, hint, rate: Math.max(0, rate), tone });
  const sum = (/** @type {number[]} */ numbers) => numbers.reduce((a, b) => a + b, 0);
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

/** @param {Status} status @param {number} room */
function diagram(status, room) {
  const isTall = room < 860;
  const stages = stagesOf(status);
  const lanes = stages.flatMap((stage) => stage.lanes);
  const standIns = stages[stages.length - 1].lanes;
  const trunkLanes = lanes.filter((lane) => !standIns.includes(lane));

  // "Along" is the way that reads travel, and "across" the way that lanes turn off.
  const width = isTall ? room : Math.max(room, 1080);
  const { lead, head, tail, step, top, trunk, end } = isTall
    ? { lead: 40, head: 18, tail: 14, step: 42, top: 6, trunk: 66, end: 112 }
    : {
        lead: 112,
        head: 0,
        tail: 0,
        step: (width - 112) / lanes.length,
        top: 52,
        trunk: 100,
        end: 186,
      };
  /** @type {(along: number, across: number) => string} */
  const at = (along, across) =>
    (isTall ? [across, along] : [along, across]).map((n) => n.toFixed(1)).join(" ");
  /** @type {(x: number, y: number, kind: string, ...text: import("./dom.js").View[]) => import("./dom.js").View} */
  const label = (x, y, kind, ...text) => h("text", { x, y, class: kind }, text);

  // By the square root, or the few reads that reach the source would not show beside the hits.
  const roots = trunkLanes.reduce((sum, lane) => sum + Math.sqrt(lane.rate), 0);
  const gap = 2;
  const scale = (trunk - trunkLanes.length * (gap + 1)) / Math.max(roots, 10);
  const widest = isTall ? 34 : 70;
  const thickness = (/** @type {Lane} */ lane) =>
    1 + Math.min(widest, scale * Math.sqrt(lane.rate));

  const pipes = [];
  const marks = [];
  let along = lead;
  for (const stage of stages) {
    const gate = along;
    const bundle = stage.lanes === standIns ? standIns : trunkLanes;
    const depth = (/** @type {Lane} */ lane) =>
      bundle
        .slice(bundle.indexOf(lane) + 1)
        .reduce((sum, other) => sum + thickness(other) + gap, top);
    const [first] = stage.lanes;
    const reach = Math.max(top + 16, depth(first) + thickness(first));
    along += head;
    for (const lane of stage.lanes) {
      const size = thickness(lane);
      const middle = depth(lane) + size / 2;
      const turn = along + step / 2;
      const radius = size / 2 + (isTall ? 6 : 18);
      const start = stage.lanes === standIns ? gate : isTall ? 24 : 0;
      const d = `M${at(start, middle)}L${at(turn - radius, middle)}A${radius} ${radius} 0 0 ${isTall ? 0 : 1} ${at(turn, middle + radius)}L${at(turn, end)}`;
      const tone = lane.rate > 0 ? lane.tone : "idle";
      const figure = [count(lane.rate), h("tspan", { class: "unit" }, " /s")];
      pipes.push(
        h(
          "g",
          { class: `lane ${tone}` },
          h("path", { class: "pipe", d, "stroke-width": size }),
          h("path", { class: "drops", d, "stroke-width": Math.min(4, size) }),
          h("path", {
            class: "mouth",
            d: `M${at(turn - size / 2 - 3, end)}L${at(turn + size / 2 + 3, end)}`,
          }),
          isTall
            ? [
                label(end + 12, turn - 2, "name", lane.name),
                label(end + 12, turn + 13, "hint", lane.hint),
                label(Math.min(width, 420), turn + 5, "rate last", figure),
              ]
            : [
                label(turn, end + 26, "rate mid", figure),
                label(turn, end + 45, "name mid", lane.name),
                label(turn, end + 61, "hint mid", lane.hint),
              ],
        ),
      );
      along += step;
    }
    along += tail;
    if (stage.lanes === standIns) {
      pipes.push(
        h("path", {
          class: "link",
          d: `M${at(gate - tail - step / 2, top + 2)}L${at(gate, top + 2)}`,
        }),
      );
    }
    marks.push(
      h(
        "g",
        { class: `stage ${stage.state ?? ""}` },
        h("path", { d: `M${at(gate, top - 4)}L${at(gate, reach + 4)}` }),
        isTall
          ? label(
              trunk + 18,
              gate + 4,
              "title",
              stage.name,
              h("tspan", { class: "hint", dx: 8 }, stage.detail),
            )
          : [label(gate - 3, 16, "title", stage.name), label(gate - 3, 33, "hint", stage.detail)],
      ),
    );
  }

  const reads = `${count(status.flow.reads)} /s`;
  const told = lanes.map((lane) => `${lane.name} ${count(lane.rate)}`).join(", ");
  return h(
    "svg",
    {
      key: String(isTall),
      viewBox: `0 0 ${width} ${isTall ? along : end + 66}`,
      role: "img",
      "aria-label": `Of ${count(status.flow.reads)} reads a second: ${told}.`,
    },
    pipes,
    marks,
    isTall
      ? label(top, 13, "title", "Reads", h("tspan", { class: "hint", dx: 8 }, reads))
      : [label(0, 16, "title", "Reads"), label(0, 33, "hint", reads)],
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
