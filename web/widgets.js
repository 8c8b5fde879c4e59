/** @import { Attributes, View } from "./dom.js" */
/** @import { Level } from "./types.js" */
import { h, visible } from "./dom.js";
import { words } from "./format.js";

/** @type {Level[]} */
export const levels = ["healthy", "notice", "warning", "error", "critical"];

// Each level has a shape of its own, so that colour is never the only signal.
const ring = "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 1 0 0-13";
const shapes = {
  healthy: `${ring}M5.2 8.2l2 2l3.6-4`,
  notice: `${ring}M8 7.5v3.5M8 5v.1`,
  warning: "M8 1.8l6.8 12H1.2zM8 6.5v2.8M8 11.5v.1",
  error: "M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM6 6l4 4M10 6l-4 4",
  critical: "M8 .9L15.1 8L8 15.1L.9 8zM8 4.8v3.7M8 11v.1",
  play: "M4.5 2.8v10.4L13 8z",
  close: "M4 4l8 8M12 4l-8 8",
};

/** @param {keyof typeof shapes} name */
export const icon = (name) =>
  h(
    "svg",
    { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" },
    h("path", { d: shapes[name] }),
  );

/** @param {Level} level */
export const badge = (level, text = words(level)) =>
  h("span", { key: level, class: `badge ${level}` }, icon(level), text);

/** @type {(label: View, onclick: () => unknown, more?: Attributes) => View} */
export const button = (label, onclick, more) =>
  h("button", { type: "button", onclick, ...more }, label);

/** A row's button, which a screen reader names with its subject.
 * @type {(label: string, subject: string, onclick: () => unknown) => View} */
export const rowButton = (label, subject, onclick) =>
  button(label, onclick, { class: "quiet", "aria-label": `${label.replace("…", "")} ${subject}` });

/** A key or a name on one line, with nothing in it unseen. @param {string} text */
export const literal = (text) => visible(text, /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu);

/** Users' text, cut to the room that it has. @param {string} text */
export const clipped = (text, kind = "") =>
  h("bdi", { class: `clipped ${kind}`, title: literal(text) }, literal(text));

/** @param {View[]} text */
export const note = (...text) => h("span", { class: "note" }, text);

/** A long one scrolls, also by keyboard. @param {string} text */
export const message = (text) =>
  h("p", text.length > 240 ? { class: "long", tabindex: 0 } : {}, text);

/** A bar beside a figure that says the same. @param {number} part @param {number} all */
export const meter = (part, all) =>
  h("span", { class: "meter", "--share": all > 0 ? Math.min(1, part / all) : 0 });

/** Its mode, if it was degraded by hand. @param {{by_hand: string | null}} [subject] */
export const byHand = (subject) => (subject?.by_hand !== "off" && subject?.by_hand) || null;
