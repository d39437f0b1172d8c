//! From checked-out files to ready: the hook, submodules, copied files and setup.

use super::{Preparation, report::hand_out, set_up::SetUp, submodules::add_submodules};
use crate::{
    Error, ErrorCode, Result,
    protocol::{ColdReason, SetupOutcome, WarningKind, Workspace},
    setup::{Ports, PreparedFiles, SetupPlan, StepKey},
    thread::OwnWorktree,
};

/// Runs whatever the worktree has not had yet.
pub(super) fn finish(job: &Preparation, mut worktree: OwnWorktree, plan: &SetupPlan) -> Result<Workspace> {
    let start = worktree.base.as_ref().ok_or_else(|| job.thread.no_workspace())?.sha.clone();
    let location = worktree.location.clone();
    let is_new = worktree.state().is_half_written();
    if is_new && !worktree.warm {
        worktree.prepared = PreparedFiles::default();
        worktree.cold_reason.get_or_insert(ColdReason::NoSpare);
    }
    worktree.port = Ports::of(job.project.kickoff).assign(&location.path, worktree.port)?;
    worktree.setup_folder = Some(plan.script.folder.clone());
    let (mut set_up, mut outcome) = (SetUp::new(job, plan, &location, &worktree)?, plan.outcome);

    if !plan.untrusted && !worktree.has_done(&StepKey::hook()) && job.project.git_config()?.has_post_checkout() {
        if job.confirmed.skip_hook || (job.confirmed.skip_setup && !is_new) {
            outcome = SetupOutcome::Skipped;
        } else {
            set_up.run_hook(&mut worktree, &start)?;
        }
    }
    worktree.done.extend((!worktree.has_done(&StepKey::hook())).then(StepKey::hook));
    add_submodules(job, &mut worktree, plan, &start)?;
    let mut blocked = Vec::new();
    if !plan.untrusted {
        set_up.copy_files(&mut worktree)?;
        blocked = set_up.blocked_copies(&start)?;
        worktree.done.extend((!worktree.has_done(&StepKey::files())).then(StepKey::files));
    }
    if !job.project.location.within(&location.path).is_dir() {
        let message = format!("The worktree has no folder `{}`.", job.project.location.subfolder.display());
        return Err(Error::new(ErrorCode::CheckoutFailed, message));
    }
    set_up.run_steps(&mut worktree)?;
    worktree.warnings.retain(|warning| warning.kind == WarningKind::SubmodulesLeftOut);
    worktree.warnings.extend(set_up.warnings(&blocked)?);
    hand_out(job, worktree, &start, outcome)
}
