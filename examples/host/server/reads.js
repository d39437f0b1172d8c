// What the page can read, as POST /api/<name>. It asks again and again, so each answer is the present state.

import { createReadStream } from "node:fs";
import { homedir } from "node:os";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { decodePromptFile, KickoffError } from "t3-kickoff";
import { threadRequest } from "./request.js";

/** @import { Scope, Strategy } from "t3-kickoff" */

/** Well over the largest prompt, which the library then refuses. */
const MAX_FILE_BYTES = 8 << 20;

/** @param {import("./app.js").Host} host */
export function createReads({ kickoff, project, threads }) {
  function promptFiles() {
    const { CLAUDE_CONFIG_DIR: claudeDir, CODEX_HOME: codexDir } = process.env;
    return kickoff.findPromptFiles({ project, home: homedir(), claudeDir, codexDir });
  }

  return {
    overview: async () => ({ project, name: basename(project), ...(await threads.list()) }),

    /** It takes a `git status` for each thread, so the page asks seldom. */
    async statuses() {
      const { workspaces } = await kickoff.list({ repository: project, status: true });
      return workspaces.map(({ threadId, status }) => ({ threadId, status }));
    },

    prompt: () => kickoff.prompt({ project }),

    settingsView: () => kickoff.exportSettings({ project }),

    /** @param {import("./request.js").ClientRequest} request */
    async plan(request) {
      const { layers, draft } = threadRequest(project, request);
      const [plan, { value }] = await Promise.all([
        kickoff.plan({ project, layers, draft }),
        kickoff.setting({ project, layers, key: "workspaceStrategy" }),
      ]);
      return { ...plan, strategy: draft?.strategy ?? /** @type {Strategy} */ (value) };
    },

    /** @param {{ threadId: string }} options */
    thread: async ({ threadId }) => threads.view(threadId),

    /** @param {{ threadId: string }} options */
    async workspace({ threadId }) {
      const summary = await threads.summaryOf(threadId);
      const kinds = /** @type {const} */ (["archive", "switch"]);
      const requests = summary
        ? await Promise.all(kinds.map((kind) => kickoff.deferredRequest({ threadId, kind })))
        : [];
      return { summary, pending: requests.flatMap((request) => (request?.status === "pending" ? request : [])) };
    },

    connection: () => kickoff.inspectConnection({ project }),

    review: () => kickoff.reviewPrompt(),

    promptFiles,

    /** @param {{ path: string }} options */
    async promptFile({ path }) {
      if (!(await promptFiles()).some((file) => file.path === path)) {
        throw new KickoffError({ code: "InvalidInput", message: "That is none of the prompt files that were found." });
      }
      return decodePromptFile(await buffer(createReadStream(path, { end: MAX_FILE_BYTES })));
    },

    savedPrompts: () => kickoff.savedPrompts(),

    /** Each setting, with what each of its scopes holds. */
    async settings() {
      const settings = await kickoff.settings({ project });
      const scopes = [...new Set(settings.flatMap(({ scopes }) => scopes))];
      const layers = await Promise.all(scopes.map((scope) => kickoff.storedSettings({ project, scope })));
      const stored = (/** @type {string} */ key, /** @type {Scope} */ scope) =>
        layers[scopes.indexOf(scope)].find((setting) => setting.key === key) ?? { key, value: null, revision: 0 };
      return settings.map((setting) => ({
        ...setting,
        stored: setting.scopes.map((scope) => ({ scope, ...stored(setting.key, scope) })),
      }));
    },

    approvals: () => kickoff.reviewProjectFile({ project }),
  };
}
