import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, renameSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { agentClient, button, message, region, START, sees, send, start, turnEnd } from "./support.js";

test("the host listens on loopback, and each token opens only its own doors", async (t) => {
  const host = await start(t);
  await send(host.page, "Hello");
  const { origin, port, searchParams } = new URL(host.url);
  const [user, agent] = [searchParams.get("token"), (await agentClient(t, host)).token];
  const status = async (path, token, more) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json", ...more };
    return (await fetch(origin + path, { method: "POST", headers, body: "{}" })).status;
  };
  for (const path of ["/api/about", "/api/t3x/kickoff-prompt"]) {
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
  ]) {
    const { status, stderr } = spawnSync(process.execPath, [START, ...args], { encoding: "utf8" });
    assert.deepEqual([status, /Usage/.test(stderr)], [2, true]);
  }
});

test("the keyboard alone starts a thread through a failure, and changes a setting", async (t) => {
  const { page, home, remote } = await start(t);
  const press = async (name, key = "Enter") => {
    const focused = () =>
      page.evaluate(() => (document.activeElement.labels?.[0] ?? document.activeElement).textContent);
    for (let tabs = 0; !(await focused()).startsWith(name); tabs++) {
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
  await page.waitForFunction(() => document.querySelector("textarea").value.startsWith("Write"));
  await press("Add kickoff prompt");
  await button(page, "Kickoff prompt added").waitFor();
  renameSync(remote, `${remote}-gone`);
  await page.keyboard.press("Control+Enter");
  await button(page, "Try again").waitFor();
  await press("Use the current checkout");
  await press("Use the current checkout", "Space");
  await turnEnd(page);
  assert.match(readFileSync(join(home, "received"), "utf8"), /^I am starting.*\n\nWrite tests/s);

  await press("Settings");
  await sees(page, "Source: default");
  await press("Let models propose", "Space");
  await sees(region(page, "Model editing"), "Saved");
});

// With KICKOFF_SCREENSHOTS set to a folder, this also saves a picture of each step there.
for (const colorScheme of ["light", "dark"]) {
  for (const [size, viewport] of Object.entries({
    desktop: { width: 1280, height: 810 },
    phone: { width: 360, height: 740 },
  })) {
    test(`every view fits and passes axe: ${colorScheme}, ${size}`, async (t) => {
      const folder = process.env.KICKOFF_SCREENSHOTS;
      const { page, remote, call } = await start(t, {
        args: () => [],
        colorScheme,
        viewport,
        deviceScaleFactor: folder ? 1.5 : 1,
      });
      const check = async (name) => {
        if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${size}.png`), fullPage: true });
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width, name);
        await page.evaluate(axe.source);
        const { violations } = await page.evaluate(() => axe.run());
        assert.deepEqual(
          violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${name}, ${id}: ${html}`)),
          [],
        );
      };
      const draft = async (text) => {
        await page.getByRole("link", { name: "New thread" }).click();
        await sees(page, "Source: default");
        await message(page).fill(text);
      };
      const addPrompt = async () => {
        await button(page, "Add kickoff prompt").click();
        await button(page, "Kickoff prompt added").waitFor();
      };
      await draft("Fix the rounding of neap tides");
      await send(page);
      await draft("Add a harbour search");
      await send(page);
      await draft("A tide table for small harbours that works offline.");
      await addPrompt();
      await page.mouse.move(0, 0);
      await check("new-thread");

      await call("t3x/kickoff-prompt", { modelEditingEnabled: true });
      await button(page, "Change…").click();
      await message(page).fill("Plan the first release. /prompt");
      await page.getByRole("listbox").waitFor();
      await check("picker");

      await message(page).fill("Plan the first release.");
      await addPrompt();
      renameSync(remote, `${remote}-gone`);
      await button(page, "Send").click();
      await button(page, "Inspect the connection").click();
      await sees(page, "Transport");
      await check("failure");
      await page.getByRole("button", { name: "last known commit" }).click();
      await check("confirmation");
      await button(page.getByRole("dialog"), "Start from the last known commit").click();
      await turnEnd(page);
      await page.getByText("How it was prepared").click();
      await check("thread");

      await page.getByRole("link", { name: "Settings" }).click();
      for (const name of ["Accept", "Refuse", "Edit", "Unset"]) await button(page, name).first().waitFor();
      await check("settings");
      const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]);
      assert.equal(background < 128, colorScheme === "dark");
    });
  }
}
