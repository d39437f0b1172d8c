import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { newHost } from "./host.js";

const message = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const propose = message(2, "tools/call", {
  name: "t3x_kickoff_prompt_propose",
  arguments: { text: "theirs", rationale: "why" },
});
const opening = [
  message(1, "initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "a", version: "1" },
  }),
  message(undefined, "notifications/initialized"),
];

async function post(url, headers, body = propose) {
  const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const [response] = await once(
    request(url, { method: "POST", headers: { ...usual, ...headers } }).end(body),
    "response",
  );
  await once(response.resume(), "end");
  return response;
}

function openHost(t) {
  const host = newHost(t);
  host.user(["prompt", "model-editing", "on"]);
  return { ...host, pending: () => host.user(["prompt", "show"]).pendingProposal };
}

test("a missing or wrong token gets nowhere", async (t) => {
  const host = openHost(t);
  const { url, token } = await host.serveHttp();
  const wrong = [
    "Bearer",
    "Bearer wrong",
    `Bearer ${token}0`,
    `Basic ${token}`,
    token,
    ["Bearer a", `Bearer ${token}`],
  ];
  for (const headers of [{}, ...wrong.map((authorization) => ({ authorization }))]) {
    const response = await post(url, headers);
    assert.deepEqual([response.statusCode, response.headers["www-authenticate"]], [401, "Bearer"]);
  }
  assert.equal((await post(`${url}?access_token=${token}`, {})).statusCode, 401);
  assert.equal(host.pending(), null);
  assert.equal((await post(url, { authorization: `bearer ${token}` })).statusCode, 200);
  assert.equal(host.pending().text, "theirs");
});

test("a foreign Origin or Host gets nowhere, even with the token", async (t) => {
  const host = openHost(t);
  const { url, token } = await host.serveHttp("https://app.example");
  const authorization = `Bearer ${token}`;
  const origins = ["https://other.example", "https://app.example:8443", "http://app.example", "null", "", url];
  for (const headers of [...origins.map((origin) => ({ origin })), { host: "other.example" }]) {
    assert.equal((await post(url, { authorization, ...headers })).statusCode, 403, JSON.stringify(headers));
  }
  assert.equal(host.pending(), null);
  assert.equal((await post(url, { authorization, origin: "https://app.example" })).statusCode, 200);
});

test("by default no page may call", async (t) => {
  const { url, token } = await openHost(t).serveHttp();
  assert.equal((await post(url, { authorization: `Bearer ${token}`, origin: new URL(url).origin })).statusCode, 403);
});

test("a tool that waits for a lock holds up no other request", async (t) => {
  const host = openHost(t);
  const { url, token } = await host.serveHttp();
  const headers = { authorization: `Bearer ${token}` };
  // macOS has no flock program, and git brings Perl.
  const script = '$| = 1; open my $file, ">>", $ARGV[0] or die; flock $file, 2 or die; print "held\\n"; <STDIN>';
  const holder = spawn("perl", ["-e", script, join(host.stateDir, "t3x-kickoff-prompt.json.lock")]);
  t.after(() => holder.stdin.end());
  await once(createInterface({ input: holder.stdout }), "line");

  const waiting = post(url, headers);
  for (let round = 0; round < 5; round += 1) {
    assert.equal(
      (await post(url, headers, message(3, "tools/call", { name: "t3x_kickoff_prompt_get" }))).statusCode,
      200,
    );
  }
  assert.equal(host.pending(), null);
  holder.stdin.end();
  assert.equal((await waiting).statusCode, 200);
  assert.equal(host.pending().text, "theirs");
});

test("over stdio, bad lines are survived, all is answered, and nothing else is printed", (t) => {
  const { command, args, ...options } = openHost(t).stdio;
  const input = `${[...opening, "not json", propose].join("\n")}\n`;
  const { status, stdout } = spawnSync(command, ["--json", ...args], { ...options, input, encoding: "utf8" });
  const replies = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.equal(status, 0);
  assert.ok(replies.every((reply) => reply.jsonrpc === "2.0"));
  assert.equal(replies.find((reply) => reply.id === 2).result.isError, false);
});

test("over stdio, a client that leaves at once is no failure", (t) => {
  const { command, args, ...options } = newHost(t).stdio;
  const { status, stdout } = spawnSync(command, args, { ...options, input: "", encoding: "utf8" });
  assert.deepEqual([status, stdout], [0, ""]);
});
