//! What gc answers with.

use std::path::{Path, PathBuf};

use crate::{
    wire::{apply, display_as_json_name, names, record},
    workspace::{KeepReason, KeepReasonKind},
};

/// What gc did, or would do.
#[apply(record!)]
pub struct GcReport {
    /// False for a preview.
    pub applied: bool,
    /// One for each worktree, and for each other thing that gc clears or cannot clear.
    pub entries: Vec<GcEntry>,
}

/// One thing that gc looked at.
#[apply(record!)]
pub struct GcEntry {
    /// What it is.
    #[serde(default)]
    pub kind: GcKind,
    /// What becomes of it.
    pub action: GcAction,
    /// The worktree, or the repository, folder or file in question.
    pub path: PathBuf,
    /// Its thread. A spare has none.
    pub thread_id: Option<String>,
    /// The branch that leaves the branch list, or that a `branch` entry keeps. Resuming the thread brings it back.
    pub branch: Option<String>,
    /// Why it stays.
    pub reasons: Vec<KeepReason>,
    /// The folder of the files that were saved from it.
    pub salvage: Option<PathBuf>,
    /// What is left for a person to do.
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// What a [`GcEntry`] is about.
#[apply(names!)]
#[derive(Default)]
#[serde(rename_all = "camelCase")]
pub enum GcKind {
    /// A thread's worktree.
    #[default]
    Worktree,
    /// A spare.
    Spare,
    /// The branch of a worktree that was removed earlier. The path is its repository.
    Branch,
    /// The build output in a salvage folder.
    Salvage,
    /// Something that a crash left, or a record that cannot be read.
    Leftover,
}

/// What becomes of a [`GcEntry`].
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum GcAction {
    /// It is removed.
    Remove,
    /// It stays.
    Keep,
    /// A crash left it, and it is finished or undone.
    Mend,
}
display_as_json_name!(GcAction, GcKind);

impl GcEntry {
    pub(super) fn new(kind: GcKind, action: GcAction, path: &Path) -> Self {
        let (reasons, warnings) = (Vec::new(), Vec::new());
        Self { kind, action, path: path.to_owned(), thread_id: None, branch: None, reasons, salvage: None, warnings }
    }
}

/// The error with which gc passes over something.
pub(super) fn stays<T>(kind: KeepReasonKind, message: impl Into<String>) -> crate::Result<T> {
    Err(crate::worktree::kept(&[KeepReason::new(kind, message)]))
}
