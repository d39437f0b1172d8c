//! One directory and one git registration that Kickoff made, for a thread or a spare.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    Error, ErrorCode, Kickoff, Result,
    error::At,
    files::{delete_folder, exists, plain_name},
    git::{Git, Registration, Sha},
    locks::LockName,
    project::{ProjectContext, ProjectLocation, SharedHooks},
    setup::ScriptRunner,
    stamp,
    state::entries,
    store::Lock,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WorktreeLocation {
    /// A random id. The registration holds it as proof that the worktree is Kickoff's, and it marks the processes that work on it.
    pub owner: String,
    /// The registration's name.
    pub name: String,
    pub path: PathBuf,
}

impl WorktreeLocation {
    /// Chooses a path that nothing has. Each attempt gets its own, so a killed git cannot clean up over a retry.
    pub fn choose(project: &ProjectContext) -> Result<Self> {
        Self::choose_named(project, None)
    }

    /// As [`Self::choose`], with a thread's name in the folder's name.
    pub fn choose_named(project: &ProjectContext, name: Option<&str>) -> Result<Self> {
        let (repo, root) = (project.repo()?, project.workspace_root()?);
        let folder = repo.common_dir.iter().rev().filter_map(|part| part.to_str()).find(|part| !part.starts_with('.'));
        let folder = folder.unwrap_or_default().trim_end_matches(".git");
        let mut label = plain_name(folder).unwrap_or_else(|| "project".to_owned());
        // A name that a host drew at random tells nobody anything.
        let name = name.map(|name| name.strip_prefix(&project.settings.branch_prefix).unwrap_or(name));
        if let Some(name) = name.filter(|name| name.len() != 8 || hex::decode(name).is_err()).and_then(plain_name) {
            label = format!("{label}-{name}");
        }
        loop {
            let name = format!("{label}-{}", stamp::random_hex(4));
            let location = Self { owner: stamp::random_hex(16), path: root.join(&name), name };
            if location.is_free(&repo.common_dir) {
                return Ok(location);
            }
        }
    }

    pub fn is_free(&self, repository: &Path) -> bool {
        !exists(&self.path) && !self.registration(repository).exists() && self.path.ends_with(&self.name)
    }

    pub fn registration(&self, repository: &Path) -> Registration {
        Registration::new(repository, &self.name)
    }

    pub fn is_registered(&self, repository: &Path) -> bool {
        self.registration(repository).owner().is_some_and(|owner| owner == self.owner)
    }

    /// The registration, if it is still this worktree's.
    pub fn own_registration(&self, project: &ProjectLocation) -> Option<Registration> {
        let repository = project.repository.as_deref().filter(|repository| self.is_registered(repository))?;
        Some(self.registration(repository))
    }

    /// Whether the directory is a real one whose `.git` names this worktree's registration.
    pub fn links_to_registration(&self, repository: &Path) -> bool {
        self.path.symlink_metadata().is_ok_and(|found| found.is_dir())
            && Registration::git_dir_of(&self.path) == Some(self.registration(repository).git_dir)
    }

    /// The file that holds the output of its hook, setup and teardown.
    pub fn log_path(&self, kickoff: &Kickoff) -> PathBuf {
        kickoff.own_path("logs").join(format!("{}.log", self.name))
    }

    pub fn script_runner<'a>(&'a self, project: &'a ProjectContext) -> ScriptRunner<'a> {
        ScriptRunner { project, worktree: &self.path, log: self.log_path(project.kickoff), thread_id: None, port: None }
    }

    /// Makes the directory, empty, and its registration.
    pub fn register(&self, project: &ProjectContext, git: &Git, sha: &Sha, branch: Option<&str>) -> Result<()> {
        let (repo, root) = (project.repo()?, self.path.with_file_name(""));
        fs::create_dir_all(&root).at(&root).map_err(|error| Error { code: ErrorCode::CheckoutFailed, ..error })?;
        let turn = LockName::Registering(&repo.common_dir).path(project.kickoff);
        let _turn = git.launcher.cancel.poll(|| Lock::try_exclusive(&turn))?;
        git.register(repo, &self.path, sha, branch)?;
        self.registration(&repo.common_dir).set_owner(&self.owner)
    }

    /// Deletes a worktree that was never handed out, however far it got, and nothing that is not provably Kickoff's.
    pub fn discard(&self, repository: &Path) -> Result<()> {
        let registration = self.registration(repository);
        let ours = match registration.owner() {
            Some(owner) => owner == self.owner,
            // Killed before it was marked, when it had no files yet.
            None => {
                entries(&self.path)?.iter().all(|entry| entry.ends_with(".git") && entry.is_file())
                    && !registration.git_dir.join("index").exists()
            }
        };
        if ours {
            // A hook that cannot be put back is no reason to keep the files.
            let _ = SharedHooks::restore(repository, &self.path);
            delete_folder(&self.path)?;
            registration.remove()?;
        }
        Ok(())
    }
}
