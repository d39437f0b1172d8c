// Stands in for a coding agent. It says where it is, and if the message names the propose tool, it calls it.

import { readdirSync } from "node:fs";
import { text } from "node:stream/consumers";

const PROPOSE = "t3x_kickoff_prompt_propose";
const message = await text(process.stdin);
console.log(`I am a stand-in for an agent. I was sent ${message.trim().split(/\s+/).length} words.`);
console.log(`I work in ${process.cwd()}, which has: ${readdirSync(".").join(", ")}.`);

if (message.includes(PROPOSE)) {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const { KICKOFF_MCP_URL = "", KICKOFF_MCP_TOKEN } = process.env;
  const requestInit = { headers: { authorization: `Bearer ${KICKOFF_MCP_TOKEN}` } };
  const client = new Client({ name: "demo-agent", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(KICKOFF_MCP_URL), { requestInit }));
  /** @param {string} name @param {Record<string, string>} [input] */
  const call = async (name, input) =>
    /** @type {Record<string, string>} */ ((await client.callTool({ name, arguments: input })).structuredContent);

  const live = await call("t3x_kickoff_prompt_get");
  const proposal = {
    text: live.text.replace(/(?=\n|$)/, " Keep each answer short enough to read on a phone."),
    rationale: "This is the demo's one suggestion: short answers keep an interview moving.",
  };
  console.log(`I called ${PROPOSE}: ${(await call(PROPOSE, proposal)).message}`);
  await client.close();
}
