//! Deciding what may run for the pinned commit, or stopping to ask the user.

use super::Preparation;
use crate::{
    Error, ErrorCode, Result,
    project::ProjectContext,
    project::{Base, IfMissing},
    protocol::{Decision, SetupOutcome},
    setup::{ApprovalRequest, ProjectSetup, SetupPlan, wants_submodules},
    trust::{ApprovalKey, Approvals, commit_approval_id, is_strangers_commit, mark_stranger},
};

pub(super) fn approved_plan(job: &Preparation, base: &Base) -> Result<SetupPlan> {
    let (project, sha) = (job.project, &base.sha);
    let mut found = ProjectSetup::read(project, sha, IfMissing::Fetch)?;
    if let Some(error) = found.broken.clone().filter(|_| !job.confirmed.skip_setup) {
        return Err(error);
    }
    if !project.repo()?.has_path(sha, &project.location.subfolder)? {
        let folder = project.location.subfolder.display();
        let message = format!("The project's folder `{folder}` is not in {} ({}).", base.name, sha.short());
        return Err(Error::new(ErrorCode::CheckoutFailed, message));
    }
    let is_strangers = is_strangers_commit(project, base, &Approvals::of(project)?)?;
    let plan = if is_strangers {
        mark_stranger(project, sha)?;
        plan_for_stranger(project, base, &mut found, |patterns| Ok(job.included(patterns)?.paths.len()))?
    } else {
        SetupPlan::new(project, sha, &found)?
    };
    match plan.undecided.clone() {
        _ if job.confirmed.skip_setup => Ok(plan.without_setup()),
        Some(request) => Err(job.approval_request.get_or_init(|| request).error()),
        None => Ok(plan),
    }
}

/// The plan for a stranger's commit. `count_copies` says how many files some suggested patterns would copy.
pub(crate) fn plan_for_stranger(
    project: &ProjectContext,
    base: &Base,
    found: &mut ProjectSetup,
    count_copies: impl Fn(&[String]) -> Result<usize>,
) -> Result<SetupPlan> {
    let (sha, id) = (&base.sha, commit_approval_id(&base.sha));
    // Approval of the commit covers its command, for that commit alone.
    found.assume_approved();
    let plan = SetupPlan::new(project, sha, found)?;
    if Approvals::of(project)?.decision(&id) == Some(Decision::Approved) {
        return Ok(plan);
    }
    let copies = count_copies(&plan.include)?;
    let filters = project.git_config()?.filters_that_run_files_of(project.repo()?, sha);
    let exposure = [
        filters.first().map(|name| format!("run a file of it through your filter `{name}`")),
        project.git_config()?.has_post_checkout().then(|| "run your post-checkout hook".to_owned()),
        wants_submodules(project, sha, plan.submodules)?.then(|| "fetch its submodules".to_owned()),
        (copies > 0).then(|| format!("copy in {copies} of your ignored files")),
        (!plan.script.steps.is_empty()).then(|| "run setup".to_owned()),
    ];
    let exposure = exposure.into_iter().flatten().collect::<Vec<_>>().join(", ");
    if exposure.is_empty() {
        return Ok(SetupPlan { untrusted: true, ..plan });
    }
    let message = format!(
        "No branch or tag of yours or the remote's has {} ({}), so it is a stranger's code. Kickoff would {exposure}.",
        base.name,
        sha.short()
    );
    let keys = vec![ApprovalKey { folder: project.location.subfolder.clone(), id, source: None }];
    let undecided = Some(ApprovalRequest { keys, sha: sha.clone(), commands: plan.script.commands(), message });
    Ok(SetupPlan { untrusted: true, outcome: SetupOutcome::Skipped, undecided, ..plan })
}
