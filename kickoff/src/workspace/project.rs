//! A project: a folder, and the repository that it is in.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorCode, Result, git::Repo, stamp};

pub(super) struct Project {
    pub place: Place,
    repo: Result<Repo>,
}

/// Where a project is. Records keep it, so that they name their repository when its folders are gone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Place {
    pub folder: PathBuf,
    /// The git common directory.
    pub repository: Option<PathBuf>,
    pub subfolder: PathBuf,
}

impl Place {
    /// The same for every checkout of the repository.
    pub fn id(&self) -> String {
        path_id([self.repository.as_deref().unwrap_or(&self.folder), &self.subfolder])
    }

    /// The project's folder within a checkout.
    pub fn within(&self, checkout: &Path) -> PathBuf {
        checkout.iter().chain(&self.subfolder).collect()
    }
}

/// A file name that stands for some paths.
pub(super) fn path_id<const N: usize>(paths: [&Path; N]) -> String {
    stamp::digest(paths.map(|path| path.as_os_str().as_encoded_bytes()))
}

/// The real path of a folder that a caller named.
pub(super) fn real_folder(path: &Path) -> Result<PathBuf> {
    let folder = dunce::canonicalize(path).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
        Error::new(ErrorCode::NotARepository, format!("There is no folder {}.", path.display())).with_path(path)
    })?;
    match folder.to_str() {
        Some(_) => Ok(folder),
        None => Err(Error::invalid(format!("The path {folder:?} is not Unicode, so JSON cannot carry it."))),
    }
}

impl Project {
    /// A folder that is in no repository is a project too, for `currentCheckout`.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = real_folder(path)?;
        let repo = Repo::discover(&folder);
        let checkout = repo.as_ref().ok().and_then(|repo| repo.checkout.as_deref());
        let subfolder = checkout.and_then(|root| folder.strip_prefix(root).ok()).unwrap_or(Path::new("")).to_owned();
        let repository = repo.as_ref().ok().map(|repo| repo.common_dir.clone());
        Ok(Self { place: Place { folder, repository, subfolder }, repo })
    }

    /// The project that a record names. If its folder was a worktree that has gone, the repository stands in.
    pub fn reopen(place: &Place) -> Self {
        if let Some(project) = Self::open(&place.folder).ok().filter(|project| project.place.id() == place.id()) {
            return project;
        }
        let repository = place.repository.as_deref().unwrap_or(&place.folder);
        let repo = Repo::open(repository).map_err(|_| {
            let message = format!(
                "The repository is no longer at {}. If it has moved, call again with the project's new folder.",
                repository.display()
            );
            Error::new(ErrorCode::NotARepository, message).with_path(repository)
        });
        let folder = repo.as_ref().map_or_else(|_| place.folder.clone(), |repo| place.within(repo.root()));
        Self { place: Place { folder, ..place.clone() }, repo }
    }

    pub fn repo(&self) -> Result<&Repo> {
        self.repo.as_ref().map_err(Error::clone)
    }
}
