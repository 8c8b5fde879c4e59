/** @import { View } from "./dom.js" */
import { byId, h, isSelected, redraw } from "./dom.js";
import { count } from "./format.js";
import { button } from "./widgets.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => View} cell
 * @property {"name" | "text" | "number" | "actions"} kind
 * @property {(row: Row) => number | string | null} [sort]
 */

/**
 * A number that the table can be sorted by.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} sort
 * @returns {Column<Row>}
 */
export const figure = (title, sort, format = count) => ({
  title,
  kind: "number",
  sort,
  cell: (row) => format(sort(row)),
});

const collator = new Intl.Collator("en", { numeric: true });

/**
 * A card with a table that can be filtered and sorted, and that draws only its first rows.
 * @template Row
 */
export class Table {
  query = "";
  /** @type {Column<Row> | null} */
  sorted = null;
  isReversed = false;
  more = 0;
  /** The places of the rows last drawn. @type {Map<string, number>} */
  places = new Map();

  /**
   * @param {object} options
   * @param {string} options.id
   * @param {string} options.title
   * @param {string} options.empty What to say when there are no rows.
   * @param {Column<Row>[]} options.columns
   * @param {(row: Row) => string} options.key
   * @param {(row: Row) => string} [options.text] What the filter searches.
   * @param {number} [options.limit]
   * @param {boolean} [options.isLog] New rows go on top even while it is in use.
   */
  constructor(options) {
    this.options = { limit: 8, text: options.key, ...options };
  }

  /** @param {Partial<Table<Row>>} changes */
  change(changes) {
    Object.assign(this, changes);
    this.places.clear();
    redraw();
  }

  /** Scrolls to it, and shows the rows with that text. */
  reveal(query = "") {
    this.change({ query });
    const card = byId(this.options.id);
    const filter = card.querySelector("input");
    if (filter) filter.value = query;
    card.focus({ preventScroll: true });
    card.scrollIntoView();
  }

  /** @param {Row[]} all */
  arrange(all) {
    const { id, key, text, isLog } = this.options;
    const query = this.query.trim().toLowerCase();
    const rows = all.filter((row) => !query || text(row).toLowerCase().includes(query));
    const sort = this.sorted?.sort;
    if (sort) {
      rows.sort((a, b) => {
        const [x, y] = this.isReversed ? [sort(b), sort(a)] : [sort(a), sort(b)];
        if (typeof x === "string") return collator.compare(x, String(y));
        return Number(y ?? -1) - (x ?? -1);
      });
    }
    // Rows keep their places under the pointer, or a click could land on the wrong one.
    const body = document.querySelector(`#${id} tbody`);
    if (!isLog && body && (body.matches(":hover, :has(:focus-visible)") || isSelected(body))) {
      const place = (/** @type {Row} */ row) => this.places.get(key(row)) ?? all.length;
      rows.sort((a, b) => place(a) - place(b));
    }
    return rows;
  }

  /** @param {Column<Row>} column */
  heading(column) {
    const { title, kind, sort } = column;
    const isSorted = this.sorted === column;
    const order = (kind === "name") === this.isReversed ? "descending" : "ascending";
    const toggle = () => this.change({ sorted: column, isReversed: isSorted && !this.isReversed });
    return h(
      "th",
      { scope: "col", class: kind, "aria-sort": isSorted && order },
      sort ? button(title, toggle) : h("span", { class: kind === "actions" && "unseen" }, title),
    );
  }

  /** @param {Row[]} all @param {View} [tools] */
  view(all, tools) {
    const { id, title, empty, columns, key, limit } = this.options;
    const rows = this.arrange(all);
    const shown = rows.slice(0, limit + this.more);
    this.places = new Map(shown.map((row, place) => [key(row), place]));
    const line = (/** @type {Row} */ row) =>
      h(
        "tr",
        { key: key(row) },
        columns.map(({ title, kind, cell }) =>
          h(
            kind === "name" ? "th" : "td",
            { class: kind, scope: kind === "name" && "row", "data-title": title },
            cell(row),
          ),
        ),
      );
    const filter = h("input", {
      type: "search",
      placeholder: "Filter",
      "aria-label": `Filter ${title.toLowerCase()}`,
      oninput: (event) => this.change({ query: event.target.value, more: 0 }),
    });
    const isFiltering = this.query !== "" || document.activeElement?.matches(`#${id} input`);
    return h(
      "section",
      { id, class: "card", tabindex: -1, "aria-labelledby": `${id}-title` },
      h(
        "header",
        {},
        h("h2", { id: `${id}-title` }, title),
        h("span", { class: "tally" }, all.length > 0 && count(all.length)),
        (all.length > limit || isFiltering) && filter,
        tools,
      ),
      shown.length === 0
        ? h("p", { class: "empty" }, all.length > 0 ? "Nothing matches the filter." : empty)
        : h(
            "table",
            { class: columns.length > 3 && "wide", "aria-labelledby": `${id}-title` },
            h(
              "thead",
              {},
              h(
                "tr",
                {},
                columns.map((column) => this.heading(column)),
              ),
            ),
            h("tbody", {}, shown.map(line)),
          ),
      rows.length > limit &&
        h(
          "footer",
          {},
          h("span", {}, `${count(shown.length)} of ${count(rows.length)}`),
          this.more > 0 && button("Show fewer", () => this.change({ more: 0 }), { class: "quiet" }),
          shown.length < rows.length &&
            button("Show more", () => this.change({ more: this.more + 50 }), { class: "quiet" }),
        ),
    );
  }
}
