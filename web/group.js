// The tables of sources, caches, nodes and events.

/** @import { View } from "./dom.js" */
/** @import { Cache, Happening, Level, Member, Source, Status } from "./types.js" */
import { audit, clear, degrade, warm } from "./actions.js";
import { h } from "./dom.js";
import { bytes, count, moment, percent, plural, span, words } from "./format.js";
import { figure, Table } from "./table.js";
import { badge, byHand, clipped, levels, message, meter, note, rowButton } from "./widgets.js";

/** @param {Cache | Source} subject */
function modeBadge(subject) {
  const mode = byHand(subject);
  return mode && badge("warning", `${words(mode)}, by hand`);
}

/** @param {View[]} badges */
const states = (...badges) => h("div", { class: "states" }, badges);

/** @type {Table<Source>} */
const sources = new Table({
  id: "sources",
  title: "Sources",
  empty: "No source is configured.",
  key: (source) => source.name,
  columns: [
    { title: "Source", kind: "name", sort: (s) => s.name, cell: (s) => clipped(s.name) },
    {
      title: "Level",
      kind: "text",
      cell: (s) => [
        states(badge(s.level), modeBadge(s)),
        note(s.reason),
        s.trouble !== s.reason && note(s.trouble),
      ],
    },
    {
      title: "Feed lag",
      kind: "number",
      sort: (s) => s.lag_ms,
      cell: (s) => (s.is_followed ? span(s.lag_ms) : note("Not followed")),
    },
    figure("Queries/s", (s) => s.queries),
    {
      title: "Budget in use",
      kind: "number",
      sort: (s) => s.running / (s.concurrency || 1),
      cell: (s) => [
        `${count(s.running)} of ${count(s.concurrency)}`,
        meter(s.running, s.concurrency),
      ],
    },
    figure("Waiting", (s) => s.waiting),
    {
      title: "Actions",
      kind: "actions",
      cell: (s) => rowButton("Degrade…", `source ${s.name}`, () => degrade("source", s)),
    },
  ],
});

/** @typedef {Cache & {level: Level}} RatedCache With the level of its worst problem. */

/** @param {RatedCache} cache */
function cacheState(cache) {
  const { level, breakers_open, stopped, warming, filter, audit, shadow } = cache;
  const on = (/** @type {number} */ nodes) => (nodes > 1 ? ` on ${count(nodes)} nodes` : "");
  const wrong = (/** @type {number} */ n) => plural(n, "mismatch", "mismatches");
  const badges = [
    breakers_open > 0 && badge("error", `Breaker open${on(breakers_open)}`),
    stopped > 0 && badge("warning", `Not loading${on(stopped)}`),
    modeBadge(cache),

    !!warming?.failed && badge("warning", `${count(warming.failed)} failed to warm`),
    warming?.is_running &&
      badge("notice", `Warming, ${count(warming.done)} of ${count(warming.keys)}`),
    shadow && badge("notice", "Shadow"),
  ];
  return [
    states(
      badges.some(Boolean) ? badges : badge(level, level === "healthy" ? "Serving" : undefined),
    ),
    filter &&
      note(
        filter.is_complete
          ? `Filter: ${plural(filter.keys, "key")}, ${bytes(filter.bytes)}`
          : "Filter: not built yet",
      ),
    !!audit?.checked && note(`Audit: ${count(audit.checked)} checked, ${wrong(audit.mismatches)}`),
    !!shadow?.reads &&
      note(`Shadow: would hit ${percent(shadow.hits / shadow.reads)}, ${wrong(shadow.mismatches)}`),
  ];
}

