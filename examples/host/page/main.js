// The frame: navigation, the list of threads, and which view is shown.

import { call, errorOf, latest } from "./api.js";
import { ago, fill, h, icon, notice } from "./dom.js";
import { draftView } from "./draft.js";
import { settingsView } from "./settings.js";
import { threadView } from "./thread.js";

/** @typedef {import("./api.js").Answer<"overview">} Overview */
/** @typedef {{ element: HTMLElement, show?(): void, hide?(): void, update?(overview: Overview): void }} View */
/** @typedef {import("./api.js").Answer<"about"> & { refresh(): Promise<void> }} App */

const REFRESH_MS = 2000;

/** @type {App} */
const app = { ...(await call("about")), refresh };
const [main, list, problems] = [h("main"), h("ul", "threads"), h("div", { className: "problems", role: "status" })];
const badge = h("span", { className: "badge", hidden: true }, "1 proposal");
const nav = h(
  "nav",
  { ariaLabel: "Kickoff" },
  h(
    "div",
    "brand",
    h("img", { src: "/logo.svg", alt: "" }),
    h("b", {}, "Kickoff"),
    h("span", { title: app.project }, app.name),
  ),
  h("a", { href: "#new", className: "link" }, icon("plus"), "New thread"),
  h("a", { href: "#settings", className: "link" }, icon("sliders"), "Settings", badge),
  h("h2", {}, "Threads"),
  list,
  problems,
);
document.body.append(nav, main);

/** @type {Map<string, View>} Views are kept, so that moving about loses nothing that was typed. */
const views = new Map();
/** @type {View | undefined} */
let current;
let listed = "";
const begin = latest();

/** @param {string} place @returns {View} */
function makeView(place) {
  if (place === "settings") return settingsView(app);
  if (place.startsWith("thread/")) return threadView(app, decodeURIComponent(place.slice("thread/".length)));
  return draftView(app, (threadId) => {
    if (views.get(place) === current) location.hash = `thread/${threadId}`;
    views.delete(place);
  });
}

function route() {
  const place = location.hash.slice(1) || "new";
  current?.hide?.();
  current = views.get(place) ?? makeView(place);
  views.set(place, current);
  fill(main, current.element);
  current.show?.();
  markCurrent();
  void refresh();
}

function markCurrent() {
  for (const link of nav.querySelectorAll("a"))
    link.ariaCurrent = link.hash === (location.hash || "#new") ? "page" : null;
}

async function refresh() {
  const isLatest = begin();
  try {
    const overview = await call("overview");
    if (!isLatest()) return;
    badge.hidden = !overview.proposalId;
    fill(problems, ...overview.problems.map(({ message }) => notice("warning", message)));
    showThreads(overview);
    current?.update?.(overview);
  } catch (error) {
    const { message } = errorOf(error);
    if (problems.textContent !== message) fill(problems, notice("danger", message));
  }
}

/** @param {Overview} overview */
function showThreads({ workspaces }) {
  const rows = workspaces.map(({ threadId, title, branch, state, ageMs }) => {
    const href = `#thread/${encodeURIComponent(threadId)}`;
    const about = h("small", {}, h("span", `dot ${state}`), `${state} · ${ago(ageMs)}`);
    return h("li", {}, h("a", { href }, h("b", {}, title ?? threadId), branch && h("code", {}, branch), about));
  });
  const text = JSON.stringify(rows.map((row) => row.textContent));
  if (text === listed) return;
  listed = text;
  const focused = list.querySelector("a:focus")?.getAttribute("href");
  fill(list, ...rows, rows.length === 0 && h("li", "muted", "None yet."));
  [...list.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
  markCurrent();
}

addEventListener("hashchange", route);
setInterval(() => document.hidden || refresh(), REFRESH_MS);
route();
