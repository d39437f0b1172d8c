//! Where a project is.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Identities;
use crate::{
    Error, Kickoff, Result,
    files::{path_id, real_folder},
    git::Repo,
    settings::ProjectLayers,
};

/// Where a project is. Records keep it, so that they name their repository when its folders are gone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ProjectLocation {
    pub folder: PathBuf,
    /// The git common directory.
    pub repository: Option<PathBuf>,
    pub subfolder: PathBuf,
    /// The repository's key, if that is not its path: see [`Identities`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) key: Option<PathBuf>,
}

impl ProjectLocation {
    /// Names the repository wherever it moves. A folder that is in no repository is its own key.
    pub fn repository_key(&self) -> &Path {
        self.key.as_deref().or(self.repository.as_deref()).unwrap_or(&self.folder)
    }

    /// The same for every checkout of the repository.
    pub fn id(&self) -> String {
        path_id([self.repository_key(), &self.subfolder])
    }

    /// The projects in the folders above this one, nearest first, up to the repository's root.
    pub fn parents(&self) -> impl Iterator<Item = Self> {
        let folders = self.subfolder.ancestors().zip(self.folder.ancestors()).skip(1);
        folders.map(|(subfolder, folder)| Self {
            folder: folder.to_owned(),
            subfolder: subfolder.to_owned(),
            ..self.clone()
        })
    }

    /// The project in `subfolder`, which is this one's or above it.
    pub fn at(&self, subfolder: &Path) -> Self {
        self.parents().find(|parent| parent.subfolder == subfolder).unwrap_or_else(|| self.clone())
    }

    /// The stored project scopes that apply here, without what a `t3.json` gives.
    pub fn layers(&self) -> ProjectLayers {
        let parents = self.parents().map(|parent| parent.id()).collect();
        ProjectLayers { id: Some(self.id()), parents, ..ProjectLayers::default() }
    }

    /// Call it before storing something for the project, so that it is found again if the repository moves.
    pub fn remember(&self, kickoff: &Kickoff) {
        // A repository that cannot be written to still works. It is only not followed.
        if let Some(Err(error)) = self.repository.as_ref().map(|repository| Identities::remember(kickoff, repository)) {
            tracing::warn!(%error, "the repository will not be followed if it moves");
        }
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
