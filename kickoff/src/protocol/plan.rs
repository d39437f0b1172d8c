use super::{ChoiceKind, ProjectFileItem, WorkspaceKind};
use crate::{
    ErrorCode,
    settings::Source,
    wire::{apply, names, record},
};

/// What sending would do, as far as can be told without the network.
#[apply(record!)]
pub struct Plan {
    /// The kind of workspace.
    pub kind: WorkspaceKind,
    /// Which layer chose it.
    pub source: Source,
    /// One line for the composer, such as `Fresh worktree · latest origin/main`.
    pub label: String,
    /// Whether the thread gets a worktree of its own.
    pub isolated: bool,
    /// The last fetched default commit, whose `t3.json` was read.
    pub sha: Option<String>,
    /// The steps that will run, in order.
    #[serde(default)]
    pub setup: Vec<PlannedStep>,
    /// The files that will be copied from the user's checkout, by path from its root. At most 1,000 are named.
    #[serde(default)]
    pub copies: Vec<String>,
    /// Whether a spare waits in which every step that may run ahead has run.
    #[serde(default)]
    pub spare_ready: bool,
    /// What Kickoff suggests, and the user has yet to approve or refuse.
    #[serde(default)]
    pub suggestions: Vec<ProjectFileItem>,
    /// What the user may not expect.
    pub warnings: Vec<Warning>,
    /// What would stop the thread from starting.
    pub blockers: Vec<Blocker>,
}

/// One step of a [`Plan`]'s setup.
#[apply(record!)]
pub struct PlannedStep {
    /// What progress and errors call it.
    pub name: String,
    /// What the shell runs.
    pub command: String,
    /// The part of it that may run ahead of Send, if any.
    pub ahead: Option<String>,
    /// Whether it is started and not waited for.
    #[serde(rename = "async")]
    pub is_async: bool,
}

/// Something about a [`Plan`] or a workspace that the user may not expect.
#[apply(record!)]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// What a person reads.
    pub message: String,
}

#[cfg(feature = "workspace")]
impl Warning {
    pub(crate) fn new(kind: WarningKind, message: impl AsRef<str>) -> Self {
        Self { kind, message: crate::text::redact(message.as_ref()).into_owned() }
    }
}

/// The kinds of [`Warning`].
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum WarningKind {
    /// The agent shares its files with someone.
    NotIsolated,
    /// The checkout has commits that the worktree will not.
    LocalCommitsLeftOut,
    /// An `upstream` remote exists, and is not the one in use.
    UpstreamRemote,
    /// Kickoff suggests something that the user has neither approved nor refused, so it is left out.
    UndecidedSuggestion,
    /// A file that could give the project's setup is broken.
    UnreadableFile,
    /// A pattern of included files names something that is not copied.
    FileLeftOut,
    /// Only the user's checkout has the folder of git's hooks.
    HooksMissing,
    /// Kickoff has stopped connecting to the remote ahead of Send.
    FetchAheadPaused,
    /// The user chose to start without submodules that failed.
    SubmodulesLeftOut,
    /// A retry ran on in a worktree that someone had changed, although the remote has a newer commit.
    RemoteMoved,
    /// An earlier try that someone had changed stays, as a released workspace of another thread.
    AttemptSetAside,
}

/// A failure that sending would meet.
#[apply(record!)]
pub struct Blocker {
    /// The code that the error would have.
    pub code: ErrorCode,
    /// What a person reads.
    pub message: String,
    /// The choices that the error would offer.
    pub choices: Vec<ChoiceKind>,
}
