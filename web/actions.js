// What can be done to caches, sources and hot rules.

/** @import { Cache, Rule, Source } from "./types.js" */
import { post } from "./api.js";
import { ask, choice, field } from "./dialog.js";
import { h } from "./dom.js";
import { keyButton } from "./explain.js";
import { count, plural, spanText, words } from "./format.js";
import { attempt, notify, startJob } from "./notices.js";
import { byHand, literal } from "./widgets.js";

/** @param {string} text */
const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

export const invalidate = () =>
  ask({
    title: "Invalidate",
    text: "Every node drops these entries, and the next read of each loads it again.",
    verb: "Invalidate",
    fields: [
      field("Keys", "One on each line.", { name: "keys", rows: 4 }, "textarea"),
      field("Tags", "One on each line.", { name: "tags", rows: 2 }, "textarea"),
    ],
    async act(answers) {
      const [keys, tags] = [lines(answers.keys), lines(answers.tags)];
      if (keys.length + tags.length === 0) throw new Error("Give a key or a tag.");
      await post("invalidate", { keys, tags });
      const parts = [keys[0] && plural(keys.length, "key"), tags[0] && plural(tags.length, "tag")];
      notify(`Invalidated ${parts.filter(Boolean).join(" and ")}.`);
    },
  });

/** @param {Cache} cache */
export const warm = ({ name }) =>
  ask({
    title: `Warm ${name}`,
    text: "Loads its warm keys, or else all its keys, into this node and the shared tier. Reads go first, and the source's budget holds.",
    verb: "Warm",
    act: () =>
      startJob("warm", { cache: name }, `Warming ${name}`, ({ done, failed, trouble }) => ({
        level: failed ? "warning" : "healthy",
        text: `${trouble ? "Stopped warming" : "Warmed"} ${name}: ${plural(done, "key")}${failed ? `, ${count(failed)} failed` : ""}.`,
      })),
  });

/** @param {Cache} cache */
export const audit = ({ name }) =>
  ask({
    title: `Audit ${name}`,
    text: "Compares a sample of this node's entries with the source, within its budget.",
    verb: "Audit",
    fields: field("Entries to check", "", {
      name: "sample",
      type: "number",
      min: 1,
      value: 1000,
      required: true,
    }),
    act: ({ sample }) =>
      startJob("audit", { cache: name, sample: Number(sample) }, `Auditing ${name}`, (job) => {
        const wrong = plural(job.mismatches ?? 0, "mismatch", "mismatches");
        const racing = job.in_flight ? `, ${plural(job.in_flight, "write")} in flight` : "";
        return {
          level: job.mismatches ? "warning" : "healthy",
          text: `Audited ${name}: ${count(job.checked)} checked, ${wrong}${racing}.`,
          more: h("div", { class: "mismatches" }, job.keys?.map(keyButton)),
        };
      }),
  });

/** @param {Cache} cache */
export const clear = ({ name, entries, reads }) =>
  ask({
    title: `Clear ${name}?`,
    text: `This invalidates all of it on every node: ${plural(entries, "entry", "entries")}, which get ${count(reads)} reads a second. Each key that is read must then be loaded again.`,
    verb: "Clear",
    isDangerous: true,
    fields: field("Spread over", "Such as 30s or 5m, to spare the source. Empty clears at once.", {
      name: "spread",
    }),
    async act({ spread }) {
      if (spread.trim()) {
        await startJob("clear", { cache: name, spread }, `Clearing ${name}`, ({ trouble }) => ({
          level: "healthy",
          text: `${trouble ? "Stopped clearing" : "Cleared"} ${name}.`,
        }));
      } else {
        await post("clear", { cache: name });
        notify(`Cleared ${name}.`);
      }
    },
  });

const modes = [
  ["off", "Normal", "Entries that are still valid serve again."],
  ["cache_only", "Cache only", "Hits are served, and nothing is loaded."],
  ["fallback_only", "Fallback only", "Every read gets the fallback, or an error if there is none."],
  ["bypass", "Bypass", "Every read goes to the source, and nothing is kept."],
];
const floors = [
  ["notice", "At least notice", "Stops nothing."],
  ["warning", "At least warning", "Low-priority caches stop loading, to make room for others."],
  ["error", "At least error", "Normal ones stop too, to make room for essential ones."],
  ["critical", "Critical", "Only essential caches load."],
];

