// The list of threads.

import { useEffect } from "preact/hooks";
import type { WorkspaceStatus } from "t3-kickoff/client";
import { Ago, code, type Parent } from "../parts/text.tsx";
import type { Answer } from "../state/host.ts";
import { useRead } from "../state/reads.ts";
import { place, threadPlace } from "../state/tab.ts";
import { typedMessages } from "./send.ts";
import { stateOf, workOf } from "./workspace.tsx";

const STATUS_POLL_MS = 15_000;

export type ListedThread = Answer<"overview">["threads"][number] & { status?: WorkspaceStatus | null };

const stateNow = ({ activity, summary }: ListedThread): string => (activity === "idle" ? stateOf(summary) : activity);

/** Adds how each thread's work stands. That is read seldom, and whenever a thread's state changes. */
export function useStatuses(threads?: ListedThread[]): ListedThread[] | undefined {
  const { value, reload } = useRead("statuses", undefined, { everyMs: () => STATUS_POLL_MS, isCostly: true });
  useEffect(() => void reload(), [threads?.map(stateNow).join()]);
  const statuses = new Map(value?.map(({ threadId, status }) => [threadId, status]));
  return threads?.map((thread) => ({ ...thread, status: statuses.get(thread.threadId) }));
}

export const Link = ({ to, ...rest }: Parent & { to: string; class?: string }) => (
  <a href={to} aria-current={to === place.value ? "page" : undefined} {...rest} />
);

export function ThreadList({ threads }: { threads: ListedThread[] }) {
  const known = new Set(threads.map(({ threadId }) => threadId));
  // A first message that the host has not taken must be found again.
  const unsent = typedMessages().filter(({ threadId }) => !known.has(threadId));
  return (
    <ul class="threads">
      {unsent.map(({ threadId, title }) => (
        <li key={threadId}>
          <Link to={threadPlace(threadId)}>
            <b>{title}</b>
            <small>
              <span class="dot" data-state="not sent" />
              not sent
            </small>
          </Link>
        </li>
      ))}
      {threads.map((thread) => (
        <li key={thread.threadId}>
          <Link to={threadPlace(thread.threadId)}>
            <b>{thread.title}</b>
            {code(thread.summary?.branch)}
            <small>
              <span class="dot" data-state={stateNow(thread)} />
              {stateNow(thread)} · <Ago atMs={thread.createdAtMs} />
            </small>
            {thread.status && <small>{workOf(thread.status)}</small>}
          </Link>
        </li>
      ))}
      {threads.length + unsent.length === 0 && <li class="muted">None yet.</li>}
    </ul>
  );
}
