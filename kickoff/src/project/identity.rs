//! Knowing a repository again after it has moved.
//!
//! A project's stored files are named by its repository's *key*: the path at which Kickoff first met the repository.
//! The repository holds a random id, and the state directory says which key and which place go with that id.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    Kickoff, Result,
    error::At,
    stamp,
    store::{Store, Version},
};

pub(crate) const IDENTITIES_FOLDER: &str = "identities";

/// Every repository for which something is stored.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Identities {
    version: Version,
    repositories: Vec<Identity>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Identity {
    id: String,
    key: PathBuf,
    /// Where its git directory was last seen.
    path: PathBuf,
}

impl Identities {
    fn store(kickoff: &Kickoff) -> Store<Self> {
        kickoff.store(IDENTITIES_FOLDER, "repositories")
    }

    pub fn read(kickoff: &Kickoff) -> Result<Self> {
        Self::store(kickoff).read()
    }

    /// The key of the repository whose common git directory is `repository`.
    pub fn key_of(&self, repository: &Path) -> PathBuf {
        // A clone that has replaced a repository at the same path goes on with its settings.
        let replaced = || self.repositories.iter().rfind(|known| known.path == repository);
        if let Some(known) = self.position(repository).map(|at| &self.repositories[at]).or_else(replaced) {
            return known.key.clone();
        }
        // A repository that has moved away from this path keeps the path as its key.
        let mut key = repository.to_owned();
        while self.repositories.iter().any(|known| known.key == key) {
            key.push("next");
        }
        key
    }

    /// Where the repository with this key is now, if it is known to be there.
    pub fn path_of(&self, key: &Path) -> Option<&Path> {
        let is_there = |known: &&Identity| known.key == key && read_id(&known.path).as_ref() == Some(&known.id);
        self.repositories.iter().find(is_there).map(|known| known.path.as_path())
    }

    /// The entry of this very repository. A copy has its original's id, but the original is still in its place.
    fn position(&self, repository: &Path) -> Option<usize> {
        let id = read_id(repository)?;
        let at = self.repositories.iter().position(|known| known.id == id)?;
        let recorded = &self.repositories[at].path;
        (recorded == repository || read_id(recorded).as_ref() != Some(&id)).then_some(at)
    }

    /// Records where the repository is, and gives it an id if it has none of its own.
    pub fn remember(kickoff: &Kickoff, repository: &Path) -> Result<()> {
        let known = Self::read(kickoff)?;
        if known.position(repository).is_some_and(|at| known.repositories[at].path == repository) {
            return Ok(());
        }
        Self::store(kickoff).update(|known| {
            if let Some(at) = known.position(repository) {
                known.repositories[at].path = repository.to_owned();
                return Ok(());
            }
            let key = known.key_of(repository);
            let id = match read_id(repository).filter(|id| known.repositories.iter().all(|other| other.id != *id)) {
                Some(id) => id,
                None => write_id(repository)?,
            };
            known.repositories.push(Identity { id, key, path: repository.to_owned() });
            Ok(())
        })
    }
}

fn id_file(repository: &Path) -> PathBuf {
    repository.join("kickoff").join("id")
}

fn read_id(repository: &Path) -> Option<String> {
    fs::read_to_string(id_file(repository)).ok().filter(|id| !id.is_empty())
}

fn write_id(repository: &Path) -> Result<String> {
    let (file, id) = (id_file(repository), stamp::random_hex(16));
    fs::create_dir_all(file.with_file_name("")).and_then(|()| fs::write(&file, &id)).at(&file)?;
    Ok(id)
}
