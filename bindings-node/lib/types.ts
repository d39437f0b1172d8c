// Generated from the Rust sources by `npm run generate`. Do not edit.

/** One replica's account settings, for another to merge. */
export type AccountSnapshot = {
  /** Every key that was ever written. */
  settings: Array<StoredSetting>;
};

/** What was done to the prompt. */
export type AuditAction =
  | "edited"
  | "reset"
  | "reverted"
  | "imported"
  | "merged"
  | "modelEditingOn"
  | "modelEditingOff"
  | "proposed"
  | "accepted"
  | "rejected";

/** Whose handle a call came through. */
export type AuditActor = "user" | "model";

/** One thing that was done. It holds no prompt text. */
export type AuditEntry = {
  /** When, by this machine's clock. */
  atMs: number;
  /** Who. */
  actor: AuditActor;
  /** What. */
  action: AuditAction;
  /** The `savedAtMs` of the version that was live afterwards. */
  versionAtMs: number;
  /** The proposal that it was about. */
  proposalId: string | null;
  /** The thread that made that proposal. */
  threadId: string | null;
  /** The provider instance that made it. */
  providerInstanceId: string | null;
};

/** A failure that sending would meet. */
export type Blocker = {
  /** The code that the error would have. */
  code: ErrorCode;
  /** What a person reads. */
  message: string;
  /** The choices that the error would offer. */
  choices: Array<ChoiceKind>;
};

/** Who calls a tool. The host says so; a tool's arguments never do. */
export type Caller = {
  /** The thread that the model works in, if it has one. */
  threadId?: string | null;
  /** The host's name for the provider that runs the model. */
  providerInstanceId?: string | null;
};

/** A way to go on after a failure. */
export type Choice = {
  /** What it does. */
  kind: ChoiceKind;
  /** The words for its button. */
  label: string;
  /** Present if the choice weakens the promise. Send the same request again with this token. */
  confirm?: string;
  /** What the user gives up or agrees to by confirming. */
  consequence?: string;
  /** The commit that the choice is about. */
  sha?: string;
  /** How old that commit is. */
  ageMs?: number;
  /** What `approveSetup` would allow to run. */
  commands?: Array<string>;
};

/** The kinds of `Choice`. */
export type ChoiceKind =
  "retry" | "inspectConnection" | "useLastKnown" | "useLocalHead" | "useCurrentCheckout" | "skipSetup" | "approveSetup";

/** The composer after a prefill or an insertion. */
export type ComposerText = {
  /** All of its text. */
  text: string;
  /** Where the cursor goes, in UTF-16 units. */
  cursor: number;
  /** False if the text is as it was. */
  changed: boolean;
};

/** How git reaches the project's remote, and whether it can. */
export type Connection = {
  /** The version of the git in use. */
  gitVersion: string;
  /** The remote's name. */
  remote: string;
  /** Its URL, without credentials. */
  url: string;
  /** How it is reached. */
  transport: Transport;
  /** The credential helpers that git has, by name, if any. */
  credentialHelper: string | null;
  /** What came of asking the remote for its default branch. */
  probe: Probe;
  /** How long the probe took. */
  elapsedMs: number;
};

/** Whose settings a call goes by. */
export type Context = {
  /** The project's folder, if the call is about one. */
  project?: string | null;
  /** Settings that the host or client stores itself. */
  layers?: Layers | null;
};

/** The user's word on a `ProjectFileItem`. */
export type Decision = "approved" | "refused";

/** The kinds of `DeferredRequest`. */
export type DeferredKind = "switch" | "archive";

/** A switch or archive that was asked for. A thread has at most one of each kind. */
export type DeferredRequest = {
  /** The thread. */
  threadId: string;
  /** What was asked. */
  kind: DeferredKind;
  /** How it stands. */
  status: DeferredStatus;
  /** The checkout that a switch leads to. Resume the thread for the directory to work in. */
  path: string | null;
  /** Whether an archive removes the worktree too. */
  removeWorktree: boolean;
  /** Whether it still waits for the host to report the end of the turn. */
  awaitsTurn: boolean;
  /** When it was asked. */
  requestedAtMs: number;
  /** Why it was cancelled. */
  reason: string | null;
  /** What went wrong. A thread whose worktree was kept is released all the same. */
  error: ErrorData | null;
  /** The folder of the files that the removal saved. */
  salvage: string | null;
};

