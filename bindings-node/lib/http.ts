// The HTTP contract of the kickoff prompt, for any server that speaks the Fetch API.

import type { Context, ErrorCode } from "./generated/types.js";
import type { Kickoff } from "./kickoff.js";
import { invalid, KickoffError } from "./shared/error.js";
import { isPlain, optionsOf } from "./shared/wire.js";

/** Where clients expect the handler. */
export const PROMPT_ROUTE = "/api/t3x/kickoff-prompt";

/** Room for the largest prompt with every character escaped. */
const MAX_BODY_BYTES = 8 << 20;

const STATUS: Record<ErrorCode, number> = {
  InvalidInput: 400,
  WrongScope: 400,
  InvalidConfirmation: 400,
  HiddenCharacters: 400,
  ModelEditingDisabled: 403,
  UserOnly: 403,
  Conflict: 409,
  ProposalChanged: 409,
  BranchExists: 409,
  SetupNotApproved: 409,
  WorkspaceKept: 409,
  InvalidProjectFile: 422,
  NotARepository: 422,
  NoCommits: 422,
  NoRemote: 422,
  AmbiguousRemote: 422,
  DefaultBranchUnknown: 422,
  RefNotFound: 422,
  AmbiguousRef: 422,
  StoreUnreadable: 500,
  StorageFailed: 500,
  GitUnavailable: 500,
  CheckoutFailed: 500,
  SetupFailed: 500,
  Internal: 500,
  RemoteUnreachable: 502,
  AuthenticationFailed: 502,
  Cancelled: 503,
  TimedOut: 504,
};

/** What the handler asks of its host. */
export interface PromptHandlerOptions {
  /**
   * Whether the request is the user's: only `true` lets it in, and a `Response` that refuses is sent as it is. This route accepts
   * proposals, so a token that an agent has must not pass.
   */
  authorize(request: Request): boolean | Response | Promise<boolean | Response>;
  /** The project and layers that `resolvedText` goes by. */
  context?: ((request: Request) => Context | Promise<Context>) | undefined;
  /** A larger body is refused with 413. The default is 8 MiB. */
  maxBodyBytes?: number | undefined;
}

/** Builds the handler for GET and POST of `PROMPT_ROUTE`. The host routes to it. */
export function createPromptHandler(
  kickoff: Kickoff,
  options: PromptHandlerOptions,
): (request: Request) => Promise<Response> {
  const {
    authorize,
    context,
    maxBodyBytes = MAX_BODY_BYTES,
    ...rest
  } = optionsOf(options) as unknown as typeof options;
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined) throw invalid(`There is no option \`${unknown}\`.`);
  if (typeof kickoff?.changePrompt !== "function") throw invalid("The handler needs an open Kickoff.");
  if (typeof authorize !== "function") throw invalid("The handler needs an `authorize` function.");
  if (context !== undefined && typeof context !== "function") throw invalid("The option `context` is no function.");
  if (!Number.isSafeInteger(maxBodyBytes) || maxBodyBytes < 1) throw invalid("`maxBodyBytes` is no positive integer.");

  return async (request) => {
    try {
      const verdict = await authorize(request);
      if (verdict instanceof Response && !verdict.ok) return verdict;
      if (verdict !== true) return errorResponse(new KickoffError({ code: "UserOnly", message: "Sign in." }), 401);
      if (request.method !== "GET" && request.method !== "POST") {
        const response = errorResponse(invalid("Use GET or POST."), 405);
        response.headers.set("allow", "GET, POST");
        return response;
      }
      const where = (await context?.(request)) ?? {};
      if (request.method === "GET") return respond(await kickoff.prompt(where), 200);

      const change = await readJson(request, maxBodyBytes);
      // These share an object with the change, and layers can name a program to run.
      const hosts = ["project", "layers", "signal", "onProgress"].find((name) => name in change);
      if (hosts) throw invalid(`The body may not have \`${hosts}\`.`);
      return respond(await kickoff.changePrompt({ ...change, ...where }), 200);
    } catch (error) {
      return errorResponse(error);
    }
  };
}

/** A body that HTTP has a status of its own for. */
class BadBody extends KickoffError {
  readonly status: number;

  constructor(status: number, message: string) {
    super({ code: "InvalidInput", message });
    this.status = status;
  }
}

/** Reads a JSON object from a request, and no more than `maxBytes` of it. `errorResponse` answers what it throws. */
export async function readJson(request: Request, maxBytes = MAX_BODY_BYTES): Promise<Record<string, unknown>> {
  // Another site's page can post a form with the user's cookies, but not with this type.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? "")) {
    throw new BadBody(415, "Send the body as application/json.");
  }
  const tooLarge = (): BadBody => new BadBody(413, `The body is larger than the limit of ${maxBytes} bytes.`);
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge();
  let body: unknown;
  try {
    const chunks: Uint8Array[] = [];
    let size = 0;
    // Cancelling the stream would close the socket before the answer is on it.
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      size += chunk.byteLength;
      if (size > maxBytes) throw tooLarge();
      chunks.push(chunk);
    }
    body = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)));
  } catch (error) {
    throw error instanceof BadBody ? error : invalid("The body is not JSON in UTF-8.");
  }
  if (!isPlain(body)) throw invalid("The body is not a JSON object.");
  return body;
}

/** `{ error }` with the status that fits. Any error but Kickoff's is a process warning, and its words stay here. */
export function errorResponse(error: unknown, status?: number): Response {
  if (error instanceof KickoffError) {
    return respond({ error }, status ?? (error instanceof BadBody ? error.status : STATUS[error.code]));
  }
  process.emitWarning(error instanceof Error ? error : "A request failed.");
  return errorResponse(new KickoffError({ code: "Internal", message: "The host could not answer." }), status);
}

function respond(body: unknown, status: number): Response {
  return Response.json(body, { status, headers: { "cache-control": "no-store", "x-content-type-options": "nosniff" } });
}
