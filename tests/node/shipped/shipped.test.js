// The packed package in the forms that hosts ship in. Each runs in a folder from which no node_modules can be reached.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, copyFileSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { inject } from "postject";
import { world } from "../support.js";

const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";
const program = join(import.meta.dirname, "program.cjs");
const installed = dirname(fileURLToPath(import.meta.resolve("t3-kickoff/package.json")));
const binary = readdirSync(installed).find((name) => name.endsWith(".node"));

function assertRuns({ root, stateDir, project }, command, ...args) {
  const env = { ...process.env, WORLD: JSON.stringify({ stateDir, project }) };
  const output = execFileSync(command, args, { cwd: root, env, encoding: "utf8" });
  assert.deepEqual(JSON.parse(output), { lines: ["late"], value: "One\n", code: "InvalidInput", text: "a\n\nb" });
}

async function bundle({ root }, options) {
  const outfile = join(root, "bundle.cjs");
  await build({ entryPoints: [program], bundle: true, platform: "node", outfile, logLevel: "error", ...options });
  return outfile;
}

test("under Bun, where setup sees the present process.env", (t) => assertRuns(world(t), "bun", program));

test("from a bundle that leaves the package external", async (t) => {
  const here = world(t);
  cpSync(installed, join(here.root, "node_modules/t3-kickoff"), { recursive: true });
  assertRuns(here, process.execPath, await bundle(here, { external: ["t3-kickoff"] }));
});

test("from a bundle that inlines the package, with the binary beside it", async (t) => {
  const here = world(t);
  copyFileSync(join(installed, binary), join(here.root, binary));
  assertRuns(here, process.execPath, await bundle(here, { external: ["*.node"] }));
});

test("in a single executable, with the package beside it", async (t) => {
  // A Node that is built as a shared library, as conda-forge's is, cannot become one.
  const nodes = process.env.PATH.split(delimiter).map((folder) => join(folder, "node"));
  const node = nodes.find((path) => existsSync(path) && readFileSync(path).includes(FUSE));
  if (!node) {
    appendFileSync(
      process.env.KICKOFF_NOT_RUN ?? "/dev/stderr",
      "node: a single executable: no Node on PATH can be one\n",
    );
    return t.skip();
  }
  const here = world(t);
  const [executable, output, config] = ["host", "sea.blob", "sea.json"].map((name) => join(here.root, name));
  cpSync(installed, join(here.root, "node_modules/t3-kickoff"), { recursive: true });
  // docs/node.md gives this line.
  const banner = { js: 'require = require("node:module").createRequire(process.execPath);' };
  const main = await bundle(here, { external: ["t3-kickoff"], banner });
  writeFileSync(config, JSON.stringify({ main, output, disableExperimentalSEAWarning: true }));
  execFileSync(node, ["--experimental-sea-config", config], { stdio: "pipe" });
  copyFileSync(node, executable);
  await inject(executable, "NODE_SEA_BLOB", readFileSync(output), { sentinelFuse: FUSE });
  assertRuns(here, executable);
});
