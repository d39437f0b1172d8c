//! What would be lost with a worktree.

use std::{collections::BTreeSet, path::PathBuf};

use super::{
    KeepReason, KeepReasonKind, Presence, WorktreeLocation, unsaved_commits::examine_repositories,
    unsaved_files::examine_files,
};
use crate::{Result, error::At, files::changed_ns, git::Sha, project::ProjectContext};

/// What an inspection found. Paths are relative to the worktree.
#[derive(Default)]
pub(crate) struct Inspection {
    pub reasons: Vec<KeepReason>,
    /// The files and folders to move to salvage. All but the ignored ones come with a reason.
    pub save: BTreeSet<PathBuf>,
    /// Whether the index has something that HEAD lacks.
    pub staged: bool,
    /// Commits that only this worktree reaches.
    pub commits: Vec<Sha>,
    /// Whether the submodules' repositories hold something of their own.
    pub submodule_repositories: bool,
    /// The file system's time when the inspection began. It says nothing of what was written later.
    pub began_ns: i64,
}

impl Inspection {
    pub fn keep(&mut self, kind: KeepReasonKind, message: impl Into<String>) {
        if self.reasons.iter().all(|reason| reason.kind != kind) {
            self.reasons.push(KeepReason::new(kind, message));
        }
    }

    pub fn of(project: &ProjectContext, location: &WorktreeLocation, presence: Presence) -> Result<Self> {
        let mut inspection = Self::default();
        let repository = &project.repo()?.common_dir;
        let registration = location.registration(repository);
        match presence {
            Presence::Foreign => inspection
                .keep(KeepReasonKind::NotCreatedByKickoff, "The directory is no longer the one that Kickoff made."),
            Presence::Unregistered => inspection
                .keep(KeepReasonKind::CheckFailed, "git has dropped its registration, which must be restored first."),
            Presence::Gone if !location.is_registered(repository) => {}
            Presence::Gone => {
                examine_repositories(&mut inspection, project, &registration)?;
                inspection.staged = registration.git_dir.join("index").exists()
                    && !project.git.staged_patch(&registration.git_dir)?.is_empty();
                if inspection.staged {
                    inspection.keep(KeepReasonKind::Edits, "The directory is gone, but its index has staged changes.");
                }
            }
            Presence::Present => {
                let clock = tempfile::tempfile_in(location.path.with_file_name("")).and_then(|file| file.metadata());
                inspection.began_ns = changed_ns(&clock.at(&location.path)?);
                examine_files(&mut inspection, project, &location.path, &registration)?;
                examine_repositories(&mut inspection, project, &registration)?;
            }
        }
        Ok(inspection)
    }
}
