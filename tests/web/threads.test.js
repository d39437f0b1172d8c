// A thread from its draft to its removal.

import assert from "node:assert/strict";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  AGENT,
  agentClient,
  becomes,
  button,
  commit,
  dialog,
  fact,
  git,
  holds,
  link,
  message,
  ownProject,
  pressSend,
  region,
  sees,
  seesNo,
  send,
  start,
  turnEnd,
  WAIT,
} from "./support.js";

const DEFAULT_PLAN = "Fresh worktree · latest origin/main";

test("what is on screen is sent, to an agent in a warmed worktree of the remote's latest commit", async (t) => {
  const { page, home, remote } = await start(t);
  const plan = region(page, "Workspace");
  for (const text of [DEFAULT_PLAN, "Source: default", "Your checkout has 1 commit", "node setup.mjs", ".env"])
    await sees(plan, text);

  await message(page).fill("A tide table 🌊 ");
  await button(page, "Add kickoff prompt").click();
  await button(page, "Kickoff prompt added").waitFor();
  const prefilled = await message(page).inputValue();
  assert.match(prefilled, /^I am starting.*\n\nA tide table 🌊 $/s);
  await button(page, "Kickoff prompt added").click();
  await page.keyboard.type("/prompt cause");
  await sees(page.getByRole("option", { selected: true }), "Find the cause");
  await page.keyboard.press("Enter");
  await page.keyboard.type(" Thanks.\n");
  const onScreen = await message(page).inputValue();
  assert.equal(
    onScreen,
    `${prefilled}Reproduce the bug first. Explain its cause before you change anything. Thanks.\n`,
  );

  await sees(plan, "Spare: ready");
  await button(page, "Send").click();
  await turnEnd(page);
  const path = await fact(page, "Path");
  assert.equal(readFileSync(join(home, "received"), "utf8"), onScreen);
  assert.match(await page.locator("aside .log").textContent(), /Resolving packages/);
  await sees(page, `in ${path} with`);
  assert.equal(await fact(page, "Start"), "warm, from a spare");
  assert.equal(readFileSync(join(path, ".env"), "utf8"), "UNITS=metres\n");
  assert.equal(await fact(page, "Commit"), git(remote, "rev-parse", "--short=12", "HEAD"));
  assert.equal(await fact(page, "Branch"), git(path, "branch", "--show-current"));
});

test("a change of workspace lasts one draft", async (t) => {
  const { page, project, call } = await start(t);
  await call("changeSetting", { key: "setup", scope: "project", value: [] });
  await button(page, "Change…").click();
  await page.getByLabel("Current checkout · not isolated").check();
  await sees(region(page, "Workspace"), "Source: draft");
  await send(page, "Here");
  assert.equal(await fact(page, "Path"), project);
  await sees(region(page, "Workspace"), "not isolated");

  await link(page, "New thread").click();
  await sees(region(page, "Workspace"), "Source: default");
  assert.equal(await message(page).inputValue(), "");
  await button(page, "Change…").click();
  await page.getByLabel("Another ref").check();
  await page.getByLabel("Ref", { exact: true }).fill("origin/main");
  await sees(page, "New worktree · origin/main");
  await send(page, "There");
  assert.equal(await fact(page, "Commit"), git(project, "rev-parse", "--short=12", "origin/main"));
});

test("an unreachable remote starts nothing, keeps the message, and asks before a weaker choice", async (t) => {
  const { page, home, remote, project } = await start(t);
  renameSync(remote, `${remote}-gone`);
  await message(page).fill("Keep me");
  await button(page, "Send").click();
  await sees(page.getByRole("alert"), "Nothing was started");
  assert.equal(await message(page).inputValue(), "Keep me");
  await button(page, "Inspect the connection").click();
  await sees(page, "Transport");

  const weaker = page.getByRole("button", { name: "last known commit" });
  await weaker.click();
  await sees(dialog(page), "The remote may have moved on");
  await page.keyboard.press("Enter");
  await button(dialog(page), "Go back").click();
  await dialog(page).waitFor({ state: "detached" });
  assert.deepEqual([existsSync(join(home, "received")), git(project, "branch", "--list", "t3code/*")], [false, ""]);

  await weaker.click();
  await button(dialog(page), "Start from the last known commit").click();
  await turnEnd(page);
  await sees(page, "Freshness: last known");
  assert.equal(readFileSync(join(home, "received"), "utf8"), "Keep me");
});

