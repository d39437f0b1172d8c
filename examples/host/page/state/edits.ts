// What the user has typed and not yet saved. A field shows its edit, and without one it shows what is stored.

import { useLayoutEffect } from "preact/hooks";
import { same, TabMap } from "./tab.ts";

/** By subject, such as `prompt`. `base` is what was stored when the edit began. */
export const edits = new TabMap<{ value: unknown; base: unknown }>("edits");

export interface Edit<Value> {
  value: Value;
  isEdited: boolean;
  /** Something else was stored after the edit began, so saving would replace what the user has not seen. */
  hasConflict: boolean;
  set(value: Value): void;
  discard(): void;
}

export function useEdit<Value>(subject: string, stored: Value): Edit<Value> {
  const edit = edits.get(subject);
  const isEdited = edit !== undefined && !same(edit.value, stored);
  const discard = (): void => edits.delete(subject);
  // Otherwise it would come back when something else is stored.
  useLayoutEffect(() => void (edit && !isEdited && discard()));
  return {
    value: isEdited ? (edit.value as Value) : stored,
    isEdited,
    hasConflict: isEdited && !same(edit.base, stored),
    set: (value) => edits.set(subject, { value, base: isEdited ? edit.base : stored }),
    discard,
  };
}

/** Ends an edit that was saved. What the user typed meanwhile stays, as an edit of the saved value. */
export function markSaved(subject: string, saved: unknown): void {
  const edit = edits.get(subject);
  if (edit && !same(edit.value, saved)) edits.set(subject, { value: edit.value, base: saved });
  else edits.delete(subject);
}
