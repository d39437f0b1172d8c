#!/usr/bin/env node
// Runs the `kickoff` command, which a release has in the package for this platform.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { isatty } = require("node:tty");

/** A package manager installs only the packages that suit this machine. */
function findCommand() {
  const names = Object.keys(require("../package.json").optionalDependencies ?? {});
  // Some install both packages for Linux. The musl one is static, so it runs everywhere.
  const isMusl = (name) => Number(name.endsWith("-musl"));
  for (const name of names.sort((a, b) => isMusl(b) - isMusl(a))) {
    if (!name.includes(`-${process.platform}-${process.arch}`)) continue;
    try {
      return require.resolve(`${name}/${process.platform === "win32" ? "kickoff.exe" : "kickoff"}`);
    } catch {
      // It is not installed.
    }
  }
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

const command =
  findCommand() ??
  fail(`No kickoff command for ${process.platform}-${process.arch} is installed. Install with optional dependencies.`);
const child = spawn(command, process.argv.slice(2), { stdio: "inherit" });

for (const signal of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"]) {
  // A terminal sends Ctrl-C and Ctrl-\ to the command too, which must not get them twice.
  const comesFromTerminal = ["SIGINT", "SIGQUIT"].includes(signal) && [0, 1, 2].some(isatty);
  process.on(signal, () => comesFromTerminal || child.kill(signal));
}
child.on("error", (error) => fail(`Could not start ${command}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
