// Runs a program that imports t3-kickoff/client as an app would: built by Vite in Chromium, or by Metro in Hermes.
// The program is a module in this folder. Its default export answers with JSON data.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import Metro from "metro";
import { chromium } from "playwright-core";
import { build, preview } from "vite";

const require = createRequire(import.meta.url);
const consumer = dirname(import.meta.dirname);
const HERMES = join(dirname(require.resolve("hermes-engine-cli/package.json")), "linux64-bin");

function appFolder(name, files) {
  const folder = join(consumer, "apps", name);
  mkdirSync(folder, { recursive: true });
  for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
  return folder;
}

/** Gives the program's answer, and the gzipped size of all of the build's scripts. */
export async function inChromium(program) {
  const root = appFolder(`vite-${program}`, {
    "index.html": '<!doctype html><script type="module" src="./main.js"></script>',
    "main.js": `import run from "../../client/${program}.js"; window.answer = run().then(JSON.stringify);`,
  });
  const config = { root, configFile: false, logLevel: "warn" };
  await build(config);
  const assets = readdirSync(join(root, "dist/assets")).map((name) => readFileSync(join(root, "dist/assets", name)));

  const server = await preview({ ...config, preview: { host: "127.0.0.1", port: 0 } });
  let browser;
  try {
    browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
    const page = await browser.newPage();
    await page.goto(server.resolvedUrls.local[0]);
    const answer = JSON.parse(await page.evaluate("window.answer"));
    return { answer, gzipBytes: assets.reduce((sum, asset) => sum + gzipSync(asset).length, 0) };
  } finally {
    await browser?.close();
    await server.close();
  }
}

/** Gives the program's answer, and the size of its bytecode. */
export async function inHermes(program) {
  const root = appFolder(`metro-${program}`, {
    "main.js": `import run from "../../client/${program}.js";
      run().then((answer) => print(JSON.stringify(answer)), (error) => print(error.stack));`,
  });
  const [bundle, bytecode] = [join(root, "bundle.js"), join(root, "bundle.hbc")];
  const config = Metro.mergeConfig(await Metro.loadConfig({ cwd: root }), {
    projectRoot: root,
    watchFolders: [consumer],
    cacheStores: [],
    maxWorkers: 1,
    reporter: { update() {} },
    // React Native's own configuration sets these two.
    transformer: { babelTransformerPath: require.resolve("@react-native/metro-babel-transformer") },
    resolver: { unstable_conditionNames: ["react-native"], useWatchman: false },
  });
  await Metro.runBuild(config, { entry: "main.js", platform: "android", dev: false, minify: false, out: bundle });

  execFileSync(join(HERMES, "hermesc"), ["-O", "-w", "-emit-binary", "-out", bytecode, bundle]);
  const output = execFileSync(join(HERMES, "hermes"), [bytecode], { encoding: "utf8", maxBuffer: Infinity });
  if (!output.startsWith("{")) throw new Error(output);
  const code = readFileSync(bytecode);
  return { answer: JSON.parse(output), bytes: code.length, gzipBytes: gzipSync(code).length };
}