/** How a `DeferredRequest` stands. */
export type DeferredStatus = "pending" | "completed" | "cancelled" | "error";

/** Which text has a line. */
export type DiffKind = "same" | "removed" | "added";

/** One line of a diff. */
export type DiffLine = {
  /** Which of the texts has it. */
  kind: DiffKind;
  /** Its number in the old text, from 1. */
  oldLine: number | null;
  /** Its number in the new text, from 1. */
  newLine: number | null;
  /** Its text, line end included, in pieces. */
  spans: Array<DiffSpan>;
};

/** A piece of a line. */
export type DiffSpan = {
  /** The piece. */
  text: string;
  /** Whether these are the words that differ. A line that resembles none in the other text marks no words. */
  changed: boolean;
};

/**
 * The exceptions that one new thread makes to the settings.
 *
 * A draft holds nothing but its exceptions and is never stored, so the next one starts from the settings alone.
 */
export type Draft = {
  /** Where to work, in place of the `workspaceStrategy` setting. */
  strategy?: Strategy | null;
  /** The new branch's name, in place of a generated one. */
  branch?: string | null;
};

/** The kinds of failure that a caller treats differently. */
export type ErrorCode =
  | "InvalidInput"
  | "WrongScope"
  | "Conflict"
  | "StoreUnreadable"
  | "StorageFailed"
  | "InvalidProjectFile"
  | "GitUnavailable"
  | "NotARepository"
  | "NoCommits"
  | "NoRemote"
  | "AmbiguousRemote"
  | "RemoteUnreachable"
  | "AuthenticationFailed"
  | "DefaultBranchUnknown"
  | "RefNotFound"
  | "AmbiguousRef"
  | "BranchExists"
  | "CheckoutFailed"
  | "SetupNotApproved"
  | "SetupFailed"
  | "TimedOut"
  | "Cancelled"
  | "InvalidConfirmation"
  | "WorkspaceKept"
  | "ModelEditingDisabled"
  | "HiddenCharacters"
  | "ProposalChanged"
  | "UserOnly"
  | "Internal";

/** Why a call failed, and what the user can do next. */
export type ErrorData = {
  /** What a program branches on. */
  code: ErrorCode;
  /** What a person reads. */
  message: string;
  /** The thread that the call was about. */
  threadId: string | null;
  /** Flat facts, such as a `path` or git's own words under `git`. */
  detail: { [key in string]: JsonValue };
  /** The ways to go on. */
  choices: Array<Choice>;
};

/** What importing prompt files did. */
export type FilesImport = {
  /** The new prompts. */
  added: Array<SavedPrompt>;
  /** How many files the library had already. */
  known: number;
  /** The files that hold no usable prompt. */
  skipped: Array<SkippedFile>;
};

/** What importing the fork's library did. */
export type ForkImport = {
  /** Whether the document was passed over, because one as new has been imported or it is the last export. */
  stale: boolean;
  /** How many prompts are new. */
  added: number;
  /** How many have another text. */
  edited: number;
  /** The prompts that have gone, as they were. */
  removed: Array<SavedPrompt>;
};

/** The library in the T3 fork's shape. */
export type ForkLibrary = {
  /** When it last changed, in epoch milliseconds. */
  updatedAt: number;
  /** The prompts, in order. */
  prompts: Array<SavedPrompt>;
};

/** Who vouches for a workspace's commit. */
export type Freshness = "fetched" | "lastKnown" | "local";

/** What becomes of a `GcEntry`. */
export type GcAction = "remove" | "keep" | "mend";

/** One thing that gc looked at. */
export type GcEntry = {
  /** What becomes of it. */
  action: GcAction;
  /** The worktree, or the repository or file in question. */
  path: string;
  /** Its thread. A spare has none. */
  threadId: string | null;
  /** Why it stays. */
  reasons: Array<KeepReason>;
  /** The folder of the files that were saved from it. */
  salvage: string | null;
};

