// Choosing where a thread works, for one draft or for the settings.

import { useId } from "preact/hooks";
import { type Strategy, strategyLabel } from "t3-kickoff/client";

type Option = { label?: string; initial: Strategy; input?: { field: string; label: string; hint: string } };

export const SETTING_STRATEGIES: Option[] = [
  { initial: { kind: "freshWorktree" } },
  { initial: { kind: "currentCheckout" } },
  {
    label: "Another ref",
    initial: { kind: "worktreeFromRef", ref: "HEAD" },
    input: { field: "ref", label: "Ref", hint: "Branch, tag or commit" },
  },
];

export const DRAFT_STRATEGIES: Option[] = [
  ...SETTING_STRATEGIES,
  {
    label: "An existing branch",
    initial: { kind: "existingBranch", branch: "" },
    input: { field: "branch", label: "Branch", hint: "Here or on the remote" },
  },
  {
    label: "An existing worktree",
    initial: { kind: "existingWorktree", path: "" },
    input: { field: "path", label: "Folder", hint: "A checkout of this repository" },
  },
];

type Props = { options: Option[]; name?: string; value?: Strategy | null; onChange(strategy: Strategy): void };

export function StrategyRadios({ options, name, value, onChange }: Props) {
  const group = useId();
  return options.map(({ label, initial, input }) => {
    const isChosen = value?.kind === initial.kind;
    return (
      <>
        <label class="option">
          <input type="radio" name={name ?? group} checked={isChosen} onChange={() => onChange(initial)} />
          {label ?? strategyLabel({ strategy: initial })}
        </label>
        {isChosen && input && (
          <input
            type="text"
            aria-label={input.label}
            placeholder={input.hint}
            spellcheck={false}
            value={Reflect.get(value, input.field)}
            onInput={({ currentTarget }) => onChange({ ...value, [input.field]: currentTarget.value })}
          />
        )}
      </>
    );
  });
}
