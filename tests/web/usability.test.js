// Words, sizes and focus.

import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import {
  becomes,
  button,
  dialog,
  editor,
  holds,
  link,
  message,
  PROMPT,
  pressSend,
  region,
  row,
  sees,
  send,
  start,
  status,
  turnEnd,
  WAIT,
} from "./support.js";

const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);

test("settings have plain names, hints and messages", async (t) => {
  const { page, set, setting } = await start(t, { place: "settings" });
  await page.getByText("More settings").click();
  await sees(page.getByRole("form", { name: "Setup", exact: true }), "such as pnpm install");
  const write = async (key, text, state = "saved") => {
    await row(page, key).getByRole("textbox").fill(text);
    await button(row(page, key), "Save").click();
    await status(row(page, key), state);
    return (await setting(key)).value;
  };
  assert.equal(await row(page, "retentionMs").getByRole("textbox").inputValue(), "14 days");
  assert.equal(await write("retentionMs", "36 hours"), 36 * 3_600_000);
  await write("retentionMs", "soon", "failed");
  await sees(row(page, "retentionMs"), "Give a time, such as");
  assert.equal(await write("setup", "[ -f .env ] || touch .env"), "[ -f .env ] || touch .env");
  await write("setup", '[{"name": }', "failed");
  await sees(row(page, "setup"), "It should look like");
  assert.deepEqual(await write("env", "A=b=c\nPORT\n"), { A: "b=c", PORT: null });
  assert.equal(await write("defaultBranch", "2027"), "2027");

  // One line for each variable cannot hold this.
  await set("env", { KEY: "two\nlines" }, "environment");
  await holds(row(page, "env").getByRole("textbox"), '{"KEY":"two\\nlines"}');
  await sees(row(page, "env"), "As JSON.");
});

for (const viewport of [
  { width: 1280, height: 720 },
  { width: 360, height: 640 },
]) {
  test(`the picker is on screen under the shipped prompt: ${viewport.width} wide`, async (t) => {
    const { page, call } = await start(t, { viewport });
    for (let at = 0; at < 8; at++) await call("addPrompt", { title: `Extra ${at}`, content: "Text" });
    await button(page, "Add kickoff prompt").click();
    await page.keyboard.type("/prompt");
    await sees(page.getByRole("listbox"), "Extra 4");
    await page.keyboard.press("ArrowUp");
    const last = page.getByRole("option", { name: "Extra 4", selected: true });
    for (const part of [page.getByRole("listbox"), last, message(page)]) {
      const { y, height } = await part.boundingBox();
      assert.ok(y >= 0 && y + height <= viewport.height + 1);
    }
  });
}

test("the picker takes its whole query away, and none of the user's text", async (t) => {
  const { page } = await start(t);
  await message(page).fill("Before  after");
  for (const _ of " after") await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("/prompt caue");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("s");
  await page.keyboard.press("ArrowLeft");
  await sees(page.getByRole("option", { selected: true }), "Find the cause");
  await page.keyboard.press("Enter");
  const picked = "Before Reproduce the bug first. Explain its cause before you change anything. after";
  await holds(message(page), picked);

  await message(page).fill("Mine ");
  await button(page, "Saved prompts").click();
  await page.keyboard.type("tests");
  await sees(page.getByRole("option", { selected: true }), "Write tests");
  await page.keyboard.press("Escape");
  await holds(message(page), "Mine ");
});

test("the setup log has no colour codes and stays where it is scrolled, and a cancelled stage says so", async (t) => {
  const { page, setup, proceed, read } = await start(t);
  const lines = `echo $$ > "$HOME/id"; printf '\\033[32mgreen\\033[0m\\n'; seq 100`;
  await setup(`${lines}; ${WAIT}; echo later; exec sleep 600`);
  await pressSend(page, "Go");
  const log = page.locator(".log");
  await sees(log, "100");
  assert.match(await log.textContent(), /^green\n1\n/m);
  assert.ok(await log.evaluate((pre) => pre.scrollTop > 0));
  await log.evaluate((pre) => pre.scrollTo(0, 0));
  proceed();
  await sees(log, "later");
  assert.equal(await log.evaluate((pre) => pre.scrollTop), 0);

  await button(page, "Cancel").click();
  await button(page, "Try again").waitFor();
  assert.equal(await page.locator(".stages li:last-child small").textContent(), "cancelled");
  assert.throws(() => process.kill(Number(read("id")), 0), { code: "ESRCH" });

  await setup("exec sleep 600");
  await button(page, "Try again").press("Enter");
  await button(page, "Cancel").waitFor();
  assert.equal(await focused(page), "Preparation");
});

