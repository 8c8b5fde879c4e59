/** @import { Attributes, View } from "./dom.js" */
import { messageOf } from "./api.js";
import { byId, h, patch, repoll } from "./dom.js";
import { notify } from "./notices.js";
import { button, note } from "./widgets.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("ask"));

/** @type {(label: string, hint: string, attributes: Attributes, tag?: string) => View} */
export const field = (label, hint, attributes, tag = "input") =>
  h(
    "label",
    { class: "field" },
    label,
    h(tag, { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes }),
    hint && note(hint),
  );

/** @type {(legend: string, name: string, options: string[][], chosen: string) => View} */
export const choice = (legend, name, options, chosen) =>
  h(
    "fieldset",
    {},
    h("legend", {}, legend),
    options.map(([value, label, hint]) =>
      h(
        "label",
        { class: "option" },
        h("input", { type: "radio", name, value, checked: value === chosen }),
        h("span", {}, label, hint && note(hint)),
      ),
    ),
  );

/**
 * Asks before acting. If the action fails, the form stays open with the cause.
 * @param {object} question
 * @param {string} question.title
 * @param {string} question.text
 * @param {string} question.verb
 * @param {View} [question.fields]
 * @param {boolean} [question.isDangerous]
 * @param {(answers: Record<string, string>) => Promise<unknown>} question.act
 */
export function ask({ title, text, verb, fields, isDangerous, act }) {
  let isBusy = false;

  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  async function submit(event) {
    event.preventDefault();
    if (isBusy) return;
    const form = event.target;
    const isOpen = () => dialog.open && form.isConnected;
    isBusy = true;
    draw();
    try {
      await act(Object.fromEntries([...new FormData(form)].map(([k, v]) => [k, String(v)])));
      if (isOpen()) dialog.close();
    } catch (error) {
      isBusy = false;
      if (isOpen()) draw(messageOf(error));
      else notify(`${title}: ${messageOf(error)}`, "error");
    }
    repoll();
  }

  function draw(failure = "") {
    const kind = isDangerous ? "danger" : "primary";
    patch(
      dialog,
      h(
        "form",
        { onsubmit: submit },
        h("h2", { id: "ask-title" }, title),
        h("p", { id: "ask-text", class: "muted" }, text),
        fields,
        h("p", { class: "failure", role: "alert" }, failure),
        h(
          "footer",
          {},
          button("Cancel", () => dialog.close()),
          h("button", { type: "submit", class: kind, "aria-disabled": String(isBusy) }, verb),
        ),
      ),
    );
  }

  dialog.replaceChildren();
  draw();
  dialog.showModal();
  /** @type {HTMLElement | null} */ (
    dialog.querySelector("fieldset:first-of-type :checked")
  )?.focus();
}
