import { diffPrompts, prefill, ready, SearchIndex } from "t3-kickoff/client";

const WORDS = `plan test review budget release design refactor migrate explain deploy profile document the a of and with
  before after every small first user project database server browser interface error message résumé`.split(/\s+/);
let seed = 1;
const word = () => {
  seed = (seed * 48271) % 2147483647;
  return WORDS[seed % WORDS.length];
};
const words = (count) => Array.from({ length: count }, word).join(" ");
const text = (lines) => Array.from({ length: lines }, () => words(12)).join("\n");
const now = () => (globalThis.performance ?? Date).now();

function time(call) {
  const start = now();
  call();
  return now() - start;
}

function summary(times) {
  const sorted = times.sort((a, b) => a - b).map((ms) => Math.round(ms * 10) / 10);
  return { medianMs: sorted[sorted.length >> 1], slowestMs: sorted[sorted.length - 1] };
}

/** Times each keystroke of some queries, over 1,000 prompts of about 500 characters. */
export default function run() {
  const prompts = Array.from({ length: 1000 }, (_, n) => ({ id: `${n}`, title: words(4), content: text(6) }));
  const queries = ["budget plan", "dploy srv", "resume", "nothing like it"];
  const keystrokes = queries.flatMap((query) => Array.from(query, (_, at) => query.slice(0, at + 1)));
  const [prompt, start] = [text(30), now()];
  return ready().then(() => {
    prefill({ resolvedText: prompt, draft: "" });
    const loadMs = Math.round(now() - start);
    const loaded = now();
    const index = new SearchIndex(prompts);
    const indexMs = Math.round(now() - loaded);
    const each = (call) => summary(keystrokes.map((query) => time(() => call(query))));
    return {
      loadMs,
      indexMs,
      searchBest50: each((query) => index.search({ query, limit: 50 })),
      searchAll: each((query) => index.search({ query })),
      prefill: each((draft) => prefill({ resolvedText: prompt, draft })),
      diff: each((edit) => diffPrompts({ old: prompt, new: prompt.replace("plan", edit) })),
    };
  });
}
