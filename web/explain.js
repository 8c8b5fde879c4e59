// The dialog that tells where a key is, and acts on it.

/** @import { View } from "./dom.js" */
/** @import { Explanation, Tier } from "./types.js" */
import { get, messageOf, post } from "./api.js";
import { byId, h, patch, repoll } from "./dom.js";
import { bytes, clock, span } from "./format.js";
import { button, clipped, icon, literal, note } from "./widgets.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("explain"));
const longestValue = 100_000;

/** @type {Record<string, string>} */
const states = {
  value: "Holds a value",
  absent: "Knows that it does not exist",
  stale: "Holds an old value, only as a stand-in",
  invalid: "Holds an invalidated entry",
  none: "Holds nothing",
  lease: "A node is loading it",
  unreachable: "Cannot be reached",
};

/** @type {Record<string, string>} */
const verdicts = { may_exist: "It may exist", absent: "Has not seen it", building: "Being built" };

/** @param {Tier} tier */
function tierView({ state, age_ms, expires_in_ms: left, bytes: size }) {
  const details = [
    size != null && bytes(size),
    age_ms != null && `${span(age_ms)} old`,
    left != null && (left > 0 ? `expires in ${span(left)}` : "expired"),
  ];
  return [states[state] ?? state, note(details.filter(Boolean).join(" · "))];
}

/** @param {Explanation} found */
function facts(found) {
  const { cache, local, shared, filter, invalidated } = found;
  const flags = [found.is_hot && "Hot", found.is_loading && "Loading", found.is_fenced && "Fenced"];
  /** @type {Record<string, View>} */
  const rows = {
    Cache: cache === null ? "None matches" : [cache, note(found.pattern)],
    Source: cache && (found.source || "None: the app fills it"),
    "Local tier": local && tierView(local),
    Filter: filter && (verdicts[filter] ?? filter),
    "Shared tier": cache && (shared ? tierView(shared) : "Not used"),
    Lifetime: found.ttl_ms != null && span(found.ttl_ms),
    Invalidated:
      cache &&
      (invalidated
        ? [`${span(invalidated.ago_ms)} ago`, note(invalidated.text)]
        : "Not on this node's record"),
    Now: flags.filter(Boolean).join(", "),
  };
  return Object.entries(rows).map(([name, view]) => view && [h("dt", {}, name), h("dd", {}, view)]);
}

/** @param {string | null | undefined} value */
const valueView = (value) =>
  value == null
    ? h("p", { class: "muted" }, "No value is cached.")
    : [
        h(
          "pre",
          { tabindex: 0, role: "group", "aria-label": "Value" },
          value.slice(0, longestValue),
        ),
        value.length > longestValue && note("Only its start is shown."),
      ];

/** The request whose reply the dialog is waiting for. */
let latest = 0;

/** @param {string} key */
export function explain(key) {
  /** @type {Explanation | undefined} */
  let found;
  let showsValue = false;

  /** Does the action, if any, and looks again. @param {string} [path] @param {object} [body] */
  async function look(path, body = { key }, done = "Checked") {
    const request = ++latest;
    let failure = "";
    const fail = (/** @type {unknown} */ error) => {
      failure ||= messageOf(error);
    };
    if (path) await post(path, body).then(repoll, fail);
    found = (await get("explain", showsValue ? { key, value: "1" } : { key }).catch(fail)) ?? found;
    if (request === latest) draw(failure ? "" : `${done} at ${clock(Date.now())}.`, failure);
  }

  function toggleValue() {
    showsValue = !showsValue;
    look();
  }

  /** @param {Explanation} found */
  const actions = ({ cache, source, is_hot }) => [
    button("Check again", () => look()),
    cache && button(showsValue ? "Hide value" : "Show value", toggleValue),
    is_hot
      ? button("Unmark", () => look("hot/unmark", { key }, "Unmarked"))
      : button("Mark hot", () => look("hot/mark", { key }, "Marked hot")),
    source && button("Refresh", () => look("refresh", { key }, "Refreshed")),
    cache && button("Invalidate", () => look("invalidate", { keys: [key] }, "Invalidated")),
  ];

  /** @param {string} status @param {string} failure */
  function draw(status, failure) {
    patch(
      dialog,
      h(
        "div",
        { tabindex: -1 },
        h(
          "header",
          {},
          h("h2", { id: "explain-title" }, h("bdi", { class: "key" }, literal(key))),
          button(icon("close"), () => dialog.close(), {
            class: "quiet",
            "aria-label": "Close",
            autofocus: true,
          }),
        ),
        h("p", { class: "summary", "aria-live": "polite" }, found?.summary),
        found && h("dl", {}, facts(found)),
        found && showsValue && valueView(found.value),
        h("p", { class: "failure", role: "alert" }, failure),
        h("p", { class: "note", role: "status" }, status),
        found && h("footer", {}, actions(found)),
      ),
    );
  }

  dialog.replaceChildren();
  draw("Looking…", "");
  if (!dialog.open) dialog.showModal();
  look();
}

/** @param {string} key */
export const keyButton = (key) =>
  button(clipped(key, "key"), () => explain(key), { class: "link" });