/** What gc did, or would do. */
export type GcReport = {
  /** False for a preview. */
  applied: boolean;
  /** One for each worktree and each leftover. */
  entries: Array<GcEntry>;
};

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

/** One reason why a worktree stays. */
export type KeepReason = {
  /** What a program branches on. */
  kind: KeepReasonKind;
  /** What a person reads. */
  message: string;
};

/** The kinds of `KeepReason`. */
export type KeepReasonKind =
  | "edits"
  | "untrackedFiles"
  | "unreachableCommits"
  | "submoduleCommits"
  | "operationInProgress"
  | "nestedRepository"
  | "locked"
  | "held"
  | "usedByAnotherThread"
  | "pendingSwitch"
  | "notCreatedByKickoff"
  | "checkFailed"
  | "teardownFailed"
  | "notReleased"
  | "withinRetention";

/** A key that a host adds, such as a theme. */
export type KeyDefinition = {
  /** Its name. */
  key: string;
  /** Where it may be stored. */
  scopes: Array<Scope>;
  /** Its value until one is set. Unless this is `null`, every value must have the same JSON type. */
  default: JsonValue;
  /** Leave its values out of the exported view. */
  secret?: boolean | null;
};

/** Values by scope. A layer that is passed with a call replaces the stored one. */
export type Layers = {
  /** The project's values. */
  project?: { [key in string]: JsonValue } | null;
  /** The environment's values. */
  environment?: { [key in string]: JsonValue } | null;
  /** The device's values. */
  device?: { [key in string]: JsonValue } | null;
  /** The account's values. */
  account?: { [key in string]: JsonValue } | null;
};

/** All that a replica knows of one prompt. */
export type LibraryEntry = {
  /** The prompt's id. */
  id: string;
  /** The texts that nobody has replaced, newest first. Concurrent edits leave several. */
  texts?: Array<LibraryText>;
  /** The revisions that were edited or deleted by someone who had them. */
  replaced?: Array<string>;
  /** Whether the id is gone for good. */
  deleted?: boolean;
  /** Its place in the list; lower is earlier. */
  position: number;
  /** When it was put there. The later move wins. */
  movedAtMs: number;
};

/** One replica's library, for another to merge. */
export type LibrarySnapshot = {
  /** The format: 1. */
  version: number;
  /** Every prompt that there ever was, by id. */
  entries: Array<LibraryEntry>;
};

/** One revision of a prompt. */
export type LibraryText = {
  /** A digest of the text and the revisions that it replaced, so that the same edit made twice is one. */
  revision: string;
  /** The title. */
  title: string;
  /** The content. */
  content: string;
  /** When it was written. This only chooses which of two concurrent texts keeps the id. */
  savedAtMs: number;
};

/** Everything that Kickoff keeps on this environment. */
export type Listing = {
  /** Every thread's workspace, newest first. */
  workspaces: Array<WorkspaceSummary>;
  /** The paths of the spares. */
  spares: Array<string>;
  /** The records that could not be read, and so are not listed. */
  problems: Array<ErrorData>;
};

/** How a new thread's composer opens. */
export type NewDraft = {
  /** Where the thread will work, unless this draft says otherwise. */
  strategy: Strategy;
  /** The layer that chose it. */
  source: Source;
  /** The kickoff prompt if `autoArmKickoff` is on, and otherwise nothing. */
  composer: ComposerText;
};

/** Where a `Kickoff` keeps its files, and what the host adds to it. */
export type Options = {
  /** A folder that Kickoff may share with its host. Kickoff's names in it start with `t3x-kickoff`. */
  stateDir: string;
  /** The host's home, whose `worktrees` folder is the default `workspaceRoot`. The state directory if absent. */
  home?: string | null;
  /** Settings of the host's own. */
  keys?: Array<KeyDefinition> | null;
};

/** A value that a higher layer hides. */
export type Overridden = {
  /** The layer that has it. */
  source: Source;
  /** The value. */
  value: JsonValue;
};

