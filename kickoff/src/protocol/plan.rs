use super::{ChoiceKind, WorkspaceKind};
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
    /// What the user may not expect.
    pub warnings: Vec<Warning>,
    /// What would stop the thread from starting.
    pub blockers: Vec<Blocker>,
}

/// Something about a [`Plan`] that the user may not expect.
#[apply(record!)]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// What a person reads.
    pub message: String,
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
