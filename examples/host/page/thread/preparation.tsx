// From Send to a running agent: the stages, or the failure and its choices.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Choice, Connection, ErrorData } from "t3-kickoff/client";
import { Button } from "../parts/controls.tsx";
import { confirm } from "../parts/dialog.tsx";
import { Icon } from "../parts/icon.tsx";
import { code, Facts, Loaded, Log, Notice, Prose, Whole } from "../parts/text.tsx";
import { ago, heading } from "../parts/words.ts";
import { type Answer, ask, type Result } from "../state/host.ts";

type Thread = Answer<"thread">;

const ICONS = { running: "spin", done: "check", skipped: "dash", failed: "cross", cancelled: "dash" } as const;

/** A thread's stages, and what setup printed. */
export function Stages({ thread: { stages, log, error } }: { thread: Thread }) {
  const wasCancelled = error?.code === "Cancelled";
  const rows = stages.map(({ stage, status, percent }) => {
    const shown = wasCancelled && (status === "failed" || status === "running") ? "cancelled" : status;
    return (
      <li key={stage} class={shown}>
        <Icon name={ICONS[shown]} />
        <span class="grow">{heading(stage)}</span>
        {shown === "running" && percent !== null && <progress max={100} value={percent} aria-label={heading(stage)} />}
        <small>{shown}</small>
      </li>
    );
  });
  return (
    <div class="stack tight">
      <ol class="stages">{rows}</ol>
      {log && <Log text={log} />}
    </div>
  );
}

type Props = {
  thread: Thread;
  isPreparing: boolean;
  /** False once the message is empty or asks for another workspace, since the choices are about the one that failed. */
  hasChoices: boolean;
  onCancel(): void;
  onSend(confirm?: string): void;
};

export function Preparation({ thread, isPreparing, hasChoices, onCancel, onSend }: Props) {
  const element = useRef<HTMLElement>(null);
  const error = isPreparing ? undefined : thread.error;
  // Until the host has the message, the stages are those of the one before.
  const hasStages = thread.stages.length > 0 && (!isPreparing || thread.activity === "preparing");
  useLayoutEffect(() => void element.current?.scrollIntoView({ block: "nearest" }), [isPreparing]);
  return (
    <section ref={element} class="card stack" aria-label="Preparation" tabIndex={-1}>
      {isPreparing ? (
        <div class="row">
          <h2 class="grow">Preparing the workspace</h2>
          <Button class="small" disabled={thread.activity !== "preparing"} onPress={onCancel}>
            Cancel
          </Button>
        </div>
      ) : (
        <>
          <h2 class={error && error.code !== "Cancelled" ? "danger-text" : ""}>{heading(error?.code ?? "stopped")}</h2>
          <p role="alert">
            <Prose text={error?.message ?? "The host stopped before the agent started. Send the message again."} />
          </p>
        </>
      )}
      {hasStages && <Stages key="stages" thread={thread} />}
      {typeof error?.detail.git === "string" && (
        <details>
          <summary>What git said</summary>
          <Log text={error.detail.git} />
        </details>
      )}
      {error && hasChoices && <Choices error={error} onSend={onSend} />}
    </section>
  );
}

function Choices({ error, onSend }: { error: ErrorData; onSend(confirm?: string): void }) {
  const [connection, setConnection] = useState<Result<Connection> | "asking">({});

  async function take(choice: Choice): Promise<void> {
    if (choice.kind === "inspectConnection") {
      setConnection("asking");
      setConnection(await ask("connection"));
    } else if (!choice.confirm || (await confirm(choice.label, <Consequences choice={choice} />))) {
      onSend(choice.confirm);
    }
  }

  return (
    <>
      <div class="row">
        {error.choices.map((choice) => (
          <Button class={choice.confirm && "weaker"} onPress={() => take(choice)}>
            {choice.label}
            {choice.confirm && "…"}
          </Button>
        ))}
      </div>
      {connection === "asking" ? (
        <p class="muted">Asking the remote…</p>
      ) : (
        <Loaded from={connection}>{(connection) => <ConnectionFacts {...connection} />}</Loaded>
      )}
    </>
  );
}

const Consequences = ({ choice: { consequence, sha, ageMs, commands } }: { choice: Choice }) => (
  <>
    {consequence && <Notice tone="warning" text={consequence} />}
    {sha && <Facts rows={{ Commit: code(sha.slice(0, 12)), Made: ageMs !== undefined && ago(ageMs) }} />}
    {commands?.map((text) => (
      <Whole text={text} />
    ))}
  </>
);

const ConnectionFacts = ({ remote, url, transport, credentialHelper, gitVersion, probe }: Connection) => (
  <Facts
    rows={{
      Remote: remote,
      URL: code(url),
      Transport: transport,
      Credentials: credentialHelper ?? "no helper",
      Git: gitVersion,
      Probe: <Prose text={probe.kind === "reached" ? `Reached \`${probe.defaultBranch}\`.` : probe.error.message} />,
    }}
  />
);
