// The message box, with the kickoff chip and the saved prompt picker.

import { call, errorOf, latest } from "./api.js";
import { button, fill, h, icon, notice } from "./dom.js";
import { picker } from "./picker.js";

/** @param {{ placeholder: string, chip?: boolean, onSend(): void }} options */
export function composer({ placeholder, chip: hasChip, onSend }) {
  const input = h("textarea", { placeholder, ariaLabel: "Message" });
  const problem = h("div", { role: "alert" });
  const chip = button("chip", addPrompt);
  const send = h("button", "primary send", "Send", icon("up"));
  const saved = picker(input, rewrite, report);
  const browse = button("chip", saved.open, icon("slash"), "Saved prompts");
  const tools = h("div", "row", hasChip && chip, browse, send);
  const element = h("form", "composer", input, saved.element, problem, tools);
  const begin = latest();

  /** @param {unknown} error */
  function report(error) {
    fill(problem, notice("danger", errorOf(error).message));
  }

  /** @param {import("t3-kickoff").ComposerText} edited */
  function put({ text, cursor }) {
    input.value = text;
    input.setSelectionRange(cursor, cursor);
    if (cursor === text.length) input.scrollTop = input.scrollHeight;
    fill(problem);
    changed();
  }

  /**
   * Has the library rewrite the text. If the user types meanwhile, it asks again.
   * @param {(text: string) => Promise<import("t3-kickoff").ComposerText>} edit
   */
  async function rewrite(edit) {
    input.focus();
    for (let before; !input.readOnly && before !== input.value; ) {
      before = input.value;
      const edited = await edit(before);
      if (input.value === before && !input.readOnly) return put(edited);
    }
  }

  function addPrompt() {
    rewrite((draft) => call("prefill", { draft })).catch(report);
  }

  /** @param {boolean} added */
  function showChip(added) {
    chip.classList.toggle("on", added);
    fill(chip, icon(added ? "check" : "spark"), added ? "Kickoff prompt added" : "Add kickoff prompt");
  }

  async function changed() {
    send.disabled = input.readOnly || !input.value.trim();
    if (!hasChip) return;
    const isLatest = begin();
    const answer = await call("prefill", { draft: input.value }).catch(() => undefined);
    if (isLatest()) showChip(answer?.changed === false);
  }

  input.addEventListener("input", changed);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.defaultPrevented) send.click();
  });
  element.onsubmit = (event) => {
    event.preventDefault();
    saved.close();
    onSend();
  };
  showChip(false);
  send.disabled = true;

  return {
    element,
    input,
    put,
    changed,
    /** While a message is on its way, it stays on screen as it was sent. @param {boolean} locked */
    lock(locked) {
      input.readOnly = chip.disabled = browse.disabled = locked;
      send.disabled = locked || !input.value.trim();
    },
  };
}
