//! Where a project is.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    Error, Result,
    files::{path_id, real_folder},
    git::Repo,
};

/// Where a project is. Records keep it, so that they name their repository when its folders are gone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ProjectLocation {
    pub folder: PathBuf,
    /// The git common directory.
    pub repository: Option<PathBuf>,
    pub subfolder: PathBuf,
}

impl ProjectLocation {
    /// The same for every checkout of the repository.
    pub fn id(&self) -> String {
        path_id([self.repository.as_deref().unwrap_or(&self.folder), &self.subfolder])
    }

    /// The project's folder within a checkout.
    pub fn within(&self, checkout: &Path) -> PathBuf {
        checkout.iter().chain(&self.subfolder).collect()
    }

    /// The root of the checkout that `path` is in, which must be of this repository and have the project's folder.
    pub fn checkout_at(&self, path: &Path) -> Result<PathBuf> {
        let repo = Repo::discover(&real_folder(path)?)?;
        let problem = match repo.checkout.filter(|_| Some(&repo.common_dir) == self.repository.as_ref()) {
            Some(checkout) if self.within(&checkout).is_dir() => return Ok(checkout),
            Some(_) => format!("has no folder `{}`", self.subfolder.display()),
            None => "is not a checkout of this project's repository".to_owned(),
        };
        Err(Error::invalid(format!("{} {problem}.", path.display())).with_path(path))
    }
}
