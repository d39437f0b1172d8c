import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "@hono/node-server";
import { Kickoff, KickoffError } from "t3-kickoff";

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

export function commit(cwd, files) {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  git(cwd, "add", ".");
  git(cwd, "commit", "-m", "Change");
  return git(cwd, "rev-parse", "HEAD");
}

/** A remote, the user's clone of it, and a Kickoff, which last as long as the test. */
export function world(t, files = {}) {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), "kickoff-node-")));
  const [remote, project, stateDir] = ["remote", "project", "state"].map((name) => join(root, name));
  mkdirSync(remote);
  git(remote, "init", "-b", "main");
  const sha = commit(remote, { "README.md": "One\n", ...files });
  git(root, "clone", remote, project);
  const kickoff = Kickoff.open({ stateDir });
  const handles = [kickoff];
  t.after(async () => {
    await Promise.all(handles.map((handle) => handle.close()));
    rmSync(root, { recursive: true });
  });
  return { root, remote, project, stateDir, sha, kickoff, alsoClose: (handle) => handles.push(handle) };
}

export const withSetup = (command) => ({ project: { shell: ["bash", "-c"], setup: [{ name: "setup", command }] } });

/** A setup that never ends and has a child. Each run adds both ids to the file. */
export const endless = (file) => withSetup(`sleep 600 & echo $$ $! >> '${file}'; echo started; wait`);
export const idsIn = (file) => (existsSync(file) ? readFileSync(file, "utf8").match(/\d+/g) : null) ?? [];

export function isAlive(id) {
  try {
    // On Windows the ids are Git Bash's own, which only its programs know.
    if (process.platform === "win32") return execFileSync("bash", ["-c", `kill -0 ${id}`], { stdio: "pipe" }) !== null;
    return !execFileSync("ps", ["-o", "stat=", "-p", String(id)], { encoding: "utf8" })
      .trim()
      .startsWith("Z");
  } catch (error) {
    if (error.code === "ENOENT") throw error;
    return false;
  }
}

export async function until(holds) {
  while (!(await holds())) await sleep(20);
}

export async function failure(promise, code) {
  const error = await promise.then(
    (value) => assert.fail(`It gave ${JSON.stringify(value)}`),
    (error) => error,
  );
  assert.ok(error instanceof KickoffError && error instanceof Error, error);
  assert.equal(error.code, code, error.message);
  return error;
}

export const choice = (error, kind) => error.choices.find((choice) => choice.kind === kind);

/** Serves a Fetch-API handler on loopback, and answers with its origin. */
export async function listen(t, fetch) {
  const server = serve({ fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
