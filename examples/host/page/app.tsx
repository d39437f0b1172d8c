// The frame: navigation, the list of threads, and which view is shown.

import { Icon } from "./parts/icon.tsx";
import { Notice } from "./parts/text.tsx";
import { Settings } from "./settings/settings.tsx";
import { isHostReachable } from "./state/host.ts";
import { useRead } from "./state/reads.ts";
import { place } from "./state/tab.ts";
import { Link, ThreadList, useStatuses } from "./thread/list.tsx";
import { NewThread } from "./thread/new-thread.tsx";
import { Thread } from "./thread/thread.tsx";

export function App() {
  const { value: overview, error } = useRead("overview");
  const threads = useStatuses(overview?.threads);
  const prompt = useRead("prompt");
  const threadId = new URLSearchParams(place.value.slice(1)).get("thread");
  const problems = error ? [error.message] : (overview?.problems ?? []);
  return (
    <>
      <nav aria-label="Kickoff">
        <div class="brand">
          <img src="/logo.svg" alt="" />
          <b>Kickoff</b>
          <span title={overview?.project}>{overview?.name}</span>
        </div>
        <Link to="#new" class="link">
          <Icon name="plus" />
          New thread
        </Link>
        <Link to="#settings" class="link">
          <Icon name="sliders" />
          Settings
          {prompt.value?.pendingProposal && <span class="badge">1 proposal</span>}
        </Link>
        <h2>Threads</h2>
        {threads && <ThreadList threads={threads} />}
      </nav>
      <main tabIndex={-1}>
        <div class="problems stack tight" role="status">
          {!isHostReachable.value && (
            <Notice tone="danger" text="The host does not answer. This page keeps your text, and keeps trying." />
          )}
          {problems.map((text) => (
            <Notice tone="warning" text={text} />
          ))}
        </div>
        {threadId ? (
          <Thread key={threadId} threadId={threadId} threads={threads} prompt={prompt.value} />
        ) : place.value === "#settings" ? (
          <Settings prompt={prompt} threads={threads} />
        ) : (
          <NewThread projectName={overview?.name} prompt={prompt} />
        )}
      </main>
    </>
  );
}
