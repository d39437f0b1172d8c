// A turn, composed of the core's calls: report the message, resume, hold; and then report the end and release.

import type { Control } from "./calls.js";
import type { Context, DeferredRequest, TurnOutcome, Workspace } from "./generated/types.js";
import type { Hold, Kickoff } from "./kickoff.js";
import { checked, type Listener, safely } from "./listeners.js";
import { invalid, KickoffError } from "./shared/error.js";

/** What `turn` and `beginTurn` take. */
export interface TurnOptions extends Context, Control {
  threadId: string;
  /**
   * Where the host has this thread: its worktree, or else the project's folder. It counts only for a thread that
   * Kickoff never saw, which is then adopted there.
   */
  path?: string | null | undefined;
  /** The token of a choice that an earlier attempt offered. */
  confirm?: string | null | undefined;
  /** Hears of each deferred request that the turn cancels or carries out, even if the turn fails. */
  onSettled?: Listener<DeferredRequest>;
}

/** What an agent needs to start. */
export interface Turn {
  workspace: Workspace;
  /** The folder to start it in. */
  cwd: string;
  /** Its whole environment: the host's, with `workspace.env` on top. */
  env: Record<string, string>;
  /** Aborts when the turn's own signal does, or when Kickoff is closed. */
  signal: AbortSignal;
}

/** What a turn that completed gives. */
export interface TurnResult<T> {
  /** The workspace that it ran in. After a switch, the next turn has another. */
  workspace: Workspace;
  /** What the agent's function answered with. */
  value: T;
  /** The deferred requests that it cancelled or carried out. */
  settled: DeferredRequest[];
}

/** A turn that has begun. */
interface Running {
  turn: Turn;
  hold: Hold;
  context: Context;
  /** Passes requests to `onSettled`, and answers with them. */
  announce(requests: DeferredRequest[]): DeferredRequest[];
  /** The requests that its message cancelled. */
  cancelled: DeferredRequest[];
}

export class Turns {
  readonly #kickoff: Kickoff;
  readonly #closed: AbortSignal;
  readonly #environment: () => Record<string, string>;
  /** The turns of `begin`, by thread id. */
  readonly #open = new Map<string, Promise<Running | undefined>>();

  constructor(kickoff: Kickoff, closed: AbortSignal, environment: () => Record<string, string>) {
    this.#kickoff = kickoff;
    this.#closed = closed;
    this.#environment = environment;
  }

  async run<T>(options: TurnOptions, agent: (turn: Turn) => T | PromiseLike<T>): Promise<TurnResult<T>> {
    if (typeof agent !== "function") throw invalid("A turn needs a function that runs the agent.");
    const running = await this.#start(options);
    const { workspace, signal } = running.turn;
    let value: T;
    try {
      value = await agent(running.turn);
    } catch (error) {
      // The agent's error is the one to throw. What could not be settled stays pending for the next turn.
      await this.#finish(running, "failed").catch(() => {});
      throw error;
    }
    const settled = await this.#finish(running, signal.aborted ? "failed" : "completed");
    return { workspace, value, settled: [...running.cancelled, ...settled] };
  }

  async begin(options: TurnOptions): Promise<Turn & { settled: DeferredRequest[] }> {
    const earlier = this.#open.get(options?.threadId);
    const starting = this.#start(options).then(async (running) => {
      // The new hold keeps every request waiting, so this settles nothing.
      await (await earlier)?.hold.release().catch(() => {});
      return running;
    });
    // It is stored at once, so that an `end` which comes early waits for it. If it fails, the earlier turn goes on.
    this.#open.set(
      options?.threadId,
      starting.catch(() => earlier),
    );
    const running = await starting;
    return { ...running.turn, settled: running.cancelled };
  }

  async end(options: { threadId: string; outcome: TurnOutcome } & Context): Promise<DeferredRequest[]> {
    const { threadId, outcome, ...context } = checked(options, ["threadId", "outcome", "project", "layers"]);
    const open = this.#open.get(threadId);
    this.#open.delete(threadId);
    const running = await open;
    if (running) return this.#finish({ ...running, context: { ...running.context, ...context } }, outcome);
    // The turn began before a restart, or has ended already.
    return this.#report(threadId, outcome, context);
  }

  async #start(options: TurnOptions): Promise<Running> {
    const names = ["threadId", "path", "confirm", "project", "layers", "signal", "onProgress", "onSettled"] as const;
    const { threadId, path, confirm, signal, onProgress, onSettled, ...context } = checked(options, [...names]);
    const listener = safely("onSettled", onSettled);
    const announce = (requests: DeferredRequest[]): DeferredRequest[] => {
      for (const request of requests) listener(request);
      return requests;
    };

    const kickoff = this.#kickoff;
    const cancelled = announce(await kickoff.reportMessage({ threadId, signal }));
    const resume = (): Promise<Workspace> => kickoff.resume({ ...context, threadId, confirm, signal, onProgress });
    let workspace = await resume().catch((error) => {
      if (!isUnknownThread(error)) throw error;
      if (path == null) {
        throw new KickoffError({ ...error.toJSON(), message: `${error.message} Give \`path\` to adopt the thread.` });
      }
      return kickoff.adoptOrShare({ ...context, threadId, path, signal });
    });
    const hold = await kickoff.hold({ ...context, threadId }).catch(async (error) => {
      if (error.code !== "Conflict") throw error;
      // A removal came between the two calls.
      workspace = await resume();
      return kickoff.hold({ ...context, threadId });
    });

    const turn: Turn = {
      workspace,
      cwd: workspace.cwd,
      env: { ...this.#environment(), ...workspace.env },
      signal: AbortSignal.any(signal ? [signal, this.#closed] : [this.#closed]),
    };
    return { turn, hold, context, announce, cancelled };
  }

  async #finish({ turn, hold, context, announce }: Running, outcome: TurnOutcome): Promise<DeferredRequest[]> {
    const settled: DeferredRequest[] = [];
    try {
      settled.push(...announce(await this.#report(turn.workspace.threadId, outcome, context)));
    } finally {
      settled.push(...announce(await hold.release()));
    }
    return settled;
  }

  /** After `close`, requests stay pending, as after a crash. */
  async #report(threadId: string, outcome: TurnOutcome, context: Context): Promise<DeferredRequest[]> {
    return this.#closed.aborted ? [] : this.#kickoff.reportTurnEnd({ ...context, threadId, outcome });
  }
}

function isUnknownThread(error: unknown): error is KickoffError {
  return error instanceof KickoffError && error.detail.reason === "unknownThread";
}
