// The kickoff prompt: its editor, the model-editing switch, the pending proposal and the history.

import { call, errorOf, promptRoute } from "./api.js";
import { ago, block, button, confirmed, fill, h, loaded, notice, section, tag, words, writeStatus } from "./dom.js";

/** @import { DiffLine, PromptChange, PromptState } from "t3-kickoff" */

/** @param {import("./main.js").App} app */
export function promptSettings(app) {
  const input = h("textarea", { ariaLabel: "Kickoff prompt text", className: "editor", disabled: true });
  const toggle = h("input", { type: "checkbox", role: "switch", onchange: switchEditing });
  const [sources, theirs, versions] = [h("p", "row"), h("div", "stack tight"), h("div")];
  const [status, toggleStatus, historyStatus] = [writeStatus(), writeStatus(), writeStatus()];
  /** The version that the text in the editor was made from. */
  let base = { text: "", updatedAtMs: 0 };
  const isEdited = () => input.value !== base.text;

  /** Shows a state. Unsaved text stays, unless `replacing` is exactly it. @param {PromptState} state @param {string} [replacing] */
  function show(state, replacing = base.text) {
    if (input.value === replacing) {
      input.value = state.text;
      base = { text: input.value, updatedAtMs: state.updatedAtMs };
      fill(theirs);
    }
    input.disabled = false;
    toggle.checked = state.modelEditingEnabled;
    const source = state.history[0]?.source ?? "default";
    fill(sources, tag("Scope", "environment"), tag("Source", source), tag("This project uses", state.resolvedSource));
    fill(versions, ...state.history.map((version, at) => versionRow(version, at === 0)));
  }

  /** Runs a write that replaces the text. @param {typeof status} where @param {() => Promise<{ prompt: PromptState, said?: string }>} write */
  async function replace(where, write) {
    const warning = h("p", {}, "The prompt's editor has text that you have not saved.");
    if (isEdited() && !(await confirmed("Discard your edits", warning))) return;
    await where.run(async () => {
      const before = input.value;
      const { prompt, said } = await write();
      show(prompt, before);
      await proposal.reload();
      return said;
    });
  }

  /** @param {typeof status} where @param {PromptChange} change */
  const apply = (where, change) => replace(where, async () => ({ prompt: await promptRoute(change) }));

  const save = () =>
    status.run(async () => {
      const text = input.value;
      try {
        const state = await promptRoute({ text, expectedUpdatedAtMs: base.updatedAtMs });
        base = { text, updatedAtMs: state.updatedAtMs };
        show(state);
        fill(theirs);
        await proposal.reload();
      } catch (error) {
        if (errorOf(error).code === "Conflict") await showConflict();
        throw error;
      }
    });

  async function showConflict() {
    const state = await promptRoute();
    base = { text: state.text, updatedAtMs: state.updatedAtMs };
    show(state);
    fill(
      theirs,
      h("p", "muted", "This is what was saved meanwhile. Save again to replace it with yours."),
      block(state.text),
    );
  }

  function switchEditing() {
    const modelEditingEnabled = toggle.checked;
    // The switch shows what is stored, so it moves when the host has answered.
    toggle.checked = !modelEditingEnabled;
    void toggleStatus.run(async () => show(await promptRoute({ modelEditingEnabled })));
  }

  /** @param {() => Promise<{ path: string } | { base64: string }>} file */
  const importFile = (file) =>
    replace(status, async () => {
      const { prompt, placeholders, hasHiddenCharacters } = await call("importPrompt", await file());
      const left = placeholders.length ? ` Left as they are: ${placeholders.join(", ")}.` : "";
      return {
        prompt,
        said: `Imported.${left}${hasHiddenCharacters ? " It has characters that you cannot see." : ""}`,
      };
    });

  /** @param {import("t3-kickoff").PromptVersion} version @param {boolean} isLive */
  function versionRow({ text, savedAtMs, source }, isLive) {
    const when = savedAtMs ? ago(Date.now() - savedAtMs) : "shipped";
    const summary = h(
      "summary",
      {},
      h("span", "clip", text.slice(0, 200)),
      h("small", "muted", `${words(source)} · ${when}`),
    );
    const restore = button("small", () => apply(historyStatus, { revertToVersionAtMs: savedAtMs }), "Restore");
    return h(
      "div",
      "item row top",
      h("details", "grow", summary, block(text)),
      isLive ? h("span", "badge", "live") : restore,
    );
  }

  const upload = h("input", { type: "file", hidden: true });
  upload.onchange = () => {
    const [file] = upload.files ?? [];
    upload.value = "";
    if (file) void importFile(async () => ({ base64: await base64Of(file) }));
  };
  const found = loaded(async () => {
    const rows = (await call("findPromptFiles")).map(({ path }) =>
      h(
        "p",
        "row",
        h("code", "grow", path),
        button("small", () => importFile(async () => ({ path })), "Import this file"),
      ),
    );
    return h("div", "stack tight", ...rows);
  });
  input.oninput = status.clear;

  const proposal = proposalCard(app, replace, show);
  const buttons = [button("primary", save, "Save"), button("", () => apply(status, { reset: true }), "Reset")];
  const label = h("label", "row grow", toggle, "Let models propose a better prompt");
  return {
    elements: [
      proposal.element,
      section(
        "Kickoff prompt",
        sources,
        input,
        h(
          "div",
          "row",
          ...buttons,
          button("", () => upload.click(), "Import…"),
          upload,
          status.element,
        ),
        theirs,
        found,
      ),
      section(
        "Model editing",
        h("div", "row", label, toggleStatus.element, tag("Scope", "environment"), tag("Source", "environment")),
      ),
      section("History", versions, historyStatus.element),
    ],
    notice: proposal.notice,
    reload() {
      promptRoute().then(show, (error) => fill(theirs, notice("danger", errorOf(error).message)));
      proposal.reload().catch(() => {});
    },
  };
}

