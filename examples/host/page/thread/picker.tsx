// `/prompt`, and what the user types after it, searches the saved prompts.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { insert } from "t3-kickoff/client";
import { useSearch } from "../parts/search.ts";
import { useRead } from "../state/reads.ts";

const ROWS = 8;
const BEFORE_CURSOR = /(?<=^|\s)\/prompt(?: .*)?$/;
const COMMAND = /^\/prompt(?: (.*))?$/;

/**
 * Where the command is in the message. It is measured from both ends, so that it stays whole when the cursor moves
 * inside it, and takes none of the text that follows it.
 */
type Command = { start: number; lengthAfter: number; query: string; origin: "typed" | "button" };

export function usePicker(
  input: RefObject<HTMLTextAreaElement | null>,
  put: (edited: { text: string; cursor: number }) => void,
) {
  const [command, setCommand] = useState<Command & { state: "open" | "hidden" | "dismissed" }>();
  const [position, setPosition] = useState(0);
  const isOpen = command?.state === "open";
  // Opening the picker reads the prompts again.
  const prompts = useRead("savedPrompts", undefined, { everyMs: () => 60_000, isCostly: true });
  const hits = useSearch(prompts.value, command?.query ?? "", isOpen ? ROWS : 0);
  const active = Math.min(position, hits.length - 1);
  const element = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => void (isOpen && prompts.reload()), [isOpen]);
  useLayoutEffect(() => {
    element.current?.scrollIntoView({ block: "nearest" });
    element.current?.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }, [isOpen, active, hits.length]);

  function find(origin: Command["origin"]): typeof command {
    const { value, selectionStart: cursor } = input.current as HTMLTextAreaElement;
    const match = BEFORE_CURSOR.exec(value.slice(0, cursor));
    if (!match) return undefined;
    const known = command?.start === match.index && cursor <= value.length - command.lengthAfter ? command : undefined;
    const lengthAfter = known?.lengthAfter ?? value.length - cursor;
    const whole = COMMAND.exec(value.slice(match.index, value.length - lengthAfter));
    if (!whole) return undefined;
    const state = known?.state === "dismissed" && origin === "typed" ? "dismissed" : "open";
    return { start: match.index, lengthAfter, query: whole[1] ?? "", origin: known?.origin ?? origin, state };
  }

  function replaceCommand({ start, lengthAfter }: Command, content: string): void {
    const { value } = input.current as HTMLTextAreaElement;
    const text = value.slice(0, start) + value.slice(value.length - lengthAfter);
    put(content ? insert({ text, cursor: start, content }) : { text, cursor: start });
    setCommand(undefined);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!isOpen || event.isComposing) return;
    if (event.key === "Escape" && command.origin === "button") replaceCommand(command, "");
    else if (event.key === "Escape") setCommand({ ...command, state: "dismissed" });
    else if (event.key === "ArrowDown") setPosition((active + 1) % hits.length || 0);
    else if (event.key === "ArrowUp") setPosition((active + hits.length - 1) % hits.length || 0);
    else if (event.key === "Enter" && hits.length > 0) replaceCommand(command, hits[active].content);
    else return;
    event.preventDefault();
  }

  const rows = hits.map(({ id, title, preview, content }, at) => (
    // biome-ignore lint/a11y: The focus and the keys stay in the message.
    <div
      key={id}
      id={`saved-${at}`}
      role="option"
      aria-selected={at === active}
      onClick={() => command && replaceCommand(command, content)}
    >
      <b>{title}</b>
      <span>{preview}</span>
    </div>
  ));

  return {
    isOpen,
    activeId: hits.length > 0 ? `saved-${active}` : undefined,
    onKeyDown,
    onInput(): void {
      setCommand(find("typed"));
      setPosition(0);
    },
    hide: (): void => setCommand((old) => (old?.state === "open" ? { ...old, state: "hidden" } : old)),
    open(): void {
      const { value, selectionEnd: at } = input.current as HTMLTextAreaElement;
      const added = find("button") ? "" : `${/\S/.test(value[at - 1] ?? "") ? " " : ""}/prompt `;
      put({ text: value.slice(0, at) + added + value.slice(at), cursor: at + added.length });
      setCommand(find("button"));
    },
    list: isOpen && (
      // biome-ignore lint/a11y: This keeps the focus, and so the cursor, in the message.
      <div ref={element} class="picker" onMouseDown={(event) => event.preventDefault()}>
        {rows.length > 0 ? (
          <div role="listbox" aria-label="Saved prompts" tabIndex={0}>
            {rows}
          </div>
        ) : (
          <p class="muted">{prompts.error?.message ?? "No saved prompt matches. Add some in Settings."}</p>
        )}
      </div>
    ),
  };
}
