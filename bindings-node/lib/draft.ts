// A draft that the user has open.

import { Draft, type Handle } from "../binding.js";
import type { Calls } from "./calls.js";
import type { Context, OpenDraftStatus } from "./generated/types.js";
import { decode, encode } from "./shared/wire.js";

/** While it is open, the project's spare follows the remote, and a connection waits for Send. */
export interface OpenDraft extends AsyncDisposable {
  /** Says that the user is still at the draft. One that has long been idle stops connecting until this is called. */
  markActive(): void;
  /** What is ready for a send at this moment. */
  status(): OpenDraftStatus;
  /** Resolves once the draft's processes are gone. It never rejects, and every call gives the same promise. */
  close(): Promise<void>;
}

export async function openDraft(
  handle: Handle,
  calls: Calls,
  context: Context,
  environment: Record<string, string>,
): Promise<OpenDraft> {
  const [draft, json] = [new Draft(), encode(context)];
  await calls.run(() => ({ start: (wake) => draft.open(handle, json, environment, wake) }));
  const running = calls.run(() => ({ kind: "background", start: (wake) => draft.run(handle, wake) }));
  // It is refused only if Kickoff has been closed, which ends the draft too.
  running.catch(() => {});

  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closed ??= calls
      .run<void>(() => ({ kind: "urgent", start: (wake) => draft.close(handle, wake) }))
      .catch(() => running.catch(() => {}))
      .then(() => {});
    return closed;
  };
  return {
    markActive: () => void decode(draft.markActive()),
    status: () => decode(draft.status()),
    close,
    [Symbol.asyncDispose]: close,
  };
}
