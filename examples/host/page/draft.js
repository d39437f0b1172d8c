// The new-thread view. A draft lives in this view alone, so the next one starts from the settings.

import { call, errorOf, latest } from "./api.js";
import { composer } from "./composer.js";
import { button, fill, h, icon, notice, tag } from "./dom.js";
import { launcher } from "./launch.js";

/** @import { Draft } from "t3-kickoff" */

/** @param {import("./main.js").App} app @param {(threadId: string) => void} onStarted */
export function draftView(app, onStarted) {
  /** @type {Draft} */
  let draft = {};
  let threadId = crypto.randomUUID();
  const box = composer({ placeholder: "Describe what you want to build…", chip: true, onSend: () => launch.send() });
  const launch = launcher(box, {
    message: () => ({ threadId, draft }),
    onBusy(busy) {
      change.disabled = busy;
      if (busy) toggle(false);
      else void showPlan();
    },
    onStarted: () => onStarted(threadId),
  });

  const summary = h("div", { className: "stack tight", role: "status" });
  const change = button("small", () => toggle(chooser.hidden === true), "Change…");
  const chooser = strategyChooser(app, (chosen) => {
    // One id names one intent, and a failed attempt may have left a workspace under the old one.
    [draft, threadId] = [chosen, crypto.randomUUID()];
    launch.clear();
    void showPlan();
  });
  const head = h("div", "row", h("h2", "eyebrow grow", "Workspace"), change);
  const aside = h("aside", { className: "card stack", ariaLabel: "Workspace" }, head, summary, chooser);
  const begin = latest();

  /** @param {boolean} open */
  function toggle(open) {
    chooser.hidden = !open;
    change.ariaExpanded = String(open);
  }

  async function showPlan() {
    const isLatest = begin();
    const children = await call("plan", { draft }).then(planSummary, (error) => [
      notice("danger", errorOf(error).message),
    ]);
    if (isLatest()) fill(summary, ...children);
  }

  toggle(false);
  const title = h("header", {}, h("h1", {}, "New thread"), h("p", "muted", "in ", h("b", {}, app.name)));
  return {
    element: h("div", "view stack", title, h("div", "columns", h("div", "stack", box.element, launch.element), aside)),
    show() {
      box.input.focus();
      // The plan shows whatever would make this fail.
      call("openDraft").then(
        ({ composer }) => box.input.value || box.put(composer),
        () => {},
      );
      void box.changed();
      void showPlan();
    },
  };
}

/** @param {import("./api.js").Answer<"plan">} plan */
function planSummary({ label, isolated, source, warnings, blockers }) {
  return [
    h("p", `plan ${isolated ? "" : "shared"}`, icon(isolated ? "branch" : "warning"), h("b", {}, label)),
    h("p", {}, tag("Source", source)),
    ...blockers.map(({ message, choices }) => {
      const offers = choices.map(({ label }) => label).join(" · ");
      return notice("danger", message, offers && h("small", {}, `Send will offer: ${offers}`));
    }),
    ...warnings.map(({ message }) => notice("warning", message)),
  ];
}

/** @param {import("./main.js").App} app @param {(draft: Draft) => void} onChange */
function strategyChooser({ strategies }, onChange) {
  const ref = h("input", {
    type: "text",
    value: "HEAD",
    ariaLabel: "Ref",
    placeholder: "Branch, tag or commit",
    spellcheck: false,
  });
  const branch = h("input", { type: "text", placeholder: "Generated", spellcheck: false });
  const options = [
    { label: "As the settings say", strategy: () => undefined },
    ...strategies.map(({ label, strategy }) => ({ label, strategy: () => strategy })),
    { label: "Another ref", strategy: () => /** @type {const} */ ({ kind: "worktreeFromRef", ref: ref.value.trim() }) },
  ];
  const radios = options.map((_, at) => h("input", { type: "radio", name: "strategy", checked: at === 0 }));
  ref.hidden = true;
  const oninput = () => {
    const chosen = options[radios.findIndex(({ checked }) => checked)];
    ref.hidden = chosen !== options.at(-1);
    onChange({ strategy: chosen.strategy(), branch: branch.value.trim() || undefined });
  };
  return h(
    "fieldset",
    { className: "chooser stack tight", oninput },
    h("legend", "eyebrow", "For this thread only"),
    ...options.map(({ label }, at) => h("label", "option", radios[at], label)),
    ref,
    h("label", "field", "Branch name", branch),
  );
}
