// One thread: its turns, its workspace, and archiving or removing that.

import { call, errorOf } from "./api.js";
import { composer } from "./composer.js";
import { block, button, confirmed, facts, fill, h, heading, icon, notice, tag, words, writeStatus } from "./dom.js";
import { launcher, stageList } from "./launch.js";

/** @import { Thread, Turn } from "../server/threads.js" */
/** @typedef {import("./main.js").Overview["workspaces"][number]} Summary */

/** @param {import("./main.js").App} app @param {string} threadId @returns {import("./main.js").View} */
export function threadView(app, threadId) {
  const title = h("h1", { tabIndex: -1 }, "Thread");
  const [turns, problem, about] = [h("div", "stack"), h("div", { role: "alert" }), h("div", "stack tight")];
  const stages = stageList();
  const preparation = h("details", {}, h("summary", {}, "How it was prepared"), stages.element);
  const stop = button("small", () => call("cancel", { threadId }), "Stop the agent");
  const box = composer({ placeholder: "Reply…", onSend: () => launch.send() });
  const launch = launcher(box, {
    message: () => ({ threadId, resume: true }),
    onStarted: () => box.put({ text: "", cursor: 0, changed: true }),
  });
  /** @type {ReturnType<typeof turnView>[]} */
  const shown = [];
  /** @type {{ thread?: Thread, summary?: Summary }} */
  const known = {};
  let watching = new AbortController();

  function showWorkspace() {
    const [summary, prepared] = [known.summary, known.thread?.workspace];
    const now = summary ?? prepared;
    if (!now) return;
    // After a switch, the commit that was prepared is another checkout's.
    const made = prepared?.path === now.path ? prepared : undefined;
    const code = (/** @type {string | null | undefined} */ text) => text && h("code", {}, text);
    const next = h(
      "div",
      {},
      h(
        "p",
        `plan ${now.isolated ? "" : "shared"}`,
        icon(now.isolated ? "branch" : "warning"),
        h("b", {}, heading(now.kind), !now.isolated && " · not isolated"),
      ),
      h(
        "p",
        "row",
        tag("State", now.state),
        made && tag("Freshness", made.freshness),
        made?.warm && tag("Spare", "used"),
      ),
      facts({
        Path: code(made?.cwd ?? now.path),
        Branch: code(now.branch),
        Commit: code(made?.sha?.slice(0, 12)),
        From: code(made?.baseRef),
        Setup: made?.setup,
        Salvage: code(summary?.salvage.join("\n")),
      }),
    );
    // Redrawing would drop a selection, and people copy the path.
    if (next.textContent !== about.textContent) fill(about, ...next.children);
  }

  /** @param {AbortSignal} signal */
  async function watch(signal) {
    for (let after = -1; ; ) {
      /** @type {Thread} */
      const thread = await call("watch", { threadId, after }, signal);
      after = thread.version;
      if (thread.status !== known.thread?.status) void app.refresh();
      known.thread = thread;
      for (const [at, turn] of thread.turns.entries()) {
        if (!shown[at]) turns.append(shown[shown.push(turnView(turn.text)) - 1].element);
        shown[at].show(turn);
      }
      stop.hidden = thread.status !== "running";
      preparation.hidden = Object.keys(thread.stages).length === 0;
      fill(problem, launch.element.hidden && thread.error && notice("danger", thread.error.message));
      stages.show(thread);
      showWorkspace();
    }
  }

  stop.hidden = preparation.hidden = true;
  box.element.classList.add("short");
  const aside = h("aside", { className: "card stack", ariaLabel: "Workspace" });
  fill(aside, h("h2", "eyebrow", "Workspace"), about, preparation, ...actions(app, threadId));
  const talk = h("div", "stack", turns, problem, h("div", "row", stop), box.element, launch.element);
  return {
    element: h("div", "view stack", h("header", {}, title), h("div", "columns", talk, aside)),
    show() {
      title.focus();
      watching = new AbortController();
      const { signal } = watching;
      watch(signal).catch((error) => signal.aborted || fill(problem, notice("danger", errorOf(error).message)));
    },
    hide: () => watching.abort(),
    update({ workspaces }) {
      known.summary = workspaces.find((workspace) => workspace.threadId === threadId);
      fill(title, known.summary?.title ?? known.summary?.branch ?? "Thread");
      showWorkspace();
    },
  };
}

/** @param {string} text */
function turnView(text) {
  const [output, state, notes] = [block(""), h("span", "muted"), h("div", "contents")];
  const sent = h("div", { className: "sent", tabIndex: 0, dir: "auto" }, text);
  return {
    element: h("article", "stack tight", sent, h("p", "row", h("b", {}, "Agent"), state), output, notes),
    /** @param {Turn} turn */
    show({ output: printed, outcome, settled }) {
      fill(state, outcome ?? "running…");
      if (output.textContent !== printed) fill(output, printed).scrollTop = output.scrollHeight;
      output.hidden = !printed;
      fill(
        notes,
        ...settled.map((request) => notice(request.status === "completed" ? "info" : "warning", outcomeOf(request))),
      );
    },
  };
}

/** @param {import("t3-kickoff").DeferredRequest} request */
const outcomeOf = ({ kind, status, reason, error }) =>
  `${heading(kind)} ${words(status)}. ${error?.message ?? reason ?? ""}`;

/** @param {import("./main.js").App} app @param {string} threadId */
function actions(app, threadId) {
  const [status, kept] = [writeStatus(), h("div", "stack tight")];

  const archive = () =>
    status.run(async () => {
      const request = await call("archive", { threadId });
      await app.refresh();
      if (request.error) throw request.error;
      return outcomeOf(request);
    });

  /** @param {boolean} force */
  const remove = (force) =>
    status.run(async () => {
      const { reasons = [], forceable, removed } = await call("remove", { threadId, force });
      const list = reasons.map(({ message }) => notice("warning", message));
      const insist = async () =>
        (await confirmed("Save the content and remove", ...list.map((item) => item.cloneNode(true)))) && remove(true);
      fill(kept, ...list, forceable && button("weaker", insist, "Save the content and remove…"));
      await app.refresh();
      if (!removed) throw new Error("The workspace was kept.");
      return ["Removed.", ...removed.savedRefs.map((name) => `Saved \`${name}\`.`)].join(" ");
    });

  return [
    h(
      "div",
      "row",
      button("", archive, "Archive"),
      button("", () => remove(false), "Remove"),
    ),
    status.element,
    kept,
  ];
}
