// Turns the addon's calls into promises.

import { setImmediate } from "node:timers";
import type { Call } from "../binding.js";
import type { Progress } from "./generated/types.js";
import { invalid, KickoffError } from "./shared/error.js";
import { decode } from "./shared/wire.js";

/** What every call that does I/O takes, beside its own options. */
export interface Control {
  /** Ends the call's processes, after which it rejects with `Cancelled`. A call that is past cancelling succeeds. */
  signal?: AbortSignal | null | undefined;
  /** Hears of each stage and each line of setup's output. What it throws is a process warning, and the call goes on. */
  onProgress?: ((progress: Progress) => unknown) | null | undefined;
}

/** Starts a call of the addon, which calls `wake` when it has progress or an answer. */
export type Start = (wake: () => void) => Call;

/** Each running call has a thread. Past this many, new ones wait their turn. */
const MAX_RUNNING = 256;

/** The calls of one `Kickoff`. */
export class Calls {
  readonly #unsettled = new Set<Promise<unknown>>();
  readonly #waiting = new Set<() => void>();
  #running = 0;
  #closed = false;

  get closed(): boolean {
    return this.#closed;
  }

  /** Runs the call that `describe` gives, in its turn. What `describe` throws is a rejection. */
  run<T>(describe: () => Control & { start: Start; urgent?: boolean }): Promise<T> {
    const { promise, resolve, reject } = deferred<T>();
    try {
      const { start, urgent, signal, onProgress } = describe();
      validate({ signal, onProgress });
      let call: Call | undefined;
      const settle = (outcome: () => T): void => {
        signal?.removeEventListener("abort", abort);
        this.#unsettled.delete(promise);
        try {
          resolve(outcome());
        } catch (error) {
          reject(error);
        }
      };
      const begin = (): void => {
        this.#waiting.delete(begin);
        try {
          if (this.#closed || signal?.aborted) throw cancelled(signal);
          call = watch(start, onProgress, (answer) => {
            this.#running--;
            settle(() => decode(answer));
            this.#admit();
          });
          this.#running++;
        } catch (error) {
          settle(() => {
            throw error;
          });
        }
      };
      const abort = (): void => (call ? call.cancel() : begin());

      this.#unsettled.add(promise);
      signal?.addEventListener("abort", abort, { once: true });
      if (urgent || this.#closed || signal?.aborted || this.#running < MAX_RUNNING) begin();
      else this.#waiting.add(begin);
    } catch (error) {
      reject(error);
    }
    return promise;
  }

  /** Refuses new calls, and waits for the others. Their rejections count as handled: the caller asked for them. */
  async close(): Promise<void> {
    this.#closed = true;
    const settled = Promise.allSettled(this.#unsettled);
    for (const begin of this.#waiting) begin();
    await settled;
  }

  #admit(): void {
    for (const begin of this.#waiting) {
      if (this.#running >= MAX_RUNNING) return;
      begin();
    }
  }
}

function deferred<T>(): PromiseWithResolvers<T> {
  const parts = {} as PromiseWithResolvers<T>;
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
}

function validate({ signal, onProgress }: Control): void {
  if (signal != null && (typeof signal.aborted !== "boolean" || typeof signal.addEventListener !== "function")) {
    throw invalid("The option `signal` is not an AbortSignal.");
  }
  if (onProgress != null && typeof onProgress !== "function") throw invalid("The option `onProgress` is no function.");
}

function cancelled(signal: Control["signal"]): KickoffError {
  return signal?.aborted
    ? new KickoffError({ code: "Cancelled", message: "Cancelled. Nothing was started." }, { cause: signal.reason })
    : new KickoffError({ code: "Cancelled", message: "This Kickoff is closed. Nothing was started." });
}

/** Hands over a call's progress, a batch in each turn of the event loop, and then its answer. */
function watch(start: Start, onProgress: Control["onProgress"], onAnswer: (answer: string) => void): Call {
  let warned = false;
  const warn = (cause: unknown): void => {
    if (warned) return;
    warned = true;
    const detail = cause instanceof Error ? cause.stack : undefined;
    process.emitWarning("An onProgress listener threw. The call goes on.", { type: "KickoffWarning", detail });
  };
  const look = (): void => {
    const { events, outcome } = call.take();
    for (const event of events ? JSON.parse(events) : []) {
      try {
        const result = onProgress?.(event);
        if (result instanceof Promise) result.catch(warn);
      } catch (error) {
        warn(error);
      }
    }
    if (outcome) onAnswer(outcome);
    else if (events) setImmediate(look);
  };
  const call = start(look);
  return call;
}
