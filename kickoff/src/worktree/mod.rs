//! One directory and its registration: creating, inspecting and removing it. It knows nothing of threads.

mod advance;
mod branch;
mod folders;
mod inspection;
mod landing;
mod location;
mod presence;
mod programs;
mod removal;
mod salvage;
mod saved_branch;
mod trash;
mod unsaved_commits;
mod unsaved_files;
mod users;

pub use self::programs::Program;
pub(crate) use self::{
    advance::reusable_changes,
    branch::{ThreadBranch, check_branch_is_free, check_branch_is_unused, users_of_branch},
    inspection::Inspection,
    landing::DefaultBranch,
    location::WorktreeLocation,
    presence::{Presence, link_again, moved_location, register_again},
    programs::Programs,
    removal::Removal,
    salvage::{BuildOutput, SALVAGE_FOLDER, Salvage, restore_submodules},
    saved_branch::{SavedBranch, branches_by_creation_note},
    trash::{TRASH_FOLDER, Trash},
    unsaved_files::is_dirty,
    users::{USERS_FOLDER, WorktreeUsers, block_removal},
};
pub(crate) use crate::protocol::{KeepReason, KeepReasonKind, keep_reason::kept};
