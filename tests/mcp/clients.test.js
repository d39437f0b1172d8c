import assert from "node:assert/strict";
import { describe, test } from "node:test";

import * as current from "@modelcontextprotocol/client";
import * as currentStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { newHost } from "./host.js";

const sdk = { Client, StdioClientTransport, StreamableHTTPClientTransport };
const clients = {
  "sdk 1": [sdk, {}],
  "client 2": [{ ...current, ...currentStdio }, {}],
  "client 2 on 2026-07-28": [{ ...current, ...currentStdio }, { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
};

const transports = {
  stdio: {
    caller: ["stdio-thread", null],
    open: (library, host) => new library.StdioClientTransport(host.stdio),
  },
  http: {
    caller: ["example-thread", "example"],
    async open(library, host) {
      const { url, token } = await host.serveHttp();
      const requestInit = { headers: { authorization: `Bearer ${token}` } };
      return new library.StreamableHTTPClientTransport(new URL(url), { requestInit });
    },
  },
};

for (const [clientName, [library, options]] of Object.entries(clients)) {
  for (const [transportName, transport] of Object.entries(transports)) {
    describe(`${clientName} over ${transportName}`, () => {
      async function connect(t) {
        const host = newHost(t);
        host.user(["prompt", "set", "-"], "mine");
        const client = new library.Client({ name: "test", version: "1" }, options);
        await client.connect(await transport.open(library, host));
        t.after(() => client.close());
        return {
          host,
          client,
          read: () => client.callTool({ name: "t3x_kickoff_prompt_get" }),
          propose: (args, _meta) => client.callTool({ name: "t3x_kickoff_prompt_propose", arguments: args, _meta }),
        };
      }

      test("lists tools, none of which decides, and offers no prompts", async (t) => {
        const { client } = await connect(t);
        assert.deepEqual(Object.keys(client.getServerCapabilities()), ["tools"]);
        const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
        assert.equal(tools.t3x_kickoff_prompt_get.annotations.readOnlyHint, true);
        assert.deepEqual(tools.t3x_kickoff_prompt_propose.inputSchema.required, ["text", "rationale"]);
        for (const { name, inputSchema } of Object.values(tools)) {
          assert.doesNotMatch(name, /accept|approve|confirm|setting/);
          assert.equal(inputSchema.additionalProperties, false, name);
        }
      });

      test("an unknown tool is a protocol error", async (t) => {
        const { client } = await connect(t);
        await assert.rejects(client.callTool({ name: "accept_proposal", arguments: {} }), { code: -32602 });
      });

      test("a proposal needs the switch, names its caller and waits for the user", async (t) => {
        const { host, read, propose } = await connect(t);
        const proposal = { text: "better", rationale: "shorter" };
        const refused = await propose(proposal);
        assert.deepEqual([refused.isError, refused.structuredContent.code], [true, "ModelEditingDisabled"]);
        assert.deepEqual(JSON.parse(refused.content[0].text), refused.structuredContent);

        host.user(["prompt", "model-editing", "on"]);
        const { structuredContent } = await propose(proposal);
        assert.match(structuredContent.message, /Nothing changes until they accept/);
        assert.equal((await read()).structuredContent.text, "mine");
        const pending = host.user(["prompt", "show"]).pendingProposal;
        assert.deepEqual([pending.threadId, pending.providerInstanceId], transport.caller);

        host.user(["prompt", "accept", structuredContent.proposalId]);
        assert.equal((await read()).structuredContent.text, "better");
      });

      test("an identity in the arguments or the metadata gets nowhere", async (t) => {
        const { host, propose } = await connect(t);
        host.user(["prompt", "model-editing", "on"]);
        for (const forged of [{ threadId: "other" }, { providerInstanceId: "other" }]) {
          const answer = await propose({ text: "x", rationale: "y", ...forged });
          assert.equal(answer.structuredContent.code, "InvalidInput");
        }
        assert.equal(host.user(["prompt", "show"]).pendingProposal, null);
        await propose({ text: "x", rationale: "y" }, { threadId: "other" });
        assert.equal(host.user(["prompt", "show"]).pendingProposal.threadId, transport.caller[0]);
      });

      test("a prompt of the greatest size passes, and a larger one is a tool error", async (t) => {
        const { host, propose } = await connect(t);
        host.user(["prompt", "model-editing", "on"]);
        const text = '"'.repeat(1 << 20);
        assert.equal((await propose({ text, rationale: "" })).isError, false);
        assert.equal((await propose({ text: `${text}"`, rationale: "" })).structuredContent.code, "InvalidInput");
      });
    });
  }
}
