//! Telling whether anybody has touched a spare, without reading a file of it.

use std::{
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
    thread,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::SpareRecord;
use crate::{
    Result,
    error::At,
    files::{Unreadable, metadata_hash, walk},
    git::{Registration, Repo},
    project::ProjectContext,
    setup::next_tick,
    worktree::WorktreeUsers,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Fingerprint {
    /// Of every name in the worktree, ignored or not, and every file's inode, size, mode and times.
    pub files: String,
    /// The same for the registration, where submodules keep their repositories.
    registration: String,
    /// Of the index file, and of its entries. An editor that merely looks may rewrite the file.
    index_file: String,
    index_entries: String,
}

/// A sum over the entries that `counts`, which does not depend on the order in which threads find them.
fn hash_tree(root: &Path, counts: impl Fn(&Path, &std::ffi::OsStr) -> bool + Sync) -> Result<String> {
    let sum = AtomicU64::new(0);
    walk(root, Unreadable::Fail, |folder, entry| {
        let name = entry.file_name();
        if !counts(folder, &name) {
            return Ok(false);
        }
        let path = xxh3_64_with_seed(name.as_encoded_bytes(), xxh3_64(folder.as_os_str().as_encoded_bytes()));
        sum.fetch_add(
            if entry.file_type()?.is_dir() { path } else { metadata_hash(&entry.metadata()?, path) },
            Ordering::Relaxed,
        );
        Ok(true)
    })?;
    Ok(format!("{:016x}", sum.into_inner()))
}

pub(super) fn hash_files(worktree: &Path) -> Result<String> {
    hash_tree(worktree, |_, _| true)
}

fn hash_registration(git_dir: &Path) -> Result<String> {
    // `git gc` rewrites logs and reftables. HEAD and the index are checked by their meaning. A submodule's
    // objects are hard links, whose times change when another checkout links or drops them.
    hash_tree(git_dir, |folder, name| {
        !["logs", "objects", "reftable", "FETCH_HEAD"].iter().any(|kept| name == *kept)
            && (name != "index" || folder != Path::new(""))
    })
}

fn index_file(git_dir: &Path) -> Result<String> {
    Ok(format!("{:016x}", metadata_hash(&git_dir.join("index").metadata().at(git_dir)?, 0)))
}

pub(super) fn take_fingerprint(record: &mut SpareRecord, project: &ProjectContext) -> Result<()> {
    let registration = record.location.registration(&project.repo()?.common_dir);
    let index_entries = project.git.index(&record.location.path)?.digest();
    registration.trust_index()?;
    // Let the file system's clock move on, so that any later write shows. Some count in seconds, or in twos.
    if next_tick(&record.location.path)? % 1_000_000_000 == 0 {
        thread::sleep(Duration::from_millis(2_100));
    }
    record.fingerprint = Some(Fingerprint {
        files: hash_files(&record.location.path)?,
        registration: hash_registration(&registration.git_dir)?,
        index_file: index_file(&registration.git_dir)?,
        index_entries,
    });
    Ok(())
}

pub(super) fn is_untouched(record: &SpareRecord, project: &ProjectContext) -> Result<bool> {
    let Some(fingerprint) = &record.fingerprint else { return Ok(false) };
    if !record.belongs_to(project) || WorktreeUsers::any(project.kickoff, &record.location.path)? {
        return Ok(false);
    }
    let repo = Repo::open(&record.location.path)?;
    Ok(repo.head() == record.sha
        && repo.branch().is_none()
        && hash_registration(&repo.git_dir)? == fingerprint.registration
        && (index_file(&repo.git_dir)? == fingerprint.index_file
            || project.git.index(&record.location.path)?.digest() == fingerprint.index_entries)
        && (project.kickoff.drafts.watched.vouches_for(&record.location.path, &fingerprint.files)
            || hash_files(&record.location.path)? == fingerprint.files))
}

/// Whether its `.git` leads nowhere, as when its repository was deleted, cloned again or moved, and all else is as it was.
pub(super) fn is_untouched_orphan(record: &SpareRecord, project: &ProjectContext) -> bool {
    let (Some(fingerprint), path) = (&record.fingerprint, &record.location.path) else { return false };
    let moved =
        project.repo().ok().map(|repo| record.location.registration(&repo.common_dir)).filter(Registration::exists);
    Registration::git_dir_of(path).is_some_and(|git_dir| !git_dir.exists())
        && moved
            .is_none_or(|moved| hash_registration(&moved.git_dir).is_ok_and(|hash| hash == fingerprint.registration))
        && WorktreeUsers::any(project.kickoff, path) == Ok(false)
        && hash_files(path).is_ok_and(|hash| hash == fingerprint.files)
}
