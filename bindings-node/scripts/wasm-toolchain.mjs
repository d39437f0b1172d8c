// Finds a Rust that can compile to WebAssembly, and fetches one if there is none.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

export const TARGET = "wasm32-unknown-unknown";

/** @param {NodeJS.ProcessEnv} env */
function hasTarget(env) {
  const { stdout } = spawnSync("rustc", ["--print", "target-libdir", "--target", TARGET], { env, encoding: "utf8" });
  return Boolean(stdout) && existsSync(stdout.trim());
}

/** @param {string} program */
const isInstalled = (program) => spawnSync(program, ["--version"]).status === 0;

/** The variables under which `cargo` compiles for `TARGET`. */
export function wasmToolchain() {
  const { env } = process;
  if (hasTarget(env)) return env;

  const tools = env.KICKOFF_TOOLS ?? join(env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "kickoff-tools");
  const prefix = join(tools, "rust-wasm");
  const conda = { ...env, PATH: `${join(prefix, "bin")}${delimiter}${env.PATH}` };
  if (hasTarget(conda)) return conda;

  // This comes first because it leaves the user's own toolchain as it is.
  if (process.platform !== "win32" && isInstalled("micromamba")) {
    const options = ["-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge"];
    execFileSync("micromamba", ["create", ...options, "rust=1.93", `rust-std-${TARGET}`], { stdio: "inherit" });
    return conda;
  }
  if (!isInstalled("rustup"))
    throw new Error(`The client needs Rust's ${TARGET} target. Install rustup or micromamba.`);
  execFileSync("rustup", ["target", "add", TARGET], { stdio: "inherit" });
  return env;
}
