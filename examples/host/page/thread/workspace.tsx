// A thread's workspace as it stands, and archiving, removing or forgetting it.

import { useEffect } from "preact/hooks";
import {
  type ErrorData,
  keepReasons,
  type Removed,
  type WorkspaceState,
  type WorkspaceStatus,
  type WorkspaceSummary,
} from "t3-kickoff/client";
import { Button, Status } from "../parts/controls.tsx";
import { choose, confirm } from "../parts/dialog.tsx";
import { code, Facts, Log, Notice, Tag, Whole } from "../parts/text.tsx";
import { count, heading, words } from "../parts/words.ts";
import { edits } from "../state/edits.ts";
import type { Answer, Options } from "../state/host.ts";
import { go } from "../state/tab.ts";
import { useWrite } from "../state/writes.ts";
import { WorkspaceLabel } from "./plan.tsx";
import { Stages } from "./preparation.tsx";
import { messageSubject } from "./send.ts";

type Props = { thread: Answer<"thread">; workspace: Answer<"workspace"> };

/** Each state as the page calls it, and how to go on from it. */
const STATES: Record<WorkspaceState, { name: string; advice?: string }> = {
  ready: { name: "ready" },
  unfinished: { name: "not ready", advice: "Its setup has not finished. Send a message to go on with it." },
  released: { name: "archived", advice: "Archived, so cleanup may remove its worktree. Send a message to resume it." },
  missing: { name: "missing", advice: "Its folder is gone. Send a message to make it again from its branch." },
  removed: {
    name: "removed",
    advice: "Its worktree is removed, and its commits are kept. Send a message to resume it.",
  },
};

export const stateOf = (summary?: WorkspaceSummary): string => (summary ? STATES[summary.state].name : "not started");

/** Such as "uncommitted changes · 2 commits ahead". */
export const workOf = ({ dirty, ahead, landed }: WorkspaceStatus): string =>
  [dirty && "uncommitted changes", landed ? "landed" : ahead > 0 && `${count(ahead, "commit")} ahead`]
    .filter(Boolean)
    .join(" · ");

export function WorkspaceCard({ thread, workspace, status }: Props & { status?: WorkspaceStatus | null }) {
  const now = workspace.summary ?? thread.workspace;
  if (!now) return null;
  // After a switch, the commit that was prepared is another checkout's.
  const start = thread.start?.path === now.path ? thread.start : undefined;
  const last = now.state === "removed" ? undefined : thread.workspace;
  const { name, advice } = STATES[now.state];
  return (
    <aside class="card stack" aria-label="Workspace" tabIndex={-1}>
      <h2 class="eyebrow">Workspace</h2>
      <WorkspaceLabel isolated={now.isolated}>
        {heading(now.kind)}
        {!now.isolated && " · not isolated"}
      </WorkspaceLabel>
      <p class="row">
        <Tag name="State" value={name} />
        {start && <Tag name="Freshness" value={start.freshness} />}
      </p>
      <div class="stack tight" role="status">
        {advice && thread.activity === "idle" && <Notice tone="info" text={advice} />}
        {workspace.pending.map(({ kind }) => (
          <Notice tone="info" text={`${heading(kind)} pending. It waits for the turn to end.`} />
        ))}
        {last?.warnings.map(({ message }) => (
          <Notice tone="warning" text={message} />
        ))}
      </div>
      <Facts
        rows={{
          Path: now.state !== "removed" && code(now.cwd),
          Branch: code(now.branch),
          Work: status && workOf(status),
          Commit: code(start?.sha?.slice(0, 12)),
          From: code(start?.baseRef),
          Setup: start?.setup,
          Start: start?.warm ? "warm, from a spare" : start?.coldReason && `cold: ${words(start.coldReason)}`,
          Ports: last?.env.KICKOFF_PORT && `from ${last.env.KICKOFF_PORT}`,
        }}
      />
      {last && (
        <details>
          <summary>The agent's variables</summary>
          <Whole
            text={Object.entries(last.env)
              .map((pair) => pair.join("="))
              .join("\n")}
          />
        </details>
      )}
      {thread.stages.length > 0 && !thread.unsent && (
        <details>
          <summary>How it was prepared</summary>
          <Stages thread={thread} />
        </details>
      )}
      <WorkspaceActions thread={thread} workspace={workspace} />
    </aside>
  );
}