test("a new saved prompt is listed however many there are, and Move up and Restore keep the focus", async (t) => {
  const { page, call } = await start(t, { place: "settings" });
  for (let at = 0; at < 57; at++) await call("addPrompt", { title: `Extra ${at}`, content: "Text" });
  const card = region(page, "Saved prompts");
  await button(card, "New prompt").click();
  await card.getByLabel("Title").fill("Ship it");
  await card.getByLabel("Content").fill("Cut a release.");
  await button(card, "Save").click();
  await sees(card, "61 to 61 of 61");
  const up = button(card.getByRole("group", { name: "Ship it" }), "Move up");
  await up.focus();
  for (const place of [19, 18]) {
    await becomes(() => up.isEnabled(), true);
    await page.keyboard.press("Enter");
    await sees(card.getByRole("group").nth(place), "Ship it");
    assert.ok(await up.evaluate((element) => element === document.activeElement));
  }
  await card.getByRole("searchbox").fill("release");
  await sees(card.getByRole("group").first(), "Ship it");

  await call(PROMPT, { text: "Mine." });
  await button(page, "Restore").press("Enter");
  await holds(editor(page), /^I am starting/);
  assert.ok(await region(page, "History").evaluate((section) => section.contains(document.activeElement)));
});

test("the keyboard alone starts a thread through a failure, and changes a setting", async (t) => {
  const { page, read, remote } = await start(t);
  const press = async (name, key = "Enter") => {
    for (let tabs = 0; !(await focused(page)).startsWith(name); tabs++) {
      assert.ok(tabs < 60, `Tab never reaches ${name}.`);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press(key);
  };
  await page.locator("textarea:focus").waitFor();
  await page.keyboard.type("/prompt");
  await page.getByRole("listbox").waitFor();
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await press("Add kickoff prompt");
  await button(page, "Kickoff prompt added").waitFor();
  renameSync(remote, `${remote}-gone`);
  await page.keyboard.press("Control+Enter");
  await button(page, "Try again").waitFor();
  await press("Use the current checkout");
  await dialog(page).waitFor();
  await press("Go back", "Tab");
  await page.keyboard.press("Space");
  await turnEnd(page);
  assert.match(read("received"), /^I am starting.*\n\nWrite tests/s);

  await link(page, "Settings").press("Enter");
  await region(page, "Model editing").waitFor();
  await press("Let models propose", "Space");
  await status(region(page, "Model editing"), "saved");
});

/** The words that break across lines. Code and paths may, since they have no spaces. */
function brokenWords() {
  const broken = [];
  for (const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT); texts.nextNode(); ) {
    const node = texts.currentNode;
    if (node.parentElement.closest("code, pre, textarea, .diff")) continue;
    for (const { 0: word, index } of node.data
      .replace(/\S*\/\S*/g, (path) => " ".repeat(path.length))
      .matchAll(/\w+/g)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(word);
    }
  }
  return broken;
}

// With KICKOFF_SCREENSHOTS set to a folder, this also saves a picture of each step there.
for (const [size, viewport] of Object.entries({
  desktop: { width: 1280, height: 810 },
  phone: { width: 320, height: 700 },
})) {
  test(`every view fits, breaks no word and passes axe, in light and dark: ${size}`, async (t) => {
    const folder = process.env.KICKOFF_SCREENSHOTS;
    const { page, remote, call } = await start(t, { agent: null, viewport, deviceScaleFactor: folder ? 1.5 : 1 });
    const check = async (name) => {
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width, name);
      assert.deepEqual(await page.evaluate(brokenWords), [], name);
      await page.evaluate(axe.source);
      for (const colorScheme of ["dark", "light"]) {
        await page.emulateMedia({ colorScheme });
        if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${size}.png`), fullPage: true });
        const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]);
        assert.equal(background < 128, colorScheme === "dark");
        const { violations } = await page.evaluate(() => axe.run());
        const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${name}, ${id}: ${html}`));
        assert.deepEqual(found, []);
      }
    };
    const draft = async (text) => {
      await link(page, "New thread").click();
      await sees(page, "Source: default");
      await message(page).fill(text);
    };
    await draft("Fix the rounding of neap tides");
    await send(page);
    await draft("Add a harbour search");
    await send(page);
    await draft("A tide table for small harbours that works offline.");
    await button(page, "Add kickoff prompt").click();
    await page.mouse.move(0, 0);
    await check("new-thread");

    await call(PROMPT, { modelEditingEnabled: true });
    await page.reload();
    await button(page, "Change…").click();
    await message(page).fill("Plan the first release. /prompt");
    await page.getByRole("listbox").waitFor();
    await check("picker");

    await message(page).fill("Plan the first release.");
    await button(page, "Add kickoff prompt").click();
    renameSync(remote, `${remote}-gone`);
    await button(page, "Send").click();
    await button(page, "Inspect the connection").click();
    await sees(page, "Transport");
    await check("failure");
    await page.getByRole("button", { name: "last known commit" }).click();
    await check("confirmation");
    await button(dialog(page), "Start from the last known commit").click();
    await turnEnd(page);
    await page.getByText("How it was prepared").click();
    await check("thread");

    // The demo's agent has proposed, since the prompt invited it to.
    await sees(page.getByRole("navigation"), "1 proposal");
    await link(page, "Settings").click();
    for (const name of ["Accept", "Refuse", "Edit", "Unset"]) await button(page, name).first().waitFor();
    await page.getByText("More settings").click();
    await check("settings");
  });
}
