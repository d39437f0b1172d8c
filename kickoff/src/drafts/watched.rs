//! Spares that are watched while a draft is open, so that a send need not walk their files.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Mutex,
};

use super::lock;
use crate::files::TreeWatch;

/// By the spare's path.
#[derive(Default)]
pub(crate) struct WatchedSpares(Mutex<HashMap<PathBuf, Watched>>);

struct Watched {
    watch: TreeWatch,
    /// The hash of the spare's files, from a walk that began after the watch did.
    hash: String,
}

impl WatchedSpares {
    /// Whether a walk of the spare's files would surely give `hash`.
    pub fn vouches_for(&self, spare: &Path, hash: &str) -> bool {
        lock(&self.0).get_mut(spare).is_some_and(|watched| watched.hash == hash && watched.watch.is_unchanged())
    }

    /// Reads the spare's events. Answers whether it has a watch for `hash` that is still of use.
    pub fn keep_up(&self, spare: &Path, hash: &str) -> bool {
        lock(&self.0).get_mut(spare).is_some_and(|watched| watched.hash == hash && watched.watch.read_events())
    }

    /// How many more files and folders may be watched.
    pub fn room(&self) -> usize {
        TreeWatch::allowance().saturating_sub(lock(&self.0).values().map(|watched| watched.watch.watches()).sum())
    }

    pub fn insert(&self, spare: &Path, watch: TreeWatch, hash: String) {
        // The old one is dropped after the lock, since that is slow.
        let _old = lock(&self.0).insert(spare.to_owned(), Watched { watch, hash });
    }

    pub fn remove(&self, spare: &Path) {
        let _old = lock(&self.0).remove(spare);
    }
}
