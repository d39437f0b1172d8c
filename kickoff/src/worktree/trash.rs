//! The files of removed worktrees, which nobody needs to wait for.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::mpsc,
};

use serde::{Deserialize, Serialize};

use super::Salvage;
use crate::{
    Kickoff, Result,
    files::{Disposable, Unreadable, changed_ns, delete_folder, exists, modified_ns, walk},
    locks::LockName,
    store::{Lock, Store, Version},
};

pub(crate) const TRASH_FOLDER: &str = "trash";

/// A worktree that was renamed out of the way, and from which all that the inspection listed has been saved.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Trash {
    version: Version,
    pub path: PathBuf,
    /// Where to save what was written after the inspection began.
    salvage: PathBuf,
    inspected_ns: i64,
    disposable: Vec<String>,
}

/// A removal's trash and its salvage folder go by one name.
fn name_of(salvage: &Path) -> &str {
    salvage.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

impl Trash {
    pub(super) fn new(path: &Path, salvage: &Path, inspected_ns: i64, disposable: &[String]) -> Self {
        let (path, salvage, disposable) = (path.to_owned(), salvage.to_owned(), disposable.to_owned());
        Self { path, salvage, inspected_ns, disposable, ..Self::default() }
    }

    fn store(kickoff: &Kickoff, salvage: &Path) -> Store<Self> {
        kickoff.store(TRASH_FOLDER, name_of(salvage))
    }

    pub(super) fn save(self, kickoff: &Kickoff) -> Result<()> {
        Self::store(kickoff, &self.salvage).update(|stored| {
            *stored = self;
            Ok(())
        })
    }

    /// Whether the removal with this salvage folder has files left, some of which may yet be saved.
    pub fn is_pending(kickoff: &Kickoff, salvage: &Path) -> bool {
        exists(Self::store(kickoff, salvage).path())
    }

    /// Deletes the files of the removal with this salvage folder, or waits for the call that is doing so.
    pub fn delete_of(kickoff: &Kickoff, salvage: &Path) -> Result<()> {
        if !Self::is_pending(kickoff, salvage) {
            return Ok(());
        }
        let lock = LockName::Trash(name_of(salvage)).path(kickoff);
        Self::delete(kickoff, salvage, kickoff.control.cancel.poll(|| Lock::try_exclusive(&lock))?)
    }

    /// All that waits to be deleted. A record that cannot be read is left to `recover`.
    pub fn all(kickoff: &Kickoff) -> Result<Vec<Self>> {
        let records = kickoff.stores::<Self>(TRASH_FOLDER)?.into_iter().filter_map(|store| store.read().ok());
        Ok(records.filter(|trash| !name_of(&trash.salvage).is_empty()).collect())
    }

    /// Deletes it, unless another call is doing so. Answers whether this call did.
    pub fn try_delete(&self, kickoff: &Kickoff) -> Result<bool> {
        let lock = Lock::try_exclusive(&LockName::Trash(name_of(&self.salvage)).path(kickoff))?;
        lock.map_or(Ok(false), |lock| Self::delete(kickoff, &self.salvage, lock).map(|()| true))
    }

    fn delete(kickoff: &Kickoff, salvage: &Path, lock: Lock) -> Result<()> {
        let store = Self::store(kickoff, salvage);
        let trash = store.read()?;
        // Whatever a record says, nothing else is ever deleted this way.
        if trash.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".removing-")) {
            let deleted = trash.delete_files(kickoff);
            kickoff.control.cancel.check().and(deleted)?;
        }
        store.delete_for_good()?;
        lock.delete();
        Ok(())
    }

    /// Deletes the files, but for what somebody wrote after the inspection began.
    fn delete_files(&self, kickoff: &Kickoff) -> Result<()> {
        if !self.path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            return Ok(());
        }
        let (disposable, cancel) = (Disposable::new(&self.disposable)?, &kickoff.control.cancel);
        let (found_tool_folder, tool_folders) = mpsc::channel();
        walk(&self.path, Unreadable::Fail, |folder, entry| {
            cancel.check().map_err(io::Error::other)?;
            let (path, found) = (folder.join(entry.file_name()), entry.metadata()?);
            let is_late = changed_ns(&found) >= self.inspected_ns;
            if found.is_dir() {
                if disposable.is_folder(&self.path, &path) {
                    let _ = found_tool_folder.send(entry.path());
                    return Ok(false);
                }
                // A folder that was moved in has old files in it, and was not modified when it was changed.
                if !(is_late && modified_ns(&found) < self.inspected_ns && !found.permissions().readonly()) {
                    return Ok(true);
                }
            }
            if is_late && !disposable.is_file(&path) && path != Path::new(".git") {
                Salvage(&self.salvage).take(&self.path, &path)?;
            } else {
                // What this cannot delete is tried again below.
                let _ = fs::remove_file(entry.path());
            }
            Ok(false)
        })?;
        // The tools' folders have most of the files, so they are emptied on all cores too.
        for folder in tool_folders.try_iter() {
            walk(&folder, Unreadable::PassOver, |_, entry| {
                cancel.check().map_err(io::Error::other)?;
                Ok(entry.file_type()?.is_dir() || fs::remove_file(entry.path()).is_err())
            })?;
            cancel.check()?;
        }
        delete_folder(&self.path)
    }
}