/** What sending would do, as far as can be told without the network. */
export type Plan = {
  /** The kind of workspace. */
  kind: WorkspaceKind;
  /** Which layer chose it. */
  source: Source;
  /** One line for the composer, such as `Fresh worktree · latest origin/main`. */
  label: string;
  /** Whether the thread gets a worktree of its own. */
  isolated: boolean;
  /** The last fetched default commit, whose `t3.json` was read. */
  sha: string | null;
  /** What the user may not expect. */
  warnings: Array<Warning>;
  /** What would stop the thread from starting. */
  blockers: Array<Blocker>;
};

/** What came of asking a remote for its default branch. */
export type Probe =
  | {
      kind: "reached";
      /** The branch that it names. */
      defaultBranch: string;
      /** That branch's commit. */
      sha: string;
    }
  | {
      kind: "failed";
      /** What a preparation would fail with. */
      error: ErrorData;
    };

/** News from a preparation that is under way. */
export type Progress = {
  /** The stage that it is about. */
  stage: Stage;
  /** How the stage stands. */
  status: StageStatus;
  /** From 0 to 100, where known. */
  percent: number | null;
  /** One line of setup's output. */
  line: string | null;
};

/** One part of `t3.json` that needs the user's approval. */
export type ProjectFileItem = {
  /** Names this exact content, so that a decision covers only what was read. */
  id: string;
  /** Which part it is. */
  kind: ProjectFileItemKind;
  /** The command, the prompt, or `local`. */
  content: string;
  /** What the user has said, if anything. */
  decision: Decision | null;
};

/** The kinds of `ProjectFileItem`. */
export type ProjectFileItemKind = "setup" | "kickoffPrompt" | "localDefault";

/** What a project's `t3.json` asks for. */
export type ProjectFileReview = {
  /** The commit that was read: the last fetched one of the default branch. */
  sha: string | null;
  /** The parts that apply only once approved. */
  items: Array<ProjectFileItem>;
};

/**
 * The body of `POST /api/t3x/kickoff-prompt`.
 *
 * At most one of `text`, `acceptProposal`, `revertToVersionAtMs` and `reset` may say what the text becomes.
 */
export type PromptChange = {
  /** The new text. */
  text?: string | null;
  /** Whether models may propose from now on. */
  modelEditingEnabled?: boolean | null;
  /** The id of the proposal that the user read and wants. */
  acceptProposal?: string | null;
  /** The id of the proposal that the user read and does not want. */
  rejectProposal?: string | null;
  /** The `savedAtMs` of a version whose text is to be live again. */
  revertToVersionAtMs?: number | null;
  /** Go back to the shipped text. */
  reset?: boolean | null;
  /** Fail with `Conflict` unless this is still `updatedAtMs`. */
  expectedUpdatedAtMs?: number | null;
};

/** A kickoff prompt that another tool has. */
export type PromptFile = {
  /** Where it is. */
  path: string;
  /** Whether it is the project's. Whoever can push writes such a file, so import it only if the user names it. */
  inProject: boolean;
};

/** The answer to an import. */
export type PromptImport = {
  /** The prompt now. */
  prompt: PromptState;
  /** The file without its front matter and a closing `$ARGUMENTS`. */
  text: string;
  /** What the other tool would have filled in or run. It stays in the text as it is. */
  placeholders: Array<string>;
  /** Whether the text has characters that a reader does not see. */
  hasHiddenCharacters: boolean;
};

/** Where `findFiles` looks. */
export type PromptPlaces = {
  /** The user's home folder. */
  home?: string | null;
  /** `CLAUDE_CONFIG_DIR`, in place of `~/.claude`. */
  claudeDir?: string | null;
  /** `CODEX_HOME`, in place of `~/.codex`. */
  codexDir?: string | null;
  /** A project's folder. */
  project?: string | null;
};

