import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { choice, commit, endless, failure, git, idsIn, isAlive, until, withSetup, world } from "./support.js";

test("a thread starts on the remote's latest commit, and hears of each stage first", async (t) => {
  const { kickoff, project, remote } = world(t);
  const sha = commit(remote, { "README.md": "Two\n" });
  const [events, { signal }] = [[], new AbortController()];
  const request = { project, threadId: "t1", layers: withSetup("echo one; echo twö") };
  assert.equal((await kickoff.plan(request)).label, "Fresh worktree · latest origin/main");

  const workspace = await kickoff.prepare({ ...request, signal, onProgress: (event) => events.push(event) });
  const { path, branch, env } = workspace;
  assert.deepEqual(workspace, {
    ...{ threadId: "t1", state: "ready", kind: "freshWorktree", isolated: true, path, cwd: path, branch, sha },
    ...{ remote: "origin", baseRef: "origin/main", freshness: "fetched", setup: "completed", warm: false },
    ...{ coldReason: "noSpare", resumed: false, warnings: [], env },
  });
  assert.equal(env.T3CODE_THREAD_ID, "t1");
  assert.equal(readFileSync(join(path, "README.md"), "utf8"), "Two\n");
  assert.equal(git(path, "branch", "--show-current"), branch);
  assert.deepEqual(
    events.filter(({ status }) => status !== "running").map(({ stage, status }) => `${stage} ${status}`),
    ["fetch done", "checkout done", "submodules skipped", "setup-script done"],
  );
  assert.deepEqual(
    events.flatMap(({ line }) => line ?? []),
    ["one", "twö"],
  );
  assert.deepEqual(getEventListeners(signal, "abort"), []);
  assert.partialDeepStrictEqual(await kickoff.prepare(request), { path, branch, sha, env, resumed: true });
});

test("a warmed spare is the next workspace", async (t) => {
  const { kickoff, project } = world(t);
  const spare = await kickoff.warm({ project });
  const { path, warm } = await kickoff.prepare({ project });
  assert.deepEqual([spare.kind, warm, path], ["ready", true, spare.path]);
});

test("warm never rejects", async (t) => {
  const { kickoff, project, root } = world(t);
  const codeOf = async (options) => (await kickoff.warm(options)).error.code;
  assert.equal(await codeOf({ project: root }), "NotARepository");
  for (const options of [undefined, null, project, { projekt: project }, { project: 1n }, { project, signal: 1 }]) {
    assert.equal(await codeOf(options), "InvalidInput");
  }
  assert.equal(await codeOf({ project, signal: AbortSignal.abort() }), "Cancelled");
  await kickoff.close();
  assert.equal(await codeOf({ project }), "Cancelled");
});

test("an unreachable remote starts nothing until a weaker choice is confirmed", async (t) => {
  const { kickoff, project, remote, sha } = world(t);
  renameSync(remote, `${remote}-gone`);
  const send = (threadId, confirm) => kickoff.prepare({ project, threadId, confirm });

  const error = await failure(send("a"), "RemoteUnreachable");
  assert.deepEqual(
    error.choices.map(({ kind }) => kind),
    ["retry", "inspectConnection", "useLastKnown", "useCurrentCheckout"],
  );
  assert.deepEqual(Object.keys(JSON.parse(JSON.stringify(error))), [
    "code",
    "message",
    "threadId",
    "detail",
    "choices",
  ]);
  assert.equal(error.threadId, "a");
  assert.match(error.detail.git, /repository/);
  assert.equal(git(project, "branch", "--list", "t3code/*"), "");
  assert.equal((await kickoff.inspectConnection({ project })).probe.kind, "failed");

  const { confirm } = choice(error, "useLastKnown");
  const other = await failure(send("b"), "RemoteUnreachable");
  await failure(send("c", confirm), "InvalidConfirmation");
  assert.partialDeepStrictEqual(await send("a", confirm), { freshness: "lastKnown", sha });
  assert.partialDeepStrictEqual(await send("b", choice(other, "useCurrentCheckout").confirm), {
    isolated: false,
    path: project,
  });
});

