import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as api from "t3-kickoff";
import { failure, world } from "./support.js";

const titles = (prompts) => prompts.map(({ title }) => title);

test("settings are stored, named by source, and resolved alike from an exported view", async (t) => {
  const { stateDir, project, kickoff: other } = world(t);
  const kickoff = api.Kickoff.open({
    stateDir: `${stateDir}-2`,
    keys: [{ key: "theme", scopes: ["device"], default: "light" }],
  });
  const change = { key: "autoArmKickoff", scope: "account", value: true };
  const { revision } = await kickoff.changeSetting(change);
  await failure(kickoff.changeSetting({ ...change, expectedRevision: 0 }), "Conflict");
  assert.deepEqual(await kickoff.storedSettings({ scope: "account" }), [{ key: change.key, value: true, revision }]);

  const layers = { device: { theme: "dark" } };
  const view = await kickoff.exportSettings({ project });
  assert.deepEqual(api.resolveSettings({ view, layers }), await kickoff.settings({ project, layers }));
  assert.partialDeepStrictEqual(api.resolveSetting({ view, layers, key: "theme" }), {
    value: "dark",
    source: "device",
  });
  assert.deepEqual(
    api.draftFromSettings({ view, resolvedText: api.defaultPrompt() }),
    await kickoff.newDraft({ project }),
  );
  await other.mergeAccount({ snapshot: await kickoff.exportAccount() });
  assert.equal((await other.setting({ key: change.key })).source, "account");
});

test("a prompt is found, imported, merged and recovered", async (t) => {
  const [{ kickoff, root, stateDir }, { kickoff: other }] = [world(t), world(t)];
  mkdirSync(join(root, ".claude/commands"), { recursive: true });
  const content = "\ufeff---\r\ndescription: x\r\n---\r\nAsk mé.\r\n$ARGUMENTS\r\n";
  writeFileSync(join(root, ".claude/commands/kickoff.md"), Buffer.from(content, "utf16le"));
  const [{ path }] = await kickoff.findPromptFiles({ home: root });
  assert.equal((await kickoff.importPromptFile({ path })).prompt.text, "Ask mé.");
  assert.equal((await kickoff.importPrompt({ content: api.decodePromptFile(readFileSync(path)) })).text, "Ask mé.");
  assert.equal((await kickoff.promptAudit())[0].action, "imported");
  assert.equal((await other.mergePrompt({ snapshot: await kickoff.exportPrompt() })).text, "Ask mé.");

  writeFileSync(join(stateDir, "t3x-kickoff-prompt.json"), "{");
  await failure(kickoff.prompt(), "StoreUnreadable");
  assert.equal((await kickoff.recover()).setAside.length, 1);
  assert.equal((await kickoff.prompt()).text, api.defaultPrompt());
});

test("saved prompts are edited, searched and exchanged", async (t) => {
  const [{ kickoff, root }, { kickoff: replica }, { kickoff: fork }] = [world(t), world(t), world(t)];
  const { id } = await kickoff.addSavedPrompt({ title: "Review", content: "Read it." });
  writeFileSync(join(root, "Tests.md"), "Write tests.");
  const { added } = await kickoff.importPromptFiles({ path: join(root, "Tests.md") });
  await kickoff.moveSavedPrompt({ id: added[0].id, before: id });
  await kickoff.editSavedPrompt({ id, content: "Read the diff." });
  assert.equal((await kickoff.savedPrompt({ id })).content, "Read the diff.");

  const prompts = await kickoff.savedPrompts();
  const hits = await kickoff.searchSavedPrompts({ query: "diff" });
  assert.deepEqual([titles(prompts), titles(hits)], [["Tests", "Review"], ["Review"]]);
  assert.deepEqual(new api.SearchIndex(prompts).search({ query: "diff" }), hits);
  assert.deepEqual(await replica.mergeLibrary({ snapshot: await kickoff.exportLibrary() }), prompts);
  assert.equal((await fork.importForkLibrary({ library: await kickoff.exportForkLibrary() })).added, 2);
  await kickoff.removeSavedPrompt({ id });
  assert.deepEqual(titles(await kickoff.savedPrompts()), ["Tests"]);
});

test("a saved prompt is found by its title, and a setting is read as a person types it", async (t) => {
  const { kickoff } = world(t);
  const prompt = await kickoff.addSavedPrompt({ title: "Budget", content: "Keep it free." });
  assert.deepEqual(await kickoff.findSavedPrompt({ idOrTitle: "Budget" }), prompt);
  await kickoff.changeSetting(
    await kickoff.parseSettingChange({ key: "branchPrefix", value: "me/", scope: "account" }),
  );
  assert.deepEqual((await kickoff.clientLayers()).account, { branchPrefix: "me/" });
});
