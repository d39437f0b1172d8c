// A decision applies to what was read.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  agentClient,
  button,
  dialog,
  editor,
  holdBack,
  holds,
  link,
  ownProject,
  PROMPT,
  PROPOSE,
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
} from "./support.js";

/** A host with model editing on, its settings open, and a way to propose as one of its agents. */
async function withAgent(t) {
  const host = await start(t);
  await host.setup("true");
  await send(host.page, "An idea");
  const { tool } = await agentClient(t, host);
  assert.equal((await tool(PROPOSE, { text: "Early.", rationale: "" })).code, "ModelEditingDisabled");
  await link(host.page, "Settings").click();
  await savePrompt(host.page, "Ask me three questions first.");
  await status(region(host.page, "Kickoff prompt"), "saved");
  await host.page.getByLabel("Let models propose").click();
  await status(region(host.page, "Model editing"), "saved");
  return {
    ...host,
    card: region(host.page, "Proposal"),
    propose: (text, rationale) => tool(PROPOSE, { text, rationale }),
  };
}

test("a proposal is read, rejected or accepted, and its diff is against the live text", async (t) => {
  const { page, card, propose, liveText, call } = await withAgent(t);
  await propose("Ask me five questions first.", "More is better.");
  await button(card, "Read it").click();
  await sees(card.getByRole("link"), "An idea");
  assert.deepEqual(await card.locator("mark").allTextContents(), ["three", "five"]);
  await button(card, "Reject").click();
  await sees(card, "Rejected");

  await propose("Wanted.", "Second.");
  await button(card, "Read it").click();
  await savePrompt(page, "Edited meanwhile.");
  await sees(card, "You have edited the prompt since");
  await button(card, "Accept").click();
  await sees(card, "Accepted");
  assert.deepEqual([await liveText(), await editor(page).inputValue()], ["Wanted.", "Wanted."]);
  await sees(region(page, "History"), "model accepted");

  await call(PROMPT, { text: "Later." });
  await seesNo(page, /^Accepted$/);
});

test("no number of clicks on Accept accepts a proposal that replaced the one shown", async (t) => {
  const { page, card, propose, liveText, call } = await withAgent(t);
  await propose("Ask me five questions first.", "Read.");
  await button(card, "Read it").click();
  const review = await holdBack(page, "review");
  await review.arrived;
  await propose("Swapped.", "Unread.");
  const { x, y } = await button(card, "Accept").boundingBox();
  await page.mouse.dblclick(x + 10, y + 10);
  review.release();
  await sees(card, "Another proposal is pending");
  await page.mouse.click(x + 10, y + 10);
  await page.keyboard.press("Enter");
  await button(card, "Read it").waitFor();
  assert.equal(await button(card, "Accept").count(), 0);
  assert.equal(await liveText(), "Ask me three questions first.");
  assert.equal((await call("prompt")).pendingProposal.text, "Swapped.");
});

const EDITORS = {
  "the prompt": {
    read: "prompt",
    find: (page) => [region(page, "Kickoff prompt"), editor(page)],
    stored: (host) => host.liveText(),
  },
  "a setting": {
    read: "settings",
    find: (page) => [row(page, "branchPrefix"), row(page, "branchPrefix").getByRole("textbox")],
    stored: async (host) => (await host.setting("branchPrefix")).value,
  },
  "a saved prompt": {
    read: "savedPrompts",
    open: (page) => button(page, "Edit").first().click(),
    find: (page) => [region(page, "Saved prompts"), page.getByLabel("Title")],
    stored: async (host) => (await host.call("savedPrompts"))[0].title,
  },
};
for (const [name, { read, open, find, stored }] of Object.entries(EDITORS)) {
  test(`a double click on Save in a stale tab replaces nothing unread: ${name}`, async (t) => {
    const host = await start(t, { place: "settings" });
    const tabs = [await host.open("settings"), host.page];
    for (const page of tabs) await open?.(page);
    const [[first, firstInput], [second, secondInput]] = tabs.map(find);
    await secondInput.fill("second/");
    const stale = await holdBack(host.page, read);
    await stale.arrived;
    await firstInput.fill("first/");
    await button(first, "Save").click();
    await status(first, "saved");

    await button(second, "Save").dblclick();
    stale.release();
    await sees(second, "This was saved elsewhere");
    await sees(second.locator("pre"), "first/");
    assert.ok(await button(second, "Save").isDisabled());
    assert.deepEqual([await stored(host), await secondInput.inputValue()], ["first/", "second/"]);

    await button(second, "Replace it with mine…").click();
    await button(dialog(host.page), "Replace it with mine").click();
    await status(second, "saved");
    assert.equal(await stored(host), "second/");
  });
}

test("Reset, Restore and Delete in a stale tab change nothing", async (t) => {
  const { page, call, liveText } = await start(t, { place: "settings" });
  await call(PROMPT, { text: "First." });
  await holds(editor(page), "First.");
  for (const name of ["Reset", "Restore"]) {
    const stale = await holdBack(page, "prompt");
    await stale.arrived;
    await call(PROMPT, { text: `Before ${name}.` });
    await button(page, name).first().click();
    stale.release();
    await holds(editor(page), `Before ${name}.`);
    await status(region(page, "Kickoff prompt"), "failed");
    assert.equal(await liveText(), `Before ${name}.`);
  }

  await button(page, "Delete").first().click();
  const [{ id }] = await call("savedPrompts");
  await call("editPrompt", { id, content: "Precious." });
  await button(dialog(page), "Delete this prompt").click();
  await sees(page, "has changed since you read it");
  assert.equal((await call("savedPrompts"))[0].content, "Precious.");
});

test("a command is approved as it will run: whole, and with unseen characters spelt out", async (t) => {
  const command = `: https://me:word@example.invalid/?a;touch "<b>" #${" long".repeat(600)}\u202e end`;
  const files = {
    "t3.json": JSON.stringify({
      scripts: [{ name: "s", command, runOnWorktreeCreate: true }],
      kickoffPrompt: "A\u200bB",
    }),
  };
  const { page } = await start(t, { args: (home) => ownProject(home, files), agent: "ls" });
  const isWhole = async (block) => {
    assert.equal(await block.textContent(), command.replace("\u202e", "\\u{202e}"));
    assert.ok(
      await block.evaluate((pre) => pre.scrollHeight <= pre.clientHeight && pre.scrollWidth <= pre.clientWidth),
    );
  };
  await sees(region(page, "Workspace"), "Send will offer: Approve setup");
  await pressSend(page, "Go");
  await page.getByRole("button", { name: "Approve setup" }).click();
  await isWhole(dialog(page).locator("pre"));
  await button(dialog(page), "Approve setup").click();
  await turnEnd(page);
  await sees(page.locator("article"), "<b>");

  await link(page, "Settings").click();
  const approval = (name) => region(page, "Approvals").getByRole("group", { name });
  await sees(approval("Setup"), "Decision: approved");
  await isWhole(approval("Setup").locator("pre"));
  await button(approval("Setup"), "Refuse").click();
  await sees(approval("Setup"), "Decision: refused");
  await button(approval("Kickoff prompt"), "Approve…").click();
  await sees(dialog(page), "A\\u{200b}B");
  await button(dialog(page), "Approve").click();
  await sees(page, "This project uses another prompt");
});
