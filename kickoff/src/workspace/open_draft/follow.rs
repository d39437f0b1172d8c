//! Keeping the project's spare at the remote's latest commit.

use std::time::{Duration, Instant};

use super::worker::{TICK, Worker};
use crate::{
    ErrorCode,
    drafts::{Backoff, lock, try_lock},
    spare::{SpareWatcher, Warmed},
};

/// The remote is asked no more often than this.
const INTERVAL: Duration = Duration::from_secs(60);
/// Warming that keeps failing, such as a broken install, is tried this rarely in the end.
const LONGEST_INTERVAL: Duration = Duration::from_secs(16 * 60);

/// Runs until the draft is closed. Of a project's drafts one does the work, and another goes on when that one closes.
pub(super) fn follow(worker: &Worker) {
    let (draft, repository) = (worker.draft, &worker.repository);
    // The first fetch then uses that connection, and a hardware key is not asked twice at once.
    while !repository.has_tried_to_connect() && draft.sleep(Duration::from_millis(5)) {}

    let id = worker.project().map(|project| project.location.id()).unwrap_or_default();
    let schedule = repository.schedule(&id, || Backoff::new(INTERVAL, LONGEST_INTERVAL));
    let mut schedule = loop {
        match try_lock(&schedule) {
            Some(schedule) => break schedule,
            None if draft.sleep(TICK) => {}
            None => return,
        }
    };
    let mut watcher = SpareWatcher::new(&draft.kickoff);
    let should_stop = || repository.is_sending() || !draft.sleep(Duration::ZERO);
    let mut pause = Duration::ZERO;
    while draft.sleep(std::mem::replace(&mut pause, TICK)) {
        if repository.has_just_sent() {
            continue;
        }
        let Some(project) = worker.project().ok().filter(|project| !worker.is_idle(project)) else {
            watcher.stop();
            continue;
        };
        let warmed = schedule.is_due(Instant::now()).then(|| draft.kickoff.warm(&draft.context));
        match &warmed {
            // The next draft starts at once.
            Some(Warmed::Failed { error }) if error.code == ErrorCode::Cancelled => return,
            Some(Warmed::Failed { .. }) => schedule.failed(Instant::now()),
            Some(_) => schedule.succeeded(Instant::now(), INTERVAL),
            None => {}
        }
        watcher.keep_up(&project, &should_stop);
        if warmed.is_some() {
            lock(&draft.state).warmed = warmed;
        }
    }
}
