// The page's only way to the host.

import { signal } from "@preact/signals";
import type { ErrorData, PromptChange, PromptState } from "t3-kickoff/client";
import type { createReads } from "../../server/reads.js";
import type { createWrites } from "../../server/writes.js";

export const PROMPT = "t3x/kickoff-prompt";

export type Reads = ReturnType<typeof createReads>;
export type Writes = ReturnType<typeof createWrites> & { [PROMPT](change: PromptChange): Promise<PromptState> };
type Calls = Reads & Writes;
export type Options<Name extends keyof Calls> = Parameters<Calls[Name]>[0];
export type Answer<Name extends keyof Calls> = Awaited<ReturnType<Calls[Name]>>;
export type Result<Value> = { value?: Value; error?: ErrorData };

const RETRY_MS = 500;
const PATIENCE_MS = 60_000;
const token = new URLSearchParams(location.search).get("token");

export const isHostReachable = signal(true);

/**
 * Asks until the host answers, or `signal` aborts. Silence is never a failure, since the request may have arrived.
 * A write needs a `key`, by which the host knows it when it comes again.
 */
export async function ask<Name extends keyof Calls>(
  name: Name,
  options?: Options<Name>,
  { key, signal }: { key?: string; signal?: AbortSignal } = {},
): Promise<Result<Answer<Name>>> {
  const headers = new Headers({ authorization: `Bearer ${token}`, "content-type": "application/json" });
  if (key) headers.set("idempotency-key", key);
  while (!signal?.aborted) {
    try {
      const response = await fetch(`/api/${name}`, {
        method: "POST",
        headers,
        body: JSON.stringify(options ?? {}),
        signal: AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(signal ? [signal] : [])]),
      });
      const body = await response.json();
      isHostReachable.value = true;
      return response.ok ? { value: body } : { error: body.error };
    } catch {
      if (!signal?.aborted) isHostReachable.value = false;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  return {};
}
