import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { test } from "node:test";
import { Ajv2020 } from "ajv/dist/2020.js";
import * as exported from "t3-kickoff/schemas";
import cases from "./cases.json" with { type: "json" };
import { failure, withSetup, world } from "./support.js";

const schemas = Object.fromEntries(Object.entries(exported).filter(([name]) => /^[A-Z]/.test(name)));
const ajv = new Ajv2020({ strict: true, allowUnionTypes: true, strictRequired: false });
const isValid = (name, value) => ajv.validate(schemas[name], JSON.parse(JSON.stringify(value)));
const check = (name, value) => assert.ok(isValid(name, value), `${name}: ${ajv.errorsText()}`);

test("every type has a schema, which a strict validator compiles by itself", () => {
  const declarations = readFileSync(new URL("types.d.ts", import.meta.resolve("t3-kickoff/schemas")), "utf8");
  const types = [...declarations.matchAll(/^export type (\w+)/gm)].map(([, name]) => name);
  assert.deepEqual(
    types.filter((name) => !schemas[name]),
    ["JsonValue", "Optional"],
  );
  for (const schema of Object.values(schemas)) ajv.compile(schema);
});

test("real requests, answers, progress and errors are valid", async (t) => {
  const { kickoff, project, remote } = world(t);
  const request = {
    project,
    threadId: "t1",
    layers: withSetup("echo hi"),
    draft: { strategy: { kind: "freshWorktree" } },
  };
  const events = [];
  check("ThreadRequest", request);
  check("Plan", await kickoff.plan(request));
  check("Warmed", await kickoff.warm({ project }));
  check("Workspace", await kickoff.prepare({ ...request, onProgress: (event) => events.push(event) }));
  for (const event of events) check("Progress", event);
  check("Listing", await kickoff.list({ sizes: true, status: true }));
  check("SettingsView", await kickoff.exportSettings({ project }));
  check("PromptState", await kickoff.changePrompt({ text: "New." }));
  check("DeferredRequest", await kickoff.archive({ threadId: "t1" }));
  check("GcReport", await kickoff.previewGc());
  check("Removed", await kickoff.remove({ threadId: "t1" }));
  renameSync(remote, `${remote}-gone`);
  const error = await failure(kickoff.prepare({ project }), "RemoteUnreachable");
  check("ErrorData", error);
  check("ErrorAnswer", { error });
  assert.ok(!isValid("ErrorData", { ...error.toJSON(), code: "Other" }));
  assert.ok(!isValid("ThreadRequest", { ...request, threadID: "t1" }));
  assert.ok(!isValid("ThreadRequest", { project, draft: { strategy: { kind: "worktreeFromRef" } } }));
});

test("the messages of the shared cases are valid", () => {
  const messages = cases.filter(({ call, result }) => call === "wire" && result);
  assert.ok(messages.length > 0);
  for (const { args, result } of messages)
    check({ Request: "ThreadRequest", Error: "ErrorData" }[args.type] ?? args.type, result);
});
