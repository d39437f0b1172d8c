//! Carrying out a removal: rename first, save next and delete last, in steps that the next call can finish.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{Inspection, KeepReason, KeepReasonKind, SALVAGE_FOLDER, Salvage, Trash, WorktreeLocation, kept};
use crate::{
    Result,
    error::At,
    files::exists,
    git::{Git, Registration, Repo, Sha},
    project::{ProjectContext, ProjectLocation},
    stamp,
};

/// A removal that has been decided. The thread's record keeps it until everything is saved.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Removal {
    /// Both are beside the worktree, so that moving there is one rename.
    trash: PathBuf,
    pub salvage: PathBuf,
    save: Vec<Name>,
    #[serde(default)]
    whole_folder: bool,
    #[serde(default)]
    staged: bool,
    submodule_repositories: bool,
    pub saved_refs: Vec<String>,
    /// Zero if there were no files to inspect.
    #[serde(rename = "examinedNs")]
    inspected_ns: i64,
}

/// A path in JSON, even if it is not Unicode.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Name {
    Text(String),
    Raw(OsString),
}

impl Name {
    fn path(&self) -> &Path {
        match self {
            Self::Text(text) => text.as_ref(),
            Self::Raw(raw) => raw.as_ref(),
        }
    }
}

/// Gives each commit a ref under `refs/kickoff/salvage/FOLDER`, and answers with their names.
pub(super) fn save_commits(git: &Git, repo: &Repo, folder: &str, commits: &[Sha]) -> Result<Vec<String>> {
    let refs =
        Vec::from_iter(commits.iter().map(|sha| (format!("refs/kickoff/salvage/{folder}/{}", sha.short()), sha)));
    git.set_refs(repo, &refs, "kickoff: saved from a removed worktree")?;
    Ok(refs.into_iter().map(|(name, _)| name).collect())
}

impl Removal {
    /// Saves the commits that the inspection found, and lists the files to save. It moves nothing.
    pub fn plan(project: &ProjectContext, location: &WorktreeLocation, inspection: &Inspection) -> Result<Self> {
        let name = format!("{}-{}", location.name, stamp::now_ms());
        let save = inspection.save.iter().filter(|_| !inspection.whole_folder).cloned();
        Ok(Self {
            trash: location.path.with_file_name(format!(".removing-{name}")),
            salvage: location.path.with_file_name(SALVAGE_FOLDER).join(&name),
            save: save.map(|path| path.into_os_string().into_string().map_or_else(Name::Raw, Name::Text)).collect(),
            whole_folder: inspection.whole_folder,
            staged: inspection.staged,
            submodule_repositories: inspection.submodule_repositories,
            saved_refs: match inspection.commits.is_empty() {
                true => Vec::new(),
                false => save_commits(&project.git, project.repo()?, &name, &inspection.commits)?,
            },
            inspected_ns: inspection.began_ns.unwrap_or(0),
        })
    }

    /// Renames the worktree out of the way. Until this has succeeded, the removal can be dropped.
    pub fn move_to_trash(&self, location: &WorktreeLocation) -> Result<()> {
        // Nothing was inspected of a directory that was gone, so whatever is there now is somebody else's.
        if self.inspected_ns == 0 {
            return Ok(());
        }
        fs::rename(&location.path, &self.trash).map_err(|cause| {
            let message = format!("It could not be moved, perhaps because a program has it open: {cause}.");
            kept(&[KeepReason::new(KeepReasonKind::CheckFailed, message)]).with("forceable", false)
        })
    }

    /// Whether the worktree is no longer in its place.
    pub fn has_moved(&self, project: &ProjectLocation, location: &WorktreeLocation) -> bool {
        let is_in_place = match self.whole_folder && self.inspected_ns != 0 {
            true => exists(&location.path) && !exists(&self.salvage),
            false => project.repository.as_ref().is_some_and(|repository| location.links_to_registration(repository)),
        };
        exists(&self.trash) || !is_in_place
    }

    /// Saves what was listed, drops the registration, and leaves the other files as [`Trash`].
    pub fn finish(&self, project: &ProjectContext, location: &WorktreeLocation) -> Result<()> {
        let salvage = Salvage(&self.salvage);
        if self.whole_folder {
            salvage.take_all(&self.trash)?;
        }
        for name in &self.save {
            salvage.take(&self.trash, name.path()).at(&self.trash.join(name.path()))?;
        }
        if let Some(registration) = location.own_registration(&project.location) {
            self.save_from(project, &registration)?;
            // Once git no longer sees it, a folder in it that cannot be deleted must not hold up the thread.
            registration
                .remove()
                .or_else(|error| if exists(&registration.git_dir.join("gitdir")) { Err(error) } else { Ok(()) })?;
        }
        if exists(&self.trash) {
            Trash::new(&self.trash, &self.salvage, self.inspected_ns, &project.settings.disposable)
                .save(project.kickoff)?;
        }
        Ok(())
    }

    fn save_from(&self, project: &ProjectContext, registration: &Registration) -> Result<()> {
        let (salvage, git_dir) = (Salvage(&self.salvage), &registration.git_dir);
        // Dropping a registration begins with this file, and only after everything is saved.
        if !git_dir.join("gitdir").exists() {
            return Ok(());
        }
        if self.whole_folder {
            salvage.copy_registration(git_dir)?;
        }
        if self.staged || self.whole_folder {
            match project.git.uncancellable().staged_patch(git_dir) {
                Ok(patch) if patch.is_empty() => {}
                Ok(patch) => salvage.write_staged_patch(&patch)?,
                // The index itself was copied.
                Err(_) if self.whole_folder => {}
                Err(error) => return Err(error),
            }
        }
        if self.submodule_repositories || self.whole_folder {
            salvage.copy_submodules(git_dir)?;
        }
        Ok(())
    }
}
