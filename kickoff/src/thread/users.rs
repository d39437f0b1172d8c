//! The other threads that need a worktree to stay.

use std::path::Path;

use super::{DeferredKind, THREADS_FOLDER, Thread, ThreadRecord};
use crate::{
    Result,
    store::set_aside_in,
    worktree::{KeepReason, KeepReasonKind, WorktreeUsers},
};

/// Why other threads need `owner`'s worktree. One whose record `recover` set aside may still work there.
pub(crate) fn other_users(owner: &Thread, worktree: &Path) -> Result<Vec<KeepReason>> {
    let kickoff = owner.kickoff;
    let (mut ids, mut lost_records) = (WorktreeUsers::of(kickoff, worktree)?, Vec::new());
    if WorktreeUsers::set_aside(kickoff, worktree)?.is_some() {
        for store in kickoff.stores::<ThreadRecord>(THREADS_FOLDER)? {
            ids.extend(Some(store.read()?.thread_id).filter(|id| !id.is_empty()));
        }
        lost_records = set_aside_in(&kickoff.own_path(THREADS_FOLDER))?;
        lost_records.retain(|file| !file.with_extension("").exists());
    }

    let mut reasons = Vec::new();
    for id in ids {
        let other = Thread::new(kickoff, &id)?;
        let record = other.read()?;
        if record.path().is_none() {
            lost_records.extend(other.store.set_aside_files()?);
        }
        let works_here =
            other.id != owner.id && record.shared_checkout.as_ref().is_some_and(|path| path.starts_with(worktree));
        if works_here && (record.released_at_ms.is_none() || other.is_held()?) {
            reasons
                .push(KeepReason::new(KeepReasonKind::UsedByAnotherThread, format!("The thread {id:?} works in it.")));
        }
        let target = record.requests.pending(DeferredKind::Switch).and_then(|switch| switch.path.as_ref());
        if target.is_some_and(|target| target.starts_with(worktree)) {
            let message = format!("The thread {id:?} is about to switch to it.");
            reasons.push(KeepReason::new(KeepReasonKind::PendingSwitch, message));
        }
    }
    reasons.extend(lost_records.iter().map(|file| {
        let message = format!(
            "A thread whose record was damaged may work in it. If that thread has ended, delete {}.",
            file.display()
        );
        KeepReason::new(KeepReasonKind::UsedByAnotherThread, message)
    }));
    Ok(reasons)
}
