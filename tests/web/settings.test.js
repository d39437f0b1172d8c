import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agentClient, button, fact, message, region, sees, send, start } from "./support.js";

const PROPOSE = "t3x_kickoff_prompt_propose";
const editor = (page) => page.getByLabel("Kickoff prompt text");
const live = async ({ call }) => (await call("t3x/kickoff-prompt")).text;

async function save(page, text) {
  await editor(page).fill(text);
  await button(region(page, "Kickoff prompt"), "Save").click();
}
const status = (within, state) => within.locator(`[data-state=${state}]`).waitFor();

test("a write shows pending and then saved or failed, and a failed one keeps the text", async (t) => {
  const host = await start(t);
  const page = await host.open("settings");
  const card = region(page, "Kickoff prompt");
  await sees(card, "Source: default");
  const held = Promise.withResolvers();
  await page.route("**/kickoff-prompt", held.resolve, { times: 1 });
  await save(page, "Mine.");
  await status(card, "pending");
  await editor(page).fill("Mine. And more.");
  await (await held.promise).continue();
  await status(card, "saved");
  await sees(card, "Source: user");
  assert.deepEqual([await live(host), await editor(page).inputValue()], ["Mine.", "Mine. And more."]);

  await page.route("**/kickoff-prompt", (route) => route.abort(), { times: 1 });
  await save(page, "Unsent.");
  await status(card, "failed");
  await page.getByLabel("Let models propose").click();
  await status(region(page, "Model editing"), "saved");
  assert.deepEqual([await live(host), await editor(page).inputValue()], ["Mine.", "Unsent."]);
});

test("the prompt is imported, reset and restored", async (t) => {
  const host = await start(t);
  mkdirSync(join(host.home, ".claude/commands"), { recursive: true });
  writeFileSync(join(host.home, ".claude/commands/kickoff.md"), "---\na: b\n---\nFound $1.\n$ARGUMENTS");
  const page = await host.open("settings");
  await button(page, "Import this file").click();
  await sees(page, "Left as they are: $1");
  assert.equal(await editor(page).inputValue(), "Found $1.");

  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Import…").click()]);
  await chooser.setFiles({
    name: "k.md",
    mimeType: "text/markdown",
    buffer: Buffer.from("\ufeffUploadéd.\r\n", "utf16le"),
  });
  await sees(region(page, "History"), "Uploadéd.");
  await status(region(page, "Kickoff prompt"), "saved");

  await editor(page).fill("Unsaved.");
  await button(page, "Reset").click();
  await button(page.getByRole("dialog"), "Discard your edits").click();
  await sees(region(page, "Kickoff prompt"), "Source: default");
  assert.match(await editor(page).inputValue(), /^I am starting/);
  await button(page, "Restore").nth(1).click();
  await status(region(page, "History"), "saved");
  assert.deepEqual([await live(host), await editor(page).inputValue()], ["Found $1.", "Found $1."]);
});

test("a proposal that is swapped before Accept is not accepted", async (t) => {
  const host = await start(t);
  await send(host.page, "An idea");
  const { tool } = await agentClient(t, host);
  assert.equal((await tool(PROPOSE, { text: "Early.", rationale: "" })).code, "ModelEditingDisabled");
  const page = await host.open("settings");
  await save(page, "Ask me three questions first.");
  await page.getByLabel("Let models propose").click();
  await status(region(page, "Model editing"), "saved");

  const card = region(page, "Proposal");
  await tool(PROPOSE, { text: "Ask me five questions first.", rationale: "More is better." });
  await sees(card, "More is better.");
  await sees(card.getByRole("link"), "An idea");
  assert.deepEqual(await card.locator("mark").allTextContents(), ["three", "five"]);

  await tool(PROPOSE, { text: "Swapped.", rationale: "Unread." });
  for (const _ of [1, 2]) await page.waitForResponse("**/overview");
  await button(card, "Accept").click();
  await sees(card, "Another proposal is pending");
  await sees(card, "Unread.");
  assert.equal(await live(host), "Ask me three questions first.");
  await button(card, "Reject").click();
  await sees(card, "Rejected");

  await tool(PROPOSE, { text: "Wanted.", rationale: "Third." });
  await sees(card, "Third.");
  await save(page, "Edited meanwhile.");
  await sees(card, "You have edited the prompt since");
  await button(card, "Accept").click();
  await sees(card, "Accepted");
  assert.deepEqual([await live(host), await editor(page).inputValue()], ["Wanted.", "Wanted."]);
  await sees(region(page, "History"), "model accepted");
});

