import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { chromium } from "playwright-core";

export const START = fileURLToPath(new URL("../../examples/host/start.js", import.meta.url));
/** Keeps its input beside the worktree, and prints its token. */
const AGENT = 'cat > "$HOME/received"; echo "in $PWD with $KICKOFF_MCP_TOKEN"';

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
after(() => browser.close());

export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.invalid", ...args], { cwd, stdio: "pipe" })
    .toString()
    .trim();

/** Starts the host with its one command, on the demo unless `args` says otherwise, and opens a tab. */
export async function start(t, { args = () => ["--agent", AGENT], ...pageOptions } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "kickoff-web-")));
  const env = { ...process.env, HOME: home, TMPDIR: home };
  const child = spawn(process.execPath, [START, ...args(home)], { env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const context = await browser.newContext(pageOptions);
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error()));
  t.after(async () => {
    await context.close();
    child.kill();
    await exited;
    rmSync(home, { recursive: true });
    assert.deepEqual(faults, []);
  });

  const printed = {};
  for await (const line of createInterface({ input: child.stdout })) {
    printed[line.slice(0, 9).trim()] = line.slice(9);
    if (printed.Open) break;
  }
  const { Project: project, Open: url } = printed;
  const open = async (place = "new") => {
    const page = await context.newPage();
    await page.goto(`${url}#${place}`);
    return page;
  };
  /** One of the page's own calls, to arrange a test. */
  const call = async (name, body = {}) => {
    const headers = {
      authorization: `Bearer ${new URL(url).searchParams.get("token")}`,
      "content-type": "application/json",
    };
    const response = await fetch(new URL(`/api/${name}`, url), { method: "POST", headers, body: JSON.stringify(body) });
    assert.equal(response.status, 200);
    return response.json();
  };
  const setup = (command) =>
    call("changeSetting", { key: "setup", scope: "project", value: [{ name: "setup", command }] });
  return {
    home,
    project,
    remote: join(project, "../remote"),
    url,
    child,
    exited,
    open,
    call,
    setup,
    page: await open(),
  };
}

export const region = (page, name) =>
  page.getByRole(name === "Workspace" ? "complementary" : "region", { name, exact: true });
export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const message = (page) => page.getByLabel("Message");
export const sees = (within, text) => within.getByText(text).first().waitFor();
export const fact = (page, name) => region(page, "Workspace").locator(`dt:text-is("${name}") + dd`).textContent();

/** Sends, and waits for the turn's end. */
export async function send(page, text) {
  if (text) await message(page).fill(text);
  await button(page, "Send").click();
  await turnEnd(page);
}
export const turnEnd = (page, turn = 0) => sees(page.locator("article").nth(turn), /^completed$/);

/** A real MCP client, with the token that the thread's agent printed. */
export async function agentClient(t, { page, url }) {
  const token = /with (\S+)/.exec(await page.locator("article pre").first().textContent())[1];
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit }));
  t.after(() => client.close());
  return { token, tool: async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent };
}
