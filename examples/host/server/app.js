// The routes, and who may use them.

import { hash, timingSafeEqual } from "node:crypto";
import { Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { createPromptHandler, errorResponse, KickoffError, PROMPT_ROUTE, readJson } from "t3-kickoff";
import { buildPage } from "./bundle.js";
import { oncePerKey } from "./once.js";
import { createReads } from "./reads.js";
import { serveTools } from "./tools.js";
import { createWrites } from "./writes.js";

/** @typedef {{ kickoff: import("t3-kickoff").Kickoff, project: string, threads: import("./threads.js").Threads }} Host */

const WRONG_ADDRESS = "Open the address that the host printed. It is new at each start.";
const POLICY = {
  defaultSrc: ["'self'"],
  // `t3-kickoff/client` is WebAssembly.
  scriptSrc: ["'self'", "'wasm-unsafe-eval'"],
  baseUri: ["'none'"],
  frameAncestors: ["'none'"],
  // With this, the browser itself refuses to read any text as markup.
  requireTrustedTypesFor: ["'script'"],
};

/** @param {Request} request */
const bearer = (request) => request.headers.get("authorization")?.replace(/^Bearer /i, "") ?? "";

/** @param {number} status @param {string} message */
const refuse = (status, message) => errorResponse(new KickoffError({ code: "UserOnly", message }), status);

/** @param {Host & { token: string }} host */
export async function createApp({ token, ...host }) {
  const { kickoff, project, threads } = host;
  // The token is in no cookie, which every other port of this machine would be sent.
  const isToken = (given = "") => timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", token, "buffer"));
  const isUser = (/** @type {Request} */ request) => isToken(bearer(request));
  const prompt = createPromptHandler(kickoff, { authorize: isUser, context: () => ({ project }) });
  /** @type {Map<string, (options: any) => unknown>} */
  const calls = new Map(Object.entries({ ...createReads(host), ...createWrites(host) }));
  const page = await buildPage();

  return new Hono()
    .onError((error) => errorResponse(error))
    .use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false }))
    .use(async ({ req }, next) => {
      const { hostname, origin } = new URL(req.url);
      const isOurs = ["127.0.0.1", "localhost"].includes(hostname) && (req.header("origin") ?? origin) === origin;
      return isOurs ? next() : refuse(403, "This host answers only its own page.");
    })
    .use("/api/*", async ({ req }, next) => (isUser(req.raw) ? next() : refuse(401, WRONG_ADDRESS)), oncePerKey())
    .all(PROMPT_ROUTE, ({ req }) => prompt(req.raw))
    .post("/api/:name", async (context) => {
      const call = calls.get(context.req.param("name"));
      return call ? Response.json((await call(await readJson(context.req.raw))) ?? null) : context.notFound();
    })
    .all("/mcp", ({ req }) => {
      const threadId = threads.ownerOf(bearer(req.raw));
      if (!threadId) return refuse(401, "This needs a thread's token.");
      return serveTools(kickoff, { threadId, providerInstanceId: "reference-host" }, req.raw);
    })
    .get("/", ({ req, text }) => (isToken(req.query("token")) ? page("index.html") : text(WRONG_ADDRESS, 401)))
    .get("/:file", ({ req }) => page(req.param("file")));
}