/** The pending proposal, set against the text that is live now. */
export type PromptReview = {
  /** The proposal, with its rationale and thread. None if nothing is pending. */
  proposal: Proposal | null;
  /** Every line of both texts. */
  diff: Array<DiffLine>;
  /** Whether the live text has changed since the proposal was made, so that accepting would undo an edit. */
  editedSince: boolean;
  /** The version that the diff is against. Pass it as `expectedUpdatedAtMs` to accept against that one only. */
  updatedAtMs: number;
};

/** What one environment tells another about the prompt. The switch and the proposal stay at home. */
export type PromptSnapshot = {
  /** Its versions, the live one first. */
  history: Array<PromptVersion>;
};

/** Where a resolved prompt came from. */
export type PromptSource = "project" | "projectFile" | "global" | "default";

/** The answer to `GET` and `POST /api/t3x/kickoff-prompt`. */
export type PromptState = {
  /** The live text, which every project without an override uses. */
  text: string;
  /** The live version's `savedAtMs`; 0 until the first edit. */
  updatedAtMs: number;
  /** Whether models may propose a new text. */
  modelEditingEnabled: boolean;
  /** The proposal that waits for the user. */
  pendingProposal: Proposal | null;
  /** The last 20 versions, the live one first. */
  history: Array<PromptVersion>;
  /** What goes into the composer. */
  resolvedText: string;
  /** Where that came from. */
  resolvedSource: PromptSource;
};

/** The prompt in a prompt file. */
export type PromptText = {
  /** The file without its front matter and a closing `$ARGUMENTS`. */
  text: string;
  /** What the other tool would have filled in or run. It stays in the text as it is. */
  placeholders: Array<string>;
  /** Whether the text has characters that a reader does not see. */
  hasHiddenCharacters: boolean;
};

/** One text that was live. */
export type PromptVersion = {
  /** The text. */
  text: string;
  /** When it was saved. No two versions of one history share a value. */
  savedAtMs: number;
  /** Who wrote it. */
  source: VersionSource;
  /** Its own time, if `savedAtMs` had to move because another environment used the same millisecond. */
  madeAtMs?: number | null;
};

/** A text that a model suggests. */
export type Proposal = {
  /** What accepting or rejecting it names. */
  id: string;
  /** The whole new text. */
  text: string;
  /** Why the model thinks it better. */
  rationale: string;
  /** When it was made. */
  proposedAtMs: number;
  /** The thread that it came from. */
  threadId: string | null;
  /** The provider instance that it came from. */
  providerInstanceId: string | null;
};

/** What `recover` did. */
export type Recovery = {
  /** Where the unreadable files are now. Kickoff never deletes them. */
  setAside: Array<string>;
};

/** A worktree that is gone. Its branch stays. */
export type Removed = {
  /** Its thread. */
  threadId: string;
  /** Where it was. */
  path: string;
  /** The branch that resuming will recreate it from. */
  branch: string | null;
  /** The private folder that holds the files which were not disposable, if there were any. */
  salvage: string | null;
  /** The refs that now keep commits which nothing else reaches. */
  savedRefs: Array<string>;
};

/** One saved prompt. */
export type SavedPrompt = {
  /** Its name on every replica. */
  id: string;
  /** What the list shows. */
  title: string;
  /** What is inserted. */
  content: string;
};

/** A change to a saved prompt. What is absent stays. */
export type SavedPromptEdit = {
  /** The new title. */
  title?: string | null;
  /** The new content. */
  content?: string | null;
  /** Fail with `Conflict` unless this is still the content, as when a merge arrives under an open editor. */
  expectedContent?: string | null;
};

/** A place where a setting can be stored. */
export type Scope = "project" | "environment" | "device" | "account";

/** A prompt that matches. */
export type SearchHit = {
  /** Its id. */
  id: string;
  /** Its title. */
  title: string;
  /** Its content. */
  content: string;
  /** One line of the content: the one that matches, or else the first. */
  preview: string;
};

/** A key's winning value, and where it came from. */
export type Setting = {
  /** Its name. */
  key: string;
  /** The value, or `null` if there is none. */
  value: JsonValue;
  /** The layer that gave it. */
  source: Source;
  /** The values that it hides, highest first. */
  overrides: Array<Overridden>;
  /** Where the key may be stored. */
  scopes: Array<Scope>;
};

