// The new-thread view. A draft has no thread id: Send gives it one, moves it to that thread, and leaves this view empty.

import { draftFromSettings, type PromptState } from "t3-kickoff/client";
import type { Message } from "../../server/conversations.js";
import { Notice, Title } from "../parts/text.tsx";
import { useEdit } from "../state/edits.ts";
import type { Result } from "../state/host.ts";
import { useRead } from "../state/reads.ts";
import { go, threadPlace } from "../state/tab.ts";
import { Composer } from "./composer.tsx";
import { PlanCard, usePlan } from "./plan.tsx";
import { send } from "./send.ts";

export function NewThread({ projectName, prompt }: { projectName?: string; prompt: Result<PromptState> }) {
  const settings = useRead("settingsView");
  // Only what the user has changed is kept. The rest follows the settings and the prompt.
  const changes = useEdit<Partial<Message>>("draft", {});
  const change = (fields: Partial<Message>): void => changes.set({ ...changes.value, ...fields });
  const resolvedText = prompt.value?.resolvedText;
  const view = settings.value;
  const armed = view && resolvedText ? draftFromSettings({ view, resolvedText }).composer.text : "";
  const untouched = { text: armed, prompt: armed ? resolvedText : undefined };
  const message = { draft: {}, ...(changes.value.text === undefined && untouched), ...changes.value } as Message;
  const plan = usePlan(message);

  function start(): void {
    const threadId = crypto.randomUUID();
    send({ threadId, message, turnsSeen: 0, plan: plan.isOutdated ? undefined : plan.value });
    changes.discard();
    go(threadPlace(threadId));
  }

  return (
    <div class="view stack">
      <header>
        <Title>New thread</Title>
        <p class="muted">
          in <b>{projectName}</b>
        </p>
      </header>
      <div class="columns">
        <div class="stack">
          {!settings.isOutdated && (prompt.value || prompt.error) && (
            <Composer kind="first" message={message} resolvedText={resolvedText} onChange={change} onSend={start} />
          )}
          {prompt.error && <Notice tone="danger" text={prompt.error.message} />}
        </div>
        <PlanCard plan={plan} draft={message.draft} onChange={(draft) => change({ draft })} />
      </div>
    </div>
  );
}
