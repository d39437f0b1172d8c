// The outbox. A write stays in it until the host has answered, through a lost connection and through a reload.

import { batch } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { edits, markSaved } from "./edits.ts";
import { type Answer, ask, type Options, type Result, type Writes } from "./host.ts";
import { refresh } from "./reads.ts";
import { TabMap } from "./tab.ts";

/** `edit` is the subject's edit as it was when the write began. */
type Pending = { key: string; name: keyof Writes; options: unknown; edit: unknown };

const outbox = new TabMap<Pending>("outbox");
const results = new TabMap<Result<unknown>>();

/** Each subject has one write at a time, and no subject waits for another. Success ends the subject's edit. */
export function write<Name extends keyof Writes>(subject: string, name: Name, options?: Options<Name>): void {
  if (outbox.get(subject)) return;
  results.delete(subject);
  outbox.set(subject, { key: crypto.randomUUID(), name, options, edit: edits.get(subject)?.value });
  void deliver(subject);
}

async function deliver(subject: string): Promise<void> {
  const { key, name, options, edit } = outbox.get(subject) as Pending;
  const result = await ask(name, options as Options<typeof name>, { key });
  // Until the page shows the write's effect, it is pending.
  await refresh();
  batch(() => {
    if (!result.error) markSaved(subject, edit);
    outbox.delete(subject);
    results.set(subject, result);
  });
}

/** Goes on with what a reload cut off. */
export function resumeWrites(): void {
  for (const subject of outbox.keys()) void deliver(subject);
}

export interface Write<Name extends keyof Writes = keyof Writes> extends Result<Answer<Name>> {
  isPending: boolean;
  start<Call extends Name>(name: Call, options: Options<Call>): void;
  /** Drops the last result. */
  clear(): void;
}

/** A subject's write. Its result lasts while the component that shows it does. */
export function useWrite<Name extends keyof Writes>(subject: string): Write<Name> {
  const clear = (): void => results.delete(subject);
  useLayoutEffect(() => clear, [subject]);
  return {
    ...(results.get(subject) as Result<Answer<Name>>),
    isPending: outbox.get(subject) !== undefined,
    start: (name, options) => write(subject, name, options),
    clear,
  };
}
