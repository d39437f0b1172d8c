// A write stores what is shown.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  becomes,
  button,
  dialog,
  editor,
  fact,
  holdBack,
  holds,
  link,
  PROMPT,
  pressSend,
  region,
  row,
  savePrompt,
  sees,
  send,
  start,
  status,
  turnEnd,
} from "./support.js";

test("a typed value stays when a scope is chosen, and the next agent works where the row says", async (t) => {
  const host = await start(t, { place: "settings" });
  const { page } = host;
  await host.setup("true");
  await host.set("workspaceStrategy", { kind: "currentCheckout" }, "account");
  const strategy = row(page, "workspaceStrategy");
  await sees(strategy, "Source: account");
  await strategy.getByLabel("Fresh worktree").check();
  await strategy.getByLabel("Scope").selectOption("project");
  await sees(strategy, "Not saved yet");
  await button(strategy, "Save").click();
  await status(strategy, "saved");
  const { value, source } = await host.setting("workspaceStrategy");
  assert.deepEqual([value, source], [{ kind: "freshWorktree" }, "project"]);

  await link(page, "New thread").click();
  await send(page, "Go");
  assert.notEqual(await fact(page, "Path"), host.project);
});

test("a setting names its scopes and source, and says when another scope hides it", async (t) => {
  const { page, setting } = await start(t, { place: "settings" });
  const prefix = row(page, "branchPrefix");
  const write = async (text, scope, state = "saved") => {
    await prefix.getByRole("textbox").fill(text);
    await prefix.getByLabel("Scope").selectOption(scope);
    await button(prefix, "Save").click();
    await status(prefix, state);
    assert.equal(await prefix.getByRole("textbox").inputValue(), text);
  };
  await write("a b", "account", "failed");
  assert.deepEqual(await prefix.locator("option").allTextContents(), (await setting("branchPrefix")).scopes);
  await write("here/", "project");
  await write("me/", "account");
  await sees(prefix, "the project value hides it");
  await prefix.getByLabel("Scope").selectOption("project");
  await button(prefix, "Unset").click();
  await sees(prefix, "Source: account");
  await holds(prefix.getByRole("textbox"), "me/");
});

test("a switch saves at once, and looks on only once it is stored", async (t) => {
  const { page, setting } = await start(t, { place: "settings" });
  const arm = row(page, "autoArmKickoff");
  const write = await holdBack(page, "changeSetting");
  await arm.getByLabel("Scope").selectOption("device");
  await arm.getByRole("switch").click();
  await status(arm, "pending");
  assert.equal(await arm.getByRole("switch").isChecked(), false);
  write.release();
  await status(arm, "saved");
  assert.equal(await arm.getByRole("switch").isChecked(), true);
  assert.equal((await setting("autoArmKickoff")).source, "device");
});

test("what is typed while a write is pending stays, and is no conflict", async (t) => {
  const { page, liveText } = await start(t, { place: "settings" });
  const card = region(page, "Kickoff prompt");
  const write = await holdBack(page, PROMPT);
  await savePrompt(page, "Mine.");
  await status(card, "pending");
  await editor(page).fill("Mine. And more.");
  write.release();
  await status(card, "edited");
  assert.deepEqual([await liveText(), await editor(page).inputValue()], ["Mine.", "Mine. And more."]);
  await button(card, "Save").click();
  await status(card, "saved");
  assert.equal(await liveText(), "Mine. And more.");
});

test("a confirmed Delete happens while another write is pending", async (t) => {
  const { page, call } = await start(t, { place: "settings" });
  const titles = async () => (await call("savedPrompts")).map(({ title }) => title);
  const move = await holdBack(page, "movePrompt");
  await button(page.getByRole("group", { name: "Find the cause" }), "Move up").click();
  await move.arrived;
  await button(page.getByRole("group", { name: "Write tests" }), "Delete").click();
  await button(dialog(page), "Delete this prompt").click();
  await becomes(titles, ["Review the diff", "Find the cause"]);
  move.release();
  await becomes(titles, ["Find the cause", "Review the diff"]);
});

test("a thread works where its plan said, though a setting changed just before Send", async (t) => {
  const host = await start(t);
  const { page } = host;
  await host.setup("true");
  await sees(page, "Fresh worktree");
  const plan = await holdBack(page, "plan");
  await plan.arrived;
  await host.set("workspaceStrategy", { kind: "currentCheckout" });
  await pressSend(page, "Go");
  await turnEnd(page);
  assert.notEqual(await fact(page, "Path"), host.project);
});

test("the prompt is imported, reset and restored", async (t) => {
  const { page, home, liveText } = await start(t, { place: "settings" });
  const card = region(page, "Kickoff prompt");
  mkdirSync(join(home, ".claude/commands"), { recursive: true });
  writeFileSync(join(home, ".claude/commands/kickoff.md"), "---\na: b\n---\nFound $1.\n$ARGUMENTS");
  await button(page, "Import this file…").click();
  await sees(dialog(page), "Left as they are: $1");
  await button(dialog(page), "Use this prompt").click();
  await holds(editor(page), "Found $1.");

  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Import…").click()]);
  const buffer = Buffer.from("\ufeffUploadéd.\r\n", "utf16le");
  await chooser.setFiles({ name: "k.md", mimeType: "text/markdown", buffer });
  await button(dialog(page), "Use this prompt").click();
  await sees(region(page, "History"), "Uploadéd.");
  await status(card, "saved");

  await editor(page).fill("Unsaved.");
  await button(page, "Reset").click();
  await button(dialog(page), "Discard your edits").click();
  await holds(editor(page), /^I am starting/);
  await button(page, "Restore").nth(1).click();
  await holds(editor(page), "Found $1.");
  assert.equal(await liveText(), "Found $1.");
});
