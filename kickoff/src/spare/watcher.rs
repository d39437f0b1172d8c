//! Watching a project's spares while a draft is open, so that a send can skip the walk of their files.

use std::{
    collections::HashMap,
    path::PathBuf,
    time::{Duration, Instant},
};

use super::{SpareRecord, fingerprint::hash_files};
use crate::{Kickoff, files::TreeWatch, project::ProjectContext};

/// A spare whose watch has failed is walked again after this long. The pause grows by as much with each try.
const RETRY: Duration = Duration::from_secs(10);

/// Its watches end when it is dropped.
pub(crate) struct SpareWatcher<'a> {
    kickoff: &'a Kickoff,
    /// By the spare's path and the hash of its files: when a watch was last started, and how many have been.
    tries: HashMap<(PathBuf, String), (Instant, u32)>,
}

impl<'a> SpareWatcher<'a> {
    pub fn new(kickoff: &'a Kickoff) -> Self {
        Self { kickoff, tries: HashMap::new() }
    }

    /// Watches the spares that the project has now, and no others. A long walk ends early once `should_stop` says so.
    pub fn keep_up(&mut self, project: &ProjectContext, should_stop: &(dyn Fn() -> bool + Sync)) {
        let watched = &self.kickoff.drafts.watched;
        let records = SpareRecord::all(project).unwrap_or_default().into_iter();
        let spares: Vec<_> = records
            .filter_map(|record| Some((record.location.path.clone(), record.fingerprint.as_ref()?.files.clone())))
            .collect();
        for ((path, _), _) in self.tries.extract_if(|spare, _| !spares.contains(spare)) {
            watched.remove(&path);
        }
        for spare in spares {
            let (path, hash) = &spare;
            let (last, count) = self.tries.get(&spare).map_or((None, 0), |&(last, count)| (Some(last), count));
            if watched.keep_up(path, hash) || last.is_some_and(|last| last.elapsed() < RETRY * count) {
                continue;
            }
            watched.remove(path);
            // The walk comes second: what changes after it has begun is an event.
            let watch = TreeWatch::start(path, watched.room(), should_stop);
            if let Some(watch) = watch.filter(|_| hash_files(path).is_ok_and(|found| found == *hash)) {
                watched.insert(path, watch, hash.clone());
            }
            self.tries.insert(spare, (Instant::now(), count + 1));
        }
    }

    pub fn stop(&mut self) {
        self.tries.drain().for_each(|((path, _), _)| self.kickoff.drafts.watched.remove(&path));
    }
}

impl Drop for SpareWatcher<'_> {
    fn drop(&mut self) {
        self.stop();
    }
}
