// Times every operation of the npm package at a usual size and at ten times that. A missed target fails the run.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import api from "../../../bindings-node/dist/index.js";

const root = mkdtempSync(join(tmpdir(), "kickoff-bench-"));
process.on("exit", () => rmSync(root, { recursive: true }));
const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];
const spell = (ms) => (ms < 1 ? `${(ms * 1000).toFixed(1)} µs` : `${ms.toFixed(1)} ms`);
const table = (title, ...columns) =>
  console.log(`\n## ${title}\n\n| ${columns.join(" | ")} |\n|${" --- |".repeat(columns.length)}`);
const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.invalid", ...args], { cwd, stdio: "pipe" });

function timePure(run) {
  const sample = (count) => {
    const start = performance.now();
    for (let done = 0; done < count; done++) run();
    return (performance.now() - start) / count;
  };
  const count = Math.ceil(1 / sample(20));
  return median(Array.from({ length: count > 1 ? 101 : 9 }, () => sample(count)));
}

/** `before` is not timed, and its answer goes to `run`. */
async function time(run, before = () => {}) {
  const times = [];
  while (times.length < 9) {
    const input = await before(times.length);
    const start = performance.now();
    await run(input);
    times.push(performance.now() - start);
  }
  return median(times);
}

async function fixture(scale) {
  const [remote, project, stateDir] = ["remote", "project", "state"].map((name) => join(root, `${name}-${scale}`));
  for (let file = 0; file < 200 * scale; file++) {
    mkdirSync(join(remote, `${file >> 4}`), { recursive: true });
    writeFileSync(join(remote, `${file >> 4}/${file}.txt`), `Line of file ${file}.\n`.repeat(100));
  }
  writeFileSync(join(remote, "t3.json"), '{ "kickoffPrompt": "Theirs." }');
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"], ["clone", ".", project]]) git(remote, ...args);

  const kickoff = api.Kickoff.open({ stateDir });
  const text = `${api.defaultPrompt()}\n`.repeat(scale);
  const words = api.defaultPrompt().split(" ");
  const prompts = Array.from({ length: 100 * scale }, (_, at) => {
    const content = words.slice(at % 150, (at % 150) + 60).join(" ");
    return { id: `p${at}`, title: `${words[at % words.length]} ${at}`, content };
  });
  await kickoff.importForkLibrary({ library: { updatedAt: 1, prompts } });
  for (let version = 0; version < 20; version++)
    await kickoff.changePrompt({ text: `${text}${version}`, modelEditingEnabled: true });
  for (let thread = 0; thread < 3 * scale; thread++) await kickoff.prepare({ project, threadId: `t${thread}` });
  const file = join(stateDir, "kickoff.md");
  writeFileSync(file, text);
  return { kickoff, project, text, prompts, file };
}

async function pureCalls({ kickoff, project, text, prompts }) {
  const [view, library, history] = [
    await kickoff.exportSettings({ project }),
    await kickoff.exportLibrary(),
    await kickoff.exportPrompt(),
  ];
  const [index, bytes, plan] = [
    new api.SearchIndex(prompts),
    Buffer.from(text),
    JSON.stringify(await kickoff.plan({ project })),
  ];
  const draft = "A tide table for small harbours.";
  return {
    prefill: () => api.prefill({ resolvedText: text, draft }),
    insert: () => api.insert({ text: draft, cursor: 2, content: prompts[0].content }),
    resolvePrompt: () => api.resolvePrompt({ text, modelEditingEnabled: true }),
    strategyLabel: () => api.strategyLabel({ strategy: { kind: "freshWorktree" } }),
    describeChoice: () => api.describeChoice({ kind: "useLastKnown" }),
    readPlan: () => api.readPlan({ json: plan }),
    resolveSetting: () => api.resolveSetting({ view, key: "workspaceStrategy" }),
    resolveSettings: () => api.resolveSettings({ view }),
    draftFromSettings: () => api.draftFromSettings({ view, resolvedText: text }),
    reveal: () => api.reveal({ text }),
    decodePromptFile: () => api.decodePromptFile(bytes),
    parsePromptFile: () => api.parsePromptFile({ content: text }),
    diff: () => api.diff({ old: text, new: text.replaceAll("few", "couple of") }),
    search: () => api.search({ prompts, query: "main risk", limit: 8 }),
    "SearchIndex.search": () => index.search({ query: "main risk", limit: 8 }),
    mergePrompts: () => api.mergePrompts({ ours: history, theirs: history }),
    mergeLibraries: () => api.mergeLibraries({ ours: library, theirs: library }),
    libraryPrompts: () => api.libraryPrompts({ snapshot: library }),
    toolDefinitions: api.toolDefinitions,
  };
}

