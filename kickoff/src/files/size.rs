//! Measuring folders.

use std::{
    collections::HashSet,
    fs::Metadata,
    path::PathBuf,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicI64, Ordering},
    },
};

use super::{Unreadable, walk};

/// The bytes of all files that can be seen in the folders. A file with several names counts once.
pub(crate) fn size_of_folders<'a>(folders: impl IntoIterator<Item = &'a PathBuf>) -> i64 {
    let (total, seen) = (AtomicI64::new(0), Mutex::new(HashSet::new()));
    let is_new = |file: &Metadata| {
        shared_identity(file).is_none_or(|id| seen.lock().unwrap_or_else(PoisonError::into_inner).insert(id))
    };
    for folder in folders {
        let _ = walk(folder, Unreadable::PassOver, |_, entry| {
            let file = entry.metadata().ok().filter(|file| !file.is_dir() && is_new(file));
            total.fetch_add(file.map_or(0, |file| file.len() as i64), Ordering::Relaxed);
            Ok(true)
        });
    }
    total.into_inner()
}

/// The device and inode of a file that has more than one name.
#[cfg(unix)]
fn shared_identity(file: &Metadata) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    (file.nlink() > 1).then(|| (file.dev(), file.ino()))
}

/// Windows tells this only of an open file.
#[cfg(not(unix))]
fn shared_identity(_file: &Metadata) -> Option<(u64, u64)> {
    None
}
