/// <reference lib="esnext.disposable" preserve="true" />

import { Events, Handle, JsThread } from "../binding.js";
import { construct } from "./addon.js";
import { type CallRequest, Calls, type Control } from "./calls.js";
import { type OpenDraft, openDraft } from "./draft.js";
import { type GcRequest, type GcSchedule, scheduleGc } from "./gc.js";
import { toolFailure } from "./generated/functions.js";
import { Methods } from "./generated/methods.js";
import type {
  Context,
  DeferredRequest,
  GcReport,
  Options,
  Progress,
  Removed,
  ThreadRequest,
  ToolAnswer,
  TurnOutcome,
  Warmed,
  Workspace,
} from "./generated/types.js";
import { ProgressLogs, type WatchOptions } from "./progress.js";
import { dataOf, invalid } from "./shared/error.js";
import { encode, isPlain, optionsOf } from "./shared/wire.js";
import { type Turn, type TurnOptions, type TurnResult, Turns } from "./turns.js";
import { BackgroundUpkeep } from "./upkeep.js";

const jsThread = new JsThread();
process.on("exit", () => jsThread.end());
let lastHold = 0;

/**
 * Marks a running turn or background job. Until it ends, the thread's workspace is not removed and its deferred
 * requests wait. It ends by `release`, `using`, `await using`, `close` or the end of the process, and in no other way.
 */
export interface Hold extends Disposable, AsyncDisposable {
  /** Ends the hold at once, and resolves to the requests that this settled. Every call gives the same promise. */
  release(): Promise<DeferredRequest[]>;
}

type Variables = Record<string, string | undefined>;

/** What `Kickoff.open` takes. */
export interface OpenOptions extends Options {
  /** The variables that git, setup and agents inherit. It is read at each call. The default is `process.env`. */
  environment?: Variables | (() => Variables) | null | undefined;
}

/** These move a worktree's files away, and leave it to upkeep to delete them. */
const REMOVING = new Set(["remove", "gc", "clean"]);

