// The saved prompts.

import { call, errorOf, latest } from "./api.js";
import { block, button, confirmed, fill, h, icon, notice, section, tag, writeStatus } from "./dom.js";

/** @import { SavedPrompt } from "t3-kickoff" */

const ROWS = 50;

export function savedPrompts() {
  const query = h("input", {
    type: "search",
    ariaLabel: "Search saved prompts",
    placeholder: "Search",
    oninput: reload,
  });
  const [list, editors, status] = [h("div"), h("div", "stack"), writeStatus()];
  const add = button("", () => edit({ title: "", content: "" }), icon("plus"), "New prompt");
  const begin = latest();

  async function reload() {
    const isLatest = begin();
    try {
      const hits = await call("savedPrompts", { query: query.value, limit: ROWS + 1 });
      if (!isLatest()) return;
      const rows = hits.slice(0, ROWS).map((hit, at) => row(hit, query.value ? undefined : hits[at - 1]));
      const note = hits.length > ROWS ? "Search to see the rest." : hits.length === 0 && "None.";
      fill(list, ...rows, note && h("p", "muted", note));
    } catch (error) {
      fill(list, notice("danger", errorOf(error).message));
    }
  }

  /** @param {import("t3-kickoff").SearchHit} prompt @param {SavedPrompt} [above] */
  function row(prompt, above) {
    const { id, title, preview, content } = prompt;
    const write = (/** @type {Promise<unknown>} */ change) => change.finally(reload);
    const up = button(
      "small",
      () => above && status.run(() => write(call("movePrompt", { id, before: above.id }))),
      icon("up"),
    );
    Object.assign(up, { ariaLabel: "Move up", disabled: !above });
    const remove = async () =>
      (await confirmed("Delete this prompt", h("b", {}, title), block(content))) &&
      status.run(() => write(call("deletePrompt", { id })));
    return h(
      "div",
      { className: "item row", role: "group", ariaLabel: title },
      h("div", "grow", h("b", "clip", title), h("span", "clip muted", preview)),
      up,
      button("small", () => edit(prompt), "Edit"),
      button("small", remove, "Delete"),
    );
  }

  /** @param {Omit<SavedPrompt, "id"> & { id?: string }} prompt */
  function edit({ id, title: oldTitle, content: expectedContent }) {
    const title = h("input", { type: "text", value: oldTitle });
    const content = h("textarea", { value: expectedContent, rows: 3 });
    const [theirs, form] = [h("div", "stack tight"), h("form", "stack tight inset")];
    const close = () => {
      form.remove();
      add.focus();
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      void status.run(async () => {
        title.readOnly = content.readOnly = true;
        try {
          await call("savePrompt", { id, title: title.value, content: content.value, expectedContent });
          close();
        } catch (error) {
          if (id && errorOf(error).code === "Conflict") {
            expectedContent = (await call("savedPrompt", { id })).content;
            fill(theirs, h("p", "muted", "This is what was saved meanwhile."), block(expectedContent));
          }
          throw error;
        } finally {
          title.readOnly = content.readOnly = false;
          await reload();
        }
      });
    };
    const buttons = h("div", "row", h("button", "primary", "Save"), button("", close, "Cancel"));
    editors.append(
      fill(form, h("label", "field", "Title", title), h("label", "field", "Content", content), theirs, buttons),
    );
    title.focus();
  }

  void reload();
  const tags = h("p", "row", tag("Scope", "account"), tag("Source", "user"));
  return section("Saved prompts", tags, h("div", "row", h("div", "grow", query), add), editors, status.element, list);
}
