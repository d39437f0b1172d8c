// Where a thread that has not started would work, and changing that for this thread alone.

import { useEffect, useRef, useState } from "preact/hooks";
import { type Draft, describeChoice } from "t3-kickoff/client";
import type { Message } from "../../server/conversations.js";
import { Button } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import { DRAFT_STRATEGIES, StrategyRadios } from "../parts/strategy.tsx";
import { code, Facts, Loaded, Notice, type Parent, Tag } from "../parts/text.tsx";
import { Approval } from "../settings/approvals.tsx";
import { type Answer, ask, type Result } from "../state/host.ts";
import { useRead } from "../state/reads.ts";

const MARK_ACTIVE_MS = 30_000;
const COPIES_SHOWN = 8;

/** The plan for a thread's first message. While the user is at it, the host works ahead of Send. */
export function usePlan(message: Message | false) {
  const markedAtMs = useRef(0);
  const text = message ? message.text : undefined;
  useEffect(() => {
    if (text === undefined || Date.now() - markedAtMs.current < MARK_ACTIVE_MS) return;
    markedAtMs.current = Date.now();
    void ask("markDraftActive");
  }, [text]);
  return useRead("plan", message && { draft: message.draft });
}

type Props = Parent & { plan: Result<Answer<"plan">>; draft: Draft; isLocked?: boolean; onChange(draft: Draft): void };

export function PlanCard({ plan, draft, isLocked, onChange, children }: Props) {
  const [isChoosing, setChoosing] = useState(Boolean(draft.strategy || draft.branch));
  return (
    <aside class="card stack" aria-label="Workspace" tabIndex={-1}>
      <div class="row">
        <h2 class="eyebrow grow">Workspace</h2>
        <Button class="small" aria-expanded={isChoosing} disabled={isLocked} onPress={() => setChoosing(!isChoosing)}>
          Change…
        </Button>
      </div>
      <div class="stack tight" role="status">
        <Loaded from={plan}>{(plan) => <PlanSummary plan={plan} />}</Loaded>
      </div>
      {plan.value?.suggestions.map((item) => (
        <Approval key={item.id} item={item} />
      ))}
      {isChoosing && (
        <fieldset class="chooser stack tight" disabled={isLocked}>
          <legend class="eyebrow">For this thread only</legend>
          <label class="option">
            <input
              type="radio"
              name="strategy"
              checked={!draft.strategy}
              onChange={() => onChange({ ...draft, strategy: undefined })}
            />
            As the settings say
          </label>
          <StrategyRadios
            name="strategy"
            options={DRAFT_STRATEGIES}
            value={draft.strategy}
            onChange={(strategy) => onChange({ ...draft, strategy })}
          />
          <label class="field">
            Branch name
            <input
              type="text"
              placeholder="Generated"
              spellcheck={false}
              value={draft.branch ?? ""}
              onInput={({ currentTarget }) => onChange({ ...draft, branch: currentTarget.value.trim() || undefined })}
            />
          </label>
        </fieldset>
      )}
      {children}
    </aside>
  );
}

export const WorkspaceLabel = ({ isolated, children }: Parent & { isolated: boolean }) => (
  <p class={`plan ${isolated ? "" : "shared"}`}>
    <Icon name={isolated ? "branch" : "warning"} />
    <b>{children}</b>
  </p>
);

function listOf(paths: string[]): string {
  const rest = paths.length - COPIES_SHOWN;
  return paths.slice(0, COPIES_SHOWN).join("\n") + (rest > 0 ? `\nand ${rest} more` : "");
}

const PlanSummary = ({ plan }: { plan: Answer<"plan"> }) => (
  <>
    <WorkspaceLabel isolated={plan.isolated}>{plan.label}</WorkspaceLabel>
    <p class="row">
      <Tag name="Source" value={plan.source} />
      {plan.spareReady && <Tag name="Spare" value="ready" />}
    </p>
    <Facts
      rows={{
        Setup: code(plan.setup.map(({ command }) => command).join("\n")),
        Copies: code(listOf(plan.copies)),
      }}
    />
    {plan.blockers.map(({ message, choices }) => (
      <Notice tone="danger" text={message}>
        {choices.length > 0 && (
          <small>Send will offer: {choices.map((kind) => describeChoice({ kind }).label).join(" · ")}</small>
        )}
      </Notice>
    ))}
    {/* A suggestion has its own buttons, below. */}
    {plan.warnings
      .filter(({ kind }) => kind !== "undecidedSuggestion")
      .map(({ message }) => (
        <Notice tone="warning" text={message} />
      ))}
  </>
);
