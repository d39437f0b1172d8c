//! Changing several refs in one step, and the config that belongs to a branch.

use std::collections::BTreeMap;

use super::{Git, Repo, Sha, fields};
use crate::{ErrorCode, Result};

impl Git {
    /// Points each ref at its commit. `note` goes into their reflogs.
    pub fn set_refs(&self, repo: &Repo, refs: &[(String, &Sha)], note: &str) -> Result<()> {
        if refs.is_empty() {
            return Ok(());
        }
        self.transaction(repo, refs.iter().map(|(name, sha)| format!("update {name}\0{sha}\0")).collect(), note)
    }

    /// Gives the commit of `from` the name `to` instead, if `from` is still at `sha` and there is no `to`.
    pub fn move_ref(&self, repo: &Repo, [from, to]: [&str; 2], sha: &Sha, note: &str) -> Result<()> {
        self.transaction(repo, vec![format!("create {to}\0{sha}"), format!("delete {from}\0{sha}")], note)
    }

    fn transaction(&self, repo: &Repo, commands: Vec<String>, note: &str) -> Result<()> {
        // Without `start` and `commit`, git would apply the first half of what a killed caller wrote.
        let commands = ["start".to_owned()].into_iter().chain(commands).chain(["commit".to_owned()]);
        let update =
            self.in_repo(repo).args(["update-ref", "--no-deref", "--create-reflog", "-m", note, "-z", "--stdin"]);
        update.input(commands).succeed(ErrorCode::StorageFailed, "update the refs").map(drop)
    }

    /// The repository's own `branch.NAME.*` entries, by their last part.
    pub fn branch_config(&self, repo: &Repo, branch: &str) -> Result<BTreeMap<String, String>> {
        let listing = self.in_repo(repo).args(["config", "--local", "--list", "-z"]);
        let listing = listing.succeed(ErrorCode::StorageFailed, "read git's config")?;
        let entry = |entry: &[u8]| {
            let (key, value) = str::from_utf8(entry).ok()?.split_once('\n')?;
            let (section, name) = key.rsplit_once('.')?;
            (section.strip_prefix("branch.") == Some(branch)).then(|| (name.to_owned(), value.to_owned()))
        };
        Ok(fields(&listing).filter_map(entry).collect())
    }

    pub fn set_branch_config(&self, repo: &Repo, branch: &str, name: &str, value: &str) -> Result<()> {
        let set = self.in_repo(repo).args(["config", "--local", "--", &format!("branch.{branch}.{name}"), value]);
        set.succeed(ErrorCode::StorageFailed, "write git's config").map(drop)
    }

    pub fn delete_branch_config(&self, repo: &Repo, branch: &str) -> Result<()> {
        let delete = self.in_repo(repo).args(["config", "--local", "--remove-section", &format!("branch.{branch}")]);
        delete.succeed(ErrorCode::StorageFailed, "write git's config").map(drop)
    }
}
