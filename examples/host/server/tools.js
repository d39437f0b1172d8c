// Kickoff's tools, on the host's own MCP server.

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { readJson, toolDefinitions } from "t3-kickoff";

/**
 * Answers one request. There are no sessions, so the token of each request says who is calling.
 * @param {import("t3-kickoff").Kickoff} kickoff
 * @param {import("t3-kickoff").Caller} caller
 * @param {Request} request
 */
export async function serveTools(kickoff, caller, request) {
  if (request.method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });
  const server = new Server({ name: "kickoff-reference-host", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: toolDefinitions() }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) =>
    kickoff.callTool({ name: params.name, arguments: params.arguments, caller }),
  );
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody: await readJson(request) });
}
