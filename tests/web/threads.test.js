import assert from "node:assert/strict";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agentClient, button, fact, git, message, region, sees, send, start, turnEnd } from "./support.js";

const DEFAULT_PLAN = "Fresh worktree · latest origin/main";

test("what is on screen is sent, to an agent in a warmed worktree of the remote's latest commit", async (t) => {
  const { page, home, remote, call } = await start(t);
  const plan = region(page, "Workspace");
  for (const text of [DEFAULT_PLAN, "Source: default", "Your checkout has 1 commit"]) await sees(plan, text);

  await message(page).fill("A tide table 🌊 ");
  await button(page, "Add kickoff prompt").click();
  await button(page, "Kickoff prompt added").waitFor();
  const prefilled = await message(page).inputValue();
  assert.match(prefilled, /^I am starting.*\n\nA tide table 🌊 $/s);
  await Promise.all([page.waitForResponse("**/prefill"), button(page, "Kickoff prompt added").click()]);
  await page.keyboard.type("/prompt cause");
  await sees(page.getByRole("option", { selected: true }), "Find the cause");
  await page.keyboard.press("Enter");
  await page.waitForFunction(() => document.querySelector("textarea").value.endsWith("anything."));
  await page.keyboard.type(" Thanks.\n");
  const onScreen = await message(page).inputValue();
  assert.equal(
    onScreen,
    `${prefilled}Reproduce the bug first. Explain its cause before you change anything. Thanks.\n`,
  );

  while ((await call("overview")).spares === 0) await page.waitForTimeout(50);
  await button(page, "Send").click();
  await sees(region(page, "Preparation"), "Resolving packages");
  await turnEnd(page);
  const path = await fact(page, "Path");
  assert.equal(readFileSync(join(home, "received"), "utf8"), onScreen);
  await sees(page, `in ${path} with`);
  await sees(page, "Spare: used");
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

  await page.getByRole("link", { name: "New thread" }).click();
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

  const [weaker, dialog] = [page.getByRole("button", { name: "last known commit" }), page.getByRole("dialog")];
  await weaker.click();
  await sees(dialog, "The remote may have moved on");
  await page.keyboard.press("Enter");
  await dialog.waitFor({ state: "detached" });
  assert.deepEqual([existsSync(join(home, "received")), git(project, "branch", "--list", "t3code/*")], [false, ""]);

  await weaker.click();
  await button(dialog, "Start from the last known commit").click();
  await turnEnd(page);
  await sees(page, "Freshness: last known");
  assert.equal(readFileSync(join(home, "received"), "utf8"), "Keep me");
});

test("cancel ends setup, and trying again runs on", async (t) => {
  const { page, home, setup } = await start(t);
  await setup('echo $$ > "$HOME/id"; echo waiting; exec sleep 600');
  await message(page).fill("Go");
  await button(page, "Send").click();
  await sees(page, "waiting");
  await button(page, "Cancel").click();
  await button(page, "Try again").waitFor();
  assert.throws(() => process.kill(Number(readFileSync(join(home, "id"), "utf8")), 0), { code: "ESRCH" });
  await setup("true");
  await button(page, "Try again").click();
  await turnEnd(page);
});

test("on the user's repository, its setup is a blocker until approved", async (t) => {
  const args = (home) => {
    const remote = join(home, "remote");
    git(home, "init", remote);
    writeFileSync(
      join(remote, "t3.json"),
      '{"scripts": [{"name": "s", "command": "touch \\"<b>\\"", "runOnWorktreeCreate": true}]}',
    );
    git(remote, "add", ".");
    git(remote, "commit", "-m", "Start");
    git(home, "clone", remote, "mine");
    return ["--project", join(home, "mine"), "--agent", "ls"];
  };
  const { page } = await start(t, { args });
  await sees(region(page, "Workspace"), "Send will offer: Approve setup");
  await message(page).fill("Go");
  await button(page, "Send").click();
  await page.getByRole("button", { name: "Approve setup" }).click();
  await sees(page.getByRole("dialog"), 'touch "<b>"');
  await button(page.getByRole("dialog"), "Approve setup").click();
  await turnEnd(page);
  await sees(page.locator("article"), "<b>");

  await page.getByRole("link", { name: "Settings" }).click();
  await sees(page, "Decision: approved");
  await button(page, "Refuse").click();
  await sees(page, "Decision: refused");
});

test("a thread is archived, kept with reasons, removed with its content saved, and resumed", async (t) => {
  const { page, setup } = await start(t);
  await setup("true");
  await send(page, "Tidy up");
  const [path, row] = [await fact(page, "Path"), page.getByRole("link", { name: "Tidy up" })];
  await button(page, "Archive").click();
  await sees(row, "released");

  writeFileSync(join(path, "notes.txt"), "Mine");
  await button(page, "Remove").click();
  await sees(region(page, "Workspace"), "notes.txt");
  assert.ok(existsSync(path));
  await button(page, "Save the content and remove…").click();
  await button(page.getByRole("dialog"), "Save the content and remove").click();
  await sees(row, "removed");
  assert.equal(readFileSync(join(await fact(page, "Salvage"), "notes.txt"), "utf8"), "Mine");
  assert.ok(!existsSync(path));

  await message(page).fill("Again");
  await button(page, "Send").click();
  await turnEnd(page, 1);
  await sees(row, "ready");
});

test("a running turn holds its workspace, and the archive that its agent asks for waits for it", async (t) => {
  const agent = 'echo "with $KICKOFF_MCP_TOKEN"; until [ -e "$HOME/end" ]; do sleep 0.05; done';
  const host = await start(t, { args: () => ["--agent", agent] });
  const { page, home } = host;
  await message(page).fill("Work");
  await button(page, "Send").click();
  await sees(page.locator("article"), "with");
  await button(page, "Remove").click();
  await sees(region(page, "Workspace"), /turn or background job/);

  const { tool } = await agentClient(t, host);
  assert.equal((await tool("archive_thread", { removeWorktree: true })).status, "pending");
  const path = await fact(page, "Path");
  writeFileSync(join(home, "end"), "");
  await sees(page, "Archive completed");
  assert.ok(!existsSync(path));
});

test("an agent is stopped by its button, and by the host's end", async (t) => {
  const { page, setup, child, exited } = await start(t, { args: () => ["--agent", "echo $$; exec sleep 600"] });
  await setup("true");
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
  await sees(page, /^failed$/);
  const second = await run(1);
  assert.deepEqual([first, second].map(isRunning), [false, true]);
  child.kill("SIGINT");
  await exited;
  await sees(page, "The host does not answer.");
  assert.ok(!isRunning(second));
});
