import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { newHost } from "./host.js";

// The others need the suite's own fixture tools, sessions, or a capability that Kickoff does not declare.
const scenarios = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"];

// The suite cannot send a token. This adds one, and passes all else on as it came, Host and Origin too.
async function serveWithToken(t) {
  const relay = createServer().listen(0, "127.0.0.1");
  await once(relay, "listening");
  t.after(() => relay.close());
  const origin = `http://127.0.0.1:${relay.address().port}`;
  const { url, token } = await newHost(t).serveHttp(origin);
  relay.on("request", (incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const forwarded = request(url, { method: incoming.method, headers }, (response) => {
      response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    });
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  return `${origin}/mcp`;
}

for (const scenario of scenarios) {
  test(`the conformance scenario ${scenario} passes`, async (t) => {
    const suite = join(import.meta.dirname, "node_modules/.bin/conformance");
    const { stdout } = await promisify(execFile)(suite, [
      "server",
      "--url",
      await serveWithToken(t),
      "--scenario",
      scenario,
    ]);
    assert.match(stdout, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
  });
}
