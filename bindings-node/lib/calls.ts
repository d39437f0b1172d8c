// Turns the addon's calls into promises.

import { clearInterval, setImmediate, setInterval } from "node:timers";
import type { Call } from "../binding.js";
import type { Progress } from "./generated/types.js";
import { safely } from "./listeners.js";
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

/** What `Calls` needs to run a call. */
export interface CallRequest extends Control {
  start: Start;
  /** Neither kind waits its turn. A `background` call does not keep the process alive. */
  kind?: "urgent" | "background" | undefined;
}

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
  run<T>(describe: () => CallRequest): Promise<T> {
    const { promise, resolve, reject } = deferred<T>();
    try {
      const { start, kind, signal, onProgress: listener } = describe();
      validateSignal(signal);
      const onProgress = safely("onProgress", listener);
      const allowExit = kind === "background" ? undefined : keepProcessAlive();
      let call: Call | undefined;
      const settle = (outcome: () => T): void => {
        signal?.removeEventListener("abort", abort);
        this.#unsettled.delete(promise);
        allowExit?.();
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
          const slots = kind === "background" ? 0 : 1;
          call = watch(start, onProgress, (answer) => {
            this.#running -= slots;
            settle(() => decode(answer));
            this.#admit();
          });
          this.#running += slots;
        } catch (error) {
          settle(() => {
            throw error;
          });
        }
      };
      const abort = (): void => (call ? call.cancel() : begin());

      this.#unsettled.add(promise);
      signal?.addEventListener("abort", abort, { once: true });
      if (kind || this.#closed || signal?.aborted || this.#running < MAX_RUNNING) begin();
      else this.#waiting.add(begin);
    } catch (error) {
      reject(error);
    }
    return promise;
  }

  /** Makes `close` wait for a promise that is built on a call, and count its rejection as handled. */
  track<T>(built: Promise<T>): Promise<T> {
    const promise = built.finally(() => this.#unsettled.delete(promise));
    this.#unsettled.add(promise);
    return promise;
  }

  /** Refuses new calls, and waits for the others. Their rejections count as handled: the caller asked for them. */
  async close(): Promise<void> {
    this.#closed = true;
    const settled = Promise.allSettled(this.#unsettled);
    for (const begin of this.#waiting) begin();
    await settled.finally(keepProcessAlive());
  }

  #admit(): void {
    for (const begin of this.#waiting) {
      if (this.#running >= MAX_RUNNING) return;
      begin();
    }
  }
}

/** Keeps the event loop running until the function that this answers with is called. */
function keepProcessAlive(): () => void {
  const timer = setInterval(() => {}, 2 ** 30);
  return () => clearInterval(timer);
}

function deferred<T>(): PromiseWithResolvers<T> {
  const parts = {} as PromiseWithResolvers<T>;
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
}

function validateSignal(signal: Control["signal"]): void {
  if (signal != null && (typeof signal.aborted !== "boolean" || typeof signal.addEventListener !== "function")) {
    throw invalid("The option `signal` is not an AbortSignal.");
  }
}

function cancelled(signal: Control["signal"]): KickoffError {
  return signal?.aborted
    ? new KickoffError({ code: "Cancelled", message: "Cancelled. Nothing was started." }, { cause: signal.reason })
    : new KickoffError({ code: "Cancelled", message: "This Kickoff is closed. Nothing was started." });
}

/** Hands over a call's progress, a batch in each turn of the event loop, and then its answer. */
function watch(start: Start, onProgress: (event: Progress) => void, onAnswer: (answer: string) => void): Call {
  const look = (): void => {
    const { events, outcome } = call.take();
    for (const event of events ? JSON.parse(events) : []) onProgress(event);
    if (outcome) onAnswer(outcome);
    else if (events) setImmediate(look);
  };
  const call = start(look);
  return call;
}
