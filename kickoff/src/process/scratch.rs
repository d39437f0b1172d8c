//! Private folders for files that are needed for a short time.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    Result, stamp,
    state::entries,
    store::{Lock, create_private_dir},
};

/// The folder that holds all scratch folders. Each `NAME` in it is in use for as long as `NAME.lock` is locked.
#[derive(Debug, Clone)]
pub(crate) struct Scratch(PathBuf);

/// A folder that only the user can enter. Dropping it deletes it.
#[derive(Debug)]
pub(crate) struct ScratchFolder {
    path: PathBuf,
    _in_use: Lock,
}

fn lock_of(folder: &Path) -> PathBuf {
    folder.with_extension("lock")
}

impl Scratch {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn folder(&self) -> Result<ScratchFolder> {
        // A new lock file is unlocked for a moment, in which `clear_abandoned` must not see it.
        let _creating = Lock::shared(&lock_of(&self.0))?;
        let path = self.0.join(stamp::random_hex(8));
        let folder = ScratchFolder { _in_use: Lock::exclusive(&lock_of(&path))?, path };
        create_private_dir(&folder.path)?;
        Ok(folder)
    }

    /// Deletes the folders of processes that have died.
    pub fn clear_abandoned(&self) -> Result<()> {
        if !self.0.exists() {
            return Ok(());
        }
        for entry in entries(&self.0)? {
            let path = entry.with_extension("");
            let no_creation = Lock::exclusive(&lock_of(&self.0))?;
            let unused = Lock::try_exclusive(&lock_of(&path))?;
            drop(no_creation);
            drop(unused.map(|lock| ScratchFolder { path, _in_use: lock }));
        }
        Ok(())
    }
}

impl ScratchFolder {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        // What cannot be deleted now is found by the next gc.
        let _ = fs::remove_dir_all(&self.path);
        let _ = fs::remove_file(lock_of(&self.path));
    }
}