test("a suggestion runs nothing until it is approved in the plan, and the agent gets the workspace's variables", async (t) => {
  const files = { "conductor.json": JSON.stringify({ scripts: { setup: "touch installed" } }) };
  const agent = 'ls; echo "port $KICKOFF_PORT of $T3CODE_THREAD_ID"';
  const { page } = await start(t, { args: (home) => ownProject(home, files), agent });
  const card = region(page, "Workspace");
  await sees(card, "Suggested from conductor.json");
  await send(page, "Without");
  await sees(card.locator(".notice.warning"), "conductor.json");
  assert.ok(!existsSync(join(await fact(page, "Path"), "installed")));
  const threadId = new URLSearchParams(new URL(page.url()).hash.slice(1)).get("thread");
  await sees(page.locator("article"), `port ${(await fact(page, "Ports")).replace("from ", "")} of ${threadId}`);

  await link(page, "New thread").click();
  await button(card, "Approve…").click();
  await sees(dialog(page), "touch installed");
  await button(dialog(page), "Approve").click();
  await becomes(() => fact(page, "Setup"), "touch installed");
  await send(page, "With");
  await sees(page.locator("article"), "installed");
});

test("a submodule that cannot be fetched can be skipped, after asking", async (t) => {
  const args = (home) => {
    const options = ownProject(home, { ".gitmodules": `[submodule "gone"]\npath = gone\nurl = ${home}/gone\n` });
    const remote = join(home, "mine-remote");
    git(remote, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},gone`);
    git(remote, "commit", "-m", "Add a submodule");
    return options;
  };
  const { page } = await start(t, { args });
  await pressSend(page, "Go");
  await page.getByRole("button", { name: /submodules/ }).click();
  await dialog(page)
    .getByRole("button", { name: /submodules/ })
    .click();
  await turnEnd(page);
});

test("a thread goes on with an existing branch, and shows how its work stands", async (t) => {
  const { page, project, setup } = await start(t, { agent: "touch draft.txt" });
  await setup("true");
  git(project, "branch", "mine");
  await button(page, "Change…").click();
  await page.getByLabel("An existing branch").check();
  await page.getByLabel("Branch", { exact: true }).fill("mine");
  await send(page, "Go on");
  assert.equal(await fact(page, "Branch"), "mine");
  await becomes(() => fact(page, "Work"), "uncommitted changes · 1 commit ahead");
});

for (const ending of ["cancelled", "failed"]) {
  test(`after a ${ending} setup a new thread is new, and the old one can still be finished`, async (t) => {
    const { page, setup, read } = await start(t);
    await setup(ending === "failed" ? "false" : "echo waiting; exec sleep 600");
    await pressSend(page, "First idea");
    if (ending === "cancelled") {
      await sees(page.locator(".log"), "waiting");
      await button(page, "Cancel").click();
    }
    await button(page, "Try again").waitFor();
    await setup("true");
    await link(page, "New thread").click();
    await holds(message(page), "");

    await link(page, "First idea").click();
    await button(page, "Try again").click();
    await turnEnd(page);
    const first = await fact(page, "Path");
    assert.equal(read("received"), "First idea");
    await link(page, "New thread").click();
    await sees(page, DEFAULT_PLAN);
    await send(page, "Unrelated idea");
    assert.notEqual(await fact(page, "Path"), first);
    assert.equal(await page.locator("article").count(), 1);
  });
}

test("a thread that did not start can take another workspace, or be forgotten", async (t) => {
  const { page, setup, project } = await start(t);
  await setup("false");
  await pressSend(page, "Go");
  await button(page, "Try again").waitFor();
  await button(page, "Change…").click();
  await page.getByLabel("Current checkout").check();
  await seesNo(page, "Try again");
  await send(page);
  assert.equal(await fact(page, "Path"), project);

  await link(page, "New thread").click();
  await sees(page, DEFAULT_PLAN);
  await button(page, "Change…").click();
  await page.getByLabel("Branch name").fill("main");
  await pressSend(page, "Mistake");
  await sees(link(page, "Mistake"), "not started");
  await button(page, "Forget…").click();
  await button(dialog(page), "Forget this thread").click();
  await sees(page.locator("h1"), "New thread");
  await seesNo(page, "Mistake");
});

test("a removed thread says where its files and commits went and how to resume, also after a restart", async (t) => {
  const host = await start(t);
  await host.setup("true");
  await send(host.page, "Tidy up");
  const path = await fact(host.page, "Path");
  git(path, "checkout", "--detach");
  commit(path, { "work.txt": "Committed" });
  const work = git(path, "rev-parse", "HEAD");
  writeFileSync(join(path, "notes.txt"), "Mine");
  await button(host.page, "Remove").click();
  await sees(dialog(host.page), "notes.txt");
  assert.ok(existsSync(path));
  await button(dialog(host.page), "Save the content and remove").click();
  await sees(link(host.page, "Tidy up"), "removed");
  assert.ok(!existsSync(path));

  const { project } = host;
  await host.restart();
  const { page } = host;
  assert.equal(host.project, project);
  await link(page, "Tidy up").click();
  await sees(page, "Send a message to resume it");
  await sees(page.locator("article"), "Tidy up");
  assert.equal(readFileSync(join(await fact(page, "Saved files"), "notes.txt"), "utf8"), "Mine");
  assert.ok(git(project, "rev-list", ...(await fact(page, "Saved commits")).split("\n")).includes(work));
  await send(page, "Again", 1);
  await sees(link(page, "Tidy up"), "ready");
  await seesNo(page, "Its worktree is removed");
});

test("a failed teardown shows its output and can be skipped, and the thread can then be forgotten", async (t) => {
  const { page, setup, set } = await start(t);
  await setup("true");
  await set("teardown", "echo $((6 * 7)) containers; exit 1");
  await send(page, "Work");
  const path = await fact(page, "Path");
  await button(page, "Remove").click();
  await sees(dialog(page), "42 containers");
  await button(dialog(page), "Skip teardown and remove").click();
  await button(page, "Forget…").click();
  await button(dialog(page), "Forget this thread").click();
  await sees(page, "None yet.");
  assert.ok(!existsSync(path));
});

test("another project's threads are not listed, and take no reply", async (t) => {
  const host = await start(t, { args: (home) => ownProject(home, { a: "" }, "one") });
  await send(host.page, "In the first");
  const place = new URL(host.page.url()).hash.slice(1);
  await host.restart(ownProject(host.home, { b: "" }, "two"));
  await sees(host.page, "None yet.");
  const page = await host.open(place);
  await sees(page, "belongs to another project");
  const request = { threadId: new URLSearchParams(place).get("thread") };
  const response = await host.post("send", { request, message: { text: "Hi", draft: {} }, title: "Hi", turnsSeen: 1 });
  assert.deepEqual([response.status, host.read("runs")], [400, "run\n"]);
});

test("a running turn holds its workspace, and the archive that its agent asks for waits for it", async (t) => {
  const host = await start(t, { agent: `${AGENT}; ${WAIT}` });
  const { page } = host;
  await host.setup("true");
  await message(page).fill("Work");
  await button(page, "Send").click();
  await sees(page.locator("article"), "with");
  await button(page, "Remove").click();
  await sees(dialog(page), /turn or background job/);
  await button(dialog(page), "Go back").click();

  const { tool } = await agentClient(t, host);
  assert.equal((await tool("archive_thread", { removeWorktree: true })).status, "pending");
  const path = await fact(page, "Path");
  host.proceed();
  await sees(page, "Archive completed");
  assert.ok(!existsSync(path));
});

test("an agent is stopped by its button, and by the host's end", async (t) => {
  const host = await start(t, { agent: "echo $$; exec sleep 600" });
  const { page } = host;
  await host.setup("true");
  const run = async (turn) => {
    await message(page).fill("Work");
    await button(page, "Send").click();
    return (
      await page
        .locator("article")
        .nth(turn)
        .getByText(/^\d+\s*$/)
        .textContent()
    ).trim();
  };
  const isRunning = (id) => existsSync(`/proc/${id}`) && !/\) Z /.test(readFileSync(`/proc/${id}/stat`, "utf8"));
  const first = await run(0);
  await button(page, "Stop the agent").click();
  await sees(page, /^stopped$/);
  const second = await run(1);
  assert.deepEqual([first, second].map(isRunning), [false, true]);
  await host.stop("SIGINT");
  await sees(page, "The host does not answer.");
  assert.ok(!isRunning(second));

  await host.restart();
  await link(host.page, "Work").click();
  await sees(host.page.locator("article").nth(1), /^stopped$/);
});
