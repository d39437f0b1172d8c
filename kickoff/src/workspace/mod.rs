//! Where a thread works: planning and preparing a worktree, and its life until removal.
//!
//! The calls are methods of [`Kickoff`]. This module has the types that they answer with.

mod approval;
mod doctor;
mod exchange;
mod files;
mod gc;
mod guests;
mod hold;
mod include;
mod list;
mod locate;
mod plan;
mod plot;
mod prepare;
mod project;
mod project_file;
mod record;
mod remote;
mod remove;
mod requests;
mod script;
mod site;
mod source;
mod spare;

pub(crate) use self::site::validate_root;
pub use self::{
    approval::{Decision, ProjectFileItem, ProjectFileItemKind, ProjectFileReview},
    doctor::{Connection, Probe},
    gc::{GcAction, GcEntry, GcReport},
    hold::Hold,
    list::{Listing, WorkspaceSummary},
    remove::{KeepReason, KeepReasonKind, Removed},
    requests::{DeferredKind, DeferredRequest, DeferredStatus, TurnOutcome},
    spare::Warmed,
};
pub use crate::git::Transport;
use crate::{Kickoff, Result};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;

impl Kickoff {
    pub(crate) fn recover_workspace_files(&self) -> Result<Vec<std::path::PathBuf>> {
        let set_aside = [
            self.recover_folder::<approval::Approvals>(approval::FOLDER)?,
            self.recover_folder::<guests::GuestBook>(guests::FOLDER)?,
            self.recover_folder::<record::Record>(record::FOLDER)?,
            self.recover_folder::<remote::Heard>(remote::FOLDER)?,
            self.recover_folder::<spare::SpareRecord>(spare::FOLDER)?,
        ];
        Ok(set_aside.concat())
    }
}

/// Runs `aside` on a second thread while `main` runs on this one.
fn overlap<M, A: Send>(main: impl FnOnce() -> M, aside: impl FnOnce() -> A + Send) -> (M, A) {
    std::thread::scope(|scope| {
        let aside = scope.spawn(aside);
        (main(), aside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
