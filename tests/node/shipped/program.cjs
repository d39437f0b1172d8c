// A host that each test ships in another way. It prints what its first thread came to.

const { readFileSync } = require("node:fs");
const { Kickoff, prefill } = require("t3-kickoff");

async function main({ stateDir, project }) {
  const kickoff = Kickoff.open({ stateDir });
  // As a host repairs PATH at start-up. Under Bun, this does not change the process's own environment.
  process.env.SET_BY_HOST = "late";
  const layers = { project: { setup: 'echo "$SET_BY_HOST"' } };
  const lines = [];
  await kickoff.prepare({ project, threadId: "t1", layers, onProgress: ({ line }) => line && lines.push(line) });
  const { value } = await kickoff.turn({ threadId: "t1", layers }, ({ cwd }) =>
    readFileSync(`${cwd}/README.md`, "utf8"),
  );
  const code = await kickoff.prepare({ project, typo: 1 }).catch((error) => error.code);
  await kickoff.openDraft({ project });
  await kickoff.close();
  console.log(JSON.stringify({ lines, value, code, text: prefill({ resolvedText: "a", draft: "b" }).text }));
}

main(JSON.parse(process.env.WORLD));
