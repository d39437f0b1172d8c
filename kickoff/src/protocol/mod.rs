//! What a client and an environment say to each other about a new thread. None of it needs git.

mod approval;
#[cfg_attr(not(feature = "workspace"), allow(dead_code, reason = "a client reads reasons, and makes none"))]
pub(crate) mod keep_reason;
mod plan;
mod progress;
mod request;
mod workspace;

pub use self::{
    approval::{Decision, ProjectFileItem, ProjectFileItemKind, ProjectFileReview},
    keep_reason::{KeepReason, KeepReasonKind},
    plan::{Blocker, Plan, PlannedStep, Warning, WarningKind},
    progress::{Progress, Stage, StageStatus},
    request::{Request, read_request},
    workspace::{ColdReason, Freshness, SetupOutcome, Workspace, WorkspaceState},
};
#[cfg(feature = "workspace")]
pub(crate) use crate::settings::validate_branch;
pub use crate::{
    choice::{Choice, ChoiceKind},
    settings::draft::{Draft, Strategy, WorkspaceKind},
};
