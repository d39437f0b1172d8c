import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { decodePromptFile, insert, Kickoff, prefill, SearchIndex } from "t3-kickoff";
import { failure, world } from "./support.js";

const cycle = {};
cycle.account = cycle;

test("a wrong type or misspelt option is named, and starts nothing", async (t) => {
  const { kickoff, project, stateDir } = world(t);
  const cases = [
    [{ threadID: "t1" }, /no option `threadID`.*threadId/],
    [{ onprogress() {} }, /`onprogress`/],
    [{ threadId: 1 }, /`threadId`.*expected a string/],
    [{ threadId: 1n }, /`threadId`.*bigint/],
    [{ threadId: Number.NaN }, /`threadId`.*NaN/],
    [{ threadId: () => "t1" }, /`threadId`.*function/],
    [{ threadId: Symbol() }, /`threadId`.*symbol/],
    [{ threadId: Promise.resolve("t1") }, /`threadId`.*Promise/],
    [{ threadId: new Date() }, /`threadId`.*Date/],
    [{ threadId: "\ud83d" }, /`threadId`.*surrogate/],
    [{ draft: [] }, /`draft`.*expected an object/],
    [{ draft: { toJSON: () => ({}) } }, /`draft.toJSON`/],
    [{ draft: Object.create({ branch: "mine" }) }, /`draft`/],
    [{ draft: { stratgy: {} } }, /stratgy/],
    [{ draft: { strategy: { kind: "freshWorktree", ref: "v1" } } }, /`draft.strategy`.*ref/],
    [{ layers: { account: new Map([["branchPrefix", "me/"]]) } }, /`layers.account`.*Map/],
    [{ layers: { project: { setup: [undefined] } } }, /`layers.project.setup.0`/],
    [{ layers: { account: { "\udc00": 1 } } }, /not valid/],
    [{ layers: cycle }, /in itself/],
    [{ signal: new AbortController() }, /`signal`/],
    [{ onProgress: true }, /`onProgress`/],
    [{ project: undefined }, /missing.*`project`/],
  ];
  for (const [options, message] of cases) {
    assert.match((await failure(kickoff.prepare({ project, ...options }), "InvalidInput")).message, message);
  }
  for (const options of [undefined, null, project, [project]]) await failure(kickoff.prepare(options), "InvalidInput");
  await failure(kickoff.list({ sizes: "yes" }), "InvalidInput");
  await failure(kickoff.hold({ threadId: "t1", projekt: project }), "InvalidInput");
  await failure(kickoff.changePrompt({ text: "x", expectedUpdatedAtMs: Number.NaN }), "InvalidInput");
  assert.ok(!existsSync(stateDir));
});

test("synchronous calls throw the same error", () => {
  const calls = [
    () => Kickoff.open(),
    () => Kickoff.open("state"),
    () => Kickoff.open({ stateDir: "" }),
    () => Kickoff.open({ stateDir: "state", hom: "home" }),
    () => prefill({ resolvedText: "a" }),
    ...[-1, 0.5, 2 ** 32, "0"].map((cursor) => () => insert({ text: "", content: "", cursor })),
    () => new SearchIndex([["id", "title", "content"]]),
    () => new SearchIndex([]).search({ query: "", limt: 1 }),
    () => decodePromptFile("text"),
    () => decodePromptFile(Buffer.from("café", "latin1")),
  ];
  for (const call of calls) assert.throws(call, { name: "KickoffError", code: "InvalidInput" }, `${call}`);
});

test("undefined and null are absent, and objects may come from another context", async (t) => {
  const { kickoff, project } = world(t);
  const options = runInNewContext("({ project, threadId: undefined, draft: {}, layers: null, signal: null })", {
    project,
  });
  assert.equal((await kickoff.plan(options)).kind, "freshWorktree");
});