/** A write to one key in one scope. */
export type SettingChange = {
  /** The key. */
  key: string;
  /** Where to store it. */
  scope: Scope;
  /** The new value. None unsets the key. */
  value?: JsonValue | null;
  /** Fail with `Conflict` unless the key is at this revision in this scope. A key never written is at 0. */
  expectedRevision?: number | null;
};

/** The answer to a write, which is durable by now. */
export type SettingWritten = {
  /** The key. */
  key: string;
  /** The scope that was written. */
  scope: Scope;
  /** What the scope holds now; `null` if unset. */
  value: JsonValue;
  /** The key's new revision in that scope. */
  revision: number;
  /** Whether a higher scope hides the value. */
  masked: boolean;
  /** The key as it now resolves. */
  resolved: Setting;
};

/** All that an environment resolves settings from. */
export type SettingsView = {
  /** The stored values. */
  layers: Layers;
  /** What `t3.json` gives, less what the user has not approved. */
  projectFile: { [key in string]: JsonValue };
  /** The defaults that depend on the environment. */
  defaults: { [key in string]: JsonValue };
  /** The host's own keys. */
  hostKeys: Array<KeyDefinition>;
};

/** What became of setup. */
export type SetupOutcome = "completed" | "none" | "skipped";

/** One command of `setup` or `teardown`. */
export type SetupStep = {
  /** What progress and errors call it. */
  name: string;
  /** What the shell runs. */
  command: string;
  /**
   * Gitignore-style patterns. Giving them is your word that the step depends on those files alone and can run
   * again over its own output, so that it can run before Send.
   */
  warmInputs?: Array<string> | null;
};

/** A file that was not imported. */
export type SkippedFile = {
  /** Where it is. */
  path: string;
  /** Why. */
  reason: string;
};

/** Where a value came from. Earlier sources win. */
export type Source = "draft" | "project" | "environment" | "device" | "account" | "projectFile" | "default";

/** The stages of a preparation, in order. */
export type Stage = "fetch" | "checkout" | "submodules" | "setup-script";

/** How a `Stage` stands. */
export type StageStatus = "running" | "done" | "skipped" | "failed";

/** What one scope holds for one key. */
export type StoredSetting = {
  /** The key. */
  key: string;
  /** The value; `null` once it has been unset. */
  value: JsonValue;
  /** When it was written. It rises with every write, whatever the clock does. */
  revision: number;
};

/** Where a thread works. */
export type Strategy =
  | { kind: "freshWorktree" }
  | { kind: "currentCheckout" }
  | {
      kind: "worktreeFromRef";
      /** A branch, tag, commit, `HEAD` or `refs/pull/N/head`. */
      ref: string;
      /** Take the remote's branch of that name even if there is a local one. */
      startFromOrigin?: boolean;
    }
  | {
      kind: "existingWorktree";
      /** The checkout, or a folder in it. */
      path: string;
    };

/** Which submodules a new worktree gets. */
export type Submodules = "recursive" | "top-level" | "none";

/** What a client sends to plan or start a thread. */
export type ThreadRequest = {
  /** The project's folder, which may be a subfolder of a checkout. */
  project: string;
  /** The idempotency key: one id names one workspace. Generated if absent. */
  threadId?: string | null;
  /** This thread's exceptions to the settings. */
  draft?: Draft | null;
  /** Settings that the host or client stores itself. */
  layers?: Layers | null;
  /** The token of a choice that the user has confirmed. */
  confirm?: string | null;
};

/** A call's outcome, in the shape of the result of MCP's `tools/call`. */
export type ToolAnswer = {
  /** The structured content as text, for clients that read only this. */
  content: Array<ToolText>;
  /** The result, or a failure's `code`, `message` and `detail`. */
  structuredContent: { [key in string]: JsonValue };
  /** Whether the call failed. */
  isError: boolean;
};

/** A tool, in the shape of an item of MCP's `tools/list`. */
export type ToolDefinition = {
  /** What a call names. */
  name: string;
  /** What a person is shown. */
  title: string;
  /** What the model is told. */
  description: string;
  /** The JSON Schema of its arguments. */
  inputSchema: { type: "object"; [key: string]: JsonValue };
  /** What kind of effect it has. */
  annotations: ToolHints;
};

