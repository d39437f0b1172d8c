//! Seeing that a silent git is still downloading.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::command::Invocation;
use crate::{Result, error::At, state::entries};

/// Listing the objects folder takes a few milliseconds, so it is done seldom, and never for a quick fetch.
const LISTING_INTERVAL: Duration = Duration::from_millis(200);

/// The names and sizes of the files that the dumb protocol is downloading.
fn unfinished_files(objects: &Path) -> Vec<(PathBuf, u64)> {
    let folders = entries(objects).unwrap_or_default();
    let files = folders.iter().flat_map(|folder| entries(folder).unwrap_or_default());
    let unfinished = files.filter(|file| file.extension().is_some_and(|extension| extension == "temp"));
    unfinished.filter_map(|file| fs::metadata(&file).ok().map(|found| (file, found.len()))).collect()
}

impl Invocation<'_> {
    /// Counts a growing download as progress, so that the limit on silence does not stop it.
    ///
    /// git prints nothing while it receives a few large objects, fetches a partial clone's missing ones, or uses the
    /// dumb HTTP protocol.
    pub fn watching_downloads(mut self) -> Result<Self> {
        // git copies each pack that it receives to this file, which is emptied at each check.
        let folder = self.process.launcher.scratch.folder()?;
        let path = folder.path().join("pack");
        let trace = File::create(&path).at(&path)?;
        let (objects, mut listed_at, mut listed) = (self.objects.clone(), Instant::now(), Vec::new());
        self.process.made_progress = Some(Box::new(move || {
            let _kept_until_exit = &folder;
            if trace.metadata().is_ok_and(|trace| trace.len() > 0) {
                listed_at = Instant::now();
                return trace.set_len(0).is_ok();
            }
            let Some(objects) = objects.as_ref().filter(|_| listed_at.elapsed() > LISTING_INTERVAL) else {
                return false;
            };
            let before = std::mem::replace(&mut listed, unfinished_files(objects));
            listed_at = Instant::now();
            before != listed
        }));
        Ok(self.env("GIT_TRACE_PACKFILE", path))
    }
}
