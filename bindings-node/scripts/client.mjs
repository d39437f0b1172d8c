// Compiles bindings-web to WebAssembly, and writes the two forms of it that t3-kickoff/client loads.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { TARGET, wasmToolchain } from "./wasm-toolchain.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));
const esm = join(root, "bindings-node/dist/esm");
// A folder of its own: this may be another version of Rust, and the two would keep rebuilding each other's macros.
const build = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "client");
const compiled = join(build, TARGET, "client/kickoff_web.wasm");
const [optimized, lowered] = [join(build, "optimized.wasm"), join(build, "lowered.wasm")];

/** @param {string} tool @param {string[]} args */
function binaryen(tool, ...args) {
  const path = createRequire(import.meta.url).resolve(`binaryen/bin/${tool}`);
  return execFileSync(process.execPath, [path, ...args], { encoding: "utf8", maxBuffer: Infinity });
}

// No pure operation draws a random number, so the module needs no source of them.
const flags = `target.${TARGET}.rustflags = ['--cfg', 'getrandom_backend="unsupported"']`;
const what = ["-p", "kickoff-web", "--crate-type", "cdylib", "--profile", "client", "--target", TARGET];
execFileSync("cargo", ["rustc", "--locked", ...what, "--target-dir", build, "--config", flags], {
  cwd: root,
  env: { ...wasmToolchain(), RUSTFLAGS: undefined },
  stdio: "inherit",
});

// What Rust's target uses. The stripped module no longer lists them.
const features = ["bulk-memory", "sign-ext", "nontrapping-float-to-int", "call-indirect-overlong"];
const enabled = features.map((feature) => `--enable-${feature}`);
binaryen("wasm-opt", compiled, ...enabled, "-Oz", "-o", optimized);
// wasm2js has no saturating conversions, so they are rewritten as plain ones.
binaryen("wasm-opt", optimized, ...enabled, "--llvm-nontrapping-fptoint-lowering", "-o", lowered);
const translated = binaryen("wasm2js", lowered, ...enabled, "-O1");

mkdirSync(join(esm, "client"), { recursive: true });
writeFileSync(join(esm, "package.json"), `${JSON.stringify({ type: "module" })}\n`);
const packed = gzipSync(readFileSync(optimized), { level: 9 }).toString("base64");
writeFileSync(join(esm, "client/module.js"), `export default "${packed}";\n`);
// wasm2js ends by making one instance and exporting its parts. The client makes instances itself, when it needs them.
const [body, end] = translated.replace(/^ +/gm, "").split("var retasmFunc =");
if (!end) throw new Error("wasm2js no longer ends its output as this script expects.");
writeFileSync(
  join(esm, "client/translated.js"),
  `export default function instantiate() {${body}return asmFunc({});\n}\n`,
);
