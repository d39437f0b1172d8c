/// <reference lib="esnext.disposable" preserve="true" />

import { Events, Handle, JsThread } from "../binding.js";
import { construct } from "./addon.js";
import { Calls, type Control } from "./calls.js";
import { toolFailure } from "./generated/functions.js";
import { Methods } from "./generated/methods.js";
import type { Context, DeferredRequest, Options, ToolAnswer, Warmed } from "./generated/types.js";
import { dataOf } from "./shared/error.js";
import { encode, isPlain, optionsOf } from "./shared/wire.js";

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

/** The user's handle on one state directory. Any number of handles and processes can share the directory. */
export class Kickoff extends Methods {
  readonly #handle: Handle;
  readonly #calls = new Calls();
  readonly #holds = new Set<number>();

  private constructor(options: Options) {
    super();
    this.#handle = construct(() => new Handle(jsThread, encode(options)));
  }

  /** Opens a state directory. Nothing is created until something is stored. */
  static open(options: Options): Kickoff {
    return new Kickoff(options);
  }

  protected call<T>(name: string, options?: Control): Promise<T> {
    return this.#calls.run(() => {
      const { signal, onProgress, ...rest }: Control = optionsOf(options);
      const json = encode(rest);
      const events = onProgress ? Events.Progress : Events.Answer;
      return { signal, onProgress, start: (wake) => this.#handle.start(name, json, events, wake) };
    });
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
    const [id, json] = [++lastHold, encode(options)];
    this.#holds.add(id);
    try {
      await this.#calls.run(() => ({ start: (wake) => this.#handle.hold(id, json, wake) }));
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
    return this.#calls.run(() => ({ urgent: true, start: (wake) => this.#handle.release(id, wake) }));
  }

  /** Cancels running work and refuses more. It resolves once that work has cleaned up and this handle's holds ended. */
  async close(): Promise<void> {
    this.#handle.close();
    await this.#calls.close();
    for (const id of this.#holds) this.#handle.abandon(id);
    this.#holds.clear();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
