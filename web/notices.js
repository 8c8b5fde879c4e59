// The corner of the page that tells how actions went, and how far jobs are.

/** @import { View } from "./dom.js" */
/** @import { Job, Level } from "./types.js" */
import { ApiError, get, messageOf, post } from "./api.js";
import { byId, h, patch, repoll } from "./dom.js";
import { count } from "./format.js";
import { button, icon, message, note } from "./widgets.js";

/**
 * @typedef {{level: Level, text: string, more?: View}} Outcome
 * @typedef {Outcome & {job?: Job, sumUp?: (job: Job) => Outcome}} Notice
 */

/** @type {Map<number, Notice>} */
const notices = new Map();
let lastId = 0;

/** @param {number} id */
function dismiss(id) {
  notices.delete(id);
  draw();
}

/** @param {number} id @param {Notice} notice */
function show(id, notice) {
  const { job, sumUp } = notice;
  if (job && sumUp && !job.is_running) {
    const outcome = sumUp(job);
    const trouble = {
      level: /** @type {Level} */ ("error"),
      text: `${outcome.text} ${job.trouble}`,
    };
    notices.set(id, job.trouble ? { ...outcome, ...trouble } : outcome);
  } else notices.set(id, notice);
  // Bad news stays until it is dismissed.
  if (notices.get(id)?.level === "healthy") setTimeout(dismiss, job ? 20_000 : 6000, id);
  draw();
}

/** @param {string} text @param {Level} level */
export const notify = (text, level = "healthy") => show(++lastId, { level, text });

/** Runs an action that has no form to show its failure in. @param {() => Promise<unknown>} act */
export async function attempt(act) {
  try {
    await act();
  } catch (error) {
    notify(messageOf(error), "error");
  }
  repoll();
}

/** @param {string} path @param {object} body @param {string} text @param {Notice["sumUp"]} sumUp */
export async function startJob(path, body, text, sumUp) {
  const job = await post(path, body);
  show(++lastId, { level: "notice", text, job, sumUp });
}

export async function pollJobs() {
  for (const [id, notice] of notices) {
    if (!notice.job) continue;
    try {
      const job = await get("job", { id: String(notice.job.id) });
      if (notices.has(id)) show(id, { ...notice, job });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      show(id, { level: "warning", text: `${notice.text}: the node no longer knows this job.` });
    }
  }
}

/** @param {string} label @param {Job} job */
const progress = (label, { done, total }) => [
  h("progress", { "aria-label": label, max: total || 1, value: total ? done : null }),
  note(total ? `${count(done)} of ${count(total)}` : "Starting…"),
];

function draw() {
  const cards = [...notices].map(([id, { level, text, more, job }]) =>
    h(
      "div",
      { key: id, class: `toast ${level}` },
      icon(level),
      h(
        "div",
        {},
        message(text),
        h("div", { "aria-live": "off" }, job ? progress(text, job) : more),
      ),
      button(icon("close"), () => dismiss(id), { class: "quiet", "aria-label": "Dismiss" }),
    ),
  );
  patch(byId("notices"), cards);
}
