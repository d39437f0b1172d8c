// The samples of docs/node.md, which the suite has joined into node-guide.mts and compiled under `strict`.

import assert from "node:assert/strict";
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Kickoff } from "t3-kickoff";
import * as guide from "./built/node-guide.mjs";
import { choice, failure, git, listen, until, world } from "./support.js";

async function clientOf(t, kickoff, caller) {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "1" });
  await guide.toolServer(kickoff, caller).connect(theirs);
  await client.connect(ours);
  t.after(() => client.close());
  return client;
}

/** T3's server as the guide wires it, with a project that has T3's kind of setup line. */
function t3(t) {
  const here = world(t, { ".gitignore": ".env\n" });
  writeFileSync(join(here.project, ".env"), "SECRET=1\n");
  const kickoff = Kickoff.open(guide.optionsOf({ stateDir: here.stateDir, baseDir: here.root }));
  here.alsoClose(kickoff);
  const command = 'test -z "$VITE_HOSTS_OWN" && ln -sf $T3CODE_PROJECT_ROOT/.env .env';
  const project = { workspaceRoot: here.project, scripts: [{ command, runOnWorktreeCreate: true }] };
  const send = (branch, more, from = project) =>
    guide.firstSend(kickoff, from, "t1", {
      prepareWorktree: { baseBranch: "main", branch, startFromOrigin: true },
      ...more,
    });
  return { ...here, kickoff, project, send };
}
process.env.VITE_HOSTS_OWN = "1";

test("the first sample runs an agent in a workspace", async (t) => {
  const { stateDir, project } = world(t);
  assert.equal(await guide.start(stateDir, project, ({ cwd }) => readFile(join(cwd, "README.md"), "utf8")), "One\n");
});

test("a first send fails with choices, and a second one with another branch name confirms", async (t) => {
  const { remote, send } = t3(t);
  renameSync(remote, `${remote}-gone`);
  const { confirm } = choice(await failure(send("t3code/first"), "RemoteUnreachable"), "useLastKnown");
  const { branch, worktreePath } = await send("t3code/second", { confirm });
  assert.deepEqual([branch, await readFile(join(worktreePath, ".env"), "utf8")], ["t3code/second", "SECRET=1\n"]);
});

test("T3's layers leave the stored settings in force, and a local thread has no worktree", async (t) => {
  const { kickoff, project } = t3(t);
  await kickoff.changeSetting({ project: project.workspaceRoot, scope: "project", key: "setup", value: "true" });
  const setting = await kickoff.setting({ ...guide.contextOf({ ...project, scripts: [] }), key: "setup" });
  assert.equal(setting.source, "project");
  assert.deepEqual(await guide.firstSend(kickoff, project, "t1", {}), { branch: "main", worktreePath: null });
});

test("worktrees from before Kickoff take turns, and are removed by path", async (t) => {
  const { kickoff, project, root } = t3(t);
  const paths = ["used", "unused"].map((name) => join(root, name));
  for (const path of paths) git(project.workspaceRoot, "worktree", "add", path);
  assert.equal((await guide.beginTurn(kickoff, project, { id: "t1", worktreePath: paths[0] })).cwd, paths[0]);
  await kickoff.endTurn({ threadId: "t1", outcome: "completed" });
  for (const path of paths) {
    writeFileSync(join(path, "notes"), "Unsaved.");
    await failure(guide.removeWorktree(kickoff, project, path), "WorkspaceKept");
    assert.ok(existsSync((await guide.removeWorktree(kickoff, project, path, true)).salvage));
    assert.ok(!existsSync(path));
  }
});

test("the gc schedule gives options that gc takes", async (t) => {
  const { kickoff, project, send } = t3(t);
  const { worktreePath } = await send("t3code/a");
  await kickoff.release({ threadId: "t1" });
  const often = { scheduleGc: (schedule) => kickoff.scheduleGc({ ...schedule, everyMs: 10 }) };
  const stop = guide.scheduleGc(often, async () => [project]);
  await until(() => !existsSync(worktreePath));
  stop();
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
  const { settled } = await kickoff.turn({ threadId: "t1" }, async () => {
    await client.callTool({ name: "archive_thread", arguments: { removeWorktree: true } });
    await failure(kickoff.remove({ threadId: "t1" }), "WorkspaceKept");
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
