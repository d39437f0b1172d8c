// Views show the host's present state.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  button,
  holds,
  link,
  message,
  PROMPT,
  pressSend,
  region,
  row,
  sees,
  seesNo,
  send,
  start,
  status,
  WAIT,
} from "./support.js";

test("open views follow changes that are made elsewhere", async (t) => {
  const host = await start(t, { place: "settings" });
  const { page } = host;
  const draft = await host.open();
  const setup = row(page, "setup");
  await setup.getByRole("textbox").fill("echo one");
  await button(setup, "Save").click();
  await status(setup, "saved");

  await host.set("setup", "echo two");
  await host.set("workspaceStrategy", { kind: "currentCheckout" });
  await host.call("addPrompt", { title: "From elsewhere", content: "Text" });
  await holds(setup.getByRole("textbox"), "echo two");
  await seesNo(setup, "Saved");
  await row(page, "workspaceStrategy").getByRole("radio", { name: "Current checkout", checked: true }).waitFor();
  await sees(page, "From elsewhere");
  await sees(region(draft, "Workspace"), "Current checkout");
});

test("an untouched armed draft follows the prompt, and one with the user's words is offered the new prompt", async (t) => {
  const { page, set, call } = await start(t);
  await button(page, "Change…").click();
  await page.getByLabel("Branch name").fill("mine");
  await call(PROMPT, { text: "Old prompt:" });
  await set("autoArmKickoff", true, "device");
  await holds(message(page), "Old prompt:\n\n");
  await call(PROMPT, { text: "Newer prompt:" });
  await holds(message(page), "Newer prompt:\n\n");

  await message(page).pressSequentially("a shop");
  await call(PROMPT, { text: "Newest prompt:" });
  await button(page, "Update kickoff prompt").waitFor();
  assert.equal(await message(page).inputValue(), "Newer prompt:\n\na shop");
  await button(page, "Update kickoff prompt").click();
  await holds(message(page), "Newest prompt:\n\na shop");
  await set("setup", []);
  await send(page);
  await sees(link(page, "a shop"), "mine");
});

test("a pending archive is shown only while it is pending", async (t) => {
  const { page, setup, proceed } = await start(t, { agent: WAIT });
  await setup("true");
  await pressSend(page, "Work");
  await sees(page, "running…");
  await button(page, "Archive").click();
  await sees(page, "Archive pending");
  proceed();
  await sees(region(page, "Workspace"), "State: archived");
  await seesNo(page, "Archive pending");

  await send(page, "More", 1);
  await sees(region(page, "Workspace"), "State: ready");
  await seesNo(region(page, "Workspace"), "Archived");
});