/** The user's handle on one state directory. Any number of handles and processes can share the directory. */
export class Kickoff extends Methods {
  readonly #handle: Handle;
  readonly #environment: OpenOptions["environment"];
  readonly #calls = new Calls();
  readonly #closed = new AbortController();
  readonly #holds = new Set<number>();
  readonly #progress = new ProgressLogs();
  readonly #turns = new Turns(this, this.#closed.signal, () => this.#variables());
  // Deleting is finished before the process exits. Building a spare is not worth that wait.
  readonly #upkeep = new BackgroundUpkeep((context) =>
    this.#start("upkeep", context, context.project ? "background" : undefined),
  );

  private constructor(options: OpenOptions) {
    super();
    const { environment, ...rest } = optionsOf(options);
    if (environment != null && typeof environment !== "object" && typeof environment !== "function") {
      throw invalid("The option `environment` is neither an object nor a function.");
    }
    this.#environment = environment as OpenOptions["environment"];
    this.#handle = construct(() => new Handle(jsThread, encode(rest)));
  }

  /** Opens a state directory. Nothing is created until something is stored. */
  static open(options: OpenOptions): Kickoff {
    return new Kickoff(options);
  }

  protected call<T>(name: string, options?: Control): Promise<T> {
    const given = options === undefined ? {} : options;
    if (!REMOVING.has(name) || !isPlain(given) || (name === "gc" && !given.apply)) return this.#start(name, options);
    const removing = this.#start<T>(name, { ...given, deleteLater: given.deleteLater ?? true });
    return this.#calls.track(removing.finally(() => this.#upkeep.request({})));
  }

  #start<T>(name: string, options: object | undefined, kind?: CallRequest["kind"]): Promise<T> {
    return this.#calls.run(() => {
      const { signal, onProgress, ...rest }: Control = optionsOf(options);
      const [json, variables] = [encode(rest), this.#variables()];
      const events = onProgress ? Events.Progress : Events.Answer;
      return { kind, signal, onProgress, start: (wake) => this.#handle.start(name, json, variables, events, wake) };
    });
  }

  #variables(): Record<string, string> {
    const given = typeof this.#environment === "function" ? this.#environment() : this.#environment;
    const entries = Object.entries(given ?? process.env);
    return Object.fromEntries(entries.flatMap(([name, value]) => (value == null ? [] : [[name, `${value}`]])));
  }

  override prepare(options: ThreadRequest & Control): Promise<Workspace> {
    const { project, layers } = options ?? {};
    const prepared = this.#recorded("prepare", options).then((workspace) => {
      if (workspace.isolated && !workspace.resumed) this.#upkeep.request({ project, layers });
      return workspace;
    });
    return this.#calls.track(prepared);
  }

  override resume(options: Parameters<Methods["resume"]>[0]): Promise<Workspace> {
    return this.#calls.track(this.#recorded("resume", options));
  }

  /** Makes a call whose progress `watchProgress` can attach to. */
  #recorded(name: "prepare" | "resume", options: { threadId?: string | null } & Control): Promise<Workspace> {
    const { threadId, onProgress }: typeof options = isPlain(options) ? options : {};
    if (typeof threadId !== "string" || (onProgress != null && typeof onProgress !== "function")) {
      return this.#start(name, options);
    }
    return this.#progress.record(threadId, name, (record) => {
      const both = (event: Progress): unknown => {
        record(event);
        return onProgress?.(event);
      };
      return this.#start(name, { ...options, onProgress: both });
    });
  }

  /**
   * Replays what a thread's running or latest preparation on this handle has reported, and then follows it and any later
   * one. The thread need not exist yet. Call the function that this answers with to stop.
   */
  watchProgress(options: WatchOptions): () => void {
    return this.#progress.watch(options);
  }

  /** Starts to work ahead for a draft, without waiting for any of that work. A `prepare` on this handle uses it. */
  async openDraft(context: Context & { project: string }): Promise<OpenDraft> {
    return openDraft(this.#handle, this.#calls, context, this.#variables());
  }

  /**
   * Runs a whole turn: reports the user's message, resumes and holds the workspace, runs `agent`, reports the end and
   * releases the hold. If `agent` throws, the turn failed, and this throws the same.
   */
  turn<T>(options: TurnOptions, agent: (turn: Turn) => T | PromiseLike<T>): Promise<TurnResult<T>> {
    return this.#turns.run(options, agent);
  }

  /** The first half of `turn`, for a host that learns of a turn's end from an event. A second call takes its place. */
  beginTurn(options: TurnOptions): Promise<Turn & { settled: DeferredRequest[] }> {
    return this.#turns.begin(options);
  }

  /** The second half of `turn`. It resolves to what it settled, and is safe for any thread, with or without a turn. */
  endTurn(options: { threadId: string; outcome: TurnOutcome } & Context): Promise<DeferredRequest[]> {
    return this.#turns.end(options);
  }

  /** Applies gc on a timer, which does not keep the process alive, until `close` or the function that this answers with. */
  scheduleGc(schedule: GcSchedule = {}): () => void {
    return scheduleGc(this, this.#closed.signal, schedule);
  }

  /** `remove` with `force`: content is no reason to keep, since it is saved first. */
  forceRemove(options: Omit<Parameters<Methods["remove"]>[0], "force">): Promise<Removed> {
    return this.call("remove", withFlag(options, { force: true }));
  }

  /** `gc` without `apply`. */
  previewGc(options?: GcRequest): Promise<GcReport> {
    return this.call("gc", withFlag(options, { apply: false }));
  }

  /** `gc` with `apply`. */
  applyGc(options?: GcRequest): Promise<GcReport> {
    return this.call("gc", withFlag(options, { apply: true }));
  }

  /** Resolves once the project has a spare. Call it when a draft opens. It never rejects: it says what happened. */
  override warm(options?: Context & Control): Promise<Warmed> {
    return super.warm(options).catch((error) => ({ kind: "failed", error: dataOf(error) }));
  }

  override callTool(options: Parameters<Methods["callTool"]>[0]): Promise<ToolAnswer> {
    try {
      if (isPlain(options)) encode({ arguments: options.arguments });
    } catch (error) {
      // The model wrote them, so it is the one to be told.
      return Promise.resolve(toolFailure({ error: dataOf(error) }));
    }
    return super.callTool(options);
  }

  /** Marks a running turn or background job. It fails unless the workspace is ready, and once a removal has begun. */
  async hold(options: { threadId: string } & Context): Promise<Hold> {
    const [id, json, variables] = [++lastHold, encode(options), this.#variables()];
    this.#holds.add(id);
    try {
      await this.#calls.run(() => ({ start: (wake) => this.#handle.hold(id, json, variables, wake) }));
    } catch (error) {
      this.#holds.delete(id);
      throw error;
    }
    let released: Promise<DeferredRequest[]> | undefined;
    const release = (): Promise<DeferredRequest[]> => {
      released ??= this.#release(id);
      return released;
    };
    return {
      release,
      // What cannot be settled now stays pending for the next report.
      [Symbol.dispose]: () => void release().catch(() => {}),
      [Symbol.asyncDispose]: async () => void (await release()),
    };
  }

  #release(id: number): Promise<DeferredRequest[]> {
    if (this.#calls.closed) return Promise.resolve([]);
    this.#holds.delete(id);
    return this.#calls.run(() => ({ kind: "urgent", start: (wake) => this.#handle.release(id, wake) }));
  }

  /** Cancels running work and refuses more. It resolves once that work has cleaned up and this handle's holds ended. */
  async close(): Promise<void> {
    this.#handle.close();
    const ended = this.#calls.close();
    this.#closed.abort();
    await ended;
    for (const id of this.#holds) this.#handle.abandon(id);
    this.#holds.clear();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Options that are no plain object are passed on as they are, for the call to refuse. */
function withFlag(options: Control = {}, flag: object): Control {
  return isPlain(options) ? { ...options, ...flag } : options;
}
