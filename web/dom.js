// Views describe elements with h(), and patch() changes only what differs. So a poll leaves focus,
// typing and selections alone, and text from the API can only ever become a text node.

/**
 * @typedef {Record<string, string | number | boolean | null | undefined
 *   | ((event: any) => unknown)>} Attributes
 * @typedef {{tag: string, attributes: Attributes, children: View[]}} Tag
 * @typedef {Tag | string | false | null | undefined | Views} View
 * @typedef {View[]} Views
 */

/** @type {WeakMap<Node, {key: string, attributes: Attributes}>} */
const drawn = new WeakMap();

/**
 * `key` identifies it among its siblings, `on…` is a handler and `--…` a CSS property.
 * @type {(tag: string, attributes?: Attributes, ...children: View[]) => Tag}
 */
export const h = (tag, attributes = {}, ...children) => ({ tag, attributes, children });

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Asks the page to draw what it has again. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** Asks the page to poll now. */
export const repoll = () => dispatchEvent(new Event("repoll"));

/** Spells out the characters that would hide or reorder text. @param {string} text */
export const visible = (text, hidden = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu) =>
  text.replace(hidden, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);

/** Whether a selection starts or ends in it. @param {Node} node */
export function isSelected(node) {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return false;
  return [selection.anchorNode, selection.focusNode].some(
    (end) => node.contains(end) || (node instanceof Text && node.parentNode === end),
  );
}

/** @param {Element} parent @param {View[]} views */
export function patch(parent, ...views) {
  const hadFocus = parent.contains(document.activeElement);
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.key, node]));
  const wanted = [...keyed(views, "", new Map())].map(([key, view]) => {
    const node = old.get(key) ?? create(parent, view);
    old.delete(key);
    update(node, view, key);
    return node;
  });
  for (const node of old.values()) node.remove();

  let next = parent.firstChild;
  for (const node of wanted) {
    // Moving a node would drop its focus or selection, so the others move around it.
    const stays =
      node === next ||
      (node.parentNode && (node.contains(document.activeElement) || isSelected(node)));
    if (stays) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
  if (hadFocus && !parent.contains(document.activeElement)) {
    const home = /** @type {HTMLElement | null} */ (parent.closest("[tabindex]"));
    home?.focus({ preventScroll: true });
  }
}

/** @param {View[]} views @param {string} path @param {Map<string, Tag | string>} found */
function keyed(views, path, found) {
  views.forEach((view, index) => {
    if (Array.isArray(view)) keyed(view, `${path}${index}.`, found);
    else if (typeof view === "string") found.set(`${path}${index}`, view);
    else if (view) {
      let key = `${path}${view.tag} ${view.attributes.key ?? index}`;
      while (found.has(key)) key += "+";
      found.set(key, view);
    }
  });
  return found;
}

/** @param {Element} parent @param {Tag | string} view @returns {ChildNode} */
function create(parent, view) {
  if (typeof view === "string") return document.createTextNode("");
  const space = view.tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  return document.createElementNS(space, view.tag);
}

/** @param {Node} node @param {Tag | string} view @param {string} key */
function update(node, view, key) {
  const before = drawn.get(node)?.attributes ?? {};
  drawn.set(node, { key, attributes: typeof view === "string" ? {} : view.attributes });
  if (typeof view === "string") {
    const text = visible(view);
    if (node.textContent !== text && !isSelected(node)) node.textContent = text;
    return;
  }
  const element = /** @type {HTMLElement} */ (node);
  for (const name of Object.keys({ ...before, ...view.attributes })) {
    const value = view.attributes[name];
    if (name === "key" || value === before[name]) continue;
    if (name.startsWith("on")) Reflect.set(element, name, value ?? null);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value ?? ""));
    else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  patch(element, ...view.children);
}
