// What the page can change, as POST /api/<name>. Each names its fields, so that a client can pass the library no others.

import { KickoffError, savedPromptRevision } from "t3-kickoff";
import { sharedDraft } from "./draft.js";
import { threadRequest } from "./request.js";

/** @import { Decision, SettingChange } from "t3-kickoff" */
/** @import { Message } from "./conversations.js" */
/** @import { ClientRequest } from "./request.js" */

/** @param {import("./app.js").Host} host */
export function createWrites({ kickoff, project, threads }) {
  return {
    markDraftActive: sharedDraft(kickoff, project),

    /** @param {{ request: ClientRequest, message: Message, title: string, turnsSeen: number }} options */
    send({ request, message, title, turnsSeen }) {
      const { threadId, ...checked } = threadRequest(project, request);
      if (!threadId || typeof message?.text !== "string" || typeof title !== "string") {
        throw new KickoffError({ code: "InvalidInput", message: "Give a `threadId`, a `text` and a `title`." });
      }
      return threads.send({ ...checked, threadId }, { message, title, turnsSeen });
    },

    /** @param {{ threadId: string }} options */
    stop: async ({ threadId }) => threads.stop(threadId),

    /** @param {{ threadId: string }} options */
    async archive({ threadId }) {
      await threads.summaryOf(threadId);
      const { error } = await kickoff.archive({ project, threadId });
      if (error) throw new KickoffError(error);
    },

    /** @param {{ threadId: string, force?: boolean, skipTeardown?: boolean }} options */
    async remove({ threadId, force, skipTeardown }) {
      await threads.summaryOf(threadId);
      return kickoff.remove({ project, threadId, force, skipTeardown });
    },

    /** @param {{ threadId: string }} options */
    async deleteSalvage({ threadId }) {
      await threads.summaryOf(threadId);
      await kickoff.deleteSalvage({ threadId });
    },

    /** @param {{ threadId: string }} options */
    forget: ({ threadId }) => threads.forget(threadId),

    /** @param {{ title: string, content: string }} options */
    addPrompt: ({ title, content }) => kickoff.addSavedPrompt({ title, content }),

    /** @param {{ id: string, title: string, content: string, expectedRevision: string }} options */
    editPrompt: ({ id, title, content, expectedRevision }) =>
      kickoff.editSavedPrompt({ id, title, content, expectedRevision }),

    /** @param {{ id: string, before: string }} options */
    movePrompt: ({ id, before }) => kickoff.moveSavedPrompt({ id, before }),

    /** @param {{ id: string, expectedRevision: string }} options */
    async deletePrompt({ id, expectedRevision }) {
      if (savedPromptRevision({ prompt: await kickoff.savedPrompt({ id }) }) !== expectedRevision) {
        throw new KickoffError({ code: "Conflict", message: "The prompt has changed since you read it, so it stays." });
      }
      await kickoff.removeSavedPrompt({ id });
    },

    /** @param {SettingChange} change */
    changeSetting: ({ key, scope, value, expectedRevision }) =>
      kickoff.changeSetting({ project, key, scope, value, expectedRevision }),

    /** @param {{ id: string, decision: Decision }} options */
    decide: ({ id, decision }) => kickoff.decideProjectFile({ project, ids: [id], decision }),
  };
}
