import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Kickoff, keepReasons } from "t3-kickoff";
import { commit, failure, git, until, world } from "./support.js";

const threadId = "t1";
const reasons = async (removal) =>
  keepReasons({ error: await failure(removal, "WorkspaceKept") }).map(({ kind }) => kind);

async function started(t, files) {
  const here = world(t, files);
  return { ...here, ...(await here.kickoff.prepare({ project: here.project, threadId })) };
}

test("a workspace with work in it is kept, forced out with its work saved, and resumed", async (t) => {
  const { kickoff, path, branch } = await started(t);
  writeFileSync(join(path, "notes"), "mine");
  assert.deepEqual(await reasons(kickoff.remove({ threadId })), ["untrackedFiles"]);
  const { salvage } = await kickoff.forceRemove({ threadId });
  assert.equal(readFileSync(join(salvage, "notes"), "utf8"), "mine");
  assert.partialDeepStrictEqual(await kickoff.resume({ threadId }), { branch, salvage });
  assert.deepEqual(await kickoff.deleteSalvage({ threadId }), [salvage]);
  assert.ok((await kickoff.list({ sizes: true })).workspaces[0].sizeBytes > 0);
});

test("gc takes a released workspace only when applied", async (t) => {
  const { kickoff, path } = await started(t);
  await kickoff.release({ threadId });
  assert.partialDeepStrictEqual(await kickoff.previewGc(), { applied: false, entries: [{ action: "remove", path }] });
  assert.ok(existsSync(path));
  await kickoff.applyGc();
  assert.ok(!existsSync(path));
});

test("a switch waits for the turn, and a message cancels it", async (t) => {
  const { kickoff, project, path } = await started(t);
  await kickoff.requestSwitch({ threadId, path: project });
  assert.equal((await kickoff.reportMessage({ threadId }))[0].status, "cancelled");
  await kickoff.requestArchive({ threadId });
  assert.equal((await kickoff.cancelRequest({ threadId, kind: "archive" })).status, "cancelled");
  await kickoff.requestSwitch({ threadId, path: project });
  assert.equal((await kickoff.reportTurnEnd({ threadId, outcome: "completed" }))[0].status, "completed");
  assert.equal((await kickoff.resume({ threadId })).cwd, project);
  assert.equal((await kickoff.follow({ threadId, path })).cwd, path);
});

test("releasing a hold settles what waited for it, once, off the event loop", async (t) => {
  const { kickoff, path, project, root } = await started(t);
  const [asked, answered] = [join(root, "asked"), join(root, "answered")];
  const value = [{ name: "wait", command: `touch '${asked}'; until [ -e '${answered}' ]; do sleep 0.02; done` }];
  await kickoff.changeSetting({ key: "teardown", scope: "project", value, project });
  const hold = await kickoff.hold({ threadId });
  assert.deepEqual(await reasons(kickoff.remove({ threadId })), ["held"]);
  assert.equal((await kickoff.archive({ threadId, removeWorktree: true })).status, "pending");

  const released = hold.release();
  assert.equal(hold.release(), released);
  await until(() => existsSync(asked));
  writeFileSync(answered, "");
  assert.partialDeepStrictEqual(await released, [{ kind: "archive", status: "completed" }]);
  assert.ok(!existsSync(path));
  await failure(kickoff.hold({ threadId }), "Conflict");
});

test("a disposed hold is gone at once", async (t) => {
  const { kickoff, path } = await started(t);
  (await kickoff.hold({ threadId }))[Symbol.dispose]();
  await kickoff.remove({ threadId });
  assert.ok(!existsSync(path));
});

test("a hold outlasts the garbage collector", async (t) => {
  const { kickoff, stateDir } = await started(t);
  const forgotten = new WeakRef(await Kickoff.open({ stateDir }).hold({ threadId }));
  await until(() => gc({ execution: "async" }).then(() => !forgotten.deref()));
  assert.deepEqual(await reasons(kickoff.remove({ threadId })), ["held"]);
});

test("close ends a handle's holds and settles nothing", async (t) => {
  const { kickoff, stateDir } = await started(t);
  const other = Kickoff.open({ stateDir });
  const hold = await other.hold({ threadId });
  await other.archive({ threadId });
  await other.close();
  assert.deepEqual(await hold.release(), []);
  assert.equal((await kickoff.deferredRequest({ threadId, kind: "archive" })).status, "pending");
  await kickoff.remove({ threadId });
});

test("a project file's prompt applies once approved", async (t) => {
  const { kickoff, project } = world(t, { "t3.json": '{ "kickoffPrompt": "Theirs." }' });
  assert.equal((await kickoff.prompt({ project })).resolvedSource, "default");
  const { items } = await kickoff.reviewProjectFile({ project });
  await kickoff.decideProjectFile({ project, ids: [items[0].id], decision: "approved" });
  assert.equal((await kickoff.prefill({ project, draft: "Go 🚀" })).text, "Theirs.\n\nGo 🚀");
});

test("a listing has each status on request, and clean takes what has landed", async (t) => {
  const { kickoff, project, remote } = world(t);
  const { path, branch } = await kickoff.prepare({ project, threadId: "t1" });
  commit(path, { work: "Done.\n" });
  const statusOf = async (options) => (await kickoff.list(options)).workspaces[0].status;
  assert.equal(await statusOf({ status: null, sizes: undefined }), null);
  assert.partialDeepStrictEqual(await statusOf({ status: true, repository: project }), { ahead: 1, landed: false });
  await failure(kickoff.list({ status: "yes" }), "InvalidInput");

  git(remote, "pull", "--ff-only", project, branch);
  assert.deepEqual((await kickoff.clean({ project })).released, ["t1"]);
  assert.ok(!existsSync(path));
});

test("remove can skip a teardown that fails, and forget then frees the id", async (t) => {
  const { kickoff, project } = world(t);
  const [threadId, layers] = ["t1", { project: { teardown: "false" } }];
  await kickoff.prepare({ project, threadId });
  await failure(kickoff.forget({ threadId }), "Conflict");
  await failure(kickoff.remove({ threadId, layers }), "WorkspaceKept");
  await kickoff.remove({ threadId, layers, skipTeardown: true, deleteLater: false });
  assert.equal((await kickoff.forget({ threadId })).threadId, threadId);
  assert.equal((await kickoff.prepare({ project, threadId })).resumed, false);
});