const script = { scripts: [{ name: "Install", command: "touch installed", runOnWorktreeCreate: true }] };
const confirmable = {
  NoRemote: {
    kind: "useLocalHead",
    gives: { freshness: "local" },
    arrange: ({ project }) => void git(project, "remote", "remove", "origin"),
  },
  SetupNotApproved: {
    kind: "approveSetup",
    gives: { setup: "completed" },
    arrange: ({ remote }) => void commit(remote, { "t3.json": JSON.stringify(script) }),
  },
  SetupFailed: { kind: "skipSetup", gives: { setup: "skipped" }, arrange: () => ({ layers: withSetup("exit 3") }) },
};
for (const [code, { kind, gives, arrange }] of Object.entries(confirmable)) {
  test(`${code} goes on once ${kind} is confirmed`, async (t) => {
    const here = world(t);
    const request = { project: here.project, threadId: "t1", ...arrange(here) };
    const { confirm } = choice(await failure(here.kickoff.prepare(request), code), kind);
    assert.partialDeepStrictEqual(await here.kickoff.prepare({ ...request, confirm }), gives);
  });
}

const fromRef = (ref) => ({ draft: { strategy: { kind: "worktreeFromRef", ref } } });
const failures = {
  GitUnavailable: ({ root }) => ({ layers: { environment: { gitBinary: join(root, "no-git") } } }),
  NotARepository: ({ root }) => ({ project: root }),
  NoCommits: ({ root }) => {
    git(root, "init", "empty");
    return { project: join(root, "empty") };
  },
  AmbiguousRemote: ({ project, remote }) => {
    git(project, "remote", "rename", "origin", "one");
    git(project, "remote", "add", "two", remote);
  },
  AuthenticationFailed: ({ project }) => {
    git(project, "remote", "set-url", "origin", "ssh://localhost/repository");
    git(project, "config", "core.sshCommand", "echo 'Permission denied (publickey).' >&2; exit 255; :");
  },
  DefaultBranchUnknown: ({ remote }) => void git(remote, "symbolic-ref", "HEAD", "refs/heads/none"),
  RefNotFound: () => fromRef("none"),
  AmbiguousRef: ({ project }) => {
    git(project, "tag", "twice");
    commit(project, { more: "" });
    git(project, "branch", "twice");
    return fromRef("twice");
  },
  BranchExists: () => ({ draft: { branch: "main" } }),
  CheckoutFailed: ({ project, remote }) => {
    commit(remote, { ".gitattributes": "*.md filter=broken\n" });
    git(project, "config", "filter.broken.smudge", "false");
    git(project, "config", "filter.broken.required", "true");
  },
  InvalidProjectFile: ({ remote }) => void commit(remote, { "t3.json": "{" }),
  TimedOut: () => ({ layers: { ...withSetup("sleep 600"), environment: { setupTimeoutMs: 50 } } }),
  WrongScope: () => ({ layers: { device: { setup: [] } } }),
  StorageFailed: ({ stateDir }) => writeFileSync(stateDir, ""),
  StoreUnreadable: ({ stateDir }) => {
    mkdirSync(join(stateDir, "t3x-kickoff/settings"), { recursive: true });
    writeFileSync(join(stateDir, "t3x-kickoff/settings/account.json"), "{");
  },
};
for (const [code, arrange] of Object.entries(failures)) {
  test(`${code} arrives with its code and thread`, async (t) => {
    const here = world(t);
    const error = await failure(
      here.kickoff.prepare({ project: here.project, threadId: "t1", ...arrange(here) }),
      code,
    );
    assert.equal(error.threadId, "t1");
  });
}

test("aborting ends the process tree, and a retry runs on", async (t) => {
  const { kickoff, project, root } = world(t);
  const [ids, controller] = [join(root, "ids"), new AbortController()];
  const onProgress = ({ line }) => line && controller.abort();
  const request = { project, threadId: "t1" };
  await failure(
    kickoff.prepare({ ...request, layers: endless(ids), onProgress, signal: controller.signal }),
    "Cancelled",
  );
  assert.deepEqual(idsIn(ids).map(isAlive), [false, false]);
  assert.equal((await kickoff.prepare({ ...request, layers: withSetup("true") })).state, "ready");
});

test("a signal that has aborted starts nothing", async (t) => {
  const { kickoff, project, stateDir } = world(t);
  const error = await failure(kickoff.prepare({ project, signal: AbortSignal.abort("why") }), "Cancelled");
  assert.deepEqual([error.cause, existsSync(stateDir)], ["why", false]);
});

test("close cancels running work, waits for it, and refuses more", async (t) => {
  const { kickoff, project, root } = world(t);
  const ids = join(root, "ids");
  const running = kickoff.prepare({ project, layers: endless(ids) });
  await until(() => idsIn(ids).length);
  await kickoff.close();
  assert.deepEqual(idsIn(ids).map(isAlive), [false, false]);
  await failure(running, "Cancelled");
  await failure(kickoff.list(), "Cancelled");
});
