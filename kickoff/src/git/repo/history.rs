//! Ancestry and reflogs.

use std::{collections::BTreeSet, slice};

use super::{Repo, sha, unreadable, walk};
use crate::{Result, git::Sha};

/// One move of a ref.
pub(crate) struct Move {
    pub from: Sha,
    pub to: Sha,
    pub note: String,
}

impl Move {
    /// Whether git made a new commit for this move, rather than going to one that existed.
    pub fn made_commit(&self) -> bool {
        let verbs = ["commit", "cherry-pick", "revert", "am", "merge", "pull", "rebase"];
        // A rebase with nothing to apply ends on the commit that it began on.
        let only_moved = self.note.to_ascii_lowercase().ends_with(": fast-forward")
            || self.note.ends_with(&format!(" onto {}", self.to))
            || [" (start): ", " (abort): "].iter().any(|step| self.note.contains(step));
        verbs.iter().any(|verb| self.note.starts_with(verb)) && (self.note.starts_with("commit") || !only_moved)
    }
}

impl Repo {
    pub fn committed_at_ms(&self, commit: &Sha) -> Option<i64> {
        Some(self.inner().find_commit(self.oid(commit).ok()?).ok()?.time().seconds().saturating_mul(1000))
    }

    /// Whether the commit is in the repository. A reflog may name one that git has since deleted.
    pub fn has_commit(&self, commit: &Sha) -> bool {
        self.committed_at_ms(commit).is_some()
    }

    /// The commits that `tips` reach and `others` do not, newest first, in time linear in both.
    pub fn commits_beyond(&self, tips: &[Sha], others: &[Sha]) -> Result<Vec<Sha>> {
        let ids = |all: &[Sha]| all.iter().map(|one| self.oid(one)).collect::<Result<Vec<_>, _>>();
        let found = ids(tips).and_then(|tips| walk::beyond(&self.inner(), &tips, &ids(others)?));
        Ok(found.map_err(unreadable)?.into_iter().map(sha).collect())
    }

    /// How many commits `tip` reaches and `others` do not, or `most` if there are more.
    pub fn count_beyond(&self, tip: &Sha, others: &[Sha], most: usize) -> Result<usize> {
        Ok(self.commits_beyond(slice::from_ref(tip), others)?.len().min(most))
    }

    /// The fewest of `tips` that must be kept so that nothing is lost which `others` do not reach.
    pub fn unreached_heads(&self, tips: &[Sha], others: &[Sha]) -> Result<Vec<Sha>> {
        let mut heads = self.commits_beyond(tips, others)?;
        let parents: BTreeSet<_> = heads.iter().flat_map(|commit| self.parents(commit)).collect();
        heads.retain(|commit| !parents.contains(commit));
        Ok(heads)
    }

    pub fn parents(&self, commit: &Sha) -> Vec<Sha> {
        let inner = self.inner();
        let found = self.oid(commit).and_then(|commit| inner.find_commit(commit));
        found.map(|commit| commit.parent_ids().map(sha).collect()).unwrap_or_default()
    }

    /// Whether `commit` is one of `tips` or an ancestor of one.
    pub fn reaches(&self, tips: &[Sha], commit: &Sha) -> Result<bool> {
        Ok(tips.contains(commit) || self.count_beyond(commit, tips, 1)? == 0)
    }

    /// What the refs under these prefixes hold.
    pub fn tips(&self, prefixes: &[&str]) -> Result<Vec<Sha>> {
        let (inner, mut tips) = (self.inner(), Vec::new());
        for prefix in prefixes {
            for found in inner.references_glob(&format!("{prefix}*")).map_err(unreadable)? {
                tips.extend(found.map_err(unreadable)?.target().map(sha));
            }
        }
        tips.sort();
        tips.dedup();
        Ok(tips)
    }

    /// A ref's moves, oldest first.
    pub fn reflog(&self, name: &str) -> Result<Vec<Move>> {
        // libgit2 creates a log that is missing.
        let logged = [&self.git_dir, &self.common_dir].into_iter().any(|dir| dir.join("logs").join(name).exists());
        if !logged && !self.common_dir.join("reftable").exists() {
            return Ok(Vec::new());
        }
        let inner = self.inner();
        let log = inner.reflog(name).map_err(unreadable)?;
        let moves = log.iter().rev().map(|entry| Move {
            from: sha(entry.id_old()),
            to: sha(entry.id_new()),
            note: String::from_utf8_lossy(entry.message_bytes().unwrap_or_default()).into_owned(),
        });
        Ok(moves.collect())
    }
}
