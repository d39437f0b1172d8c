// A thread's turns: prepare or resume, hold, run the agent, report. Conversations last as long as this process.

import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { KickoffError, reveal } from "t3-kickoff";
import { runAgent } from "./agent.js";

/** @import { DeferredRequest, Draft, ErrorData, Kickoff, Progress, TurnOutcome, Workspace } from "t3-kickoff" */
/** @typedef {{ threadId: string, text: string, resume?: boolean, draft?: Draft, confirm?: string }} Message */
/** @typedef {{ text: string, output: string, outcome?: TurnOutcome, settled: DeferredRequest[] }} Turn */
/**
 * @typedef {object} Thread What the page shows.
 * @property {number} version
 * @property {"idle" | "preparing" | "running"} status
 * @property {Record<string, Progress>} stages
 * @property {string} log
 * @property {Turn[]} turns
 * @property {Workspace} [workspace]
 * @property {ErrorData} [error]
 */

/** Only the end of a long output is kept. */
const tail = (/** @type {string} */ text) => (text.length > 60_000 ? `…${text.slice(-40_000)}` : text);

/** @returns {Thread} */
const blank = () => ({ version: 0, status: "idle", stages: {}, log: "", turns: [] });

export class Threads {
  mcpUrl = "";
  #host;
  /** @type {Map<string, Thread>} */
  #threads = new Map();
  /** @type {Map<string, AbortController>} */
  #busy = new Map();
  /** @type {Map<string, string>} Each thread's MCP token. */
  #tokens = new Map();
  #changes = new EventEmitter().setMaxListeners(0);

  /** @param {{ kickoff: Kickoff, project: string, agent: string }} host */
  constructor(host) {
    this.#host = host;
  }

  /** Starts a turn, which goes on if the page is closed. @param {Message} message */
  send(message) {
    const { threadId, text } = message;
    if (typeof threadId !== "string" || typeof text !== "string") {
      throw new KickoffError({ code: "InvalidInput", message: "A message needs a `threadId` and a `text`." });
    }
    if (this.#busy.has(threadId)) throw new KickoffError({ code: "Conflict", message: "This thread is busy." });
    const [thread, controller] = [this.#threads.get(threadId) ?? blank(), new AbortController()];
    const change = (/** @type {Partial<Thread>} */ fields = {}) => {
      Object.assign(thread, fields).version++;
      this.#changes.emit(`thread ${threadId}`);
    };
    this.#threads.set(threadId, thread);
    this.#busy.set(threadId, controller);
    change({ status: "preparing", stages: {}, log: "", error: undefined });
    this.#turn(message, thread, change, controller.signal)
      .catch((error) => {
        const known =
          error instanceof KickoffError ? error : new KickoffError({ code: "Internal", message: `${error}` });
        thread.error = known.toJSON();
        // A repository wrote the commands, and may have put characters in them that a reader would not see.
        for (const choice of known.choices) choice.commands &&= choice.commands.map((text) => reveal({ text }));
      })
      .finally(() => {
        this.#busy.delete(threadId);
        change({ status: "idle" });
      });
    return thread;
  }

  /**
   * @param {Message} message
   * @param {Thread} thread
   * @param {(fields?: Partial<Thread>) => void} change
   * @param {AbortSignal} signal
   */
  async #turn({ threadId, text, resume, draft, confirm }, thread, change, signal) {
    const { kickoff, project, agent } = this.#host;
    const onProgress = (/** @type {Progress} */ progress) => {
      thread.stages[progress.stage] = progress;
      change(progress.line === null ? {} : { log: tail(`${thread.log}${progress.line}\n`) });
    };
    const request = { project, threadId, confirm, signal, onProgress };
    const cancelled = resume ? await kickoff.reportMessage({ threadId }) : [];
    const workspace = await (resume ? kickoff.resume(request) : kickoff.prepare({ ...request, draft }));

    const hold = await kickoff.hold({ project, threadId });
    /** @type {Turn} */
    const turn = { text, output: "", settled: cancelled };
    try {
      change({ status: "running", workspace, turns: [...thread.turns, turn] });
      const env = {
        T3CODE_THREAD_ID: threadId,
        KICKOFF_MCP_URL: this.mcpUrl,
        KICKOFF_MCP_TOKEN: this.#tokenOf(threadId),
      };
      const onOutput = (/** @type {string} */ output) => {
        turn.output = tail(turn.output + output);
        change();
      };
      const outcome = await runAgent(agent, { cwd: workspace.cwd, env, input: text, signal, onOutput });
      turn.outcome = outcome;
      turn.settled.push(...(await kickoff.reportTurnEnd({ project, threadId, outcome })));
    } finally {
      turn.settled.push(...(await hold.release()));
    }
  }

  /** Answers once the thread is at another version than `after`. @param {string} threadId @param {number} [after] */
  async watch(threadId, after) {
    const now = () => this.#threads.get(threadId) ?? blank();
    if (now().version === after) {
      await once(this.#changes, `thread ${threadId}`, { signal: AbortSignal.timeout(20_000) }).catch(() => {});
    }
    return now();
  }

  /** @param {string} threadId */
  stop(threadId) {
    this.#busy.get(threadId)?.abort();
  }

  stopAll() {
    for (const controller of this.#busy.values()) controller.abort();
  }

  /** The last line, because a kickoff prompt comes before the user's own words. @param {string} threadId */
  titleOf(threadId) {
    const text = this.#threads.get(threadId)?.turns[0]?.text.trim();
    return text?.slice(text.lastIndexOf("\n") + 1).slice(0, 120);
  }

  /** The thread that an MCP token was issued to. @param {string} token */
  ownerOf(token) {
    return [...this.#tokens].find(([, issued]) => issued === token)?.[0];
  }

  /** @param {string} threadId */
  #tokenOf(threadId) {
    const token = this.#tokens.get(threadId) ?? randomBytes(24).toString("base64url");
    this.#tokens.set(threadId, token);
    return token;
  }
}
