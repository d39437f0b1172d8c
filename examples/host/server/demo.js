// A repository to try things on: its remote has moved on, and it has a commit of its own.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";

const SETUP = `// Takes its time, as a real install would.
for (const line of ["Resolving packages", "Linking packages", "Generating types", "Done"]) {
  console.log(line);
  await new Promise((resolve) => setTimeout(resolve, 400));
}
`;
const PROJECT_FILE = { scripts: [{ name: "Install", command: "node setup.mjs", runOnWorktreeCreate: true }] };
const SAVED_PROMPTS = {
  "Review the diff": "Review the diff against the default branch. Lead with anything that could lose data.",
  "Find the cause": "Reproduce the bug first. Explain its cause before you change anything.",
  "Write tests": "Write tests for this change. Name each one for the promise that it checks.",
};

/** The user's hooks, signing and any repository that their shell names have no place in the demo. */
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"))),
  GIT_CONFIG_GLOBAL: devNull,
};

/** @param {string} cwd @param {string[]} args */
function git(cwd, ...args) {
  execFileSync("git", ["-c", "user.name=Demo", "-c", "user.email=demo@example.invalid", ...args], {
    cwd,
    env,
    stdio: "pipe",
  });
}

/** @param {string} cwd @param {string} subject @param {Record<string, string>} files */
function commit(cwd, subject, files) {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  git(cwd, "add", ".");
  git(cwd, "commit", "-m", subject);
}

/** Makes the demo in `root`, unless an earlier start has. @param {string} root */
export function openDemo(root) {
  const project = join(root, "repositories", "tide-tables");
  if (existsSync(project)) return { project, isNew: false };

  // It is made in another folder, so that an interrupted start leaves no half of it.
  mkdirSync(root, { recursive: true });
  const scratch = mkdtempSync(join(root, "new-"));
  const [remote, clone] = [join(scratch, "remote"), join(scratch, "tide-tables")];
  git(scratch, "init", "-b", "main", remote);
  commit(remote, "Start", {
    "README.md": "# Tide tables\n",
    ".gitignore": ".env\n",
    ".worktreeinclude": ".env\n",
    "setup.mjs": SETUP,
    "t3.json": JSON.stringify(PROJECT_FILE),
  });
  git(scratch, "clone", remote, clone);
  git(clone, "remote", "set-url", "origin", join(project, "../remote"));
  commit(remote, "List the harbours", { "harbours.csv": "name\nBrest\nHalifax\n" });
  commit(clone, "Try something", { "experiment.txt": "Not pushed.\n", ".env": "UNITS=metres\n" });
  renameSync(scratch, join(project, ".."));
  return { project, isNew: true };
}

/** @param {import("t3-kickoff").Kickoff} kickoff @param {string} project */
export async function seedDemo(kickoff, project) {
  // This file wrote that setup command. For any other repository, approving is the user's decision.
  const { items } = await kickoff.reviewProjectFile({ project });
  await kickoff.decideProjectFile({ project, ids: items.map(({ id }) => id), decision: "approved" });
  if ((await kickoff.savedPrompts()).length > 0) return;
  for (const [title, content] of Object.entries(SAVED_PROMPTS)) await kickoff.addSavedPrompt({ title, content });
}