test("the demo's agent proposes once the prompt invites it to", async (t) => {
  const { page, call } = await start(t, { args: () => [] });
  await call("t3x/kickoff-prompt", { modelEditingEnabled: true });
  await button(page, "Add kickoff prompt").click();
  await send(page);
  await sees(page.getByRole("navigation"), "1 proposal");
});

test("of two tabs, the second is told, keeps its text, and overwrites nothing unseen", async (t) => {
  const host = await start(t);
  const tabs = [await host.open("settings"), await host.open("settings")];
  const editors = {
    prompt: (page) => [region(page, "Kickoff prompt"), editor(page)],
    setting: (page) => [
      page.getByRole("form", { name: "branchPrefix" }),
      page.getByRole("textbox", { name: "branchPrefix" }),
    ],
    saved: (page) => [region(page, "Saved prompts"), page.getByLabel("Content")],
  };
  for (const page of tabs) await button(page, "Edit").first().click();
  for (const find of Object.values(editors)) {
    const [[first, firstInput], [second, secondInput]] = tabs.map(find);
    await firstInput.fill("first/");
    await secondInput.fill("second/");
    await button(first, "Save").click();
    await status(first, "saved");
    await button(second, "Save").click();
    await status(second, "failed");
    await sees(second, "first/");
    assert.equal(await secondInput.inputValue(), "second/");
    await button(second, "Save").click();
    await status(second, "saved");
  }
  assert.equal(await live(host), "second/");
});

test("a setting names its scopes and source, and the next draft follows it", async (t) => {
  const host = await start(t);
  const page = await host.open("settings");
  const write = async (key, scope, edit, state = "saved") => {
    const row = page.getByRole("form", { name: key });
    await row.getByLabel("Scope").selectOption(scope);
    await edit(row.getByLabel(key, { exact: true }));
    await button(row, "Save").click();
    await status(row, state);
    return row;
  };
  const refused = await write("branchPrefix", "account", (input) => input.fill("a b"), "failed");
  assert.equal(await refused.getByRole("textbox").inputValue(), "a b");
  assert.deepEqual(await refused.locator("option").allTextContents(), ["account", "project"]);
  await write("branchPrefix", "project", (input) => input.fill("here/"));
  const row = await write("branchPrefix", "account", (input) => input.fill("me/"));
  await sees(row, "the project value hides it");
  await row.getByLabel("Scope").selectOption("project");
  await button(row, "Unset").click();
  await sees(row, "Source: account");

  await write("autoArmKickoff", "device", (input) => input.check());
  await write("workspaceStrategy", "project", (input) => input.selectOption({ index: 1 }));
  await page.getByRole("link", { name: "New thread" }).click();
  await button(page, "Kickoff prompt added").waitFor();
  await sees(region(page, "Workspace"), "Source: project");
});

test("saved prompts are added, moved, searched and deleted", async (t) => {
  const host = await start(t);
  const page = await host.open("settings");
  const card = region(page, "Saved prompts");
  await button(card, "New prompt").click();
  await card.getByLabel("Title").fill("Ship it");
  await card.getByLabel("Content").fill("Cut a release.");
  await button(card, "Save").click();
  await status(card, "saved");
  await button(card.getByRole("group", { name: "Ship it" }), "Move up").click();
  await sees(card.getByRole("group").nth(2), "Ship it");
  await card.getByRole("searchbox").fill("release");
  await sees(card.getByRole("group").first(), "Ship it");
  await button(card, "Delete").first().click();
  await button(page.getByRole("dialog"), "Delete this prompt").click();
  await sees(card, "None.");
});

test("markup in a prompt, a rationale and a branch name stays text", async (t) => {
  const markup = "<img/src=x/onerror=alert(1)><u>x</u>";
  const host = await start(t);
  const { page, call } = host;
  const staysText = async (within) => {
    await sees(within, markup);
    assert.equal(await page.locator("u, img[src^=x]").count(), 0);
  };
  await call("t3x/kickoff-prompt", { text: markup, modelEditingEnabled: true });
  await call("savePrompt", { title: markup, content: markup });
  await message(page).pressSequentially("/prompt");
  await staysText(page.getByRole("listbox"));
  await page.keyboard.press("Escape");
  await button(page, "Change…").click();
  await page.getByLabel("Branch name").fill(markup);
  await send(page, markup);
  assert.equal(await fact(page, "Branch"), markup);
  for (const within of [page.locator("article"), page.locator("h1"), page.locator("nav code")]) await staysText(within);

  await (await agentClient(t, host)).tool(PROPOSE, { text: `${markup}\nMore`, rationale: markup });
  await page.getByRole("link", { name: "Settings" }).click();
  for (const within of [
    page.locator("blockquote"),
    page.locator(".diff"),
    region(page, "History"),
    region(page, "Saved prompts"),
  ]) {
    await staysText(within);
  }
});
