//! Which remote a project starts from, and what it last said.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{project::path_id, site::Site};
use crate::{
    Error, ErrorCode, JsonObject, Result,
    git::GitConfig,
    store::{Store, Version},
};

pub(super) const FOLDER: &str = "repositories";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Heard {
    version: Version,
    repository: PathBuf,
    /// By remote.
    default_branches: BTreeMap<String, String>,
    #[serde(flatten)]
    unknown: JsonObject,
}

impl Site<'_> {
    fn wanted_remote(&self) -> &str {
        self.config.remote.as_deref().unwrap_or("origin")
    }

    /// git is asked only if the wanted remote may stand in config that libgit2 cannot see.
    pub fn remotes(&self) -> Result<Vec<String>> {
        let remotes = self.repo()?.remotes();
        if remotes.iter().any(|remote| remote == self.wanted_remote()) || !self.git.has_config_from_environment() {
            return Ok(remotes);
        }
        Ok(self.git_config().map_or(remotes, GitConfig::remotes))
    }

    /// The `remote` setting, else `origin`, else the only one.
    pub fn remote(&self) -> Result<String> {
        let repo = self.repo()?;
        let (remotes, wanted) = (self.remotes()?, self.wanted_remote());
        let (code, message) = match &remotes[..] {
            _ if remotes.iter().any(|remote| remote == wanted) => return Ok(wanted.to_owned()),
            [] if !repo.has_commits() => (ErrorCode::NoCommits, "The repository has no commit yet.".to_owned()),
            _ if self.config.remote.is_some() => (
                ErrorCode::NoRemote,
                format!("The `remote` setting names `{wanted}`, which the repository does not have."),
            ),
            [only] => return Ok(only.clone()),
            [] => (ErrorCode::NoRemote, "The repository has no remote to take the latest commit from.".to_owned()),
            _ => {
                let names = remotes.join(", ");
                (
                    ErrorCode::AmbiguousRemote,
                    format!("No remote is called `origin`. Choose one with the `remote` setting: {names}."),
                )
            }
        };
        Err(Error::new(code, message).with("remotes", remotes.join(",")))
    }

    /// The default branch as far as is known without asking. It is never what a fresh start goes by.
    pub fn known_default(&self, remote: &str) -> Result<Option<String>> {
        if let Some(branch) = self.config.default_branch.clone() {
            return Ok(Some(branch));
        }
        let (repo, prefix) = (self.repo()?, format!("refs/remotes/{remote}/"));
        let cloned = || Some(repo.symbolic_target(&format!("{prefix}HEAD"))?.strip_prefix(&prefix)?.to_owned());
        Ok(self.heard()?.read()?.default_branches.remove(remote).or_else(cloned))
    }

    pub fn hear_default(&self, remote: &str, branch: &str) -> Result<()> {
        let repository = self.repo()?.common_dir.clone();
        self.heard()?.update(|heard| {
            heard.repository = repository;
            heard.default_branches.insert(remote.to_owned(), branch.to_owned());
            Ok(())
        })
    }

    fn heard(&self) -> Result<Store<Heard>> {
        Ok(self.kickoff.store(FOLDER, &path_id([&self.repo()?.common_dir])))
    }
}
