//! Threads that work in a checkout which is not their own.

use std::path::{Path, PathBuf};

use super::{
    Preparation, describe,
    resume::{gone, resume},
};
use crate::{
    Error, ErrorCode, Result,
    protocol::{Strategy, Workspace},
    thread::{Thread, ThreadRecord},
    workspace::find::readable_records,
};

/// Hands over the project's own folder, or another checkout of its repository, untouched.
pub(super) fn share(job: &Preparation, path: Option<&Path>) -> Result<Workspace> {
    let location = &job.project.location;
    let checkout = match path {
        Some(path) => location.checkout_at(path)?,
        None => {
            job.project.repo().ok().and_then(|repo| repo.checkout.clone()).unwrap_or_else(|| location.folder.clone())
        }
    };
    let _entered = job.thread.enter(&checkout)?;
    let record = job.thread.change(|record| {
        job.write_success(record);
        if let Some(intent) = record.intent.as_mut().filter(|_| job.confirmed.current_checkout) {
            intent.strategy = Strategy::CurrentCheckout;
        }
        record.shared_checkout = Some(checkout);
    })?;
    describe(&record).ok_or_else(|| job.thread.no_workspace())
}

pub(super) fn resume_shared(job: &Preparation, checkout: &Path) -> Result<Workspace> {
    let location = &job.project.location;
    let recreated = if checkout.is_dir() { None } else { recreate_for_owner(job, checkout)? };
    let checkout = recreated.as_deref().unwrap_or(checkout);
    if !checkout.is_dir() {
        return Err(gone(checkout));
    }
    let _entered = job.thread.enter(checkout)?;
    // The project's own folder need not be a checkout at all.
    let is_own_folder = location.folder == checkout;
    if !is_own_folder && !location.checkout_at(checkout).is_ok_and(|found| found == checkout) {
        return Err(gone(checkout));
    }
    let record = job.thread.change(|record| {
        job.write_success(record);
        record.shared_checkout = Some(checkout.to_owned());
    })?;
    describe(&record).ok_or_else(|| job.thread.no_workspace())
}

/// Recreates the removed worktree that another thread had at `checkout`, and answers with where it is now.
fn recreate_for_owner(job: &Preparation, checkout: &Path) -> Result<Option<PathBuf>> {
    let kickoff = job.project.kickoff;
    let is_owner = |record: &ThreadRecord| {
        record.was_handed_out() && record.current_worktree().is_some_and(|own| own.location.path == checkout)
    };
    let Some(record) = readable_records(kickoff)?.into_iter().find(is_owner) else { return Ok(None) };
    let owner = Thread::new(kickoff, &record.thread_id)?;
    // Waiting for a second thread's lock could deadlock.
    let Some(owner) = owner.try_lock()? else {
        return Err(Error::new(
            ErrorCode::Conflict,
            format!("Another call is working on {}. Try again.", checkout.display()),
        ));
    };
    let recreated = resume(&owner, &job.project.to_context(), None, None);
    // The owner stays archived. gc keeps the worktree for as long as this thread uses it.
    owner.change(|again| again.released_at_ms = again.released_at_ms.or(record.released_at_ms))?;
    match recreated {
        Ok(workspace) => Ok(Some(workspace.path)),
        Err(error) if error.code == ErrorCode::Cancelled => Err(Error { choices: Vec::new(), ..error }),
        Err(error) => {
            let message =
                format!("{} The thread {:?} could not recreate it: {error}", gone(checkout), record.thread_id);
            Err(gone(checkout).with_message(message))
        }
    }
}
