//! Ancestry and reflogs.

use super::{Repo, sha, unreadable};
use crate::{Result, git::Sha};

/// One move of a ref.
pub(crate) struct Move {
    pub from: Sha,
    pub to: Sha,
    pub note: String,
}

impl Repo {
    pub fn committed_at_ms(&self, commit: &Sha) -> Option<i64> {
        Some(self.inner().find_commit(self.oid(commit).ok()?).ok()?.time().seconds().saturating_mul(1000))
    }

    /// How many commits `tip` reaches and `others` do not, counting no further than `most`.
    pub fn count_beyond(&self, tip: &Sha, others: &[Sha], most: usize) -> Result<usize> {
        if others.contains(tip) {
            return Ok(0);
        }
        let inner = self.inner();
        let count = inner.revwalk().and_then(|mut walk| {
            walk.push(self.oid(tip)?)?;
            // What is no commit, or is not here, reaches nothing.
            others.iter().for_each(|other| drop(self.oid(other).and_then(|other| walk.hide(other))));
            walk.take(most).try_fold(0, |count, commit| commit.map(|_| count + 1))
        });
        count.map_err(unreadable)
    }

    /// Whether `commit` is one of `tips` or an ancestor of one.
    pub fn reaches(&self, tips: &[Sha], commit: &Sha) -> Result<bool> {
        Ok(self.count_beyond(commit, tips, 1)? == 0)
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
