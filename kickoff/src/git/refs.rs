//! Writing refs.

use super::{Git, Repo, Sha};
use crate::{ErrorCode, Result};

impl Git {
    /// Asks git, which searches its packed refs for the prefix. libgit2 would read them all.
    pub fn has_refs_under(&self, repo: &Repo, prefix: &str) -> bool {
        let first = self.in_repo(repo).args(["for-each-ref", "--count=1", "--format=%(refname)", prefix]).run();
        first.is_ok_and(|first| !first.stdout.is_empty())
    }

    /// Creates `name` unless it exists. Unlike `git branch`, this sets no upstream and needs no lock on the config.
    /// `note` is the first entry of its reflog.
    pub fn create_ref(&self, repo: &Repo, name: &str, sha: &Sha, note: &str) -> Result<()> {
        let create = ["update-ref", "--no-deref", "--create-reflog", "-m", note, name, sha.as_str(), ""];
        self.in_repo(repo).args(create).succeed(ErrorCode::CheckoutFailed, &format!("create `{name}`")).map(drop)
    }

    /// Deletes `name`, if it is still at `sha`.
    pub fn delete_ref(&self, repo: &Repo, name: &str, sha: &Sha) -> Result<()> {
        let delete = ["update-ref", "--no-deref", "-d", name, sha.as_str()];
        self.in_repo(repo).args(delete).succeed(ErrorCode::StorageFailed, &format!("delete `{name}`")).map(drop)
    }

    /// Moves the `tracking` ref and deletes the fetch's `temporary` ref, unless another program has locked them.
    pub fn finish_fetch(&self, repo: &Repo, temporary: Option<&str>, tracking: Option<(&str, &Sha)>) {
        let update = tracking.map(|(name, sha)| format!("update {name}\0{sha}\0"));
        let delete = temporary.map(|name| format!("delete {name}\0"));
        let apply = |commands: &[&String]| {
            let transaction =
                self.in_repo(repo).args(["update-ref", "--no-deref", "-m", "kickoff: fetch", "-z", "--stdin"]);
            transaction.input(commands).run().is_ok_and(|output| output.succeeded())
        };
        let commands: Vec<_> = update.iter().chain(&delete).collect();
        if !commands.is_empty() && !apply(&commands) && commands.len() > 1 {
            for command in commands {
                apply(&[command]);
            }
        }
    }
}
