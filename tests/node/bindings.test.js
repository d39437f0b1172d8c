// The bindings offer one set of operations. The suite copies the source of Swift's and Kotlin's tables to ./phone.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import * as node from "t3-kickoff";
import * as client from "t3-kickoff/client";

/** Only an environment has repositories, other tools' files and an MCP server. Add a new method of that kind here. */
const ENVIRONMENT_ONLY = `
  plan warm prepare resume follow inspectConnection reviewProjectFile decideProjectFile exportSettings
  findWorkspace list release archive remove forget deleteSalvage gc clean upkeep adopt adoptOrShare
  requestSwitch requestArchive deferredRequest cancelRequest reportMessage reportTurnEnd
  findPromptFiles importPromptFile callTool toolDefinitions toolFailure`.split(/\s+/);
const SERVER_ONLY = ["createPromptHandler", "errorResponse", "readJson"];
const ALIASES = {
  diff: "diffPrompts",
  reveal: "revealHidden",
  insert: "insertPrompt",
  draftFromSettings: "resolveDraft",
};

const source = (name) => readFileSync(new URL(`./phone/${name}.rs`, import.meta.url), "utf8");
const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const namesIn = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => camelCase(name));
const rowsOf = (text, start) => namesIn(text.split(start)[1].split("\n}")[0], /^ {4}(\w+)\(/gm);
const functionsOf = (module) => Object.keys(module).filter((name) => /^[a-z]\w*$/.test(name) && name !== "default");
const without = (names, ...others) => names.filter((name) => !others.flat().includes(name)).sort();

test("Swift and Kotlin have each method that needs no environment, and no other", () => {
  const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(node.Kickoff.prototype));
  const phone = rowsOf(source("store"), "methods! { kickoff");
  assert.deepEqual(phone.sort(), without(methods, "constructor", ENVIRONMENT_ONLY));
});

test("Swift and Kotlin have each pure function, and no other", () => {
  const phone = [...rowsOf(source("pure"), "functions! {"), ...namesIn(source("pure"), /^fn (\w+)/gm)];
  const readers = functionsOf(node).filter((name) => name.startsWith("read"));
  assert.deepEqual(
    phone.sort(),
    without(functionsOf(node), ENVIRONMENT_ONLY, SERVER_ONLY, Object.keys(ALIASES), readers),
  );
  // There, `readPlan` is `Plan(json:)` or `Plan.fromJson`.
  for (const name of without(readers, SERVER_ONLY)) {
    assert.match(source("json"), new RegExp(`json_forms!\\([^)]*\\b${name.slice("read".length)}\\b`));
  }
});

test("the client has each pure function, and no other", () => {
  assert.deepEqual(without(functionsOf(client), "ready"), without(functionsOf(node), SERVER_ONLY));
});

test("a second name is the same function", () => {
  const exported = { ...node };
  for (const [alias, name] of Object.entries(ALIASES)) assert.equal(exported[alias], exported[name]);
});
