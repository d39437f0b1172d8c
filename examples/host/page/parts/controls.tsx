// What the user presses, and what comes of it.

import type { Edit } from "../state/edits.ts";
import { confirm } from "./dialog.tsx";
import { Icon } from "./icon.tsx";
import { Notice, type Parent, Prose, Whole } from "./text.tsx";

type ButtonProps = Parent & {
  onPress(): unknown;
  disabled?: boolean;
  class?: string;
  type?: "submit";
  role?: "switch";
  "aria-label"?: string;
  "aria-checked"?: boolean;
  "aria-expanded"?: boolean;
};

/**
 * The second click of a double click does nothing, since the first may have put something else under the pointer.
 * A disabled button keeps the focus.
 */
export function Button({ onPress, disabled, ...rest }: ButtonProps) {
  const onClick = (event: MouseEvent): void => {
    event.preventDefault();
    if (!disabled && event.detail < 2) onPress();
  };
  return <button type="button" aria-disabled={disabled} onClick={onClick} {...rest} />;
}

/** It shows what is stored, so it moves when the host has answered. */
export function Switch(props: { isOn: boolean; label: string; disabled: boolean; onChange(isOn: boolean): void }) {
  const { isOn, label, disabled, onChange } = props;
  return (
    <Button role="switch" aria-label={label} aria-checked={isOn} disabled={disabled} onPress={() => onChange(!isOn)} />
  );
}

type StatusProps = {
  write: { isPending: boolean; error?: { message: string } };
  /** What to say of the last write. Derive it from the present state, so that it goes once it is no longer true. */
  done?: string | false;
  isEdited?: boolean;
  pending?: string;
};

export function Status({ write, done, isEdited, pending = "Saving…" }: StatusProps) {
  const [state, icon, text] = write.isPending
    ? (["pending", "spin", pending] as const)
    : write.error
      ? (["failed", "warning", write.error.message] as const)
      : isEdited
        ? (["edited", "info", "Not saved yet"] as const)
        : (["saved", "check", done] as const);
  return (
    <p class="status" role="status" data-state={text ? state : undefined}>
      {text && <Icon name={icon} />}
      {text && (
        <span>
          <Prose text={text} />
        </span>
      )}
    </p>
  );
}

/** What was stored under an edit. While it shows, the editor's own Save must be disabled. */
export function Conflict({ theirs, edit, onSave }: { theirs: string; edit: Edit<unknown>; onSave(): void }) {
  // `onSave` names the revision of this `theirs`, so a still newer one is not replaced unread.
  const replace = async () => (await confirm("Replace it with mine", <Whole text={theirs} />)) && onSave();
  return (
    <Notice tone="warning" text="This was saved elsewhere while you were editing:">
      <Whole text={theirs} />
      <div class="row">
        <Button onPress={edit.discard}>Keep that, and drop mine</Button>
        <Button onPress={replace}>Replace it with mine…</Button>
      </div>
    </Notice>
  );
}
