// Polls the node, and draws the page from its last answers.

/** @import { Hot, Point, Status } from "./types.js" */
import { invalidate } from "./actions.js";
import { ApiError, get, hasToken, messageOf, setToken } from "./api.js";
import { chartsView } from "./charts.js";
import { byId, h, patch } from "./dom.js";
import { explain } from "./explain.js";
import { flowView, scenariosView } from "./flow.js";
import { clock, span, words } from "./format.js";
import { eventsView, groupView } from "./group.js";
import { keysView } from "./keys.js";
import { pollJobs } from "./notices.js";
import { verdictView } from "./verdict.js";
import { clipped, icon } from "./widgets.js";

const period = 1000;

/** @type {{status: Status, points: Point[], hot: Hot, time: number} | undefined} */
let last;
let failure = "";
let needsToken = false;
let isPaused = false;
let isPolling = false;
let isWanted = false;
let timer = 0;

/** @param {string} id */
const inputOf = (id) => /** @type {HTMLInputElement} */ (byId(id).querySelector("input"));

async function poll() {
  clearTimeout(timer);
  isWanted = isPolling;
  if (isPolling || document.hidden) return;
  isPolling = true;
  const start = performance.now();
  try {
    // One by one, so that a failure leaves no request behind.
    const status = await get("status");
    const { points } = await get("history");
    const hot = await get("hot");
    last = { status, points, hot, time: Date.now() };
    failure = "";
    needsToken = false;
    await pollJobs();
  } catch (error) {
    needsToken = error instanceof ApiError && error.status === 401;
    failure = needsToken ? "" : messageOf(error);
    if (needsToken) {
      byId("login-error").textContent = hasToken() ? "The node refused that token." : "";
      setToken(null);
    }
  }
  isPolling = false;
  if (isWanted) timer = setTimeout(poll);
  else if (!needsToken && !isPaused)
    timer = setTimeout(poll, Math.max(100, start + period - performance.now()));
  draw();
}

function contactView() {
  if (needsToken || !(failure || isPaused)) return null;
  const age =
    last && failure ? `, ${span(Math.round((Date.now() - last.time) / 1000) * 1000)} ago` : "";
  return h(
    "div",
    { key: failure ? "lost" : "paused", class: failure ? "contact lost" : "contact" },
    icon(failure ? "error" : "notice"),
    h("strong", { role: "alert" }, failure ? "This node is not answering" : "Paused"),
    h(
      "span",
      {},
      failure,
      last && ` The figures below are old: from ${clock(last.time)}${age}.`,
      !isPaused && " Trying again…",
    ),
  );
}

function drawTitle() {
  const state = failure ? "Not answering" : last && words(last.status.level);
  // A tab that does not poll must not go on saying "Healthy".
  document.title =
    state && !document.hidden && !isPaused && !needsToken ? `${state} · Levee` : "Levee";
}

function draw() {
  const isOld = failure !== "" || isPaused;
  const asksNow = needsToken && byId("login").hidden;
  byId("login").hidden = !needsToken;
  byId("board").hidden = byId("tools").hidden = needsToken || !last;
  byId("board").classList.toggle("old", isOld);
  if (asksNow) inputOf("login").focus();
  drawTitle();
  patch(byId("contact"), contactView());
  if (!last || needsToken) return;

  const { status, points, hot } = last;
  patch(byId("identity"), clipped(`${status.node} · ${status.version}`));
  patch(byId("verdict"), verdictView(status, isOld));
  patch(byId("flow"), flowView(status, byId("flow").clientWidth));
  patch(byId("scenarios"), scenariosView(status.scenarios));
  // The charts must be there before they can be measured.
  if (!byId("charts").firstChild) patch(byId("charts"), chartsView([], 300));
  const width = document.querySelector(".chart [role=slider]")?.clientWidth || 300;
  patch(byId("charts"), chartsView(points, width));
  patch(byId("group"), groupView(status));
  patch(byId("keys"), keysView(hot));
  patch(byId("events"), eventsView(status));
}

byId("login").onsubmit = (event) => {
  event.preventDefault();
  setToken(inputOf("login").value.trim());
  inputOf("login").value = "";
  byId("login-error").textContent = "";
  poll();
};
byId("lookup").onsubmit = (event) => {
  event.preventDefault();
  explain(inputOf("lookup").value);
};
byId("invalidate").onclick = invalidate;
byId("pause").onclick = () => {
  isPaused = !isPaused;
  byId("pause").textContent = isPaused ? "Resume" : "Pause";
  if (isPaused) {
    clearTimeout(timer);
    draw();
  } else poll();
};
addEventListener("keydown", (event) => {
  if (event.key !== "/" || document.activeElement?.closest("input, dialog")) return;
  event.preventDefault();
  inputOf("lookup").select();
});
document.addEventListener("visibilitychange", () => {
  drawTitle();
  if (!isPaused && !needsToken) poll();
});
addEventListener("redraw", draw);
addEventListener("resize", draw);
addEventListener("repoll", poll);
poll();
