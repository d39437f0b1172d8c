// One thread: its turns, the message that has not reached its agent yet, and its workspace.

import { useEffect } from "preact/hooks";
import type { DeferredRequest, PromptState } from "t3-kickoff/client";
import type { Message, Turn } from "../../server/conversations.js";
import { Button } from "../parts/controls.tsx";
import { Loaded, Log, Notice, Title } from "../parts/text.tsx";
import { heading } from "../parts/words.ts";
import { useEdit } from "../state/edits.ts";
import type { Answer } from "../state/host.ts";
import { POLL_MS, refresh, useRead } from "../state/reads.ts";
import { same } from "../state/tab.ts";
import { useWrite, write } from "../state/writes.ts";
import { Composer } from "./composer.tsx";
import type { ListedThread } from "./list.tsx";
import { PlanCard, usePlan } from "./plan.tsx";
import { Preparation } from "./preparation.tsx";
import { BLANK, messageSubject, send } from "./send.ts";
import { WorkspaceActions, WorkspaceCard } from "./workspace.tsx";

const POLLS_MS = { preparing: 100, running: 250, idle: POLL_MS };

type Props = { threadId: string; threads?: ListedThread[]; prompt?: PromptState };

export function Thread({ threadId, threads, prompt }: Props) {
  const read = useRead("thread", { threadId }, { everyMs: (now) => POLLS_MS[now?.activity ?? "idle"] });
  const workspace = useRead("workspace", { threadId });
  const sending = useWrite(messageSubject(threadId));
  const listed = threads?.find((thread) => thread.threadId === threadId);
  // A message that is on its way is shown even while the host is silent.
  const thread = read.value ?? (sending.isPending ? unknownThread(threadId) : undefined);
  useEffect(() => void refresh(), [thread?.activity]);

  return (
    <div class="view stack">
      <header>
        <Title>{thread?.title ?? listed?.title ?? "Thread"}</Title>
      </header>
      <Loaded from={{ value: thread, error: read.error ?? workspace.error }}>
        {(thread) => (
          <Conversation thread={thread} workspace={workspace.value} status={listed?.status} prompt={prompt} />
        )}
      </Loaded>
    </div>
  );
}

function unknownThread(threadId: string): Answer<"thread"> {
  return { threadId, project: "", createdAtMs: 0, activity: "idle", turns: [], stages: [], log: "" };
}

type ConversationProps = {
  thread: Answer<"thread">;
  workspace?: Answer<"workspace">;
  status?: ListedThread["status"];
  prompt?: PromptState;
};

function Conversation({ thread, workspace, status, prompt }: ConversationProps) {
  const { threadId, turns, unsent, activity } = thread;
  const edit = useEdit(messageSubject(threadId), unsent ?? BLANK);
  const sending = useWrite(messageSubject(threadId));
  const message = edit.value;
  const change = (fields: Partial<Message>): void => edit.set({ ...message, ...fields });
  const isPreparing = activity === "preparing" || (sending.isPending && activity === "idle");
  // A thread that the command made has a workspace and no turns.
  const isStarted = turns.length > 0 || (!unsent && !sending.isPending && workspace?.summary !== undefined);
  const plan = usePlan(!isStarted && message);

  const stop = (): void => write(`stop/${threadId}`, "stop", { threadId });
  const sendMessage = (confirm?: string): void =>
    send({ threadId, message, turnsSeen: turns.length, plan: plan.isOutdated ? undefined : plan.value, confirm });

  return (
    <div class="columns">
      <div class="stack" tabIndex={-1}>
        {turns.map((turn, at) => (
          <TurnView key={at} turn={turn} />
        ))}
        {!unsent && thread.error && <Notice tone="danger" text={thread.error.message} />}
        {activity === "running" && (
          <div class="row">
            <Button class="small" onPress={stop}>
              Stop the agent
            </Button>
          </div>
        )}
        <Composer
          key="composer"
          kind={isStarted ? "reply" : "first"}
          message={message}
          resolvedText={prompt?.resolvedText}
          isLocked={isPreparing || sending.isPending}
          isAgentRunning={activity === "running"}
          onChange={change}
          onSend={() => sendMessage()}
        />
        {sending.error && <Notice tone="danger" text={`Your message was not sent. ${sending.error.message}`} />}
        {(isPreparing || unsent) && (
          <Preparation
            key="preparation"
            thread={thread}
            isPreparing={isPreparing}
            hasChoices={message.text.trim() !== "" && same(message.draft, unsent?.draft)}
            onCancel={stop}
            onSend={sendMessage}
          />
        )}
      </div>
      {isStarted ? (
        workspace && <WorkspaceCard thread={thread} workspace={workspace} status={status} />
      ) : (
        <PlanCard plan={plan} draft={message.draft} isLocked={isPreparing} onChange={(draft) => change({ draft })}>
          {workspace && !isPreparing && <WorkspaceActions thread={thread} workspace={workspace} />}
        </PlanCard>
      )}
    </div>
  );
}

const TurnView = ({ turn: { text, output, outcome, settled } }: { turn: Turn }) => (
  <article class="stack tight">
    {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
    <div class="sent" tabIndex={0} dir="auto">
      {text}
    </div>
    <p class="row">
      <b>Agent</b>
      <span class="muted">{outcome ?? "running…"}</span>
    </p>
    {output && <Log text={output} />}
    {settled.map((request) => (
      <Notice tone={request.status === "error" ? "warning" : "info"} text={outcomeOf(request)} />
    ))}
  </article>
);

const outcomeOf = ({ kind, status, reason, error }: DeferredRequest): string =>
  `${heading(kind)} ${status === "error" ? "failed" : status}. ${error?.message ?? reason ?? ""}`;
