// The cases that every language runs.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as api from "t3-kickoff";
import cases from "./cases.json" with { type: "json" };
import { runCase } from "./client/calls.js";
import { world } from "./support.js";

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
      assert.throws(() => runCase(api, { call, args }), { code: error });
    } else {
      assert.deepEqual(runCase(api, { call, args }), result);
    }
  });
}
