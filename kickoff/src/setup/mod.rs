//! What runs in a new worktree and what is copied into it.

mod include;
mod plan;
mod runner;
mod step_key;

pub(crate) use self::{
    include::IncludedFiles,
    plan::{ApprovalRequest, SetupPlan, wants_submodules},
    runner::ScriptRunner,
    step_key::{StepKey, with_keys},
};
