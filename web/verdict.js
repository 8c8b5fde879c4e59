// The banner that says how the group is, what is wrong, and what would likely mend it.

/** @import { View } from "./dom.js" */
/** @import { Cache, Problem, Source, Status } from "./types.js" */
import { clear, degrade, restore, warm } from "./actions.js";
import { h, redraw } from "./dom.js";
import { count, percent, plural, words } from "./format.js";
import { caches, nodes } from "./group.js";
import { badge, button, byHand, icon, message, note } from "./widgets.js";

const firstProblems = 4;
let showsAll = false;

/** @param {Problem} problem @param {Status} status @returns {View} */
function fixes(problem, status) {
  const cache = status.caches.find(({ name }) => name === problem.cache);
  const source = status.sources.find(({ name }) => name === problem.source);
  /** @type {(label: string, act: () => unknown) => View} */
  const fix = (label, act) => button(label, act, { key: label, class: "primary" });
  /** @type {(kind: "cache" | "source", subject: Cache | Source) => View} */
  const undo = (kind, subject) =>
    fix(`Undo ${byHand(subject)?.replace("_", " ")}`, () => restore(kind, subject));

  if (cache) {
    const show = button("Show cache", () => caches.reveal(cache.name));
    if (problem.kind === "mode" && byHand(cache)) {
      // A cache reports the mode that it has from its source as its own.
      const isInherited = source && byHand(source) === byHand(cache);
      return [isInherited ? undo("source", source) : undo("cache", cache), show];
    }
    if (problem.kind === "audit") return [fix("Clear…", () => clear(cache)), show];
    if (problem.kind === "warming") return [fix("Warm…", () => warm(cache)), show];
    return [problem.kind === "breaker" && fix("Degrade…", () => degrade("cache", cache)), show];
  }
  if (source) {
    const stop = problem.kind === "level" && fix("Degrade…", () => degrade("source", source));
    const show = button("Show caches", () => caches.reveal(source.name));
    return [byHand(source) && problem.kind !== "feed" ? undo("source", source) : stop, show];
  }
  const only = problem.nodes.length === 1 ? problem.nodes[0] : "";
  return button("Show nodes", () => nodes.reveal(only));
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
      { key: JSON.stringify([problem.kind, problem.source, problem.cache]) },
      badge(problem.level),
      h("div", {}, message(problem.text), where(problem.nodes, status.nodes.length)),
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
