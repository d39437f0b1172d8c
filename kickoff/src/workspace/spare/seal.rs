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
    git::Repo,
    workspace::{
        files::{Unreadable, changed_ns, fingerprint, walk},
        site::Site,
    },
};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Seal {
    /// Of every name in the worktree, ignored or not, and every file's inode, size, mode and times.
    files: String,
    /// The same for the registration, where submodules keep their repositories.
    registration: String,
    /// Of the index file, and of its entries. An editor that merely looks may rewrite the file.
    index_file: String,
    index_entries: String,
}

/// A sum over the entries that `counts`, which does not depend on the order in which threads find them.
fn survey(root: &Path, counts: impl Fn(&Path, &std::ffi::OsStr) -> bool + Sync) -> Result<String> {
    let sum = AtomicU64::new(0);
    walk(root, Unreadable::Fail, |folder, entry| {
        let name = entry.file_name();
        if !counts(folder, &name) {
            return Ok(false);
        }
        let path = xxh3_64_with_seed(name.as_encoded_bytes(), xxh3_64(folder.as_os_str().as_encoded_bytes()));
        sum.fetch_add(
            if entry.file_type()?.is_dir() { path } else { fingerprint(&entry.metadata()?, path) },
            Ordering::Relaxed,
        );
        Ok(true)
    })?;
    Ok(format!("{:016x}", sum.into_inner()))
}

fn survey_registration(git_dir: &Path) -> Result<String> {
    // `git gc` rewrites logs and reftables. HEAD and the index are checked by their meaning.
    survey(git_dir, |folder, name| {
        !["logs", "reftable", "FETCH_HEAD"].iter().any(|kept| name == *kept)
            && (name != "index" || folder != Path::new(""))
    })
}

fn index_file(git_dir: &Path) -> Result<String> {
    Ok(format!("{:016x}", fingerprint(&git_dir.join("index").metadata().at(git_dir)?, 0)))
}

impl SpareRecord {
    pub(super) fn seal(&mut self, site: &Site) -> Result<()> {
        let registration = self.plot.registration(&site.repo()?.common_dir);
        let index_entries = site.git.index(&self.plot.path)?.digest();
        registration.trust_index()?;
        // Let the file system's clock move on, so that any later write shows. Some count in seconds, or in twos.
        let coarse = changed_ns(&self.plot.path.metadata().at(&self.plot.path)?) % 1_000_000_000 == 0;
        thread::sleep(Duration::from_millis(if coarse { 2_100 } else { 20 }));
        self.seal = Some(Seal {
            files: survey(&self.plot.path, |_, _| true)?,
            registration: survey_registration(&registration.git_dir)?,
            index_file: index_file(&registration.git_dir)?,
            index_entries,
        });
        Ok(())
    }

    pub(super) fn is_untouched(&self, site: &Site) -> Result<bool> {
        let (Some(seal), repository) = (&self.seal, &site.repo()?.common_dir) else { return Ok(false) };
        if !self.plot.is_registered(repository)
            || !self.plot.points_home(repository)
            || site.kickoff.has_had_guests(&self.plot.path)?
        {
            return Ok(false);
        }
        let repo = Repo::open(&self.plot.path)?;
        Ok(repo.head() == self.sha
            && repo.branch().is_none()
            && survey_registration(&repo.git_dir)? == seal.registration
            && (index_file(&repo.git_dir)? == seal.index_file
                || site.git.index(&self.plot.path)?.digest() == seal.index_entries)
            && survey(&self.plot.path, |_, _| true)? == seal.files)
    }
}
