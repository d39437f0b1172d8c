//! One directory and its registration: creating, inspecting and removing it. It knows nothing of threads.

mod advance;
mod branch;
mod inspection;
mod location;
mod presence;
mod removal;
mod unsaved_commits;
mod unsaved_files;
mod users;

pub(crate) use self::{
    advance::reusable_changes,
    branch::{ThreadBranch, check_branch_is_free},
    inspection::Inspection,
    location::WorktreeLocation,
    presence::{Presence, moved_location, register_again},
    removal::Removal,
    users::{USERS_FOLDER, WorktreeUsers, block_removal},
};
pub(crate) use crate::protocol::{KeepReason, KeepReasonKind, keep_reason::kept};
