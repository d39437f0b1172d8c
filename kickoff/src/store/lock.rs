//! File locks that the operating system drops with their process.

// fs4 has no locks for WebAssembly, where only the pure functions are used. These compile there.
#[cfg(target_family = "wasm")]
use std::fs::File as FileExt;
use std::{
    fs::{File, OpenOptions},
    io,
    path::Path,
};

#[cfg(not(target_family = "wasm"))]
use fs4::FileExt;

use super::create_private_dir;
use crate::{Result, error::At};

/// A held lock. Its file stays behind and means nothing by itself.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Lock {
    /// Waits until nobody else holds the lock.
    pub fn exclusive(path: &Path) -> Result<Self> {
        Self::wait(path, FileExt::lock)
    }

    fn wait(path: &Path, lock: fn(&File) -> io::Result<()>) -> Result<Self> {
        let file = open(path)?;
        loop {
            match lock(&file) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome.at(path).map(|()| Self(file)),
            }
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
        let file = open(path)?;
        match lock(&file) {
            Ok(()) => Ok(Some(Self(file))),
            Err(fs4::TryLockError::WouldBlock) => Ok(None),
            Err(fs4::TryLockError::Error(cause)) => Err(cause).at(path),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread has just forked shares the open file.
        let _ = FileExt::unlock(&self.0);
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
