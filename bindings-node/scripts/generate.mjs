// Writes the TypeScript for the core's types and the addon's table of operations. With --check, it compares instead.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { describe } from "../binding.js";

/** @typedef {{ options: [string, string][], structs: string[], answer: string }} Signature */
/** @typedef {{ name: string, docs: string[], signature: Signature }} Operation */
/** @type {{ types: Record<string, string>, blocking: Operation[], pure: Operation[] }} */
const { types, blocking, pure } = JSON.parse(describe());

/** Rust's links and names mean nothing to an editor of TypeScript. @param {string} source */
function translateDocs(source) {
  return source
    .replace(
      /\[`(?:\w+::)?(\w+)`\](?:\([\w:]+\))?/g,
      (_, name) => `\`${String(name).replace(/_(.)/g, (_, c) => c.toUpperCase())}\``,
    )
    .replace(/\/\*\*\n \* (.{1,105})\n \*\//g, "/** $1 */");
}

/** @param {string} struct */
const needsAField = (struct) => /^\w+: /m.test(types[struct] ?? "");

/** @param {Operation} operation @param {string[]} more */
function parameter({ signature: { options, structs } }, more) {
  const optional = (/** @type {string} */ type) => type.endsWith(" | null");
  const fields = options.map(([name, type]) => {
    // A tool's arguments come from a model, and are checked when it is called.
    return `${name}${optional(type) ? "?" : ""}: ${type.startsWith("JsonValue") ? "unknown" : type}`;
  });
  const parts = [...(fields.length ? [`{ ${fields.join("; ")} }`] : []), ...structs, ...more];
  const needed = options.some(([, type]) => !optional(type)) || structs.some(needsAField);
  return parts.length ? `options${needed ? "" : "?"}: ${parts.join(" & ")}` : "";
}

/** @param {Operation} operation */
const docs = ({ docs }) => `/**\n${docs.map((line) => ` *${line}\n`).join("")} */\n`;

/** @param {Operation} operation */
function method(operation) {
  const { name, signature } = operation;
  const head = `${name}(${parameter(operation, ["Control"])}): Promise<${signature.answer}>`;
  return `${docs(operation)}${head} { return this.call("${name}", options); }`;
}

/** @param {Operation} operation */
function pureFunction(operation) {
  const { name, signature } = operation;
  const options = parameter(operation, []);
  const body = `return pure("${name}"${options && ", options"});`;
  return `${docs(operation)}export function ${name}(${options}): ${signature.answer} { ${body} }`;
}

/** @param {string} source */
function withTypes(source) {
  const code = source.replace(/\/\*\*.*?\*\//gs, "");
  const used = Object.keys(types).filter((name) => new RegExp(`\\b${name}\\b`).test(code));
  return `import type { ${used.join(", ")} } from "./types.js";\n${source}`;
}

const files = {
  "types.ts": Object.values(types).join("\n\n"),
  "operations.ts": withTypes(`import type { Control } from "./calls.js";

    /** The calls that do I/O. Each runs on a thread of its own. */
    export abstract class Operations {
      protected abstract call<T>(name: string, options?: Control): Promise<T>;

      ${blocking.map(method).join("\n\n")}
    }`),
  "pure.ts": withTypes(`import { pure } from "./wire.js";\n\n${pure.map(pureFunction).join("\n\n")}`),
};

const biome = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome");
for (const [name, source] of Object.entries(files)) {
  const path = fileURLToPath(new URL(`../lib/${name}`, import.meta.url));
  const input = `// Generated from the Rust sources by \`npm run generate\`. Do not edit.\n\n${translateDocs(source)}`;
  const args = [biome, "check", "--write", "--unsafe", `--stdin-file-path=${path}`];
  const text = execFileSync(process.execPath, args, { input, encoding: "utf8" });
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`lib/${name} has drifted from the Rust sources. Run \`npm run generate\` in bindings-node.`);
    process.exitCode = 1;
  }
}
