// From Send to a running agent: the stages, or the failure and its choices.

import { call, errorOf } from "./api.js";
import { ago, block, button, confirmed, facts, fill, h, heading, icon, loaded, notice, prose } from "./dom.js";

/** @import { Choice } from "t3-kickoff" */
/** @import { Message, Thread } from "../server/threads.js" */

const STATUS_ICONS = /** @type {const} */ ({ running: "spin", done: "check", skipped: "dash", failed: "cross" });

/** A thread's stages, and what setup printed. */
export function stageList() {
  const [list, log] = [h("ol", "stages"), block("")];
  return {
    element: h("div", "stack tight", list, log),
    /** @param {Thread} thread */
    show({ stages, log: text }) {
      const rows = Object.values(stages).map(({ stage, status, percent }) => {
        const known = status === "running" && percent !== null;
        const bar = known && h("progress", { max: 100, value: percent, ariaLabel: heading(stage) });
        return h(
          "li",
          status,
          icon(STATUS_ICONS[status]),
          h("span", "grow", heading(stage)),
          bar,
          h("small", {}, status),
        );
      });
      fill(list, ...rows);
      fill(log, text).hidden = !text;
      log.scrollTop = log.scrollHeight;
    },
  };
}

/**
 * @param {ReturnType<typeof import("./composer.js").composer>} box
 * @param {{ message(): Omit<Message, "text">, onBusy?(busy: boolean): void, onStarted(): void }} options
 */
export function launcher(box, { message, onBusy, onStarted }) {
  const element = h("section", { className: "card stack", ariaLabel: "Preparation", hidden: true });
  const stages = stageList();

  /** @param {string} [confirm] */
  async function send(confirm) {
    const request = { ...message(), text: box.input.value, confirm };
    const { threadId } = request;
    box.lock(true);
    onBusy?.(true);
    try {
      let thread = await call("send", request);
      const turns = thread.turns.length;
      const cancel = button("small", () => call("cancel", { threadId }), "Cancel");
      fill(element, h("div", "row", h("h2", "grow", "Preparing the workspace"), cancel), stages.element).hidden = false;
      box.input.scrollTop = box.input.scrollHeight;
      element.scrollIntoView({ block: "nearest" });
      while (thread.status === "preparing") {
        stages.show(thread);
        thread = await call("watch", { threadId, after: thread.version });
      }
      stages.show(thread);
      if (thread.turns.length === turns) throw thread.error ?? new Error("The host has lost this thread.");
      element.hidden = true;
      onStarted();
    } catch (error) {
      showFailure(errorOf(error));
    }
    box.lock(false);
    onBusy?.(false);
  }

  /** @param {ReturnType<typeof errorOf>} error */
  function showFailure({ code, message, choices = [], detail }) {
    const more = h("div", "contents");
    /** @param {Choice} choice */
    const choose = async (choice) => {
      if (choice.kind === "inspectConnection") fill(more, loaded(connection));
      else if (!choice.confirm || (await confirmed(choice.label, ...consequences(choice)))) await send(choice.confirm);
    };
    const buttons = choices.map((choice) =>
      button(choice.confirm ? "weaker" : "", () => choose(choice), choice.label, choice.confirm && "…"),
    );
    const title = h("h2", { className: "danger-text", tabIndex: -1 }, heading(code ?? "failed"));
    fill(
      element,
      title,
      h("p", { role: "alert" }, ...prose(message)),
      element.contains(stages.element) && stages.element,
      typeof detail?.git === "string" && h("details", {}, h("summary", {}, "What git said"), block(detail.git)),
      h("div", "row", ...buttons),
      more,
    ).hidden = false;
    title.focus();
  }

  return { element, send, clear: () => Object.assign(element, { hidden: true }) };
}

/** @param {Choice} choice */
function consequences({ consequence, sha, ageMs, commands = [] }) {
  return [
    consequence && notice("warning", consequence),
    sha && facts({ Commit: h("code", {}, sha.slice(0, 12)), Made: ageMs !== undefined && ago(ageMs) }),
    ...commands.map(block),
  ];
}

async function connection() {
  const { remote, url, transport, credentialHelper, gitVersion, probe } = await call("inspectConnection");
  return facts({
    Remote: remote,
    URL: h("code", {}, url),
    Transport: transport,
    Credentials: credentialHelper ?? "no helper",
    Git: gitVersion,
    Probe: h(
      "span",
      {},
      ...prose(probe.kind === "reached" ? `Reached \`${probe.defaultBranch}\`.` : probe.error.message),
    ),
  });
}
