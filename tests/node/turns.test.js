import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Kickoff } from "t3-kickoff";
import { failure, git, world } from "./support.js";

const threadId = "t1";
const brief = (requests) => requests.map(({ kind, status }) => `${kind} ${status}`);

test("a turn gives its agent the workspace's variables, holds it, and settles what the agent asked for", async (t) => {
  const { kickoff, project } = world(t);
  const { path } = await kickoff.prepare({ project, threadId });
  await kickoff.requestSwitch({ threadId, path: project });
  const { value, settled } = await kickoff.turn({ threadId }, async ({ cwd, env }) => {
    await failure(kickoff.remove({ threadId }), "WorkspaceKept");
    await kickoff.requestArchive({ threadId, removeWorktree: true });
    return execFileSync("sh", ["-c", 'echo "$T3CODE_THREAD_ID $HOME $PWD"'], { cwd, env, encoding: "utf8" });
  });
  assert.equal(value, `t1 ${process.env.HOME} ${path}\n`);
  assert.deepEqual(brief(settled), ["switch cancelled", "archive completed"]);
  assert.ok(!existsSync(path));
  assert.ok(await kickoff.turn({ threadId }, ({ cwd }) => existsSync(cwd)).then(({ value }) => value));
});

test("an agent that throws, or is aborted, has failed its turn", async (t) => {
  const { kickoff, project } = world(t);
  await kickoff.prepare({ project, threadId });
  const [heard, controller, fault] = [[], new AbortController(), new Error("The agent crashed.")];
  const turn = (then) =>
    kickoff.turn({ threadId, signal: controller.signal, onSettled: (it) => heard.push(it) }, async () => {
      await kickoff.requestSwitch({ threadId, path: project });
      then();
    });
  await assert.rejects(
    turn(() => assert.fail(fault)),
    fault,
  );
  await turn(() => controller.abort());
  assert.deepEqual(brief(heard), ["switch cancelled", "switch cancelled"]);
  await kickoff.remove({ threadId });
});

test("a thread that Kickoff never saw runs where the host has it", async (t) => {
  const { kickoff, project, root } = world(t);
  const [old, plain] = [join(root, "old"), join(root, "plain")];
  git(project, "worktree", "add", "-b", "old", old);
  mkdirSync(plain);
  const cwdOf = async (options) => (await kickoff.turn({ project, ...options }, ({ cwd }) => cwd)).value;

  assert.equal(await cwdOf({ threadId: "worktree", path: old }), old);
  assert.equal(await cwdOf({ threadId: "sharing", path: old }), old);
  assert.equal(await cwdOf({ threadId: "local", path: project }), project);
  assert.equal(await cwdOf({ threadId: "plain", project: plain, path: plain }), plain);
  // From then on, Kickoff's own record counts.
  assert.equal(await cwdOf({ threadId: "worktree", path: project }), old);
  assert.equal((await kickoff.findWorkspace({ thread: "old", project })).path, old);

  const error = await failure(kickoff.turn({ threadId: "other", project }, assert.fail), "InvalidInput");
  assert.match(error.message, /`path`/);
  assert.deepEqual(await kickoff.endTurn({ threadId: "other", outcome: "completed" }), []);
});

test("beginTurn holds until endTurn, however often the user writes in between", async (t) => {
  const { kickoff, project } = world(t);
  const { path } = await kickoff.prepare({ project, threadId });
  await kickoff.beginTurn({ threadId });
  await kickoff.requestArchive({ threadId });
  assert.deepEqual(brief((await kickoff.beginTurn({ threadId })).settled), ["archive cancelled"]);
  await failure(kickoff.remove({ threadId }), "WorkspaceKept");
  await kickoff.requestArchive({ threadId, removeWorktree: true });
  assert.deepEqual(brief(await kickoff.endTurn({ threadId, outcome: "completed" })), ["archive completed"]);
  assert.ok(!existsSync(path));
  assert.deepEqual(await kickoff.endTurn({ threadId, outcome: "failed" }), []);
});

test("an end that is reported while the turn is still beginning ends that turn", async (t) => {
  const { kickoff, project } = world(t);
  await kickoff.prepare({ project, threadId });
  await Promise.all([kickoff.beginTurn({ threadId }), kickoff.endTurn({ threadId, outcome: "failed" })]);
  await kickoff.remove({ threadId });
});

test("close aborts a turn, and its requests wait for the end that the next host reports", async (t) => {
  const { kickoff, project, stateDir } = world(t);
  await kickoff.prepare({ project, threadId });
  const { settled } = await kickoff.turn({ threadId }, async ({ signal }) => {
    await kickoff.requestArchive({ threadId });
    await Promise.all([once(signal, "abort"), kickoff.close()]);
  });
  assert.deepEqual(settled, []);
  const next = Kickoff.open({ stateDir });
  assert.deepEqual(brief(await next.endTurn({ threadId, outcome: "failed" })), ["archive completed"]);
});

test("a misspelt option starts no turn", async (t) => {
  const { kickoff, project } = world(t);
  await kickoff.prepare({ project, threadId });
  await kickoff.requestArchive({ threadId });
  await failure(kickoff.turn({ threadId, onSetled() {} }, assert.fail), "InvalidInput");
  await failure(kickoff.turn({ threadId }), "InvalidInput");
  assert.equal((await kickoff.deferredRequest({ threadId, kind: "archive" })).status, "pending");
});
