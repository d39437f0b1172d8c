//! What the user has approved, and which commits are a stranger's.

mod approvals;
mod approved_settings;
mod strangers;

pub use self::approvals::{Decision, ProjectFileItem, ProjectFileItemKind, ProjectFileReview};
pub(crate) use self::{
    approvals::{APPROVALS_FOLDER, Approvals},
    approved_settings::{project_layers, resolve_strategy},
    strangers::{BRANCH_NOTE, commit_approval_id, is_strangers_commit},
};
