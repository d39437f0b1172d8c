// Writes lib/generated: the TypeScript for the core's types and for the tables of operations, as the addon describes them.

import { mkdirSync, writeFileSync } from "node:fs";
import { describe } from "../binding.js";
import { schemasModule } from "./schemas.mjs";

/** @typedef {{ names: string[], docs: string[], options: [string, string][], structs: string[], answer: string }} Operation */
/** @type {{ types: Record<string, string>, methods: Operation[], functions: Operation[], tools: unknown }} */
const { types, methods, functions, tools, ...description } = JSON.parse(describe());
types.Optional =
  "/** `T`, of which any field may be left out. */\nexport type Optional<T> = { [K in keyof T]?: T[K] | null };";

// A host's layer may have a key that is `undefined`, which is absent.
for (const name of ["Layers", "ProjectLayer"]) {
  types[name] = String(types[name]).replaceAll("]: JsonValue }", "]?: JsonValue | undefined }");
}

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
function parameter({ options, structs }, more) {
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
  const [name] = operation.names;
  const head = `${name}(${parameter(operation, ["Control"])}): Promise<${operation.answer}>`;
  return `${docs(operation)}${head} { return this.call("${name}", options); }`;
}

/** @param {Operation} operation */
function pureFunction(operation) {
  const [name, ...aliases] = operation.names;
  const options = parameter(operation, []);
  const body = `return pure("${name}"${options && ", options"});`;
  return [
    `${docs(operation)}export function ${name}(${options}): ${operation.answer} { ${body} }`,
    ...aliases.map((alias) => `/** Another name for \`${name}\`. */\nexport const ${alias} = ${name};`),
  ].join("\n\n");
}

/** @param {string} source */
function withTypes(source) {
  const code = source.replace(/\/\*\*.*?\*\//gs, "");
  const used = Object.keys(types).filter((name) => new RegExp(`\\b${name}\\b`).test(code));
  return `import type { ${used.join(", ")} } from "./types.js";\n${source}`;
}

const files = {
  "types.ts": Object.values(types).join("\n\n"),
  "schemas.ts": schemasModule(/** @type {Parameters<typeof schemasModule>[0]} */ (description)),
  "methods.ts": withTypes(`import type { Control } from "../calls.js";

/** The calls that do I/O. Each runs on a thread of its own. */
export abstract class Methods {
protected abstract call<T>(name: string, options?: Control): Promise<T>;

${methods.map(method).join("\n\n")}
}`),
  // A client is built without the workspace tools, so their definitions are written out here.
  "functions.ts": withTypes(`import { pure } from "../shared/engine.js";

${functions.map(pureFunction).join("\n\n")}

/** The model's tools, as the items of MCP's \`tools/list\`. */
export function toolDefinitions(): Array<ToolDefinition> { return ${JSON.stringify(tools)}; }`),
};

const folder = new URL("../lib/generated/", import.meta.url);
mkdirSync(folder, { recursive: true });
for (const [name, source] of Object.entries(files)) {
  writeFileSync(
    new URL(name, folder),
    `// Generated from the Rust sources. Do not edit.\n\n${translateDocs(source)}\n`,
  );
}
