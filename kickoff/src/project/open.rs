//! A project: a folder, and the repository that it is in.

use std::path::Path;

use super::{Identities, ProjectLocation};
use crate::{Error, ErrorCode, Kickoff, Result, files::real_folder, git::Repo};

pub(crate) struct Project {
    pub location: ProjectLocation,
    pub(super) repo: Result<Repo>,
}

impl Project {
    /// A folder that is in no repository is a project too, for `currentCheckout`.
    pub fn open(kickoff: &Kickoff, path: &Path) -> Result<Self> {
        let folder = real_folder(path)?;
        let repo = Repo::discover(path);
        let checkout = repo.as_ref().ok().and_then(|repo| repo.checkout.as_deref());
        let subfolder = checkout.and_then(|root| folder.strip_prefix(root).ok()).unwrap_or(Path::new("")).to_owned();
        let repository = repo.as_ref().ok().map(|repo| repo.common_dir.clone());
        let key = match &repository {
            Some(repository) => Some(Identities::read(kickoff)?.key_of(repository)).filter(|key| key != repository),
            None => None,
        };
        Ok(Self { location: ProjectLocation { folder, repository, subfolder, key }, repo })
    }

    /// The project that a record names. If its folder was a worktree that has gone, the repository stands in.
    pub fn reopen(kickoff: &Kickoff, location: &ProjectLocation) -> Self {
        let is_same = |found: &ProjectLocation| found.repository == location.repository && found.id() == location.id();
        match Self::open(kickoff, &location.folder) {
            Ok(project) if is_same(&project.location) => project,
            _ => Self::in_repository(kickoff, location, location.repository.as_deref().unwrap_or(&location.folder)),
        }
    }

    /// The same project in the main checkout of `repository`, which is where its repository is now.
    pub fn in_repository(kickoff: &Kickoff, location: &ProjectLocation, repository: &Path) -> Self {
        let repo = Repo::open(repository).map_err(|_| {
            let message = format!(
                "The repository is no longer at {}. If it has moved, call again with the project's new folder.",
                repository.display()
            );
            Error::new(ErrorCode::NotARepository, message).with_path(repository)
        });
        let mut location = location.clone();
        if let Ok(repo) = &repo {
            location.folder = location.within(repo.root());
            if location.repository.as_ref().is_some_and(|old| *old != repo.common_dir) {
                let key = Identities::read(kickoff).map(|known| known.key_of(&repo.common_dir));
                (location.key, location.repository) =
                    (key.ok().filter(|key| *key != repo.common_dir), Some(repo.common_dir.clone()));
            }
        }
        Self { location, repo }
    }

    pub fn repo(&self) -> Result<&Repo> {
        self.repo.as_ref().map_err(Error::clone)
    }
}