/** @param {"cache" | "source"} kind @param {string} name @param {string} to */
async function setMode(kind, name, to) {
  await post("degrade", { [kind]: name, to });
  const state = to === "off" ? "no longer degraded by hand" : `set to ${words(to).toLowerCase()}`;
  notify(`${words(kind)} ${name} is ${state}.`);
}

/** @param {"cache" | "source"} kind @param {Cache | Source} subject */
export const degrade = (kind, subject) =>
  ask({
    title: `Degrade ${kind} ${subject.name}`,
    text: "This holds on every node, and on those that join, until it is set again.",
    verb: "Apply",
    isDangerous: true,
    fields: choice(
      "Set it to",
      "to",
      kind === "cache" ? modes : [...modes, ...floors],
      byHand(subject) ?? "cache_only",
    ),
    act: ({ to }) => setMode(kind, subject.name, to),
  });

/** @param {"cache" | "source"} kind @param {Cache | Source} subject */
export const restore = (kind, { name }) => attempt(() => setMode(kind, name, "off"));

export const mark = () =>
  ask({
    title: "Mark a key hot",
    text: "Every node loads it, keeps it from eviction, and refreshes it ahead of time.",
    verb: "Mark",
    fields: [
      field("Key", "", { name: "key", required: true }),
      field("Hold", "Such as 10m. Empty holds it until it is unmarked.", { name: "hold" }),
    ],
    async act({ key, hold }) {
      await post("hot/mark", { key, hold: hold.trim() || undefined });
      notify(`Marked ${literal(key)} hot.`);
    },
  });

/** @param {string} key */
export const unmark = (key) =>
  attempt(async () => {
    await post("hot/unmark", { key });
    notify(`Unmarked ${literal(key)}. It turns hot again if its reads reach a threshold.`);
  });

/** @param {Rule} rule */
const subjectOf = ({ key, prefix }) => (key == null ? { prefix } : { key });

/** @param {Rule} rule */
export const ruleName = ({ key, prefix }) =>
  key == null ? `prefix "${literal(prefix ?? "")}"` : `key "${literal(key)}"`;

/** Adds a rule, if none is given. @param {Rule} [rule] */
export const editRule = (rule) =>
  ask({
    title: rule ? `Edit the rule for ${ruleName(rule)}` : "Add a hot rule",
    text: "A key is hot when its reads over all nodes reach the threshold within the window.",
    verb: "Save",
    fields: [
      !rule && [
        choice(
          "It covers",
          "kind",
          [
            ["prefix", "Keys that start with the text"],
            ["key", "One key"],
          ],
          "prefix",
        ),
        field("Text", "An empty prefix covers all keys.", { name: "text" }),
      ],
      field("Threshold", "Reads. With 0, these keys are never hot.", {
        name: "threshold",
        type: "number",
        min: 0,
        required: true,
        value: rule?.threshold ?? 1000,
      }),
      field("Window", "", {
        name: "window",
        required: true,
        value: spanText(rule?.window_ms ?? 1000),
      }),
      field("Hold", "How long a key stays hot afterwards.", {
        name: "hold",
        required: true,
        value: spanText(rule?.hold_ms ?? 60_000),
      }),
    ],
    async act({ kind, text, threshold, window, hold }) {
      const subject = rule ? subjectOf(rule) : { [kind]: text };
      await post("hot/rule", { ...subject, threshold: Number(threshold), window, hold });
      notify("Saved the rule.");
    },
  });

/** @param {Rule} rule */
export const resetRule = (rule) =>
  ask({
    title: `Reset the rule for ${ruleName(rule)}?`,
    text: "Each node goes back to the rule in its configuration, or to none if it has none.",
    verb: "Reset",
    isDangerous: true,
    async act() {
      await post("hot/reset", subjectOf(rule));
      notify("Reset the rule.");
    },
  });
