// examples/effect, which the suite has compiled under `strict`, against the real `effect`.

import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Deferred, Effect, Fiber, Stream } from "effect";
import { call, KickoffService, layer, progress, turn } from "./built/kickoff-layer.mjs";
import { endless, failure, idsIn, isAlive, until, withSetup, world } from "./support.js";

const run = ({ stateDir }, program) => Effect.runPromise(Effect.gen(program).pipe(Effect.provide(layer({ stateDir }))));
const prepare = (request) => call((kickoff, signal) => kickoff.prepare({ threadId: "t1", ...request, signal }));

test("a failure is typed, with its code and choices", async (t) => {
  const here = world(t);
  renameSync(here.remote, `${here.remote}-gone`);
  const workspace = await run(here, function* () {
    return yield* prepare({ project: here.project }).pipe(
      Effect.catchTag("KickoffFailure", ({ code, choices }) => {
        assert.equal(code, "RemoteUnreachable");
        return prepare({ project: here.project, confirm: choices.find(({ kind }) => kind === "useLastKnown").confirm });
      }),
    );
  });
  assert.equal(workspace.freshness, "lastKnown");
});

test("an interruption returns once setup's processes are gone", async (t) => {
  const here = world(t);
  const ids = join(here.root, "ids");
  await run(here, function* () {
    const fiber = yield* Effect.forkChild(prepare({ project: here.project, layers: endless(ids) }));
    yield* Effect.promise(() => until(() => idsIn(ids).length === 2));
    yield* Fiber.interrupt(fiber);
    assert.deepEqual(idsIn(ids).map(isAlive), [false, false]);
  });
});

test("an interrupted turn has failed, and holds nothing", async (t) => {
  const here = world(t);
  const settled = [];
  await run(here, function* () {
    yield* prepare({ project: here.project });
    const started = yield* Deferred.make();
    const agent = () =>
      call((kickoff) => kickoff.requestSwitch({ threadId: "t1", path: here.project })).pipe(
        Effect.andThen(Deferred.succeed(started, true)),
        Effect.andThen(Effect.never),
      );
    const fiber = yield* Effect.forkChild(turn({ threadId: "t1", onSettled: (it) => settled.push(it) }, agent));
    yield* Deferred.await(started);
    yield* Effect.promise(() => failure(here.kickoff.remove({ threadId: "t1" }), "WorkspaceKept"));
    yield* Fiber.interrupt(fiber);
    yield* call((kickoff) => kickoff.remove({ threadId: "t1" }));
  });
  assert.partialDeepStrictEqual(settled, [{ kind: "switch", status: "cancelled" }]);
});

test("progress is a stream that ends with the preparation, and the layer's end closes Kickoff", async (t) => {
  const here = world(t);
  const kickoff = await run(here, function* () {
    const events = yield* Effect.forkChild(Stream.runCollect(progress("t1")));
    yield* prepare({ project: here.project, layers: withSetup("echo hello") });
    assert.ok((yield* Fiber.join(events)).some(({ line }) => line === "hello"));
    return yield* KickoffService;
  });
  await failure(kickoff.list(), "Cancelled");
});
