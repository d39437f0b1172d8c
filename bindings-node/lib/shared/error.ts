import type { Choice, ErrorCode, ErrorData } from "../generated/types.js";

/** Half of a surrogate pair. Hermes has neither `isWellFormed` nor `toWellFormed`. */
export const LONE_SURROGATE = /[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]/g;

/** Why a call failed, and what the user can do next. */
export class KickoffError extends Error implements ErrorData {
  /** What a program branches on. */
  readonly code: ErrorCode;
  /** The thread that the call was about. */
  readonly threadId: string | null;
  /** Flat facts, such as a `path` or git's own words under `git`. */
  readonly detail: ErrorData["detail"];
  /** The ways to go on. */
  readonly choices: Choice[];

  constructor(data: Pick<ErrorData, "code" | "message"> & Partial<ErrorData>, options?: { cause?: unknown }) {
    super(data.message, options);
    this.code = data.code;
    this.threadId = data.threadId ?? null;
    this.detail = data.detail ?? {};
    this.choices = data.choices ?? [];
  }

  /** The form that the command prints and that clients read. */
  toJSON(): ErrorData {
    const { code, message, threadId, detail, choices } = this;
    return { code, message, threadId, detail, choices };
  }
}
KickoffError.prototype.name = "KickoffError";

export function invalid(message: string): KickoffError {
  return new KickoffError({ code: "InvalidInput", message: message.replace(LONE_SURROGATE, "\ufffd") });
}

/** The JSON form of anything that was thrown. */
export function dataOf(error: unknown): ErrorData {
  return (error instanceof KickoffError ? error : new KickoffError({ code: "Internal", message: `${error}` })).toJSON();
}
