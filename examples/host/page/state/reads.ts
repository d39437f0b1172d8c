// The host's present state. A view shows what it reads here, and keeps no copy.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Answer, ask, type Options, type Reads, type Result } from "./host.ts";
import { same } from "./tab.ts";

/** Other tabs, the command and agents change things too. */
export const POLL_MS = 1500;

const loaders = new Set<() => Promise<void>>();

/** Resolves once all that is on screen has been read again. */
export async function refresh(): Promise<void> {
  await Promise.all([...loaders].map((load) => load()));
}

type Schedule<Value> = {
  /** The pause after an answer. */
  everyMs?(value?: Value): number;
  /** A costly read is not repeated after each write, so that no write waits for it. */
  isCostly?: boolean;
};

/**
 * Reads now, after each write, and again and again while the tab is in sight. With `false` it reads nothing.
 * After `options` change, the old answer stays until the new one comes, and `isOutdated` says so.
 */
export function useRead<Name extends keyof Reads>(
  name: Name,
  options?: Options<Name> | false,
  { everyMs = () => POLL_MS, isCostly }: Schedule<Answer<Name>> = {},
): Result<Answer<Name>> & { isOutdated: boolean; reload(): void } {
  const question = JSON.stringify([name, options]);
  const [shown, show] = useState<{ question?: string; result: Result<Answer<Name>> }>({ result: {} });
  const reload = useRef(async () => {});

  useLayoutEffect(() => {
    if (options === false) return;
    const asking = options;
    const unmounted = new AbortController();
    let [asked, answered, timer] = [0, 0, 0];
    async function load(): Promise<void> {
      const number = ++asked;
      const result = await ask(name, asking, { signal: unmounted.signal });
      // Answers can arrive out of order.
      if (unmounted.signal.aborted || number < answered) return;
      answered = number;
      show((old) => (same(old, { question, result }) ? old : { question, result }));
      clearTimeout(timer);
      timer = window.setTimeout(() => document.hidden || load(), everyMs(result.value));
    }
    if (!isCostly) loaders.add(load);
    document.addEventListener("visibilitychange", () => document.hidden || load(), { signal: unmounted.signal });
    reload.current = load;
    void load();
    return () => {
      loaders.delete(load);
      unmounted.abort();
    };
  }, [question]);

  return { ...shown.result, isOutdated: shown.question !== question, reload: reload.current };
}
