// `/prompt`, and what follows it on the line, searches the saved prompts.

import { call, latest } from "./api.js";
import { fill, h } from "./dom.js";

/** @import { ComposerText, SearchHit } from "t3-kickoff" */

const COMMAND = /(?<=^|\s)\/prompt(?: (.{0,80}))?$/;

/**
 * @param {HTMLTextAreaElement} input
 * @param {(edit: (text: string) => Promise<ComposerText>) => Promise<void>} rewrite
 * @param {(error: unknown) => void} report
 */
export function picker(input, rewrite, report) {
  const list = h("div", { role: "listbox", ariaLabel: "Saved prompts" });
  const element = h("div", { className: "picker", hidden: true });
  const begin = latest();
  /** @type {SearchHit[]} */
  let hits = [];
  let [active, dismissedAt] = [0, -1];
  let searched = Promise.resolve();

  const typed = () => COMMAND.exec(input.value.slice(0, input.selectionStart));

  function close() {
    begin();
    element.hidden = true;
    input.removeAttribute("aria-activedescendant");
  }

  async function search() {
    const command = typed();
    if (!command) dismissedAt = -1;
    if (!command || command.index === dismissedAt) return close();
    const isLatest = begin();
    const found = await call("search", { query: command[1] ?? "", opening: element.hidden === true });
    if (!isLatest()) return;
    hits = found;
    const rows = hits.map((hit, at) =>
      h(
        "div",
        { role: "option", id: `saved-${at}`, onclick: () => pick(hit) },
        h("b", {}, hit.title),
        h("span", {}, hit.preview),
      ),
    );
    fill(element, rows.length ? fill(list, ...rows) : h("p", "muted", "No saved prompt matches."));
    element.hidden = false;
    select(0);
  }

  /** @param {number} at */
  function select(at) {
    active = (at + hits.length) % hits.length || 0;
    for (const [index, row] of [...list.children].entries()) row.ariaSelected = String(index === active);
    if (hits.length) input.setAttribute("aria-activedescendant", `saved-${active}`);
    else input.removeAttribute("aria-activedescendant");
  }

  /** @param {SearchHit | undefined} hit */
  function pick(hit) {
    const command = typed();
    close();
    if (!command || !hit) return;
    const [cursor, end] = [command.index, command.index + command[0].length];
    const { content } = hit;
    rewrite((text) => call("insert", { text: text.slice(0, cursor) + text.slice(end), cursor, content })).catch(report);
  }

  function update() {
    searched = search().catch(report);
  }

  input.addEventListener("input", update);
  input.addEventListener("blur", close);
  input.addEventListener("keydown", (event) => {
    if (element.hidden || event.isComposing || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") {
      dismissedAt = typed()?.index ?? -1;
      close();
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      select(active + (event.key === "ArrowDown" ? 1 : -1));
    } else if (event.key === "Enter") {
      // A fast typist is ahead of the list.
      void searched.then(() => pick(hits[active]));
    } else {
      return;
    }
    event.preventDefault();
  });
  // Keeps the focus, and so the cursor, in the message.
  element.onmousedown = (event) => event.preventDefault();

  return {
    element,
    close,
    open() {
      const at = input.selectionEnd;
      input.focus();
      if (!typed()) input.setRangeText(/\S/.test(input.value[at - 1] ?? "") ? " /prompt " : "/prompt ", at, at, "end");
      dismissedAt = -1;
      input.dispatchEvent(new Event("input"));
    },
  };
}
