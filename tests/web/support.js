import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { chromium } from "playwright-core";

export const START = fileURLToPath(new URL("../../examples/host/start.js", import.meta.url));
export const PROMPT = "t3x/kickoff-prompt";
export const PROPOSE = "t3x_kickoff_prompt_propose";
/** Keeps its input and counts its runs beside the worktree, and prints its token. */
export const AGENT = 'cat > "$HOME/received"; echo run >> "$HOME/runs"; echo "in $PWD with $KICKOFF_MCP_TOKEN"';
/** A shell command that runs until the test calls `host.proceed()`. */
export const WAIT = 'until [ -e "$HOME/proceed" ]; do sleep 0.1; done';
/** Only a test that fails waits this long, so it is generous enough for a loaded machine. */
const PATIENCE_MS = Number(process.env.KICKOFF_PATIENCE_MS ?? 120_000);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
after(() => browser.close());

export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.invalid", ...args], { cwd, stdio: "pipe" })
    .toString()
    .trim();

export function commit(repository, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(repository, name)), { recursive: true });
    writeFileSync(join(repository, name), text);
  }
  git(repository, "add", ".");
  git(repository, "commit", "-m", "Change");
}

/** The arguments for a new clone, `home/name`, of a remote that has these files. */
export function ownProject(home, files, name = "mine") {
  const remote = join(home, `${name}-remote`);
  git(home, "init", "-b", "main", remote);
  commit(remote, files);
  git(home, "clone", remote, name);
  return ["--project", join(home, name)];
}

/** Starts the host with its one command, on the demo unless `args` says otherwise, and opens a tab. */
export async function start(t, { args = () => [], agent = AGENT, place = "new", ...pageOptions } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "kickoff-web-")));
  const context = await browser.newContext(pageOptions);
  context.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error()));
  let child;
  let exited;

  const host = {
    home,
    context,
    async stop(signal) {
      child?.kill(signal);
      await exited;
    },
    async restart(options = []) {
      await host.stop();
      const env = { ...process.env, HOME: home, TMPDIR: home };
      const all = [START, ...options, ...(agent ? ["--agent", agent] : [])];
      child = spawn(process.execPath, all, { env, stdio: ["ignore", "pipe", "inherit"] });
      exited = once(child, "exit");
      const printed = {};
      for await (const line of createInterface({ input: child.stdout })) {
        printed[line.slice(0, 9).trim()] = line.slice(9);
        if (printed.Open) break;
      }
      child.stdout.resume();
      assert.ok(printed.Open, "The host did not start.");
      Object.assign(host, { project: printed.Project, remote: join(printed.Project, "../remote"), url: printed.Open });
      await host.page?.close();
      host.page = await host.open(place);
    },
    async open(place = "new") {
      const page = await context.newPage();
      await page.goto(`${host.url}#${place}`);
      return page;
    },
    post(name, body = {}) {
      const token = new URL(host.url).searchParams.get("token");
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json", connection: "close" };
      return fetch(new URL(`/api/${name}`, host.url), { method: "POST", headers, body: JSON.stringify(body) });
    },
    /** One of the page's own calls, to arrange a test or to see what is stored. */
    async call(name, body) {
      const response = await host.post(name, body);
      assert.equal(response.status, 200, await response.clone().text());
      return response.json();
    },
    set: (key, value, scope = "project") => host.call("changeSetting", { key, scope, value }),
    setup: (command) => host.set("setup", [{ name: "setup", command }]),
    setting: async (name) => (await host.call("settings")).find(({ key }) => key === name),
    liveText: async () => (await host.call("prompt")).text,
    read: (name) => readFileSync(join(home, name), "utf8"),
    proceed: () => writeFileSync(join(home, "proceed"), ""),
  };
  t.after(async () => {
    if (process.env.KICKOFF_SCREENSHOTS && !t.passed) {
      await host.page?.screenshot({
        path: join(process.env.KICKOFF_SCREENSHOTS, `failed ${t.name}.png`),
        fullPage: true,
      });
    }
    await context.close();
    await host.stop();
    rmSync(home, { recursive: true, maxRetries: 10 });
    assert.deepEqual(faults, []);
  });
  await host.restart(args(home));
  return host;
}

export const region = (page, name) =>
  page.getByRole(name === "Workspace" ? "complementary" : "region", { name, exact: true });
export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const link = (page, name) => page.getByRole("navigation").getByRole("link", { name });
export const message = (page) => page.getByLabel("Message");
export const editor = (page) => page.getByLabel("Kickoff prompt text");
export const dialog = (page) => page.getByRole("dialog");
export const row = (page, key) => page.locator("form.setting", { has: page.locator(`code:text-is("${key}")`) });
export const sees = (within, text) => within.getByText(text).first().waitFor();
export const seesNo = (within, text) => within.getByText(text).first().waitFor({ state: "hidden" });
export const status = (within, state) => within.locator(`.status[data-state=${state}]`).first().waitFor();
export const fact = (page, name) => region(page, "Workspace").locator(`dt:text-is("${name}") + dd`).textContent();

/** Waits until `read` gives `expected`. */
export async function becomes(read, expected) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    const actual = await read();
    try {
      return expected instanceof RegExp ? assert.match(actual, expected) : assert.deepEqual(actual, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
export const holds = (field, expected) => becomes(() => field.inputValue(), expected);

export async function pressSend(page, text) {
  if (text) await message(page).fill(text);
  await button(page, "Send").click();
}

/** Sends, and waits for the turn's end. */
export async function send(page, text, turn = 0) {
  await pressSend(page, text);
  await turnEnd(page, turn);
}
export async function turnEnd(page, turn = 0) {
  await sees(page.locator("article").nth(turn), /^completed$/);
  await seesNo(page, "Stop the agent");
}

export async function savePrompt(page, text) {
  await editor(page).fill(text);
  await button(region(page, "Kickoff prompt"), "Save").click();
}

/** Holds a tab's calls of one name back until `release`. For a read, that makes the tab stale. */
export async function holdBack(page, name) {
  const [arrived, released] = [Promise.withResolvers(), Promise.withResolvers()];
  await page.route(`**/api/${name}`, async (route) => {
    arrived.resolve();
    await released.promise;
    await route.continue().catch(() => {});
  });
  return { arrived: arrived.promise, release: released.resolve };
}

/** Lets the next call of one name reach the host, and loses its answer. */
export async function loseAnswer(page, name) {
  const lost = Promise.withResolvers();
  const lose = async (route) => {
    await route.fetch();
    await route.abort();
    lost.resolve();
  };
  await page.route(`**/api/${name}`, lose, { times: 1 });
  return { lost: lost.promise };
}

/** A real MCP client, with the token that the thread's agent printed. */
export async function agentClient(t, { page, url }) {
  const token = /with (\S+)/.exec(await page.locator("article pre").first().textContent())[1];
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${token}`, connection: "close" } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit }));
  t.after(() => client.close());
  return { token, tool: async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent };
}
