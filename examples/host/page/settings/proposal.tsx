// A model's proposal. One that arrives while the page is open is shown only when the user asks, so that no click
// meant for something else can accept it.

import { useState } from "preact/hooks";
import { type DiffLine, type PromptChange, reveal } from "t3-kickoff/client";
import { Button, Status } from "../parts/controls.tsx";
import { Ago, Notice, Section } from "../parts/text.tsx";
import { type Answer, PROMPT } from "../state/host.ts";
import { useRead } from "../state/reads.ts";
import { threadPlace } from "../state/tab.ts";
import { useWrite } from "../state/writes.ts";
import type { ListedThread } from "../thread/list.tsx";

export function Proposal({ threads }: { threads?: ListedThread[] }) {
  const review = useRead("review").value;
  return review ? <Review review={review} threads={threads} /> : null;
}

function Review({ review, threads }: { review: Answer<"review">; threads?: ListedThread[] }) {
  const { proposal, diff, editedSince, updatedAtMs } = review;
  const [openedId, open] = useState(proposal?.id);
  const [decision, setDecision] = useState<"Accepted" | "Rejected">();
  const write = useWrite<typeof PROMPT>("proposal");
  const done = !proposal && write.value?.updatedAtMs === updatedAtMs && decision;
  if (!proposal && !done && !write.isPending && !write.error) return null;

  const decide = (word: typeof decision, change: PromptChange): void => {
    setDecision(word);
    write.start(PROMPT, change);
  };
  const thread = threads?.find(({ threadId }) => threadId === proposal?.threadId);
  return (
    <Section title="Proposal" class={proposal ? "proposal" : ""}>
      {proposal && proposal.id !== openedId && (
        <div class="row">
          <p class="grow value">A model has proposed a new prompt.</p>
          <Button
            onPress={() => {
              write.clear();
              open(proposal.id);
            }}
          >
            Read it
          </Button>
        </div>
      )}
      {proposal && proposal.id === openedId && (
        <>
          <p class="muted">
            From {thread ? <a href={threadPlace(thread.threadId)}>{thread.title}</a> : "no thread of this project"} ·{" "}
            <Ago atMs={proposal.proposedAtMs} />
          </p>
          <blockquote dir="auto">{reveal({ text: proposal.rationale })}</blockquote>
          {editedSince && <Notice tone="warning" text="You have edited the prompt since this was proposed." />}
          <Diff lines={diff} />
          <div class="row">
            <Button
              class="primary"
              disabled={write.isPending}
              onPress={() => decide("Accepted", { acceptProposal: proposal.id, expectedUpdatedAtMs: updatedAtMs })}
            >
              Accept
            </Button>
            <Button disabled={write.isPending} onPress={() => decide("Rejected", { rejectProposal: proposal.id })}>
              Reject
            </Button>
          </div>
        </>
      )}
      <Status write={write} done={done} />
    </Section>
  );
}

const LINE_TAGS = { same: "span", added: "ins", removed: "del" } as const;

/** Every line of both texts. */
const Diff = ({ lines }: { lines: DiffLine[] }) => (
  <figure class="diff" aria-label="Changes">
    {lines.map(({ kind, spans }) => {
      const Line = LINE_TAGS[kind];
      return (
        <div class={kind}>
          <Line>
            {spans.map(({ text, changed }) => (changed ? <mark>{reveal({ text })}</mark> : reveal({ text })))}
          </Line>
        </div>
      );
    })}
  </figure>
);
