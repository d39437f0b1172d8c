// What runs without anyone waiting: upkeep, scheduled gc and open drafts.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { endless, failure, idsIn, isAlive, until, world } from "./support.js";

const ahead = ({ project }) => ({ project: { setup: project.setup.map((step) => ({ ...step, warm: true })) } });

test("a claimed spare is replaced", async (t) => {
  const { kickoff, project } = world(t);
  await kickoff.warm({ project });
  assert.equal((await kickoff.prepare({ project })).warm, true);
  await until(async () => (await kickoff.plan({ project })).spareReady);
  assert.equal((await kickoff.prepare({ project })).warm, true);
});

test("a removed worktree's files are deleted before the process exits", async (t) => {
  const { kickoff, project, stateDir } = world(t);
  const { path } = await kickoff.prepare({ project, threadId: "t1" });
  const source = `require("t3-kickoff").Kickoff.open(${JSON.stringify({ stateDir })}).remove({ threadId: "t1" })`;
  assert.equal(spawnSync(process.execPath, ["-e", source]).status, 0);
  assert.deepEqual(
    readdirSync(dirname(path), { recursive: true }).filter((name) => name.endsWith("README.md")),
    [],
  );
});

test("scheduled gc asks for its options each time, outlives a failure, and stops with close", async (t) => {
  const { kickoff, project, root } = world(t);
  const { path } = await kickoff.prepare({ project, threadId: "t1" });
  await kickoff.release({ threadId: "t1" });
  const [reports, errors, ran] = [[], [], join(root, "ran")];
  let asked = 0;
  kickoff.scheduleGc({
    everyMs: 10,
    options: async () =>
      ++asked === 1 ? { typo: 1 } : { projectLayers: [{ project, layer: { teardown: `touch '${ran}'` } }] },
    onReport: (report) => reports.push(report),
    onError: ({ code }) => errors.push(code),
  });
  await until(() => reports.length > 0);
  assert.deepEqual([errors, existsSync(path), existsSync(ran)], [["InvalidInput"], false, true]);
  await kickoff.close();
  const before = asked;
  await sleep(100);
  assert.deepEqual([asked, errors.length], [before, 1]);
  for (const everyMs of [0, 2 ** 31, "1"])
    assert.throws(() => kickoff.scheduleGc({ everyMs }), { code: "InvalidInput" });
});

test("an open draft makes the send warm", async (t) => {
  const { kickoff, project } = world(t);
  const draft = await kickoff.openDraft({ project });
  draft.markActive();
  await until(() => draft.status().warmed);
  assert.equal((await kickoff.prepare({ project })).warm, true);
  assert.equal(draft.close(), draft.close());
  await draft.close();
  await failure(kickoff.openDraft({ projekt: project }), "InvalidInput");
});

for (const whose of ["draft", "kickoff"]) {
  test(`a draft opens without waiting for its spare, and the ${whose}'s close ends its processes`, async (t) => {
    const { kickoff, project, root } = world(t);
    const ids = join(root, "ids");
    const draft = await kickoff.openDraft({ project, layers: ahead(endless(ids)) });
    await until(() => idsIn(ids).length === 2);
    await { draft, kickoff }[whose].close();
    assert.deepEqual(idsIn(ids).map(isAlive), [false, false]);
    await draft.close();
  });
}

test("neither a draft nor a schedule keeps the process alive, or outlives it", (t) => {
  const { stateDir, project, root } = world(t);
  const ids = join(root, "ids");
  writeFileSync(ids, "");
  const source = `
    const kickoff = require("t3-kickoff").Kickoff.open(${JSON.stringify({ stateDir })});
    kickoff.scheduleGc();
    kickoff.openDraft(${JSON.stringify({ project, layers: ahead(endless(ids)) })});
    const timer = setInterval(() => fs.statSync(${JSON.stringify(ids)}).size && clearInterval(timer), 20);`;
  const { status, stderr } = spawnSync(process.execPath, ["-e", source], { encoding: "utf8", timeout: 120_000 });
  assert.deepEqual([status, stderr, idsIn(ids).map(isAlive)], [0, "", [false, false]]);
});
