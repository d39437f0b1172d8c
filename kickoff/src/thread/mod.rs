//! A thread's record as a state machine, which only the holder of the thread's lock can move.

mod confirmations;
mod dispose;
mod handle;
mod id;
mod intent;
mod locate;
mod locked;
mod own_worktree;
mod record;
mod requests;
mod state;
mod users;

pub use self::requests::{DeferredKind, DeferredRequest, DeferredStatus, TurnOutcome};
pub(crate) use self::{
    confirmations::{Confirmations, Offer, SkippedSubmodules},
    dispose::{clear_registration, discard_half_written, dispose, finish_removal, undo_half_written},
    handle::Thread,
    id::ThreadId,
    intent::Intent,
    locate::{DeletedBranch, follow_if_moved, locate_project, locate_worktree, repair_worktree},
    locked::LockedThread,
    own_worktree::OwnWorktree,
    record::{THREADS_FOLDER, ThreadRecord},
    requests::Requests,
    state::{Event, State},
    users::other_users,
};
