// The tables of hot, most read and big keys, and of hot rules.

/** @import { Column } from "./table.js" */
/** @import { Hot, Rule, TopKey } from "./types.js" */
import { editRule, mark, resetRule, ruleName, unmark } from "./actions.js";
import { keyButton } from "./explain.js";
import { bytes, count, span } from "./format.js";
import { figure, Table } from "./table.js";
import { button, clipped, literal, note, rowButton } from "./widgets.js";

/** @type {Column<{key: string}>} */
const keyColumn = { title: "Key", kind: "name", cell: ({ key }) => keyButton(key) };

/**
 * @template {{key: string}} Row
 * @param {string} id
 * @param {string} title
 * @param {string} empty
 * @param {Column<Row>[]} columns
 * @returns {Table<Row>}
 */
const keyTable = (id, title, empty, ...columns) =>
  new Table({
    id,
    title,
    empty,
    limit: 6,
    key: (row) => row.key,
    columns: [keyColumn, ...columns],
  });

/** @type {Table<TopKey>} */
const byReads = keyTable(
  "by-reads",
  "Most reads",
  "No reads in the last seconds.",
  figure("Reads/s", (k) => k.reads),
);

/** @type {Table<TopKey>} */
const byBytes = keyTable(
  "by-bytes",
  "Most bytes",
  "No reads in the last seconds.",
  figure("Bytes/s", (k) => k.bytes, bytes),
);

/** @type {Table<Hot["big"][number]>} */
const big = keyTable(
  "big",
  "Big values",
  "No value is over warn_value_size.",
  figure("Size", (k) => k.bytes, bytes),
);

const hotKeys = keyTable("hot", "Hot keys", "No key is hot.", {
  title: "Actions",
  kind: "actions",
  cell: ({ key }) => rowButton("Unmark", literal(key), () => unmark(key)),
});

/** @type {Table<Rule>} */
const rules = new Table({
  id: "rules",
  title: "Hot rules",
  empty: "With no rule, no key turns hot by itself.",
  limit: 6,
  key: ruleName,
  columns: [
    {
      title: "Covers",
      kind: "name",
      cell: ({ key, prefix }) => [
        clipped(key ?? `${prefix}*`, "key"),
        note(key == null ? "Prefix" : "One key"),
      ],
    },
    figure(
      "Threshold",
      (r) => r.threshold,
      (n) => (n === 0 ? "Never" : count(n)),
    ),
    figure("Window", (r) => r.window_ms, span),
    figure("Hold", (r) => r.hold_ms, span),
    {
      title: "Actions",
      kind: "actions",
      cell: (r) => [
        rowButton("Edit…", ruleName(r), () => editRule(r)),
        rowButton("Reset…", ruleName(r), () => resetRule(r)),
      ],
    },
  ],
});

/** @param {Hot} hot */
export const keysView = (hot) => [
  byReads.view(hot.by_reads),
  byBytes.view(hot.by_bytes),
  hotKeys.view(
    hot.hot.map((key) => ({ key })),
    button("Mark…", mark),
  ),
  big.view(hot.big),
  rules.view(
    hot.rules,
    button("Add rule…", () => editRule()),
  ),
];
