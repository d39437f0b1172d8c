// The settings view, and its sections for keys and for t3.json.

import { call, errorOf } from "./api.js";
import { block, button, fill, h, heading, loaded, section, tag, words, writeStatus } from "./dom.js";
import { promptSettings } from "./prompt.js";
import { savedPrompts } from "./saved.js";

/** @import { Decision, JsonValue, Scope } from "t3-kickoff" */
/** @typedef {import("./api.js").Answer<"settings">[number]} Setting */

/** The library lists the everyday keys first. */
const EVERYDAY_KEYS = 3;

/** @param {import("./main.js").App} app @returns {import("./main.js").View} */
export function settingsView(app) {
  const title = h("h1", { tabIndex: -1 }, "Settings");
  const prompt = promptSettings(app);
  const keys = loaded(async () => {
    const rows = (await call("settings")).map((setting) => settingRow(app, setting));
    const rest = h("details", {}, h("summary", {}, "More settings"), ...rows.splice(EVERYDAY_KEYS));
    return h("div", {}, ...rows, rest);
  });
  const file = h("div", "contents");
  const sections = [
    ...prompt.elements,
    savedPrompts(),
    section("Threads", keys),
    section("The project's t3.json", file),
  ];
  return {
    element: h("div", "view narrow stack", h("header", {}, title), ...sections),
    show() {
      title.focus();
      prompt.reload();
      fill(file, loaded(projectFile));
    },
    update: ({ proposalId }) => prompt.notice(proposalId),
  };
}

/** @param {import("./main.js").App} app @param {Setting} setting */
function settingRow(app, setting) {
  const { key } = setting;
  const [status, source] = [writeStatus(), h("span", "row")];
  const scopes = setting.scopes.map((scope) => new Option(scope, scope, false, scope === setting.source));
  const scope = h("select", { ariaLabel: `Scope of ${key}`, onchange: () => show(true) }, ...scopes);
  const editor = valueEditor(app, setting);
  const unset = button("small", () => write(() => null), "Unset");
  const layer = () => [setting, ...setting.overrides].find(({ source }) => source === scope.value);

  /** @param {boolean} withValue */
  function show(withValue) {
    const hidden = setting.overrides.map(({ source }) => words(source)).join(", ");
    fill(source, tag("Source", setting.source), hidden && h("small", "muted", `overrides ${hidden}`));
    unset.disabled = !layer();
    if (withValue) editor.set((layer() ?? setting).value);
  }

  /** @param {() => JsonValue} value */
  const write = (value) =>
    status.run(async () => {
      const change = { key, scope: /** @type {Scope} */ (scope.value), value: value() };
      try {
        const written = await call("changeSetting", { ...change, expectedRevision: setting.revisions[change.scope] });
        setting = { ...written.resolved, revisions: { ...setting.revisions, [change.scope]: written.revision } };
        show(true);
        return written.masked ? `Saved, but the ${words(setting.source)} value hides it.` : "Saved";
      } catch (error) {
        if (errorOf(error).code !== "Conflict") throw error;
        setting = (await call("settings")).find((other) => other.key === key) ?? setting;
        show(false);
        const theirs = JSON.stringify(layer()?.value ?? null);
        throw new Error(`${errorOf(error).message} It is now \`${theirs}\`. Save again to replace that.`);
      }
    });

  show(true);
  editor.element.ariaLabel = key;
  editor.element.oninput = status.clear;
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    void write(editor.get);
  };
  return h(
    "form",
    { className: "setting stack tight", ariaLabel: key, onsubmit },
    h("div", "row", h("code", "key", key), source),
    h(
      "div",
      "row",
      h("div", "grow value", editor.element),
      h("label", "row muted", "Scope", scope),
      h("button", "small", "Save"),
      unset,
    ),
    status.element,
  );
}

/**
 * A control that suits the value's type. The library says whether what it gives is valid.
 * @param {import("./main.js").App} app
 * @param {Setting} setting
 * @returns {{ element: HTMLElement, get(): JsonValue, set(value: JsonValue): void }}
 */
function valueEditor({ strategies }, { key, value, overrides }) {
  const usual = (overrides.at(-1) ?? { value }).value;
  if (typeof usual === "boolean") {
    const element = h("input", { type: "checkbox", role: "switch" });
    return { element, get: () => element.checked, set: (value) => Object.assign(element, { checked: value }) };
  }
  if (key === "workspaceStrategy") {
    const element = h(
      "select",
      {},
      ...strategies.map(({ label, strategy }) => new Option(label, JSON.stringify(strategy))),
    );
    const set = (/** @type {JsonValue} */ value) => {
      const json = JSON.stringify(value);
      if (![...element.options].some((option) => option.value === json)) element.add(new Option(json, json));
      element.value = json;
    };
    return { element, get: () => JSON.parse(element.value), set };
  }
  const element = h("textarea", { rows: 1, className: "mono", placeholder: "none", spellcheck: false });
  return {
    element,
    get() {
      try {
        return typeof usual === "string" ? element.value : JSON.parse(element.value);
      } catch (error) {
        // A key without a default may take text.
        if (usual === null) return element.value;
        throw error;
      }
    },
    set(value) {
      element.value = typeof value === "string" || value === null ? (value ?? "") : JSON.stringify(value);
    },
  };
}

async function projectFile() {
  const { sha, items } = await call("projectFile");
  if (items.length === 0) return h("p", "muted", "It asks for nothing that needs your approval.");
  const rows = items.map(({ id, kind, content, decision }) => {
    const [status, state] = [writeStatus(), h("span", "grow value", tag("Decision", decision ?? "none"))];
    const decide = (/** @type {Decision} */ decision) => () =>
      status.run(async () => {
        await call("projectFile", { id, decision });
        fill(state, tag("Decision", decision));
      });
    const buttons = [button("small", decide("approved"), "Approve"), button("small", decide("refused"), "Refuse")];
    return h(
      "div",
      "stack tight",
      h("div", "row", h("b", {}, heading(kind)), state, ...buttons),
      block(content),
      status.element,
    );
  });
  return h(
    "div",
    "stack whole",
    h("p", "row", tag("Scope", "project"), tag("Commit", sha?.slice(0, 12) ?? "none")),
    ...rows,
  );
}