/** MCP's hints about a tool's effect. */
export type ToolHints = {
  /** It changes nothing. */
  readOnlyHint: boolean;
  /** It may remove something. */
  destructiveHint: boolean;
  /** It reaches beyond this machine. */
  openWorldHint: boolean;
};

/** A block of text in a `ToolAnswer`. */
export type ToolText = {
  /** Always `text`. */
  type: "text";
  /** The text. */
  text: string;
};

/** How git reaches a remote. */
export type Transport = "local" | "ssh" | "https" | "http" | "other";

/** How a turn ended. */
export type TurnOutcome = "completed" | "failed";

/** Who wrote a version. */
export type VersionSource = "default" | "user" | "model-accepted";

/** What came of warming. */
export type Warmed =
  | {
      kind: "ready";
      /** Where it is. It is nobody's workspace, and any change to it rules it out. */
      path: string;
      /** Its commit. */
      sha: string;
      /** Whether this call had anything to do. */
      changed: boolean;
    }
  | {
      kind: "skipped";
      /** Why. */
      reason: string;
    }
  | {
      kind: "failed";
      /** What went wrong. */
      error: ErrorData;
    };

/** Something about a `Plan` that the user may not expect. */
export type Warning = {
  /** What it is about. */
  kind: WarningKind;
  /** What a person reads. */
  message: string;
};

/** The kinds of `Warning`. */
export type WarningKind = "notIsolated" | "localCommitsLeftOut" | "upstreamRemote";

/** A verified directory that an agent may start in. Only Kickoff builds one. */
export type Workspace = {
  /** The thread that it belongs to. */
  threadId: string;
  /** Always `ready`. */
  state: WorkspaceState;
  /** How it came about. */
  kind: WorkspaceKind;
  /** Whether the worktree was made for this thread. */
  isolated: boolean;
  /** The root of the checkout. */
  path: string;
  /** The project's folder within `path`. Start the agent here. */
  cwd: string;
  /** The branch that is checked out now, if any. */
  branch: string | null;
  /** The remote that the commit came from. */
  remote: string | null;
  /** The name that the commit went by, such as `origin/main`. */
  baseRef: string | null;
  /** The commit that the worktree was made at, or the HEAD of a shared checkout. */
  sha: string | null;
  /** Who vouches for the commit. */
  freshness: Freshness;
  /** What became of setup. */
  setup: SetupOutcome;
  /** Whether a spare was used. */
  warm: boolean;
  /** The folder that holds the files saved when this worktree was last removed. */
  salvage?: string;
};

/** The kinds of `Strategy`, and so of workspace. */
export type WorkspaceKind = "freshWorktree" | "currentCheckout" | "worktreeFromRef" | "existingWorktree";

/** Where a workspace is in its life. */
export type WorkspaceState = "unfinished" | "ready" | "released" | "missing" | "removed";

/** A workspace as it stands. To start an agent in it, resume it. */
export type WorkspaceSummary = {
  /** Its thread. */
  threadId: string;
  /** Where it is in its life. */
  state: WorkspaceState;
  /** How it came about. */
  kind: WorkspaceKind;
  /** Whether the thread works in a worktree of its own. */
  isolated: boolean;
  /** The root of the checkout that the thread works in. */
  path: string;
  /** The worktree that was made for the thread, while that exists. It differs from `path` after a switch. */
  ownWorktree: string | null;
  /** The branch that is checked out now, or that a removed worktree had. */
  branch: string | null;
  /** The project's folder. */
  project: string;
  /** The repository's git common directory. */
  repository: string | null;
  /** When it was first prepared. */
  createdAtMs: number;
  /** How long ago that was. */
  ageMs: number;
  /** When its thread was archived. */
  releasedAtMs: number | null;
  /** The size of the files in its own worktree, if that was asked for. */
  sizeBytes: number | null;
  /** The folders of files that removals saved. */
  salvage: Array<string>;
};
