//! What runs in a new worktree and what is copied into it: finding it, running it, and what it read and wrote.

mod ahead;
mod include;
mod inputs;
mod line;
mod lockfiles;
mod managers;
mod other_tools;
mod plan;
mod ports;
mod prepared;
mod process_groups;
mod recorder;
mod runner;
mod script;
mod sources;
mod step;
mod suggestions;
mod toolchain;
mod variables;
mod watch;

pub(crate) use self::{
    ahead::AheadRuns,
    include::IncludedFiles,
    inputs::FileChange,
    managers::is_lockfile,
    plan::{ApprovalRequest, SetupPlan, wants_submodules},
    ports::Ports,
    prepared::PreparedFiles,
    process_groups::ProcessGroups,
    recorder::Recorder,
    runner::{STEP_HEADING, ScriptRunner},
    script::Script,
    sources::{ProjectSetup, teardown_script},
    step::{AheadPart, Step, StepKey},
    variables::OwnVariables,
    watch::{Written, next_tick},
};
#[cfg(any(test, fuzzing))]
pub(crate) use self::{line::fuzz as fuzz_line, other_tools::fuzz as fuzz_other_tools};
