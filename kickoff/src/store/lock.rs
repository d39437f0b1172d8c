//! File locks that the operating system drops with their process.

// fs4 has no locks for WebAssembly, where only the pure functions are used. These compile there.
#[cfg(target_family = "wasm")]
use std::fs::File as FileExt;
use std::{
    fs::{File, OpenOptions},
    io,
    path::{Path, PathBuf},
};

#[cfg(not(target_family = "wasm"))]
use fs4::FileExt;
use same_file::Handle;

use super::create_private_dir;
use crate::{Result, error::At};

/// A held lock. Its file stays behind, unless the holder deletes it, and means nothing by itself.
#[derive(Debug)]
pub(crate) struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Waits until nobody else holds the lock.
    pub fn exclusive(path: &Path) -> Result<Self> {
        Self::wait(path, FileExt::lock)
    }

    fn wait(path: &Path, lock: fn(&File) -> io::Result<()>) -> Result<Self> {
        loop {
            let file = open(path)?;
            match lock(&file) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                outcome => outcome.at(path)?,
            }
            if let Some(lock) = Self::unless_deleted(file, path)? {
                return Ok(lock);
            }
        }
    }

    /// The last holder may have deleted the file after this call opened it. Then others lock a new file.
    fn unless_deleted(file: File, path: &Path) -> Result<Option<Self>> {
        let lock = Self { file, path: path.to_owned() };
        let locked = lock.file.try_clone().and_then(Handle::from_file).at(path)?;
        match Handle::from_path(&lock.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            present => Ok((present.at(path)? == locked).then_some(lock)),
        }
    }
}

#[cfg(feature = "workspace")]
impl Lock {
    /// Waits until nobody holds the lock exclusively.
    pub fn shared(path: &Path) -> Result<Self> {
        Self::wait(path, FileExt::lock_shared)
    }

    /// `None` if anybody holds the lock.
    pub fn try_exclusive(path: &Path) -> Result<Option<Self>> {
        Self::attempt(path, FileExt::try_lock)
    }

    /// `None` if somebody holds the lock exclusively.
    pub fn try_shared(path: &Path) -> Result<Option<Self>> {
        Self::attempt(path, FileExt::try_lock_shared)
    }

    fn attempt(path: &Path, lock: fn(&File) -> Result<(), fs4::TryLockError>) -> Result<Option<Self>> {
        loop {
            let file = open(path)?;
            match lock(&file) {
                Ok(()) => {}
                Err(fs4::TryLockError::WouldBlock) => return Ok(None),
                Err(fs4::TryLockError::Error(cause)) => return Err(cause).at(path),
            }
            if let Some(lock) = Self::unless_deleted(file, path)? {
                return Ok(Some(lock));
            }
        }
    }

    /// Deletes the file of an exclusive lock, and then unlocks it.
    pub fn delete(self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread has just forked shares the open file.
        let _ = FileExt::unlock(&self.file);
    }
}

fn open(path: &Path) -> Result<File> {
    create_private_dir(path.parent().unwrap_or(path))?;
    private_file().read(true).write(true).create(true).truncate(false).open(path).at(path)
}

/// Options that create a file which only the user can read.
pub(crate) fn private_file() -> OpenOptions {
    #[allow(unused_mut, reason = "only Unix has modes")]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

#[cfg(all(test, feature = "workspace"))]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::Lock;

    #[test]
    fn a_lock_stays_exclusive_while_its_holders_delete_its_file() {
        let (folder, is_held) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
        let hold = |_| {
            let lock = Lock::exclusive(&folder.path().join("lock")).unwrap();
            assert!(!is_held.swap(true, SeqCst));
            std::thread::yield_now();
            is_held.store(false, SeqCst);
            lock.delete();
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| (0..300).for_each(hold)))));
    }
}
