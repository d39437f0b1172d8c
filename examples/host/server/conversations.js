// What the host itself stores of each thread, a file for each, so that a restart loses nothing.

import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";

/** @import { DeferredRequest, Draft, ErrorData, TurnOutcome, Workspace } from "t3-kickoff" */
/**
 * @typedef {object} Message What a composer holds.
 * @property {string} text
 * @property {Draft} draft
 * @property {string} [prompt] The kickoff prompt that was put into `text`.
 */
/** @typedef {{ text: string, output: string, outcome?: TurnOutcome | "stopped", settled: DeferredRequest[] }} Turn */
/**
 * @typedef {object} Conversation
 * @property {string} threadId
 * @property {string} project
 * @property {number} createdAtMs
 * @property {string} [title]
 * @property {Turn[]} turns
 * @property {Message} [unsent] The message that has not reached an agent, because preparation runs or has failed.
 * @property {Workspace} [start] The workspace as it was first prepared.
 * @property {Workspace} [workspace] The one that the last turn had.
 * @property {ErrorData} [error]
 */

export class Conversations {
  #folder;
  /** @type {Map<string, Conversation>} */
  #byId = new Map();
  /** @type {string[]} A message for each file that could not be read. */
  problems = [];

  /** @param {string} folder */
  constructor(folder) {
    this.#folder = folder;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(folder).filter((name) => name.endsWith(".json"))) {
      try {
        const conversation = JSON.parse(readFileSync(join(folder, name), "utf8"));
        this.#byId.set(conversation.threadId, conversation);
      } catch (error) {
        this.problems.push(`\`${join(folder, name)}\` cannot be read. ${error}`);
      }
    }
  }

  all() {
    return [...this.#byId.values()];
  }

  /** @param {string} threadId */
  get(threadId) {
    return this.#byId.get(threadId);
  }

  /** @param {Conversation} conversation */
  save(conversation) {
    writeFileAtomic.sync(this.#fileOf(conversation.threadId), JSON.stringify(conversation), { mode: 0o600 });
    this.#byId.set(conversation.threadId, conversation);
  }

  /** @param {string} threadId */
  delete(threadId) {
    rmSync(this.#fileOf(threadId), { force: true });
    this.#byId.delete(threadId);
  }

  /** An id can be any text, so it is no file name. @param {string} threadId */
  #fileOf(threadId) {
    return join(this.#folder, `${hash("sha256", threadId)}.json`);
  }
}