export function WorkspaceActions({ thread: { threadId, activity }, workspace: { summary } }: Props) {
  const action = useWrite<"archive" | "remove" | "deleteSalvage">(`workspace/${threadId}`);
  const forgetting = useWrite<"forget">(`forget/${threadId}`);
  const salvage = summary?.salvage ?? [];
  const kept = action.error?.code === "WorkspaceKept" ? action.error : undefined;

  // The reasons were true when the host answered, so they are a question, and do not stay on the page.
  useEffect(() => {
    if (!kept) return;
    action.clear();
    void askAboutKept(kept).then((options) => options && action.start("remove", { threadId, ...options }));
  }, [kept]);
  useEffect(() => void (action.value && tellWhatRemains(action.value)), [action.value]);
  useEffect(() => {
    if (forgetting.value === undefined) return;
    edits.delete(messageSubject(threadId));
    go("#new");
  }, [forgetting.value]);

  const deleteSalvage = async () =>
    (await confirm("Delete the saved files", code(salvage.join("\n")))) && action.start("deleteSalvage", { threadId });
  const forget = async () =>
    (await confirm("Forget this thread", <p>Its messages are deleted. Its commits stay in the repository.</p>)) &&
    forgetting.start("forget", { threadId });

  const disabled = action.isPending || forgetting.isPending;
  return (
    <>
      <Facts rows={{ "Saved files": code(salvage.join("\n")), "Saved commits": code(summary?.savedRefs.join("\n")) }} />
      <div class="row">
        {summary?.state === "ready" && (
          <Button disabled={disabled} onPress={() => action.start("archive", { threadId })}>
            Archive
          </Button>
        )}
        {summary?.ownWorktree && (
          <Button disabled={disabled} onPress={() => action.start("remove", { threadId })}>
            Remove
          </Button>
        )}
        {salvage.length > 0 && (
          <Button disabled={disabled} onPress={deleteSalvage}>
            Delete the saved files…
          </Button>
        )}
        {!summary?.ownWorktree && salvage.length === 0 && activity === "idle" && (
          <Button disabled={disabled} onPress={forget}>
            Forget…
          </Button>
        )}
      </div>
      <Status write={forgetting.isPending || forgetting.error ? forgetting : action} pending="Working…" />
    </>
  );
}

function tellWhatRemains({ running, warnings }: Removed): void {
  const texts = [
    ...running.map(({ name, pid }) => `\`${name}\` (process ${pid}) was still running in it.`),
    ...warnings,
  ];
  const body = texts.map((text) => <Notice tone="warning" text={text} />);
  if (body.length > 0) void choose("The worktree was removed", body, []);
}

/** Shows why a worktree was kept, and resolves to the options of another removal if the user wants one. */
async function askAboutKept(error: ErrorData): Promise<Omit<Options<"remove">, "threadId"> | undefined> {
  const reasons = keepReasons({ error });
  const ways = new Map<string, Omit<Options<"remove">, "threadId">>();
  if (error.detail.forceable === true) ways.set("Save the content and remove", { force: true });
  if (reasons.some(({ kind }) => kind === "teardownFailed"))
    ways.set("Skip teardown and remove", { skipTeardown: true });
  const body = (
    <>
      {reasons.map(({ message }) => (
        <Notice tone="warning" text={message} />
      ))}
      {typeof error.detail.output === "string" && <Log text={error.detail.output} />}
    </>
  );
  return ways.get(await choose("The worktree was kept", body, [...ways.keys()]));
}
