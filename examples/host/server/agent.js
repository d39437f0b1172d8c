// Where a real host would start its provider.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Runs a shell command to its exit, and throws if it fails.
 * @param {string} command
 * @param {{ cwd: string, env: Record<string, string>, input: string, signal: AbortSignal, onOutput(text: string): void }} options
 */
export async function runAgent(command, { cwd, env, input, signal, onOutput }) {
  signal.throwIfAborted();
  // In a process group of its own, so that stopping it stops what it started.
  const grouped = process.platform !== "win32";
  const child = spawn(command, { cwd, env: { ...env, PWD: cwd }, shell: true, detached: grouped });
  const stop = () => {
    if (child.pid) process.kill(grouped ? -child.pid : child.pid, "SIGKILL");
  };
  signal.addEventListener("abort", stop);
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", onOutput);
  // A command need not read its input.
  child.stdin.on("error", () => {}).end(input);

  const closed = once(child, "close").catch(() => {});
  const [status] = await once(child, "exit").catch((error) => [onOutput(error.message)]);
  signal.removeEventListener("abort", stop);
  // A server that it left running would keep the output open for ever.
  await Promise.race([closed, sleep(200)]);
  if (status !== 0) throw new Error(`The agent ended with status ${status}.`);
}
