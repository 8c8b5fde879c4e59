// The replies of the HTTP API, for the type checker. The page never loads this file.

/**
 * @typedef {"healthy" | "notice" | "warning" | "error" | "critical"} Level
 * @typedef {number | null} Figure
 *
 * @typedef {Record<"reads" | "local" | "shared" | "filtered" | "merged" | "loaded" | "queries"
 *   | "shed" | "failed" | "stale" | "fallback" | "passed" | "copied", number>} Flow
 * @typedef {Flow & {time: number}
 *   & Record<"miss_p50_ms" | "miss_p99_ms" | "query_p50_ms" | "query_p99_ms", Figure>} Point
 *
 * @typedef {{kind: string, level: Level, text: string, source: string, cache: string,
 *   nodes: string[]}} Problem
 * @typedef {{name: string, version: string, is_self: boolean, is_silent: boolean, level: Level,
 *   uptime_ms: Figure, entries: number, bytes: number, memory: number, reads: Figure,
 *   hit_ratio: Figure, lag_ms: Figure}} Member
 * @typedef {{name: string, level: Level, reason: string | null, by_hand: string | null,
 *   is_followed: boolean, lag_ms: Figure, trouble: string | null, queries: Figure,
 *   running: number, concurrency: number, waiting: number}} Source
 * @typedef {{name: string, key: string, source: string, by_hand: string | null, can_warm: boolean,
 *   can_audit: boolean, entries: number, bytes: number, reads: Figure, queries: Figure,
 *   hit_ratio: Figure, stopped: number, breakers_open: number,
 *   warming: {is_running: boolean, keys: number, done: number, failed: number} | null,
 *   filter: {is_complete: boolean, keys: number, bytes: number} | null,
 *   audit: {checked: number, mismatches: number, in_flight: number} | null,
 *   shadow: {reads: number, hits: number, mismatches: number, in_flight: number} | null}} Cache
 * @typedef {{time: number, level: Level, text: string, node: string}} Happening
 * @typedef {{name: string, title: string, text: string, is_running: boolean}} Scenario
 * @typedef {{version: string, node: string, level: Level, problems: Problem[], flow: Flow,
 *   nodes: Member[], shared: {lag_ms: Figure, trouble: string | null} | null, sources: Source[],
 *   caches: Cache[], events: Happening[], scenarios: Scenario[]}} Status
 *
 * @typedef {{prefix?: string | null, key?: string | null, threshold: number, window_ms: number,
 *   hold_ms: number}} Rule
 * @typedef {{key: string, reads: number, bytes: number}} TopKey
 * @typedef {{hot: string[], rules: Rule[], by_reads: TopKey[], by_bytes: TopKey[],
 *   big: {key: string, bytes: number}[]}} Hot
 *
 * @typedef {{id: number | string, is_running: boolean, done: number, total: Figure,
 *   trouble: string, failed?: number, checked?: number, mismatches?: number, in_flight?: number,
 *   keys?: string[]}} Job
 *
 * @typedef {{state: string, age_ms?: Figure, expires_in_ms?: Figure, bytes?: Figure}} Tier
 * @typedef {{key: string, cache: string | null, pattern: string | null, source: string | null,
 *   summary: string, local: Tier | null, shared: Tier | null, is_loading: boolean,
 *   is_hot: boolean, is_fenced: boolean, filter: string | null, ttl_ms: Figure,
 *   invalidated: {ago_ms: number, cause: string, text: string} | null,
 *   value?: string | null}} Explanation
 */

export {};
