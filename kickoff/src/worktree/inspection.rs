//! What would be lost with a worktree.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    KeepReason, KeepReasonKind, Presence, WorktreeLocation, unsaved_commits::examine_repositories,
    unsaved_files::examine_files,
};
use crate::{
    ErrorCode, Result,
    error::At,
    files::changed_ns,
    git::{Registration, Sha},
    project::ProjectContext,
    setup::PreparedFiles,
};

/// What an inspection found. Paths are relative to the worktree.
#[derive(Default)]
pub(crate) struct Inspection {
    pub reasons: Vec<KeepReason>,
    /// The files and folders to move to salvage. All but the ignored ones come with a reason.
    pub save: BTreeSet<PathBuf>,
    /// Those among `save` that a build makes again.
    pub build_output: Vec<PathBuf>,
    /// It is not known what is work, or not all of it can be deleted, so a removal must save everything.
    pub whole_folder: bool,
    /// Whether the index has something that HEAD lacks.
    pub staged: bool,
    /// Commits that only this worktree reaches. Those that only its reflog has come with no reason.
    pub commits: Vec<Sha>,
    /// Whether the submodules' repositories hold something of their own.
    pub submodule_repositories: bool,
    /// The file system's time when the inspection began, if there are files. It says nothing of later writes.
    pub began_ns: Option<i64>,
}

impl Inspection {
    /// Looks at the worktree and changes nothing. A check that fails becomes a reason to keep.
    pub fn of(
        project: &ProjectContext,
        location: &WorktreeLocation,
        presence: Presence,
        prepared: &PreparedFiles,
    ) -> Result<Self> {
        let mut inspection = Self::default();
        if presence == Presence::Foreign {
            let message = format!("{} is no longer the worktree that Kickoff made.", location.path.display());
            inspection.keep(KeepReasonKind::NotCreatedByKickoff, message);
            return Ok(inspection);
        }
        let registration = location.own_registration(&project.location);
        if presence != Presence::Gone {
            // With a full disk there is no clock. Everything then counts as written later, and is saved.
            inspection.began_ns = Some(1);
            inspection.check(|inspection| {
                let clock = tempfile::tempfile_in(location.path.with_file_name("")).and_then(|file| file.metadata());
                inspection.began_ns = Some(changed_ns(&clock.at(&location.path)?));
                Ok(())
            })?;
        }
        match (presence, &registration) {
            (Presence::Present, Some(registration)) => inspection
                .check(|inspection| examine_files(inspection, project, &location.path, registration, prepared))?,
            (Presence::Gone, _) => {}
            _ => inspection.fail(project.repo().map_or_else(
                |error| error.message,
                |_| "git no longer knows it as a worktree, so its changes cannot be told.".to_owned(),
            )),
        }
        if let Some(registration) = &registration {
            inspection.examine_lock(registration);
            inspection.check(|inspection| examine_repositories(inspection, project, registration))?;
            if presence == Presence::Gone {
                inspection.check(|inspection| inspection.examine_index(project, registration))?;
            }
        }
        Ok(inspection)
    }

    /// Adds a reason, unless there is one of its kind.
    pub fn keep(&mut self, kind: KeepReasonKind, message: impl Into<String>) {
        if self.reasons.iter().all(|reason| reason.kind != kind) {
            self.reasons.push(KeepReason::new(kind, message));
        }
    }

    /// Adds a reason that names the first few of `paths`, if there are any.
    pub(super) fn keep_for(&mut self, kind: KeepReasonKind, what: &str, paths: &[PathBuf]) {
        let names: BTreeSet<_> = paths.iter().map(PathBuf::as_path).map(Path::to_string_lossy).collect();
        let more = if names.len() > 3 { format!(" and {} more", names.len() - 3) } else { String::new() };
        if !names.is_empty() {
            self.keep(kind, format!("{what}: {}{more}.", Vec::from_iter(names.into_iter().take(3)).join(", ")));
        }
    }

    /// Notes that it cannot be told what is work.
    pub fn fail(&mut self, message: impl Into<String>) {
        self.whole_folder = true;
        self.keep(KeepReasonKind::CheckFailed, message);
    }

    /// Runs one check. The others still run if it fails, since they may find a lock or commits to save.
    pub(super) fn check(&mut self, check: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match check(self) {
            Err(error) if error.code == ErrorCode::Cancelled => return Err(error),
            Err(error) => self.fail(error.message),
            Ok(()) => {}
        }
        Ok(())
    }

    pub(super) fn examine_lock(&mut self, registration: &Registration) {
        if let Some(lock) = registration.lock() {
            self.keep(KeepReasonKind::Locked, format!("git has locked it ({}).", lock.display()));
        }
    }

    fn examine_index(&mut self, project: &ProjectContext, registration: &Registration) -> Result<()> {
        self.staged =
            registration.git_dir.join("index").exists() && !project.git.staged_patch(&registration.git_dir)?.is_empty();
        if self.staged {
            self.keep(KeepReasonKind::Edits, "The directory is gone, but its index has staged changes.");
        }
        Ok(())
    }
}
