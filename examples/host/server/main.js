import { randomBytes } from "node:crypto";
import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { serve } from "@hono/node-server";
import { Kickoff } from "t3-kickoff";
import { createApp } from "./app.js";
import { Conversations } from "./conversations.js";
import { openDemo, seedDemo } from "./demo.js";
import { Threads } from "./threads.js";

const USAGE = `Usage: node examples/host/start.js [options]

  --project DIR     Your repository. Without it, a demo repository and remote.
  --agent COMMAND   What runs in the ready workspace, with the message as its input.
  --state-dir DIR   Where threads, settings, prompts and worktrees are kept.
  --port NUMBER     A port on 127.0.0.1. Without it, any free one.`;

/** @param {unknown} problem @returns {never} */
function stop(problem) {
  console.error(`${problem instanceof Error ? problem.message : problem}\n\n${USAGE}`);
  process.exit(2);
}

function readOptions() {
  const text = /** @type {const} */ ({ type: "string" });
  try {
    const options = { project: text, agent: text, "state-dir": text, port: text };
    return parseArgs({ options: { ...options, help: { type: "boolean" } } }).values;
  } catch (error) {
    stop(error);
  }
}

const options = readOptions();
if (options.help) {
  console.log(USAGE);
  process.exit();
}
if (Object.values(options).includes("")) stop("An option is empty.");
if (!/^\d+$/.test(options.port ?? "0") || Number(options.port) > 65535) stop("The port is a number up to 65535.");

/** Kickoff names a project by its real path. @param {string} folder */
function realFolder(folder) {
  try {
    return realpathSync.native(folder);
  } catch {
    stop(`There is no folder ${folder}.`);
  }
}

const defaultStateDir = join(homedir(), ".kickoff-reference-host", options.project ? "" : "demo");
const stateDir = resolve(options["state-dir"] ?? defaultStateDir);
const demo = options.project ? undefined : openDemo(join(stateDir, "reference-host"));
const project = realFolder(demo?.project ?? options.project ?? ".");
const agent = options.agent ?? `"${process.execPath}" "${fileURLToPath(new URL("demo-agent.js", import.meta.url))}"`;

const kickoff = Kickoff.open({ stateDir });
if (demo?.isNew) await seedDemo(kickoff, project);
const token = randomBytes(24).toString("base64url");
const conversations = new Conversations(join(stateDir, "reference-host", "threads"));
const threads = new Threads({ kickoff, project, agent, conversations });
await threads.endInterruptedTurns();
kickoff.scheduleGc();
const app = await createApp({ kickoff, project, threads, token });

const address = { hostname: "127.0.0.1", port: Number(options.port ?? 0) };
serve({ ...address, fetch: app.fetch, overrideGlobalObjects: false }, ({ port }) => {
  threads.mcpUrl = `http://127.0.0.1:${port}/mcp`;
  console.log(`Project  ${project}\nState    ${stateDir}\nOpen     http://127.0.0.1:${port}/?token=${token}`);
  console.log("\nCtrl+C stops the host. Run the same command again to go on with your threads.");
}).on("error", stop);

// On exit, Kickoff ends its git and setup processes. A signal alone would leave them running.
process.on("exit", () => threads.stopAll());
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit());
