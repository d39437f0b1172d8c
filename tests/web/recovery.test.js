// A reload or a dropped request loses nothing, and repeats nothing.

import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  AGENT,
  becomes,
  button,
  dialog,
  editor,
  holdBack,
  holds,
  link,
  loseAnswer,
  message,
  PROMPT,
  pressSend,
  region,
  row,
  savePrompt,
  sees,
  seesNo,
  send,
  start,
  status,
  turnEnd,
  WAIT,
} from "./support.js";

test("a reload during setup keeps the message and Cancel", async (t) => {
  const { page, setup } = await start(t);
  await setup(`echo waiting; ${WAIT}`);
  await pressSend(page, "Keep me");
  await sees(page.locator(".log"), "waiting");
  await page.reload();
  await sees(page.locator(".log"), "waiting");
  assert.equal(await message(page).inputValue(), "Keep me");
  await button(page, "Cancel").click();
  await button(page, "Try again").waitFor();
  await page.reload();
  await button(page, "Try again").waitFor();
  assert.equal(await message(page).inputValue(), "Keep me");
});

test("a reload keeps the text of every editor", async (t) => {
  const { page } = await start(t);
  await message(page).fill("A draft");
  await link(page, "Settings").click();
  await button(page, "New prompt").click();
  const fields = [editor(page), page.getByLabel("Content"), row(page, "branchPrefix").getByRole("textbox")];
  for (const field of fields) await field.fill("unsaved/");
  await page.reload();
  for (const field of fields) await holds(field, "unsaved/");
  await link(page, "New thread").click();
  await holds(message(page), "A draft");
});

test("a Send whose answer is lost runs once, and so does one that a reload cuts off", async (t) => {
  const { page, setup, read } = await start(t);
  await setup("true");
  await loseAnswer(page, "send");
  await send(page, "Once");

  const arrived = Promise.withResolvers();
  await page.route("**/api/send", (route) => route.fetch().then(arrived.resolve), { times: 1 });
  await pressSend(page, "Twice");
  await arrived.promise;
  await page.reload();
  await turnEnd(page, 1);
  await holds(message(page), "");
  await message(page).fill("Editable again");
  assert.deepEqual([read("runs"), await page.locator(".notice.danger").count()], ["run\nrun\n", 0]);
});

test("a thread goes on after a time offline, and a message sent meanwhile waits", async (t) => {
  const { page, context, setup, proceed, read } = await start(t, { agent: `${AGENT}; ${WAIT}; echo finished` });
  await setup("true");
  await pressSend(page, "Work");
  await sees(page, "running…");
  await context.setOffline(true);
  await sees(page, "The host does not answer");
  proceed();
  await context.setOffline(false);
  await turnEnd(page);
  await sees(page, "finished");
  await seesNo(page, "The host does not answer");

  await context.setOffline(true);
  await pressSend(page, "More");
  await sees(page, "The host does not answer");
  assert.ok(await button(page, "Send").isDisabled());
  await context.setOffline(false);
  await turnEnd(page, 1);
  assert.deepEqual([read("runs"), read("received")], ["run\nrun\n", "More"]);
});

test("a first message that the host cannot store is listed, and can be sent again", async (t) => {
  const { page, setup, read, home } = await start(t);
  await setup("true");
  const folder = join(home, ".kickoff-reference-host/demo/reference-host/threads");
  renameSync(folder, `${folder}-gone`);
  await pressSend(page, "Do not lose me");
  await sees(page, "Your message was not sent");
  await link(page, "Settings").click();
  await link(page, "Do not lose me").click();
  renameSync(`${folder}-gone`, folder);
  await send(page);
  assert.equal(read("received"), "Do not lose me");
});

test("a very long or broken text stops no view", async (t) => {
  const { page, setup, read } = await start(t);
  await setup("true");
  await message(page).fill(`/prompt ${"long ".repeat(20_000)}`);
  await sees(page, "No saved prompt matches");
  await message(page).evaluate((field) => {
    field.value = "Half \ud83c";
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
  await send(page);
  assert.equal(read("received"), "Half \ufffd");
});

test("a Save whose answer is lost adds one prompt, and is no conflict", async (t) => {
  const { page, call } = await start(t, { place: "settings" });
  await loseAnswer(page, "addPrompt");
  await button(page, "New prompt").click();
  await page.getByLabel("Title").fill("Ship it");
  await page.getByLabel("Content").fill("Cut a release.");
  await button(region(page, "Saved prompts"), "Save").click();
  await sees(page, /^Added$/);
  assert.equal((await call("savedPrompts")).filter(({ title }) => title === "Ship it").length, 1);

  await loseAnswer(page, PROMPT);
  await savePrompt(page, "Mine.");
  await status(region(page, "Kickoff prompt"), "saved");
});

test("an edit of a prompt that is deleted elsewhere can still be saved", async (t) => {
  const host = await start(t, { place: "settings" });
  const { page } = host;
  await button(page, "Edit").first().click();
  await page.getByLabel("Content").fill("Long work.");
  const other = await host.open("settings");
  await button(other, "Delete").first().click();
  await button(dialog(other), "Delete this prompt").click();
  await sees(page, "deleted while you were editing it");
  await button(region(page, "Saved prompts"), "Save").click();
  await becomes(async () => (await host.call("savedPrompts")).at(-1).content, "Long work.");
});

test("a second tab cannot send a failed message again once the first has", async (t) => {
  const host = await start(t);
  const { page } = host;
  await host.setup("false");
  await pressSend(page, "Go");
  await button(page, "Try again").waitFor();
  const other = await host.open(new URL(page.url()).hash.slice(1));
  await button(other, "Try again").waitFor();
  const stale = await holdBack(other, "thread");
  await stale.arrived;
  await host.setup("true");
  await button(page, "Try again").click();
  await turnEnd(page);
  const refused = other.waitForResponse("**/api/send");
  await button(other, "Try again").click();
  await refused;
  stale.release();
  await sees(other, "Another message reached this thread first");
  assert.equal(host.read("runs"), "run\n");
});
