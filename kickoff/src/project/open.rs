//! A project: a folder, and the repository that it is in.

use std::path::Path;

use super::ProjectLocation;
use crate::{Error, ErrorCode, Result, files::real_folder, git::Repo};

pub(crate) struct Project {
    pub location: ProjectLocation,
    pub(super) repo: Result<Repo>,
}

impl Project {
    /// A folder that is in no repository is a project too, for `currentCheckout`.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = real_folder(path)?;
        let repo = Repo::discover(path);
        let checkout = repo.as_ref().ok().and_then(|repo| repo.checkout.as_deref());
        let subfolder = checkout.and_then(|root| folder.strip_prefix(root).ok()).unwrap_or(Path::new("")).to_owned();
        let repository = repo.as_ref().ok().map(|repo| repo.common_dir.clone());
        Ok(Self { location: ProjectLocation { folder, repository, subfolder }, repo })
    }

    /// The project that a record names. If its folder was a worktree that has gone, the repository stands in.
    pub fn reopen(location: &ProjectLocation) -> Self {
        if let Some(project) =
            Self::open(&location.folder).ok().filter(|project| project.location.id() == location.id())
        {
            return project;
        }
        let repository = location.repository.as_deref().unwrap_or(&location.folder);
        let repo = Repo::open(repository).map_err(|_| {
            let message = format!(
                "The repository is no longer at {}. If it has moved, call again with the project's new folder.",
                repository.display()
            );
            Error::new(ErrorCode::NotARepository, message).with_path(repository)
        });
        let folder = repo.as_ref().map_or_else(|_| location.folder.clone(), |repo| location.within(repo.root()));
        Self { location: ProjectLocation { folder, ..location.clone() }, repo }
    }

    pub fn repo(&self) -> Result<&Repo> {
        self.repo.as_ref().map_err(Error::clone)
    }
}
