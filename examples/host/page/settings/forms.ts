// How each setting is named, explained and typed. The library knows its scopes, its default and what is valid.

import type { JsonValue } from "t3-kickoff/client";
import { count, heading, UNITS_MS } from "../parts/words.ts";
import { same } from "../state/tab.ts";

/** A value as text and back. `read` throws a message for the user. */
export interface Form {
  control?: "switch" | "strategy" | string[];
  show(value: JsonValue): string;
  read(text: string): JsonValue;
}

function refuse(message: string): never {
  throw new Error(message);
}

function parse(text: string, otherwise: string): JsonValue {
  try {
    return JSON.parse(text);
  } catch {
    refuse(otherwise);
  }
}

const linesOf = (text: string): string[] => text.split("\n").filter((line) => line.trim() !== "");

const json: Form = {
  show: (value) => JSON.stringify(value),
  read: (text) => parse(text, 'Give JSON, such as `true`, `3`, `"text"` or `["a", "b"]`.'),
};
const text: Form = { show: String, read: (text) => text };
const word: Form = { show: String, read: (text) => text.trim() };
const toggle: Form = { ...json, control: "switch" };
const lines: Form = { show: (value) => [value].flat().join("\n"), read: linesOf };
const number: Form = {
  show: String,
  read: (text) => (/^\s*\d+\s*$/.test(text) ? Number(text) : refuse("Give a whole number, such as `2`.")),
};
const duration: Form = {
  show(ms) {
    const [unit, size] = Object.entries(UNITS_MS).find(([, size]) => Number(ms) % size === 0) ?? ["millisecond", 1];
    return count(Number(ms) / size, unit);
  },
  read(text) {
    const [, amount, typed] = /^(\d+(?:\.\d+)?)\s*([a-z]+?)s?$/.exec(text.trim().toLowerCase()) ?? [];
    const name = /\d\s*ms\s*$/i.test(text) ? "millisecond" : typed;
    const unit = Object.entries(UNITS_MS).find(([unit]) => name && unit.startsWith(name));
    return unit ? Math.round(Number(amount) * unit[1]) : refuse("Give a time, such as `30 seconds` or `7 days`.");
  },
};
const variables: Form = {
  show: (value) =>
    Object.entries(value ?? {})
      .map(([name, text]) => (text === null ? name : `${name}=${text}`))
      .join("\n"),
  read: (text) =>
    Object.fromEntries(
      linesOf(text)
        .map((line) => line.split(/=(.*)/))
        .map(([name, text]) => [name.trim(), text ?? null]),
    ),
};
const STEPS = '`[{"name": "Install", "command": "pnpm install"}]`';
const steps: Form = {
  show: (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2)),
  // A shell command can start with a bracket too, as in `[ -f .env ]`.
  read: (text) =>
    /^\s*(\[\s*[{\]]|[[{]")/.test(text)
      ? parse(text, `That list is not valid JSON. It should look like ${STEPS}.`)
      : text,
};

type Description = { label: string; hint?: string; form: Form; isEveryday?: true };

const KEYS: Record<string, Description> = {
  workspaceStrategy: { label: "Where new threads work", form: { ...json, control: "strategy" }, isEveryday: true },
  branchPrefix: { label: "Branch prefix", hint: "Starts each generated branch name.", form: word, isEveryday: true },
  autoArmKickoff: { label: "Start each draft with the kickoff prompt", form: toggle, isEveryday: true },
  setup: {
    label: "Setup",
    hint: `A shell command that makes a new worktree ready, such as \`pnpm install\`. Or a list of steps: ${STEPS}. It replaces the project's own, and \`[]\` runs nothing.`,
    form: steps,
    isEveryday: true,
  },
  teardown: { label: "Teardown", hint: "Runs before a worktree is removed. Written like setup.", form: steps },
  include: { label: "Files to copy", hint: "Ignored files, such as `.env`. One pattern on each line.", form: lines },
  workspaceRoot: { label: "Folder for worktrees", hint: "An absolute path, or one from `~`.", form: word },
  remote: { label: "Remote", hint: "Without one, `origin` or the only remote.", form: word },
  defaultBranch: { label: "Default branch", hint: "Without one, the remote is asked.", form: word },
  submodules: { label: "Submodules", form: { ...word, control: ["recursive", "top-level", "none"] } },
  kickoffPrompt: { label: "This project's kickoff prompt", hint: "Replaces the one above.", form: text },
  fetchAhead: { label: "Fetch while a draft is open", form: toggle },
  draftIdleMs: { label: "How long an idle draft stays connected", form: duration },
  gitBinary: { label: "Git program", form: word },
  shell: { label: "Shell for setup", hint: "The program and its arguments, one on each line.", form: lines },
  env: { label: "Variables for git and setup", hint: "`NAME=value` on each line. `NAME` unsets it.", form: variables },
  networkSilenceMs: { label: "How long a remote may be silent", form: duration },
  checkoutSilenceMs: { label: "How long a checkout may be silent", form: duration },
  setupTimeoutMs: { label: "How long a setup step may take", form: duration },
  spareCount: { label: "Spare worktrees", hint: "Made ahead, so that Send need not wait.", form: number },
  spareMaxAgeMs: { label: "How long a spare is kept", form: duration },
  retentionMs: { label: "How long an archived worktree is kept", form: duration },
  disposable: { label: "Files that removal may delete", hint: "Ignored ones. One pattern on each line.", form: lines },
};

/** A key that this page does not know is edited as JSON. So is a value that its usual form would change. */
export function describe(key: string, values: JsonValue[]): Description {
  const known = KEYS[key] ?? { label: heading(key), form: json };
  const survives = (value: JsonValue): boolean => {
    try {
      return value === null || same(known.form.read(known.form.show(value)), value);
    } catch {
      return false;
    }
  };
  return known.form !== json && values.every(survives) ? known : { ...known, hint: "As JSON.", form: json };
}
