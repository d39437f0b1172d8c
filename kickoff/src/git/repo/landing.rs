//! Telling whether the default branch has a branch's work, by merge, rebase or squash.
//!
//! All of it is read in process, so it needs no `git merge-tree`, and writes no object.

use std::{collections::HashMap, path::PathBuf, slice};

use git2::{FileMode, MergeFileInput, Oid};

use super::{Repo, history::Move, sha, unreadable};
use crate::{Result, git::Sha};

/// A larger file counts as landed only if it is the same on both sides.
const MOST_MERGED_BYTES: usize = 8 << 20;

/// How a commit stands to the default branch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Landing {
    /// How many of its commits the default branch lacks. A squash or a rebase does not lower this.
    pub ahead: usize,
    /// It has commits of its own, and the default branch has all that they change.
    pub landed: bool,
}

/// A file's blob and mode in one commit, if it is there.
type Version = Option<(Oid, i32)>;

/// What a branch does to one file.
struct FileChange {
    path: PathBuf,
    before: Version,
    after: Version,
    /// Whether each version that was looked at has the change. Most commits leave the file alone.
    verdicts: HashMap<Version, bool>,
}

impl Repo {
    /// Compares `tip` with the `default` branch's commit. `log` is the reflog of the tip's branch.
    pub fn landing(&self, tip: &Sha, default: &Sha, log: &[Move]) -> Result<Landing> {
        let ahead = self.count_beyond(tip, slice::from_ref(default), usize::MAX)?;
        let landed =
            if ahead == 0 { self.has_own_commits(tip, default, log)? } else { self.has_changes(default, tip)? };
        Ok(Landing { ahead, landed })
    }

    /// Tells a branch that was merged from one that has only followed the default branch, which reaches both.
    fn has_own_commits(&self, tip: &Sha, default: &Sha, log: &[Move]) -> Result<bool> {
        // After a fast-forward, only the reflog knows who made the commits.
        let made: Vec<_> = log
            .iter()
            .filter(|entry| entry.made_commit() && self.has_commit(&entry.to))
            .map(|entry| entry.to.clone())
            .collect();
        let dropped = self.commits_beyond(&made, slice::from_ref(tip))?;
        if made.iter().any(|commit| !dropped.contains(commit)) {
            return Ok(true);
        }
        if log.first().is_some_and(|first| first.to == *tip && first.note.starts_with("kickoff: created")) {
            return Ok(false);
        }
        // The commits were made elsewhere, or the reflog has expired. A merge leaves them off the first-parent line.
        let later: std::collections::BTreeSet<_> =
            self.commits_beyond(slice::from_ref(default), slice::from_ref(tip))?.into_iter().collect();
        let mut line = std::iter::successors(Some(default.clone()), |commit| self.parents(commit).into_iter().next());
        Ok(line.find(|commit| !later.contains(commit)).as_ref() != Some(tip))
    }

    /// Whether some commit of the default branch has every change of `tip`, and they were not all reverted since.
    fn has_changes(&self, default: &Sha, tip: &Sha) -> Result<bool> {
        let mut tip = tip.clone();
        let mut changes = self.file_changes(default, &tip)?;
        // Merging the default branch back in after a squash leaves no difference, so the work is before that merge.
        while changes.is_empty() {
            let [first, _, ..] = &self.parents(&tip)[..] else { return Ok(false) };
            tip = first.clone();
            changes = self.file_changes(default, &tip)?;
        }
        let is_absent = |change: &FileChange| {
            self.entry(default, &change.path).is_ok_and(|now| self.includes(now, change.after, change.before))
        };
        if changes.iter().all(is_absent) {
            return Ok(false);
        }
        let later = self.commits_beyond(slice::from_ref(default), slice::from_ref(&tip))?;
        Ok(later.iter().any(|commit| {
            let missing = changes.iter_mut().position(|change| !self.has_change(commit, change));
            // What this commit lacks, the next one most likely lacks too.
            missing.inspect(|index| changes.swap(0, *index)).is_none()
        }))
    }

    /// What `tip` changes since it left the default branch.
    fn file_changes(&self, default: &Sha, tip: &Sha) -> Result<Vec<FileChange>> {
        let base = self.oid(default).and_then(|default| self.inner().merge_base(default, self.oid(tip)?));
        let base = match base {
            Err(cause) if cause.code() == git2::ErrorCode::NotFound => return Ok(Vec::new()),
            base => sha(base.map_err(unreadable)?),
        };
        let change = |path: PathBuf| {
            let (before, after) = (self.entry(&base, &path)?, self.entry(tip, &path)?);
            Ok(FileChange { path, before, after, verdicts: HashMap::new() })
        };
        self.changes(&base, tip)?.into_iter().map(|found| change(found.path)).collect()
    }

    /// What a partial clone has not fetched has no change.
    fn has_change(&self, commit: &Sha, change: &mut FileChange) -> bool {
        let Ok(found) = self.entry(commit, &change.path) else { return false };
        *change.verdicts.entry(found).or_insert_with(|| self.includes(found, change.before, change.after))
    }

    /// Whether merging the step from `before` to `after` into `found` would change nothing.
    fn includes(&self, found: Version, before: Version, after: Version) -> bool {
        // Where a file became a folder or the reverse, the files in the folder are changes of their own.
        let [found, before, after] =
            [found, before, after].map(|version| version.filter(|(_, mode)| *mode != i32::from(FileMode::Tree)));
        if found == after || found == before {
            return found == after;
        }
        let (Some(found), Some(before), Some(after)) = (found, before, after) else { return false };
        let has_mode = before.1 == after.1 || found.1 == after.1;
        has_mode
            && (before.0 == after.0
                || found.0 == after.0
                || self.merges_to_itself(found.0, before.0, after.0).is_some())
    }

    fn merges_to_itself(&self, found: Oid, before: Oid, after: Oid) -> Option<()> {
        let inner = self.inner();
        let text = |id| {
            let (size, _) = inner.odb().ok()?.read_header(id).ok()?;
            inner.find_blob(Some(id).filter(|_| size <= MOST_MERGED_BYTES)?).ok().filter(|blob| !blob.is_binary())
        };
        let blobs = [text(before)?, text(found)?, text(after)?];
        let [ancestor, ours, theirs] = blobs.each_ref().map(|blob| {
            let mut input = MergeFileInput::new();
            input.content(blob.content());
            input
        });
        let merged = git2::merge_file(&ancestor, &ours, &theirs, None).ok()?;
        (merged.is_automergeable() && merged.content() == blobs[1].content()).then_some(())
    }
}
