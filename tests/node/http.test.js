import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createPromptHandler, defaultPrompt, PROMPT_ROUTE } from "t3-kickoff";
import { listen, world } from "./support.js";

const user = { authorization: "Bearer user", "content-type": "application/json" };

async function served(t, options) {
  const here = world(t);
  const authorize = (request) => request.headers.get("authorization") === user.authorization;
  const url = (await listen(t, createPromptHandler(here.kickoff, { authorize, ...options }))) + PROMPT_ROUTE;
  const send = async (init) => {
    const response = await fetch(url, { method: "POST", headers: user, duplex: "half", ...init });
    return { status: response.status, ...(await response.json()) };
  };
  return { ...here, send, get: () => send({ method: "GET" }), post: (body) => send({ body: JSON.stringify(body) }) };
}
const refusal = ({ status, error }) => `${status} ${error?.code}`;

test("the handler cannot be built without an authorization callback", (t) => {
  const { kickoff } = world(t);
  for (const options of [
    undefined,
    {},
    { authorize: true },
    { authorize() {}, maxBytes: 1 },
    { authorize() {}, maxBodyBytes: Number.NaN },
  ]) {
    assert.throws(() => createPromptHandler(kickoff, options), { code: "InvalidInput" });
  }
});

test("POST answers as GET does, in the host's context", async (t) => {
  const { get, post } = await served(t, { context: () => ({ layers: { project: { kickoffPrompt: "Ours." } } }) });
  const saved = await post({ text: "Mine 🚀", expectedUpdatedAtMs: 0 });
  assert.partialDeepStrictEqual(saved, { status: 200, text: "Mine 🚀", resolvedText: "Ours." });
  assert.deepEqual(await get(), saved);
});

test("each refusal has its status, and changes nothing", async (t) => {
  const { get, post, send, stateDir } = await served(t, { maxBodyBytes: 1000 });
  const body = JSON.stringify({ text: "x" });
  const large = JSON.stringify({ text: "x".repeat(5000) });
  assert.equal(refusal(await send({ body, headers: { ...user, authorization: "Bearer agent" } })), "401 UserOnly");
  assert.equal(refusal(await send({ method: "GET", headers: {} })), "401 UserOnly");
  assert.equal(refusal(await send({ body, method: "PUT" })), "405 InvalidInput");
  assert.equal(refusal(await send({ body, headers: { ...user, "content-type": "text/plain" } })), "415 InvalidInput");
  assert.equal(refusal(await send({ body: large })), "413 InvalidInput");
  assert.equal(refusal(await send({ body: new Blob([large]).stream() })), "413 InvalidInput");
  for (const body of ["", "{", "[]", "null", '{"text":"\\ud800"}', Buffer.from('{"text":"é"}', "latin1")]) {
    assert.equal(refusal(await send({ body })), "400 InvalidInput", `${body}`);
  }
  for (const more of [{ txt: 1 }, { reset: true }, { project: "." }, { layers: {} }, { signal: null }]) {
    assert.equal(refusal(await post({ text: "x", ...more })), "400 InvalidInput");
  }
  assert.equal(refusal(await post({ text: "x", expectedUpdatedAtMs: 5 })), "409 Conflict");
  assert.equal(refusal(await post({ acceptProposal: "gone" })), "409 ProposalChanged");
  assert.equal((await get()).text, defaultPrompt());
  writeFileSync(join(stateDir, "t3x-kickoff-prompt.json"), "{");
  assert.equal(refusal(await get()), "500 StoreUnreadable");
});

test("only true authorizes, and what the host throws stays with the host", async (t) => {
  const verdicts = [
    [() => "yes", 401],
    [async () => undefined, 401],
    [() => Response.json({}), 401],
    [() => Response.json({}, { status: 403 }), 403],
    [() => assert.fail("secret"), 500],
  ];
  for (const [authorize, status] of verdicts) {
    const answer = await (await served(t, { authorize })).get();
    assert.equal(answer.status, status);
    assert.doesNotMatch(JSON.stringify(answer), /secret|resolvedText/);
  }
});
