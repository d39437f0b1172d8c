// The source of t3-kickoff/schemas.

const REFERENCE = /"#\/\$defs\/(\w+)"/g;

/** @param {{ schemas: Record<string, unknown>, renamed: Record<string, string> }} description */
export function schemasModule({ schemas, renamed }) {
  const nameOf = (/** @type {string} */ name) => renamed[name] ?? name;
  const errorAnswer = {
    description: "What comes in place of an answer when a call fails.",
    type: "object",
    properties: { error: { $ref: "#/$defs/Error" } },
    required: ["error"],
  };
  const sources = new Map(
    Object.entries({ ...schemas, ErrorAnswer: errorAnswer }).map(([name, schema]) => {
      const json = JSON.stringify(schema, withoutRustFormats);
      return [nameOf(name), json.replace(REFERENCE, (_, other) => `"#/$defs/${nameOf(other)}"`)];
    }),
  );

  /** The names that a schema refers to, at any depth. @param {string} name */
  const usedBy = (name, used = new Set()) => {
    for (const [, other = ""] of sources.get(name)?.matchAll(REFERENCE) ?? []) {
      if (!used.has(other)) usedBy(other, used.add(other));
    }
    return used;
  };

  const definitions = [...sources].map(([name, json]) => `  ${name}: ${json},`);
  const exported = [...sources.keys()].map((name) => {
    const whole = `standalone("${name}", ${JSON.stringify([...usedBy(name)].sort())})`;
    return `/** The JSON Schema of \`${name}\`. */\nexport const ${name}: JsonSchema = ${whole};`;
  });
  return `/** A JSON Schema of draft 2020-12, with all that it refers to in its \`$defs\`. */
export type JsonSchema = { $schema: string; title: string; [keyword: string]: unknown };

const definitions: Record<string, object> = {
${definitions.join("\n")}
};

function standalone(title: string, used: string[]): JsonSchema {
  const $defs = Object.fromEntries(used.map((name) => [name, definitions[name]]));
  return { $schema: "https://json-schema.org/draft/2020-12/schema", title, ...definitions[title], $defs };
}

${exported.join("\n\n")}`;
}

/** Validators refuse formats such as `uint32`, which no standard has. @param {string} key @param {unknown} value */
function withoutRustFormats(key, value) {
  return key === "format" && typeof value === "string" && /^(u?int\d*|float|double)$/.test(value) ? undefined : value;
}
