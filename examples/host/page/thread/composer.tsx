// The message box, with the kickoff chip and the saved prompt picker.

import { useLayoutEffect, useRef } from "preact/hooks";
import { type ComposerText, prefill } from "t3-kickoff/client";
import type { Message } from "../../server/conversations.js";
import { Button } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import { usePicker } from "./picker.tsx";
import { ownWords } from "./send.ts";

type Props = {
  kind: "first" | "reply";
  message: Message;
  resolvedText?: string;
  /** While a message is on its way, it stays on screen as it was sent. */
  isLocked?: boolean;
  isAgentRunning?: boolean;
  onChange(fields: Partial<Message>): void;
  onSend(): void;
};

export function Composer({ kind, message, resolvedText, isLocked, isAgentRunning, onChange, onSend }: Props) {
  const input = useRef<HTMLTextAreaElement>(null);
  const { text, prompt } = message;
  const canSend = !isLocked && !isAgentRunning && text.trim() !== "";
  const withPrompt = kind === "first" && resolvedText && prefill({ resolvedText, draft: text, previous: prompt });
  const picker = usePicker(input, put);

  function put(edited: Omit<ComposerText, "changed">, newPrompt = prompt): void {
    const element = input.current as HTMLTextAreaElement;
    // A text area turns CRLF into LF.
    const cursor = edited.text.slice(0, edited.cursor).replaceAll("\r\n", "\n").length;
    element.value = edited.text;
    element.setSelectionRange(cursor, cursor);
    element.focus();
    onChange({ text: element.value, prompt: newPrompt });
  }

  useLayoutEffect(() => {
    input.current?.setSelectionRange(text.length, text.length);
    if (kind === "first" && !isLocked) input.current?.focus();
  }, []);
  // The user's own words are at the end, below a long prompt.
  useLayoutEffect(() => {
    const element = input.current;
    if (element && element.selectionEnd === element.value.length) element.scrollTop = element.scrollHeight;
  }, [text, isLocked, picker.isOpen]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) picker.onKeyDown(event);
    else if (canSend) onSend();
  }

  return (
    <div class={`composer ${kind}`}>
      <textarea
        ref={input}
        aria-label="Message"
        aria-activedescendant={picker.activeId}
        placeholder={kind === "first" ? "Describe what you want to build…" : "Reply…"}
        value={text}
        readOnly={isLocked}
        onInput={({ currentTarget }) => {
          onChange({ text: currentTarget.value, prompt });
          picker.onInput();
        }}
        onKeyDown={onKeyDown}
        onBlur={picker.hide}
      />
      {!isLocked && picker.list}
      <div class="row">
        {withPrompt && (
          <Button
            class={`chip ${withPrompt.changed ? "" : "on"}`}
            disabled={isLocked}
            onPress={() => put(withPrompt, withPrompt.changed ? resolvedText : prompt)}
          >
            <Icon name={withPrompt.changed ? "spark" : "check"} />
            {!withPrompt.changed
              ? "Kickoff prompt added"
              : `${ownWords(message).changed ? "Update" : "Add"} kickoff prompt`}
          </Button>
        )}
        <Button class="chip" disabled={isLocked} onPress={picker.open}>
          <Icon name="slash" />
          Saved prompts
        </Button>
        <Button class="primary send" disabled={!canSend} onPress={onSend}>
          Send
          <Icon name="up" />
        </Button>
      </div>
    </div>
  );
}
