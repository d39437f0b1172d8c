// Each thread's latest progress, kept so that a client can attach at any time.

import type { Progress, Workspace } from "./generated/types.js";
import { checked, type Listener, safely } from "./listeners.js";
import { invalid, type KickoffError } from "./shared/error.js";

/** How a preparation ended. */
export type PreparationEnd =
  { workspace: Workspace; error?: undefined } | { error: KickoffError; workspace?: undefined };

/** What `watchProgress` takes. */
export interface WatchOptions {
  /** The thread, which need not exist yet. */
  threadId: string;
  /** Hears of each stage and each line of setup's output. */
  onProgress?: Listener<Progress>;
  /** Hears how each preparation ended. Progress after that belongs to a new one. */
  onEnd?: Listener<PreparationEnd>;
}

/** A replay has each stage's latest status, and the end of the output within both limits. */
const MAX_LINES = 1000;
const MAX_CHARACTERS = 256 << 10;
/** This many preparations that have ended are kept. */
const MAX_ENDED = 100;

/** What one call of `prepare` or `resume` has reported. */
class Log {
  readonly #events = new Set<Progress>();
  readonly #lines: Progress[] = [];
  #characters = 0;
  #lastStatus: Progress | undefined;
  end: PreparationEnd | undefined;

  get events(): Progress[] {
    return [...this.#events];
  }

  add(event: Progress): void {
    this.#events.add(event);
    if (event.line === null) {
      const last = this.#lastStatus;
      if (last?.stage === event.stage && last.percent !== null) this.#events.delete(last);
      this.#lastStatus = event;
      return;
    }
    this.#lines.push(event);
    this.#characters += event.line.length;
    while (this.#lines.length > MAX_LINES || this.#characters > MAX_CHARACTERS) {
      const oldest = this.#lines.shift() as Progress;
      this.#events.delete(oldest);
      this.#characters -= oldest.line?.length ?? 0;
    }
  }
}

interface Watcher {
  onProgress(progress: Progress): void;
  onEnd(end: PreparationEnd): void;
}

export class ProgressLogs {
  /** By thread id, the oldest first. */
  readonly #logs = new Map<string, Log>();
  readonly #watchers = new Map<string, Set<Watcher>>();

  watch(options: WatchOptions): () => void {
    const { threadId, onProgress, onEnd } = checked(options, ["threadId", "onProgress", "onEnd"]);
    if (typeof threadId !== "string") throw invalid("The option `threadId` is missing, or is no string.");
    const watcher: Watcher = { onProgress: safely("onProgress", onProgress), onEnd: safely("onEnd", onEnd) };

    const log = this.#logs.get(threadId);
    for (const event of log?.events ?? []) watcher.onProgress(event);
    if (log?.end) watcher.onEnd(log.end);

    const watchers = this.#watchers.get(threadId) ?? new Set();
    this.#watchers.set(threadId, watchers.add(watcher));
    return () => {
      if (watchers.delete(watcher) && watchers.size === 0) this.#watchers.delete(threadId);
    };
  }

  /**
   * Records a call. A `prepare` replaces the thread's log at once. A `resume` does so only if it reports progress or
   * fails, since most have nothing to do.
   */
  async record(
    threadId: string,
    kind: "prepare" | "resume",
    call: (onProgress: (event: Progress) => void) => Promise<Workspace>,
  ): Promise<Workspace> {
    const log = new Log();
    // A second call for a thread waits for the first, and must not hide that one's progress meanwhile.
    const show = (): void => {
      const shown = this.#logs.get(threadId);
      if (!shown || shown.end) this.#replace(threadId, log);
    };
    const end = (outcome: PreparationEnd): void => {
      log.end = outcome;
      if (this.#logs.get(threadId) === log) for (const { onEnd } of this.#watchersOf(threadId)) onEnd(outcome);
    };

    if (kind === "prepare") show();
    try {
      const workspace = await call((event) => {
        if (this.#logs.get(threadId) !== log) this.#replace(threadId, log);
        log.add(event);
        for (const { onProgress } of this.#watchersOf(threadId)) onProgress(event);
      });
      if (kind === "prepare") show();
      end({ workspace });
      return workspace;
    } catch (error) {
      show();
      end({ error: error as KickoffError });
      throw error;
    }
  }

  /** A copy, because a listener may attach another, which has had this event in its replay. */
  #watchersOf(threadId: string): Watcher[] {
    return [...(this.#watchers.get(threadId) ?? [])];
  }

  #replace(threadId: string, log: Log): void {
    this.#logs.delete(threadId);
    this.#logs.set(threadId, log);
    const ended = [...this.#logs].filter(([, { end }]) => end);
    for (const [id] of ended.slice(0, -MAX_ENDED)) this.#logs.delete(id);
  }
}
