// Calls whose outcome must be the same in Node, in a browser and in Hermes.

import cases from "../cases.json" with { type: "json" };

/** Runs one of the cases that every language shares, if it needs no state directory. */
export function runCase(api, { call, args }) {
  if (call === "wire") return api[`read${args.type}`]({ json: JSON.stringify(args.json) });
  return api[call === "newDraft" ? "resolveDraft" : call](args);
}

export const pureCases = cases.filter(({ call }) => call !== "mergeAccounts");

const prompt = (id, content) => ({ id, title: `Title ${id}`, content });
const lines = (count, word) => Array.from({ length: count }, (_, n) => `${word} ${(n * 7919) % count}\n`).join("");
const kept = { code: "WorkspaceKept", message: "Kept.", detail: { reasons: "held", held: "Held." }, choices: [] };

/** What the shared cases leave out: the other functions, bad input, and text that is hard to carry. */
const MORE = {
  constants: (api) => [api.defaultPrompt(), api.closingLine(), api.toolDefinitions()],
  choices: (api) => api.describeChoice({ kind: "useLastKnown" }),
  strategies: (api) => [api.strategyLabel, api.isIsolated].map((call) => call({ strategy: { kind: "freshWorktree" } })),
  errors: (api) => [api.keepReasons({ error: kept }), api.toolFailure({ error: new api.KickoffError(kept) })],
  revision: (api) => api.savedPromptRevision({ prompt: prompt("a", "b") }),
  hidden: (api) => api.revealHidden({ text: "a\u202eb\u{e0041} 👩‍👩‍👧" }),
  file: (api) => api.parsePromptFile({ content: "---\nname: a\n---\nUse $1.\n$ARGUMENTS" }),
  utf16: (api) => api.decodePromptFile(new Uint8Array([0xff, 0xfe, 0xe9, 0, 13, 0, 10, 0])),
  latin1: (api) => api.decodePromptFile(new Uint8Array([0xe9])),
  notBytes: (api) => api.decodePromptFile("text"),
  characters: (api) => api.prefill({ resolvedText: "\ufeff%41 \0 \u2028 \uffff", draft: "é 😀 שלום".repeat(3000) }),
  surrogate: (api) => api.prefill({ resolvedText: "a", draft: "\ud83d" }),
  misspelt: (api) => api.prefill({ resolvedText: "a", draf: "b" }),
  wrongType: (api) => api.search({ prompts: [{ id: 1 }], query: "" }),
  negative: (api) => api.insertPrompt({ text: "", cursor: -1, content: "" }),
  largestCursor: (api) => api.insertPrompt({ text: "a", cursor: 2 ** 32 - 1, content: "b" }),
  notPlain: (api) => api.prefill(new Map()),
  brokenJson: (api) => api.readPlan({ json: "{\n  1.5e300" }),
  longQuery: (api) => api.search({ prompts: [], query: "a".repeat(2000) }),
  longDiff: (api) => api.diffPrompts({ old: lines(200, "line"), new: lines(201, "line") }),
  badIndex: (api) => new api.SearchIndex([{ id: "a" }]),
  // More than the module keeps at once.
  manyIndexes: (api) =>
    Array.from({ length: 30 }, (_, n) => new api.SearchIndex([prompt(`${n}`, "Café"), prompt("other", "Tea")])).map(
      (index) => index.search({ query: "cafe", limit: 5 }),
    ),
  // The memory has to grow, and an index must outlast that.
  growth: (api) => {
    const index = new api.SearchIndex([prompt("a", "Budget")]);
    return [api.prefill({ resolvedText: "a".repeat(1 << 19), draft: "" }).cursor, index.search({ query: "budg" })];
  },
};

export function outcomes(api) {
  const outcome = (call) => {
    try {
      return { result: call() };
    } catch (error) {
      if (error instanceof api.KickoffError && error instanceof Error) return { error: error.toJSON() };
      throw error;
    }
  };
  return {
    cases: pureCases.map((item) => outcome(() => runCase(api, item))),
    more: Object.fromEntries(Object.entries(MORE).map(([name, call]) => [name, outcome(() => call(api))])),
  };
}
