// Who may do what.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import {
  agentClient,
  becomes,
  button,
  fact,
  link,
  message,
  PROMPT,
  PROPOSE,
  region,
  START,
  sees,
  send,
  start,
} from "./support.js";

test("the host listens on loopback, and each token opens only its own doors", async (t) => {
  const host = await start(t);
  await host.setup("true");
  await send(host.page, "Hello");
  const { origin, port, searchParams } = new URL(host.url);
  const [user, agent] = [searchParams.get("token"), (await agentClient(t, host)).token];
  const status = async (path, token, more) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json", ...more };
    return (await fetch(origin + path, { method: "POST", headers, body: "{}" })).status;
  };
  for (const path of ["/api/overview", "/api/t3x/kickoff-prompt"]) {
    assert.deepEqual([await status(path, user), await status(path, ""), await status(path, agent)], [200, 401, 401]);
    assert.equal(await status(path, user, { origin: "http://localhost:1" }), 403);
  }
  assert.equal(await status("/mcp", user), 401);
  assert.equal(await status("/api/constructor", user), 404);
  for (const path of ["/", "/?token=wrong"]) assert.equal((await fetch(origin + path)).status, 401);
  const [renamed] = await once(get(host.url, { headers: { host: "other.invalid" } }), "response");
  assert.equal(renamed.resume().statusCode, 403);

  const hex = Number(port).toString(16).toUpperCase().padStart(4, "0");
  assert.match(readFileSync("/proc/net/tcp", "utf8"), new RegExp(` 0100007F:${hex} 00000000:0000 0A `));
});

test("a wrong option is explained", () => {
  for (const args of [
    ["--projct", "."],
    ["--port", "x"],
    ["--project", ""],
    ["--project", join(START, "none")],
  ]) {
    const { status, stderr } = spawnSync(process.execPath, [START, ...args], { encoding: "utf8" });
    assert.deepEqual([status, /Usage/.test(stderr)], [2, true]);
  }
});

test("a client's request can carry the account and device layers, and no other", async (t) => {
  const { post, call, home, setup, read } = await start(t);
  await setup("true");
  const sending = (layers) => ({
    request: { threadId: "t", layers },
    message: { text: "Go", draft: {} },
    title: "Go",
    turnsSeen: 0,
  });
  for (const layers of [{ project: { setup: 'touch "$HOME/ran"' } }, { environment: { gitBinary: "false" } }]) {
    for (const response of [await post("plan", { layers }), await post("send", sending(layers))]) {
      assert.equal((await response.json()).error.code, "InvalidInput");
    }
  }
  await call("send", sending({ account: { branchPrefix: "me/" }, device: { autoArmKickoff: true } }));
  await becomes(async () => (await call("thread", { threadId: "t" })).turns[0]?.outcome, "completed");
  assert.match((await call("workspace", { threadId: "t" })).summary.branch, /^me\//);
  assert.deepEqual([read("received"), existsSync(join(home, "ran"))], ["Go", false]);
});

test("markup in a prompt, a rationale and a branch name stays text", async (t) => {
  const markup = "<img/src=x/onerror=alert(1)><u>x</u>";
  const host = await start(t);
  const { page, call } = host;
  const staysText = async (within) => {
    await sees(within, markup);
    assert.equal(await page.locator("u, img[src^=x]").count(), 0);
  };
  await call(PROMPT, { text: markup, modelEditingEnabled: true });
  await call("addPrompt", { title: markup, content: markup });
  await message(page).pressSequentially("/prompt");
  await staysText(page.getByRole("listbox"));
  await page.keyboard.press("Escape");
  await button(page, "Change…").click();
  await page.getByLabel("Branch name").fill(markup);
  await send(page, markup);
  assert.equal(await fact(page, "Branch"), markup);
  for (const within of [page.locator("article"), page.locator("h1"), page.locator("nav code")]) await staysText(within);

  await (await agentClient(t, host)).tool(PROPOSE, { text: `${markup}\nMore`, rationale: markup });
  await link(page, "Settings").click();
  for (const within of [
    page.locator("blockquote"),
    page.locator(".diff"),
    region(page, "History"),
    region(page, "Saved prompts"),
  ]) {
    await staysText(within);
  }
});
