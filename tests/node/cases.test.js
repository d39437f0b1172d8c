// The cases that every language runs.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as api from "t3-kickoff";
import cases from "./cases.json" with { type: "json" };
import { world } from "./support.js";

const calls = {
  ...api,
  newDraft: api.draftFromSettings,
  wire: ({ type, json }) => calls[`read${type}`]({ json: JSON.stringify(json) }),
};

async function mergeAccounts({ kickoff }, { ours, theirs }) {
  await kickoff.mergeAccount({ snapshot: ours });
  return kickoff.mergeAccount({ snapshot: theirs });
}

assert.ok(cases.length > 0);
for (const { name, call, args, result, error } of cases) {
  test(name, async (t) => {
    if (call === "mergeAccounts") {
      const merged = mergeAccounts(world(t), args);
      if (error) await assert.rejects(merged, { code: error });
      else assert.deepEqual(await merged, result);
    } else if (error) {
      assert.throws(() => calls[call](args), { code: error });
    } else {
      assert.deepEqual(calls[call](args), result);
    }
  });
}
