//! Dropping what is left of a thread: its saved files, and its record.

use std::path::PathBuf;

use crate::{
    Error, ErrorCode, Kickoff, Result,
    files::delete_folder,
    settings::Context,
    thread::{
        LockedThread, Thread, clear_registration, finish_removal, locate_project, locate_worktree, undo_half_written,
    },
    wire::{apply, record},
    worktree::{Presence, Trash},
};

/// A thread whose record is gone, and whose id is free.
#[apply(record!)]
pub struct Forgotten {
    /// Its id.
    pub thread_id: String,
    /// Its branch, if that is on the branch list. It stays.
    pub branch: Option<String>,
    /// The refs that keep its commits, and first the tip of a branch that gc took off the branch list. They stay.
    pub saved_refs: Vec<String>,
}

impl Kickoff {
    /// Drops the record of a thread that has no worktree of its own any more, and frees its id.
    ///
    /// It fails with `Conflict` while the thread has a worktree, a hold or salvage.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn forget(&self, thread_id: &str, context: &Context) -> Result<Forgotten> {
        Thread::with(self, thread_id, |thread| forget(thread.lock()?, context))
    }

    /// Deletes the files that were saved from a thread's worktree, and answers with their folders.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn delete_salvage(&self, thread_id: &str) -> Result<Vec<PathBuf>> {
        Thread::with(self, thread_id, |thread| {
            let thread = thread.lock()?;
            let folders: Vec<_> = thread.read()?.kept_salvage().cloned().collect();
            folders.iter().try_for_each(|folder| delete_folder(folder))?;
            // The folders stay listed, since a removal that is unfinished may yet save something there.
            thread.change(|record| record.build_output.clear()).map(|_| folders)
        })
    }
}

pub(super) fn forget(thread: LockedThread, context: &Context) -> Result<Forgotten> {
    let refuse =
        |message: String| Err(Error::new(ErrorCode::Conflict, format!("The thread was not forgotten. {message}")));
    undo_half_written(&thread, context.layers.as_ref())?;
    let project = locate_project(&thread, context)?;
    finish_removal(&thread, &project)?;
    let Some(no_hold) = thread.exclude_holds()? else {
        return refuse("An agent's turn or background job is running in it.".to_owned());
    };
    if let Some(mut own) = thread.read()?.into_worktree().filter(|own| !own.is_removed()) {
        // Nothing else can clear a thread whose place somebody else's folder has taken.
        if locate_worktree(&project.location, &mut own) != Presence::Foreign {
            return refuse(format!("Remove its worktree first: {}.", own.location.path.display()));
        }
        clear_registration(&thread, &project, &mut own)?;
    }

    let record = thread.read()?;
    record.salvage.iter().try_for_each(|salvage| Trash::delete_of(thread.kickoff, salvage))?;
    if let Some(folder) = record.kept_salvage().next() {
        let message = format!("Files were saved from it in {}. Take what you need, and delete them.", folder.display());
        return refuse(message).map_err(|error: Error| error.with("salvage", folder.to_string_lossy()));
    }
    let branch = record.worktree().map(|own| &own.branch).zip(project.repo().ok());
    let forgotten = Forgotten {
        thread_id: thread.id.to_string(),
        branch: branch.and_then(|(branch, repo)| Some(branch.listed(repo)?.0.to_string())),
        saved_refs: record.all_saved_refs(),
    };
    thread.delete_record()?;
    no_hold.delete();
    Ok(forgotten)
}
