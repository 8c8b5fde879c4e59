// The banner that says how the group is, what is wrong, and what would likely mend it.

/** @import { View } from "./dom.js" */
/** @import { Problem, Status } from "./types.js" */
import { clear, degrade, restore, warm } from "./actions.js";
import { h, redraw } from "./dom.js";
import { count, percent, plural, words } from "./format.js";
import { caches, nodes } from "./group.js";
import { badge, button, byHand, icon, note } from "./widgets.js";

const firstProblems = 3;
let showsAll = false;

/** @param {Problem} problem @param {Status} status @returns {View} */
function fixes(problem, status) {
  const cache = status.caches.find(({ name }) => name === problem.cache);
  const source = status.sources.find(({ name }) => name === problem.source);
  /** @type {(label: string, act: () => unknown) => View} */
  const fix = (label, act) => button(label, act, { key: label, class: "primary" });
  const undo = (/** @type {string} */ mode) => `Undo ${words(mode).toLowerCase()}`;

  if (cache) {
    const mode = byHand(cache);
    const show = button("Show cache", () => caches.reveal(cache.name));
    if (mode && /by hand/.test(problem.text))
      return [fix(undo(mode), () => restore("cache", cache)), show];
    if (/audit|mismatch|differ/.test(problem.text))
      return [fix("Clear…", () => clear(cache)), show];
    if (/warm/.test(problem.text) && cache.can_warm) return [fix("Warm…", () => warm(cache)), show];
    if (mode) return [fix(undo(mode), () => restore("cache", cache)), show];
    return [cache.breakers_open > 0 && fix("Degrade…", () => degrade("cache", cache)), show];
  }
  if (source) {
    const mode = byHand(source);
    return [
      mode
        ? fix(undo(mode), () => restore("source", source))
        : source.level !== "healthy" && fix("Degrade…", () => degrade("source", source)),
      button("Show its caches", () => caches.reveal(source.name)),
    ];
  }
  return button("Show nodes", () =>
    nodes.reveal(problem.nodes.length === 1 ? problem.nodes[0] : ""),
  );
}

/** @param {string[]} names @param {number} all */
function where(names, all) {
  if (all === 1 || names.length === 0) return null;
  if (names.length === all) return note(`On all ${count(all)} nodes`);
  const rest = names.length > 3 ? ` and ${count(names.length - 3)} more` : "";
  return note(`On ${names.slice(0, 3).join(", ")}${rest}`);
}

/** @param {Status} status */
function figures({ flow }) {
  const unserved = flow.shed + flow.failed;
  const shown = {
    "Reads/s": count(flow.reads),
    "Hit ratio": percent(
      flow.reads > 0 ? Math.min(1, (flow.local + flow.shared) / flow.reads) : null,
    ),
    "Queries/s": count(flow.queries),
    "Shed or failed/s": count(unserved),
  };
  return Object.entries(shown).map(([name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value)),
  );
}

/** @param {Status} status @param {boolean} isOld */
export function verdictView(status, isOld) {
  const { level, problems } = status;
  const headline =
    problems.length > 0 ? `${words(level)}: ${plural(problems.length, "problem")}` : words(level);
  const size = [
    plural(status.nodes.length, "node"),
    plural(status.sources.length, "source"),
    plural(status.caches.length, "cache"),
  ];
  const toggle = () => {
    showsAll = !showsAll;
    redraw();
  };
  const item = (/** @type {Problem} */ problem) =>
    h(
      "li",
      // Its text has figures that change with each poll.
      { key: JSON.stringify([problem.source, problem.cache]) },
      badge(problem.level),
      h(
        "div",
        {},
        h("p", { class: "message" }, problem.text),
        where(problem.nodes, status.nodes.length),
      ),
      h("div", { class: "fixes" }, fixes(problem, status)),
    );
  return h(
    "section",
    { class: `card verdict ${isOld ? "unknown" : level}`, tabindex: -1, "aria-label": "Verdict" },
    h(
      "header",
      {},
      icon(level),
      h(
        "div",
        {},
        h("div", { role: "status" }, h("h2", { key: headline }, isOld && "Last known: ", headline)),
        h("p", {}, size.join(" · ")),
      ),
      h("dl", {}, figures(status)),
    ),
    problems.length > 0 &&
      h("ul", {}, problems.slice(0, showsAll ? undefined : firstProblems).map(item)),
    problems.length > firstProblems &&
      h(
        "footer",
        {},
        button(
          showsAll ? "Show fewer" : `Show ${count(problems.length - firstProblems)} more`,
          toggle,
          { class: "quiet" },
        ),
      ),
  );
}
