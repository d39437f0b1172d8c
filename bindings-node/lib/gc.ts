// gc on a timer.

import { setTimeout as sleep } from "node:timers/promises";
import type { GcReport } from "./generated/types.js";
import type { Kickoff } from "./kickoff.js";
import { checked, type Listener, safely, warn } from "./listeners.js";
import { invalid } from "./shared/error.js";

/** The options of `gc`, but for `apply`. */
export type GcRequest = Omit<NonNullable<Parameters<Kickoff["gc"]>[0]>, "apply">;

/** What `scheduleGc` takes. */
export interface GcSchedule {
  /** The pause between two runs. The default is an hour. The first run waits for this, or a minute if that is less. */
  everyMs?: number | undefined;
  /** The options of `gc`, such as the host's layers. A function is asked before each run. */
  options?: GcRequest | (() => GcRequest | PromiseLike<GcRequest>) | undefined;
  /** Hears what each run did. */
  onReport?: Listener<GcReport>;
  /** Hears why a run failed; the next is made all the same. Without it, a failure is a process warning. */
  onError?: Listener<unknown>;
}

const MINUTE_MS = 60_000;
/** Node takes a longer timer for one of 1 ms. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs gc until `closed` aborts, or the function that this answers with is called. */
export function scheduleGc(kickoff: Kickoff, closed: AbortSignal, schedule: GcSchedule): () => void {
  const { options, ...rest } = checked(schedule, ["everyMs", "options", "onReport", "onError"]);
  const everyMs = rest.everyMs ?? 60 * MINUTE_MS;
  if (!Number.isInteger(everyMs) || everyMs < 1 || everyMs > MAX_TIMER_MS) {
    throw invalid(`The option \`everyMs\` is not a whole number from 1 to ${MAX_TIMER_MS}.`);
  }
  const onReport = safely("onReport", rest.onReport);
  const onError = safely("onError", rest.onError ?? ((error) => warn("A scheduled gc failed.", error)));
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, closed]);

  const repeat = async (): Promise<void> => {
    for (let pause = Math.min(everyMs, MINUTE_MS); !signal.aborted; pause = everyMs) {
      try {
        await sleep(pause, undefined, { signal, ref: false });
        const request = typeof options === "function" ? await options() : options;
        onReport(await kickoff.gc({ ...request, apply: true, signal }));
      } catch (error) {
        if (!signal.aborted) onError(error);
      }
    }
  };
  void repeat();
  return () => stop.abort();
}
