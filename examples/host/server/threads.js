// The project's threads, and their turns.

import { randomBytes } from "node:crypto";
import { KickoffError } from "t3-kickoff";
import { runAgent } from "./agent.js";
import { progressOf, readable } from "./progress.js";

/** @import { DeferredRequest, Kickoff, ThreadRequest, WorkspaceSummary } from "t3-kickoff" */
/** @import { Conversation, Conversations, Message, Turn } from "./conversations.js" */

export class Threads {
  mcpUrl = "";
  #host;
  /** @type {Map<string, AbortController>} The threads that prepare or run a turn. */
  #busy = new Map();
  /** @type {Map<string, string>} Each thread's MCP token. */
  #tokens = new Map();

  /** @param {{ kickoff: Kickoff, project: string, agent: string, conversations: Conversations }} host */
  constructor(host) {
    this.#host = host;
  }

  /** The threads of this project, newest first. A state directory can have those of other projects too. */
  async list() {
    const { kickoff, project, conversations } = this.#host;
    const { workspaces, problems } = await kickoff.list();
    const summaries = new Map(workspaces.map((summary) => [summary.threadId, summary]));
    const ids = new Set([...summaries.keys(), ...conversations.all().map(({ threadId }) => threadId)]);
    const threads = [...ids].flatMap((threadId) => {
      const [summary, conversation] = [summaries.get(threadId), conversations.get(threadId)];
      if ((summary ?? conversation)?.project !== project) return [];
      const title = conversation?.title ?? summary?.name ?? summary?.branch ?? "Thread";
      const createdAtMs = (conversation ?? summary)?.createdAtMs ?? 0;
      return { threadId, title, createdAtMs, activity: this.#activityOf(threadId), summary };
    });
    threads.sort((one, other) => other.createdAtMs - one.createdAtMs);
    return { threads, problems: [...problems.map(({ message }) => message), ...conversations.problems] };
  }

  /** A thread's workspace, if it has one. It refuses a thread of another project. @param {string} threadId */
  async summaryOf(threadId) {
    const { kickoff, project, conversations } = this.#host;
    const summary = (await kickoff.list()).workspaces.find((summary) => summary.threadId === threadId);
    const owner = (summary ?? conversations.get(threadId))?.project ?? project;
    if (owner === project) return summary;
    throw new KickoffError({ code: "InvalidInput", message: `This thread belongs to another project: \`${owner}\`.` });
  }

  /** What the page shows of a thread. @param {string} threadId */
  view(threadId) {
    const [conversation, activity] = [this.#conversationOf(threadId), this.#activityOf(threadId)];
    const { hasEnded, ...progress } = progressOf(this.#host.kickoff, threadId);
    // Most replies need no preparation, and then the replay is still an earlier message's.
    const isEarlier = hasEnded && activity === "preparing" && conversation.turns.length > 0;
    return { ...conversation, activity, ...(isEarlier ? { stages: [], log: "" } : progress) };
  }

  /**
   * Starts a turn, which goes on if the page is closed.
   * @param {ThreadRequest & { threadId: string }} request
   * @param {{ message: Message, title: string, turnsSeen: number }} options
   */
  async send(request, { message, title, turnsSeen }) {
    const { threadId } = request;
    const summary = await this.summaryOf(threadId);
    /** @type {Conversation} */
    const conversation = { ...this.#conversationOf(threadId), unsent: message, error: undefined };
    if (this.#busy.has(threadId) || conversation.turns.length !== turnsSeen) {
      throw new KickoffError({ code: "Conflict", message: "Another message reached this thread first." });
    }
    if (conversation.turns.length === 0) conversation.title = title;
    this.#host.conversations.save(conversation);

    const controller = new AbortController();
    this.#busy.set(threadId, controller);
    this.#turn(request, conversation, summary, controller.signal)
      .catch((error) => {
        const known =
          error instanceof KickoffError ? error : new KickoffError({ code: "Internal", message: error.message });
        conversation.error = known.toJSON();
      })
      .then(() => {
        this.#busy.delete(threadId);
        this.#host.conversations.save(conversation);
      })
      .catch((error) => process.emitWarning(error));
  }

  /**
   * @param {ThreadRequest & { threadId: string }} request
   * @param {Conversation} conversation
   * @param {WorkspaceSummary | undefined} summary
   * @param {AbortSignal} signal
   */
  async #turn({ draft, ...request }, conversation, summary, signal) {
    const { kickoff, agent, conversations } = this.#host;
    const { threadId } = request;
    const isStarted = conversation.turns.length > 0 || summary?.state === "ready" || summary?.state === "released";
    const prepared = isStarted ? undefined : await kickoff.prepare({ ...request, draft, signal });
    conversation.start ??= prepared;

    /** @type {Turn} */
    const turn = { text: conversation.unsent?.text ?? "", output: "", settled: [] };
    const onSettled = (/** @type {DeferredRequest} */ request) => void turn.settled.push(request);
    const onOutput = (/** @type {string} */ output) => {
      turn.output = readable(turn.output + output);
    };
    const tools = { KICKOFF_MCP_URL: this.mcpUrl, KICKOFF_MCP_TOKEN: this.#tokenOf(threadId) };
    const confirm = prepared ? undefined : request.confirm;
    try {
      await kickoff.turn({ ...request, confirm, signal, onSettled }, ({ workspace, cwd, env }) => {
        conversation.turns.push(turn);
        conversations.save(Object.assign(conversation, { workspace: prepared ?? workspace, unsent: undefined }));
        return runAgent(agent, { cwd, env: { ...env, ...tools }, input: turn.text, signal, onOutput });
      });
      turn.outcome = "completed";
    } catch (error) {
      turn.outcome = signal.aborted ? "stopped" : "failed";
      if (conversation.unsent || !signal.aborted) throw error;
    }
  }

  /** @param {string} threadId */
  stop(threadId) {
    this.#busy.get(threadId)?.abort();
  }

  /** For the end of the process, so it waits for nothing. */
  stopAll() {
    for (const controller of this.#busy.values()) controller.abort();
    for (const threadId of this.#busy.keys()) this.#host.conversations.save(this.#conversationOf(threadId));
  }

  /** Reports the turns that the host's last end cut off. Until then, what their agents asked for stays pending. */
  async endInterruptedTurns() {
    const { kickoff, project, conversations } = this.#host;
    for (const conversation of conversations.all()) {
      const turn = conversation.turns.at(-1);
      if (conversation.project !== project || !turn || turn.outcome) continue;
      turn.outcome = "stopped";
      await kickoff.endTurn({ project, threadId: conversation.threadId, outcome: "failed" }).then(
        (settled) => turn.settled.push(...settled),
        (error) => process.emitWarning(error),
      );
      conversations.save(conversation);
    }
  }

  /** Drops a thread that has no worktree. @param {string} threadId */
  async forget(threadId) {
    const summary = await this.summaryOf(threadId);
    if (this.#busy.has(threadId)) throw new KickoffError({ code: "Conflict", message: "This thread is busy." });
    if (summary) await this.#host.kickoff.forget({ project: this.#host.project, threadId });
    this.#host.conversations.delete(threadId);
    this.#tokens.delete(threadId);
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

  /** @param {string} threadId @returns {Conversation} */
  #conversationOf(threadId) {
    const { project, conversations } = this.#host;
    const blank = { threadId, project, createdAtMs: Date.now(), turns: [] };
    return conversations.get(threadId) ?? blank;
  }

  /** @param {string} threadId @returns {"idle" | "preparing" | "running"} */
  #activityOf(threadId) {
    if (!this.#busy.has(threadId)) return "idle";
    return this.#conversationOf(threadId).unsent ? "preparing" : "running";
  }
}
