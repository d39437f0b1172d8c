// A state directory, with the user's command and the two servers over it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const build = process.env.KICKOFF_BUILD;
if (!build) throw new Error("Run these tests with `tests/run mcp`.");

export function newHost(t) {
  const stateDir = mkdtempSync(join(tmpdir(), "kickoff-mcp-"));
  t.after(() => rmSync(stateDir, { recursive: true, force: true }));
  const command = join(build, "kickoff");
  const env = { PATH: process.env.PATH, HOME: stateDir, KICKOFF_STATE_DIR: stateDir };

  return {
    stateDir,
    stdio: { command, args: ["mcp"], cwd: stateDir, env: { ...env, T3CODE_THREAD_ID: "stdio-thread" } },

    user(args, input = "") {
      const options = { cwd: stateDir, env, input, maxBuffer: 1 << 26 };
      return JSON.parse(execFileSync(command, ["--json", ...args], options));
    },

    async serveHttp(...origins) {
      const stdio = ["ignore", "pipe", "inherit"];
      const server = spawn(join(build, "examples/mcp_http"), [stateDir, ...origins], { env, stdio });
      t.after(() => server.kill());
      const [line] = await once(createInterface({ input: server.stdout }), "line");
      return JSON.parse(line);
    },
  };
}
