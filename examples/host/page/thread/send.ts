// Sending a message.

import { type ComposerText, prefill } from "t3-kickoff/client";
import type { Message } from "../../server/conversations.js";
import { edits } from "../state/edits.ts";
import type { Answer } from "../state/host.ts";
import { write } from "../state/writes.ts";

export const BLANK: Message = { text: "", draft: {} };

const SUBJECT = "message/";

export const messageSubject = (threadId: string): string => SUBJECT + threadId;

/** The messages that only this tab has. */
export const typedMessages = (): { threadId: string; title: string }[] =>
  edits
    .keys()
    .filter((subject) => subject.startsWith(SUBJECT))
    .map((subject) => ({
      threadId: subject.slice(SUBJECT.length),
      title: titleOf(edits.get(subject)?.value as Message),
    }));

type Sending = {
  threadId: string;
  message: Message;
  /** The turns on screen. If the thread has others by now, nothing is sent. */
  turnsSeen: number;
  /** The plan on screen. The thread works where that says, even if a setting has just changed. */
  plan?: Answer<"plan">;
  confirm?: string;
};

/** The message stays in its thread's composer until the host has it. */
export function send({ threadId, message, turnsSeen, plan, confirm }: Sending): void {
  const draft = { ...message.draft, strategy: message.draft.strategy ?? plan?.strategy };
  const subject = messageSubject(threadId);
  edits.set(subject, { value: message, base: BLANK });
  write(subject, "send", { request: { threadId, draft, confirm }, message, title: titleOf(message), turnsSeen });
}

/** A message without the kickoff prompt that was put there. */
export const ownWords = ({ text, prompt }: Message): ComposerText =>
  prefill({ resolvedText: "", draft: text, previous: prompt });

/** The first line of the user's own words. If they have edited the prompt, that is hard to find: then the last line. */
function titleOf(message: Message): string {
  const own = ownWords(message);
  const lines = own.text.trim().split("\n");
  return [...(lines.at(message.prompt && !own.changed ? -1 : 0) || "Kickoff")].slice(0, 120).join("");
}
