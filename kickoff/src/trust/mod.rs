//! What the user has approved, and which commits are a stranger's.

mod approvals;
mod approved_settings;
mod file_items;
mod strangers;

pub(crate) use self::{
    approvals::{APPROVALS_FOLDER, Approvable, ApprovalKey, Approvals, ItemSource},
    approved_settings::{project_layers, resolve_strategy},
    file_items::file_items,
    strangers::{BRANCH_NOTE, commit_approval_id, is_strangers_commit, mark_stranger},
};