/**
 * @param {import("./main.js").App} app
 * @param {(status: ReturnType<typeof writeStatus>, write: () => Promise<{ prompt: PromptState, said?: string }>) => Promise<void>} replace
 * @param {(state: PromptState) => void} show
 */
function proposalCard(app, replace, show) {
  const [body, status] = [h("div", "stack"), writeStatus()];
  const element = section("Proposal", body, status.element);
  element.classList.add("proposal");
  element.hidden = true;
  /** @type {string | undefined} */
  let shownId;

  /** @param {PromptChange} change */
  const decide = (change) =>
    promptRoute(change).then(
      (state) => app.refresh().then(() => state),
      (error) => reload().then(() => Promise.reject(error)),
    );

  async function reload() {
    const { proposal, diff, editedSince, updatedAtMs, threadTitle } = await call("review");
    shownId = proposal?.id;
    if (!proposal) return void fill(body, h("p", "muted", "None is pending."));
    const { id, rationale, threadId, proposedAtMs } = proposal;
    const accept = () =>
      replace(status, async () => ({
        prompt: await decide({ acceptProposal: id, expectedUpdatedAtMs: updatedAtMs }),
        said: "Accepted",
      }));
    const reject = () =>
      status.run(async () => {
        show(await decide({ rejectProposal: id }));
        await reload();
        return "Rejected";
      });
    const thread = threadId
      ? h("a", { href: `#thread/${encodeURIComponent(threadId)}` }, threadTitle ?? threadId)
      : "no thread";
    element.hidden = false;
    fill(
      body,
      h("p", "muted", "From ", thread, ` · ${ago(Date.now() - proposedAtMs)}`),
      h("blockquote", { dir: "auto" }, rationale),
      editedSince && notice("warning", "You have edited the prompt since this was proposed."),
      diffView(diff),
      h("div", "row", button("primary", accept, "Accept"), button("", reject, "Reject")),
    );
  }

  return {
    element,
    reload,
    /** A proposal that is being read is never swapped under the pointer. @param {string | undefined} pendingId */
    notice(pendingId) {
      if (!pendingId || shownId) return;
      status.clear();
      reload().catch(() => {});
    },
  };
}

/** @param {DiffLine[]} lines */
function diffView(lines) {
  const element = h("div", { className: "diff", role: "group", ariaLabel: "Changes" });
  const isNear = (/** @type {number} */ at) =>
    lines.slice(Math.max(at - 2, 0), at + 3).some(({ kind }) => kind !== "same");
  for (const [at, { kind, spans }] of lines.entries()) {
    if (isNear(at)) {
      const text = h(/** @type {const} */ ({ same: "span", added: "ins", removed: "del" })[kind]);
      for (const span of spans) text.append(span.changed ? h("mark", {}, span.text) : span.text);
      element.append(h("div", kind, text));
    } else if (at === 0 || isNear(at - 1)) {
      element.append(h("div", "gap", "unchanged lines"));
    }
  }
  return element;
}

/** The bytes go as they are, because the library knows the encodings. @param {File} file @returns {Promise<string>} */
function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