/** @type {Table<RatedCache>} */
export const caches = new Table({
  id: "caches",
  title: "Caches",
  empty: "No cache is configured.",
  limit: 10,
  key: (cache) => cache.name,
  text: (cache) => `${cache.name} ${cache.key} ${cache.source} ${byHand(cache) ?? ""}`,
  columns: [
    {
      title: "Cache",
      kind: "name",
      sort: (c) => c.name,
      cell: (c) => [
        clipped(c.name),
        clipped(`${c.key} · ${c.source || "filled by the app"}`, "note"),
      ],
    },
    { title: "State", kind: "text", cell: cacheState },
    figure("Reads/s", (c) => c.reads),
    figure("Hit ratio", (c) => c.hit_ratio, percent),
    figure("Queries/s", (c) => c.queries),
    figure("Entries", (c) => c.entries),
    figure("Size", (c) => c.bytes, bytes),
    {
      title: "Actions",
      kind: "actions",
      cell: (c) => [
        c.can_warm && rowButton("Warm…", c.name, () => warm(c)),
        c.can_audit && rowButton("Audit…", c.name, () => audit(c)),
        rowButton("Clear…", c.name, () => clear(c)),
        c.source !== "" && rowButton("Degrade…", `cache ${c.name}`, () => degrade("cache", c)),
      ],
    },
  ],
});

/** @type {Table<Member>} */
export const nodes = new Table({
  id: "nodes",
  title: "Nodes",
  empty: "No node has reported yet.",
  key: (node) => node.name,
  text: (node) => `${node.name} ${node.version} ${node.is_silent ? "silent" : node.level}`,
  columns: [
    {
      title: "Node",
      kind: "name",
      sort: (n) => n.name,
      cell: (n) => [
        clipped(n.name),
        clipped(`${n.version}${n.is_self ? " · this node" : ""}`, "note"),
      ],
    },
    {
      title: "Level",
      kind: "text",
      cell: (n) => (n.is_silent ? badge("error", "Silent") : badge(n.level)),
    },
    figure("Reads/s", (n) => n.reads),
    figure("Hit ratio", (n) => n.hit_ratio, percent),
    figure("Worst lag", (n) => n.lag_ms, span),
    figure("Entries", (n) => n.entries),
    {
      title: "Memory",
      kind: "number",
      sort: (n) => n.bytes,
      cell: (n) => [`${bytes(n.bytes)} of ${bytes(n.memory)}`, meter(n.bytes, n.memory)],
    },
    figure("Uptime", (n) => n.uptime_ms, span),
  ],
});

/** @type {Table<Happening>} */
const events = new Table({
  id: "log",
  title: "Recent events",
  empty: "Nothing has happened yet.",
  isLog: true,
  key: ({ time, node, text }) => `${time} ${node} ${text}`,
  text: ({ level, node, text }) => `${level} ${node} ${text}`,
  columns: [
    { title: "Time", kind: "name", cell: (e) => moment(e.time) },
    { title: "Level", kind: "text", cell: (e) => badge(e.level) },
    { title: "Event", kind: "text", cell: (e) => message(e.text) },
    { title: "Node", kind: "text", cell: (e) => clipped(e.node, "muted") },
  ],
});

/**
 * So that what is wrong is on the first page, however many rows there are.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number} badness
 */
const worstFirst = (rows, badness) => rows.toSorted((a, b) => badness(b) - badness(a));

/** @param {Status} status @returns {RatedCache[]} */
function rated({ caches, problems }) {
  const worst = new Map(problems.toReversed().map(({ cache, level }) => [cache, level]));
  return caches.map((cache) => ({ ...cache, level: worst.get(cache.name) ?? "healthy" }));
}

/** @param {Status} status */
export const groupView = (status) => [
  sources.view(worstFirst(status.sources, (s) => levels.indexOf(s.level) + (byHand(s) ? 0.5 : 0))),
  caches.view(worstFirst(rated(status), (c) => levels.indexOf(c.level) + (c.stopped ? 0.5 : 0))),
  nodes.view(
    worstFirst(status.nodes, (n) =>
      n.is_silent ? 9 : levels.indexOf(n.level) + (n.is_self ? 0.5 : 0),
    ),
  ),
];

/** @param {Status} status */
export const eventsView = (status) => events.view(status.events);