/** Each call's options, or a function that readies it and gives them. */
function blockingCalls({ kickoff, project, text, file }) {
  const [here, thread, none] = [{ project }, { threadId: "t0" }, {}];
  const after = (name, options) => async () => kickoff[name](options).then(() => thread);
  const fresh = async () => ({ threadId: (await kickoff.prepare(here)).threadId });
  const added = async () => ({ id: (await kickoff.addSavedPrompt({ title: "New", content: "Text." })).id });
  const snapshot = (name) => async () => ({ snapshot: await kickoff[name]() });
  const same = (options, ...names) => Object.fromEntries(names.map((name) => [name, options]));
  return {
    ...same(
      here,
      "plan",
      "newDraft",
      "inspectConnection",
      "reviewProjectFile",
      "settings",
      "exportSettings",
      "prompt",
      "findPromptFiles",
    ),
    ...same(
      none,
      "list",
      "previewGc",
      "exportAccount",
      "promptAudit",
      "exportPrompt",
      "savedPrompts",
      "exportLibrary",
      "exportForkLibrary",
      "recover",
    ),
    ...same(thread, "resume", "reportMessage", "requestArchive"),
    ...same({ ...thread, kind: "archive" }, "deferredRequest", "cancelRequest"),
    ...same({ ...thread, path: project }, "requestSwitch", "follow"),
    ...same(fresh, "remove", "forceRemove", "release", "archive"),
    ...same(added, "savedPrompt", "removeSavedPrompt", "moveSavedPrompt"),
    ...same({ path: file }, "importPromptFile", "importPromptFiles"),
    applyGc: async () => after("release", await fresh())().then(() => none),
    warm: async () => fresh().then(() => here),
    deleteSalvage: thread,
    reportTurnEnd: { ...thread, outcome: "completed" },
    decideProjectFile: async (at) => ({
      project,
      ids: [(await kickoff.reviewProjectFile(here)).items[0].id],
      decision: at % 2 ? "approved" : "refused",
    }),
    setting: { project, key: "branchPrefix" },
    storedSettings: { scope: "account" },
    changeSetting: (at) => ({ key: "branchPrefix", scope: "account", value: `p${at}/` }),
    mergeAccount: snapshot("exportAccount"),
    prefill: { project, draft: "An idea." },
    changePrompt: (at) => ({ text: `${text}${at}` }),
    importPrompt: (at) => ({ content: `${text}${at}` }),
    callTool: {
      name: "t3x_kickoff_prompt_propose",
      arguments: { text: `Hello. ${text}`, rationale: "Warmer." },
      caller: thread,
    },
    reviewPrompt: none,
    mergePrompt: snapshot("exportPrompt"),
    searchSavedPrompts: { query: "main risk", limit: 8 },
    addSavedPrompt: { title: "New", content: "Text." },
    editSavedPrompt: (at) => ({ id: "p1", content: `Text ${at}.` }),
    mergeLibrary: snapshot("exportLibrary"),
    importForkLibrary: async () => {
      const { updatedAt, prompts } = await kickoff.exportForkLibrary();
      return { library: { updatedAt: updatedAt + 1, prompts: prompts.slice(1) } };
    },
  };
}

const fixtures = [await fixture(1), await fixture(10)];
const SIZES = ["usual: a 1.3 kB prompt, 100 saved, 3 threads of 200 files", "ten times each"];
/** The target is for the cost of crossing, so it applies to the calls that do little else. */
const TARGETED = [
  "prefill",
  "insert",
  "resolvePrompt",
  "strategyLabel",
  "describeChoice",
  "readPlan",
  "resolveSetting",
];

table("Pure calls (medians)", "call", ...SIZES, "under 10 µs");
const pure = [await pureCalls(fixtures[0]), await pureCalls(fixtures[1])];
for (const name of Object.keys(pure[0])) {
  const times = pure.map((calls) => timePure(calls[name]));
  const missed = times[0] >= 0.01 && TARGETED.includes(name);
  if (missed) process.exitCode = 1;
  console.log(`| ${name} | ${times.map(spell).join(" | ")} | ${missed ? "MISSED" : times[0] < 0.01 ? "yes" : "no"} |`);
}

table("Calls with I/O (medians)", "call", ...SIZES);
const blocking = fixtures.map(blockingCalls);
async function row(name, measure) {
  console.log(`| ${name} | ${spell(await measure(fixtures[0], 0))} | ${spell(await measure(fixtures[1], 1))} |`);
}
await row("hold and release", ({ kickoff }) => time(async () => (await kickoff.hold({ threadId: "t1" })).release()));
await row("the route's GET", ({ kickoff }) => {
  const handler = api.createPromptHandler(kickoff, { authorize: () => true });
  return time(async () => (await handler(new Request(`http://localhost${api.PROMPT_ROUTE}`))).text());
});
for (const name of Object.keys(blocking[0])) {
  await row(name, ({ kickoff }, size) => {
    const options = blocking[size][name];
    return time((options) => kickoff[name](options), typeof options === "function" ? options : () => options);
  });
}

table("The event loop's delay", "load", "median", "99th percentile", "most", "peak memory");
async function underLoad(name, load) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  await load();
  delay.disable();
  const times = [50, 99, 100].map((percent) => spell(delay.percentile(percent) / 1e6));
  console.log(`| ${name} | ${times.join(" | ")} | ${process.resourceUsage().maxRSS >> 10} MB |`);
}
const [{ kickoff, project }] = fixtures;
await underLoad("32 preparations", () =>
  Promise.all(Array.from({ length: 32 }, () => kickoff.prepare({ project, onProgress() {} }))),
);
const layers = { project: { setup: [{ name: "flood", command: "seq 10000000" }] } };
await underLoad("10 million lines of output", () => kickoff.prepare({ project, layers, onProgress() {} }));
