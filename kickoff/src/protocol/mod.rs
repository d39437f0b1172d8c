//! What a client and an environment say to each other about a new thread. None of it needs git.

mod choice;
mod draft;
mod plan;
mod progress;
mod workspace;

pub(crate) use self::draft::validate_branch;
pub use self::{
    choice::{Choice, ChoiceKind},
    draft::{Draft, Request, Strategy, WorkspaceKind},
    plan::{Blocker, Plan, Warning, WarningKind},
    progress::{Progress, Stage, StageStatus},
    workspace::{Freshness, SetupOutcome, Workspace, WorkspaceState},
};
