// The samples of docs/node.md, which the suite has joined into node-guide.mts and compiled under `strict`.

import assert from "node:assert/strict";
import { existsSync, renameSync } from "node:fs";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import * as guide from "./built/node-guide.mjs";
import { choice, failure, listen, world } from "./support.js";

async function clientOf(t, kickoff, caller) {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "1" });
  await guide.toolServer(kickoff, caller).connect(theirs);
  await client.connect(ours);
  t.after(() => client.close());
  return client;
}

test("the first sample gives a workspace", async (t) => {
  const { stateDir, project } = world(t);
  assert.ok(existsSync(await guide.start(stateDir, project)));
});

test("a first send answers with a workspace, or with choices that a second send confirms", async (t) => {
  const { kickoff, project, remote } = world(t);
  renameSync(remote, `${remote}-gone`);
  const layers = guide.layersOf({ worktreeBranchPrefix: "me/", projectSetup: "true" });
  const send = (confirm) => guide.firstSend(kickoff, { project, layers }, { threadId: "t1", confirm }, {});
  const { error } = JSON.parse(JSON.stringify(await send()));
  const { workspace } = await send(choice(error, "useLastKnown").confirm);
  assert.match(workspace.branch, /^me\//);
  assert.equal(workspace.setup, "completed");
});

test("a model proposes through the MCP SDK, and only the user's route accepts", async (t) => {
  const { kickoff } = world(t);
  const client = await clientOf(t, kickoff, { threadId: "t1", providerInstanceId: "codex" });
  const propose = (more) =>
    client.callTool({ name: "t3x_kickoff_prompt_propose", arguments: { text: "New.", rationale: "Short.", ...more } });
  const refusal = async (more) => {
    const { isError, structuredContent } = await propose(more);
    return isError && structuredContent.code;
  };
  assert.equal((await client.listTools()).tools.length, 8);
  assert.equal(await refusal(), "ModelEditingDisabled");
  await kickoff.changePrompt({ modelEditingEnabled: true });
  assert.equal(await refusal({ threadId: "other" }), "InvalidInput");
  assert.equal(await refusal({ text: "\ud800" }), "InvalidInput");
  assert.equal(await refusal({ text: "a\u202eb" }), "HiddenCharacters");
  await failure(kickoff.callTool({ name: "archive_thread", caller: { thread: "t1" } }), "InvalidInput");

  const id = (await propose()).structuredContent.proposalId;
  assert.partialDeepStrictEqual((await kickoff.reviewPrompt()).proposal, {
    id,
    threadId: "t1",
    providerInstanceId: "codex",
  });
  const origin = await listen(
    t,
    guide.route(kickoff, async (request) => request.headers.has("x-user")),
  );
  const init = { method: "POST", body: JSON.stringify({ acceptProposal: id }) };
  const accept = (headers) =>
    fetch(`${origin}/api/t3x/kickoff-prompt`, { ...init, headers: { "content-type": "application/json", ...headers } });
  assert.equal((await accept()).status, 401);
  assert.equal((await (await accept({ "x-user": "1" })).json()).text, "New.");
});

test("a turn holds its workspace, and the archive that its model asks for follows it", async (t) => {
  const { kickoff, project } = world(t);
  const { path } = await kickoff.prepare({ project, threadId: "t1" });
  const client = await clientOf(t, kickoff, { threadId: "t1" });
  const settled = await guide.turn(kickoff, "t1", async (cwd) => {
    await client.callTool({ name: "archive_thread", arguments: { removeWorktree: true } });
    await failure(kickoff.remove({ threadId: "t1" }), "WorkspaceKept");
    return cwd === path;
  });
  assert.partialDeepStrictEqual(settled, [{ kind: "archive", status: "completed" }]);
  assert.ok(!existsSync(path));
});

test("using ends a hold, even when the job throws", async (t) => {
  const { kickoff, project } = world(t);
  await kickoff.prepare({ project, threadId: "t1" });
  await failure(
    guide.background(kickoff, "t1", () => kickoff.remove({ threadId: "t1" })),
    "WorkspaceKept",
  );
  await kickoff.remove({ threadId: "t1" });
});
