//! The named reasons to keep a worktree.

use crate::{
    Error, ErrorCode,
    wire::{apply, display_as_json_name, names, record},
};

/// One reason why a worktree stays.
#[apply(record!)]
pub struct KeepReason {
    /// What a program branches on.
    pub kind: KeepReasonKind,
    /// What a person reads.
    pub message: String,
}

/// The kinds of [`KeepReason`].
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum KeepReasonKind {
    /// Tracked files are edited or staged, even if config or index flags hide it.
    Edits,
    /// There are files that git neither tracks nor ignores.
    UntrackedFiles,
    /// Only this worktree reaches some commits.
    UnreachableCommits,
    /// A submodule has commits or a stash that its remote lacks.
    SubmoduleCommits,
    /// A merge, rebase, cherry-pick, revert or bisect is under way.
    OperationInProgress,
    /// There is another repository inside.
    NestedRepository,
    /// `git worktree lock` protects it, or a git is writing to it.
    Locked,
    /// A turn or background job is running.
    Held,
    /// Another thread works in it.
    UsedByAnotherThread,
    /// A thread is about to switch to it.
    PendingSwitch,
    /// Kickoff did not create the directory.
    NotCreatedByKickoff,
    /// It has a folder that this user cannot empty, or a mounted disk.
    UndeletableFiles,
    /// A check could not be made.
    CheckFailed,
    /// A `teardown` step failed.
    TeardownFailed,
    /// For gc: somebody's program runs in it.
    ProgramRunning,
    /// For gc: the thread is not archived.
    NotReleased,
    /// For gc: it has commits that the default branch lacks, and `retentionMs` has not passed.
    WithinRetention,
}
display_as_json_name!(KeepReasonKind);

impl KeepReasonKind {
    /// Whether force can override it, by saving the content or the whole folder.
    pub(crate) fn is_about_content(self) -> bool {
        use KeepReasonKind::*;
        matches!(
            self,
            Edits
                | UntrackedFiles
                | UnreachableCommits
                | SubmoduleCommits
                | OperationInProgress
                | NestedRepository
                | UndeletableFiles
                | CheckFailed
        )
    }
}

impl KeepReason {
    pub(crate) fn new(kind: KeepReasonKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The reasons that a `WorkspaceKept` error names. Any other error is a failed check.
    pub fn of(error: &Error) -> Vec<Self> {
        let names = error
            .detail
            .get("reasons")
            .and_then(|names| names.as_str())
            .filter(|_| error.code == ErrorCode::WorkspaceKept);
        let Some(names) = names else { return vec![Self::new(KeepReasonKind::CheckFailed, &error.message)] };
        let reason =
            |name: &str| Some(Self::new(serde_json::from_value(name.into()).ok()?, error.detail.get(name)?.as_str()?));
        names.split(',').filter_map(reason).collect()
    }
}

/// The error lists the kinds under `reasons`, and has each one's message under its name.
pub(crate) fn kept(reasons: &[KeepReason]) -> Error {
    let messages = reasons.iter().map(|reason| reason.message.as_str()).collect::<Vec<_>>().join(" ");
    let names = reasons.iter().map(|reason| reason.kind.to_string()).collect::<Vec<_>>().join(",");
    let error = Error::new(ErrorCode::WorkspaceKept, format!("The workspace was kept. {messages}"))
        .with("reasons", names)
        .with("forceable", reasons.iter().all(|reason| reason.kind.is_about_content()));
    reasons.iter().fold(error, |error, reason| error.with(&reason.kind.to_string(), reason.message.as_str()))
}
