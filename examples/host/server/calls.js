// All that the page can ask for, as POST /api/<name>. The page says what it wants; the project is the host's to name.

import { homedir } from "node:os";
import { basename } from "node:path";
import * as library from "t3-kickoff";

/** @import { Decision, Draft, Scope, SettingChange, Strategy } from "t3-kickoff" */

const PICKER_ROWS = 8;
/** @type {Strategy[]} */
const STRATEGIES = [{ kind: "freshWorktree" }, { kind: "currentCheckout" }];

/** What another program or a repository wrote may have characters that a reader would not see. */
const reveal = (/** @type {string} */ text) => library.reveal({ text });

/** @param {import("./app.js").Host} host */
export function createCalls({ kickoff, project, threads }) {
  /** The picker searches at each keystroke, so it keeps an index from when it opened. */
  let index = new library.SearchIndex([]);

  return {
    async about() {
      const strategies = STRATEGIES.map((strategy) => ({ strategy, label: library.strategyLabel({ strategy }) }));
      return { project, name: basename(project), strategies };
    },

    async openDraft() {
      void kickoff.warm({ project });
      return kickoff.newDraft({ project });
    },

    /** @param {{ draft: Draft }} options */
    async plan({ draft }) {
      const { blockers, ...plan } = await kickoff.plan({ project, draft });
      const described = blockers.map(({ message, choices }) => ({
        message,
        choices: choices.map((kind) => library.describeChoice({ kind })),
      }));
      return { ...plan, blockers: described };
    },

    /** @param {{ draft: string }} options */
    prefill: ({ draft }) => kickoff.prefill({ project, draft }),

    /** @param {{ query: string, opening: boolean }} options */
    async search({ query, opening }) {
      if (opening) index = new library.SearchIndex(await kickoff.savedPrompts());
      return index.search({ query, limit: PICKER_ROWS });
    },

    /** @param {{ text: string, cursor: number, content: string }} options */
    insert: async ({ text, cursor, content }) => library.insert({ text, cursor, content }),

    /** @param {import("./threads.js").Message} message */
    send: async (message) => threads.send(message),

    /** @param {{ threadId: string, after?: number }} options */
    watch: ({ threadId, after }) => threads.watch(threadId, after),

    /** @param {{ threadId: string }} options */
    cancel: async ({ threadId }) => threads.stop(threadId),

    inspectConnection: () => kickoff.inspectConnection({ project }),

    async overview() {
      const [{ workspaces, spares, problems }, { pendingProposal }] = await Promise.all([
        kickoff.list(),
        kickoff.prompt(),
      ]);
      const titled = workspaces.map((workspace) => ({ ...workspace, title: threads.titleOf(workspace.threadId) }));
      return { workspaces: titled, spares: spares.length, problems, proposalId: pendingProposal?.id };
    },

    /** @param {{ threadId: string }} options */
    archive: ({ threadId }) => kickoff.archive({ project, threadId }),

    /** @param {{ threadId: string, force?: boolean }} options */
    async remove({ threadId, force }) {
      try {
        return { removed: await kickoff[force === true ? "forceRemove" : "remove"]({ project, threadId }) };
      } catch (error) {
        if (!(error instanceof library.KickoffError) || error.code !== "WorkspaceKept") throw error;
        return { reasons: library.keepReasons({ error }), forceable: error.detail.forceable === true };
      }
    },

    async review() {
      const review = await kickoff.reviewPrompt();
      if (review.proposal) review.proposal.rationale = reveal(review.proposal.rationale);
      for (const line of review.diff) for (const span of line.spans) span.text = reveal(span.text);
      return { ...review, threadTitle: threads.titleOf(review.proposal?.threadId ?? "") };
    },

    findPromptFiles() {
      const { CLAUDE_CONFIG_DIR: claudeDir, CODEX_HOME: codexDir } = process.env;
      return kickoff.findPromptFiles({ project, home: homedir(), claudeDir, codexDir });
    },

    /** @param {{ path: string } | { base64: string }} file */
    importPrompt: (file) =>
      "path" in file
        ? kickoff.importPromptFile({ project, path: file.path })
        : kickoff.importPrompt({ project, content: library.decodePromptFile(Buffer.from(file.base64, "base64")) }),

    /** @param {{ query: string, limit: number }} options */
    savedPrompts: ({ query, limit }) => kickoff.searchSavedPrompts({ query, limit }),

    /** @param {{ id?: string, title: string, content: string, expectedContent?: string }} options */
    savePrompt: ({ id, title, content, expectedContent }) =>
      id
        ? kickoff.editSavedPrompt({ id, title, content, expectedContent })
        : kickoff.addSavedPrompt({ title, content }),

    /** @param {{ id: string }} options */
    savedPrompt: ({ id }) => kickoff.savedPrompt({ id }),

    /** @param {{ id: string, before: string }} options */
    movePrompt: ({ id, before }) => kickoff.moveSavedPrompt({ id, before }),

    /** @param {{ id: string }} options */
    deletePrompt: ({ id }) => kickoff.removeSavedPrompt({ id }),

    async settings() {
      const settings = await kickoff.settings({ project });
      const scopes = [...new Set(settings.flatMap(({ scopes }) => scopes))];
      const stored = await Promise.all(scopes.map((scope) => kickoff.storedSettings({ project, scope })));
      const revision = (/** @type {Scope} */ scope, /** @type {string} */ key) =>
        stored[scopes.indexOf(scope)].find((setting) => setting.key === key)?.revision ?? 0;
      return settings.map((setting) => ({
        ...setting,
        revisions: Object.fromEntries(setting.scopes.map((scope) => [scope, revision(scope, setting.key)])),
      }));
    },

    /** @param {SettingChange} change */
    changeSetting: ({ key, scope, value, expectedRevision }) =>
      kickoff.changeSetting({ project, key, scope, value, expectedRevision }),

    /** @param {{ id?: string, decision?: Decision }} options */
    async projectFile({ id, decision }) {
      const { sha, items } = await (id && decision
        ? kickoff.decideProjectFile({ project, ids: [id], decision })
        : kickoff.reviewProjectFile({ project }));
      return { sha, items: items.map((item) => ({ ...item, content: reveal(item.content) })) };
    },
  };
}
