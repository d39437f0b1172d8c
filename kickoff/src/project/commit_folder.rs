//! One folder of one commit, for reading the files that a project offers.

use std::{collections::HashSet, path::Path};

use super::{ProjectContext, formats::MAX_BYTES};
use crate::{Result, git::Sha};

/// What to do about a file that a partial clone has not fetched yet.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum IfMissing {
    Fetch,
    Fail,
}

#[derive(Clone, Copy)]
pub(crate) struct CommitFolder<'a> {
    pub project: &'a ProjectContext<'a>,
    pub commit: &'a Sha,
    /// From the repository's root.
    pub path: &'a Path,
    pub if_missing: IfMissing,
}

impl<'a> CommitFolder<'a> {
    /// The project's own folder.
    pub fn of(project: &'a ProjectContext<'a>, commit: &'a Sha, if_missing: IfMissing) -> Self {
        Self { project, commit, path: &project.location.subfolder, if_missing }
    }

    /// This folder and those above it, nearest first.
    pub fn upwards(self) -> impl Iterator<Item = Self> {
        self.path.ancestors().map(move |path| Self { path, ..self })
    }

    /// What a person calls a file of this folder.
    pub fn display(&self, name: &str) -> String {
        self.path.iter().map(|part| part.to_string_lossy() + "/").chain([name.into()]).collect()
    }

    pub fn has(&self, name: &str) -> Result<bool> {
        let path = self.path.join(name);
        self.fetching(|| self.project.repo()?.has_path(self.commit, &path).map_err(|error| error.with_path(&path)))
    }

    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_up_to(name, MAX_BYTES)
    }

    /// Of a file with more than `most` bytes, only that shows.
    pub fn read_up_to(&self, name: &str, most: usize) -> Result<Option<Vec<u8>>> {
        self.fetching(|| self.project.repo()?.read_file(self.commit, &self.path.join(name), most))
    }

    /// Repeats `read` while its error names a path that has not been fetched yet.
    fn fetching<T>(&self, read: impl Fn() -> Result<T>) -> Result<T> {
        let mut fetched = HashSet::new();
        loop {
            let outcome = read();
            match outcome.as_ref().err().and_then(|error| error.detail.get("path")?.as_str()) {
                Some(path) if self.if_missing == IfMissing::Fetch && fetched.insert(path.to_owned()) => {
                    self.project.git.fetch_missing(self.project.repo()?, self.commit, path.as_ref())?;
                }
                _ => return outcome,
            }
        }
    }
}
