//! A new worktree's submodules, without those that the user chose to leave out.

use super::Preparation;
use crate::{
    Result,
    git::Sha,
    protocol::{Stage, Warning, WarningKind},
    setup::{SetupPlan, StepKey, wants_submodules},
    thread::{OwnWorktree, SkippedSubmodules},
};

pub(super) fn add_submodules(job: &Preparation, worktree: &mut OwnWorktree, plan: &SetupPlan, sha: &Sha) -> Result<()> {
    let project = job.project;
    if plan.untrusted || !wants_submodules(project, sha, plan.submodules)? {
        project.skip(Stage::Submodules);
        return Ok(());
    }
    // An earlier send's confirmation does not count for this one.
    let some_were_left_out = worktree.warnings.iter().any(|warning| warning.kind == WarningKind::SubmodulesLeftOut);
    if worktree.has_done(&StepKey::files()) && !some_were_left_out {
        return project.stage(Stage::Submodules, |_| Ok(()));
    }
    let (git, tree) = (project.git_tagged(&worktree.location.owner), &worktree.location.path);
    let update = |left_out: &[String]| {
        project.stage(Stage::Submodules, |on_percent| {
            git.update_submodules(project.repo()?, project.git_config()?, tree, plan.submodules, left_out, on_percent)
        })
    };
    let lacking = match &job.confirmed.skip_submodules {
        None => update(&[]).map(|()| None)?,
        Some(SkippedSubmodules::Listed { paths }) => {
            update(paths).map(|()| Some(format!("These submodules are not checked out: {}.", paths.join(", "))))?
        }
        Some(SkippedSubmodules::All) => {
            project.skip(Stage::Submodules);
            Some("The submodules are not checked out.".to_owned())
        }
    };
    worktree.warnings.retain(|warning| warning.kind != WarningKind::SubmodulesLeftOut);
    worktree.warnings.extend(lacking.map(|message| Warning::new(WarningKind::SubmodulesLeftOut, message)));
    Ok(())
}
