//! Deciding what may run for the pinned commit, or stopping to ask the user.

use super::Preparation;
use crate::{
    Error, ErrorCode, Result,
    project::{Base, ProjectFile},
    protocol::SetupOutcome,
    setup::{ApprovalRequest, SetupPlan, wants_submodules},
    text::redact,
    trust::{Approvals, Decision, commit_approval_id, is_strangers_commit},
};

pub(super) fn approved_plan(job: &Preparation, base: &Base) -> Result<SetupPlan> {
    let (project, sha) = (job.project, &base.sha);
    let (file, passed_over) = match ProjectFile::fetch_and_read(project, sha) {
        Err(error) if error.code == ErrorCode::InvalidProjectFile && job.confirmed.skip_setup => {
            (ProjectFile::default(), true)
        }
        file => (file?, false),
    };
    if !project.repo()?.has_path(sha, &project.location.subfolder)? {
        let folder = project.location.subfolder.display();
        let message = format!("The project's folder `{folder}` is not in {} ({}).", base.name, sha.short());
        return Err(Error::new(ErrorCode::CheckoutFailed, message));
    }
    let mut approvals = Approvals::of(project)?;
    let mut plan = SetupPlan::new(project, sha, &file, &approvals)?;
    if is_strangers_commit(project, base, &approvals)? {
        // Approval of the commit covers its command, for that commit alone.
        if let Some(question) = plan.undecided {
            approvals.decide(&[question.id], Decision::Approved);
            plan = SetupPlan::new(project, sha, &file, &approvals)?;
        }
        let id = commit_approval_id(sha);
        if approvals.decision(&id) != Some(Decision::Approved) {
            plan = plan_for_stranger(job, plan, id, base)?;
        }
    }
    match plan.undecided.clone() {
        _ if passed_over => Ok(SetupPlan { outcome: SetupOutcome::Skipped, ..plan.without_setup() }),
        _ if job.confirmed.skip_setup => Ok(plan.without_setup()),
        Some(question) => Err(job.approval_request.get_or_init(|| question).error()),
        None => Ok(plan),
    }
}

fn plan_for_stranger(job: &Preparation, plan: SetupPlan, id: String, base: &Base) -> Result<SetupPlan> {
    let (project, sha) = (job.project, &base.sha);
    Approvals::store(project).update(|approvals| {
        if !approvals.strangers.contains(sha) {
            approvals.strangers.push(sha.clone());
        }
        Ok(())
    })?;
    let copies = job.included()?.paths.len();
    let exposure = [
        project.git_config()?.has_post_checkout().then(|| "run your post-checkout hook".to_owned()),
        wants_submodules(project, sha, plan.submodules)?.then(|| "fetch its submodules".to_owned()),
        (copies > 0).then(|| format!("copy in {copies} of your ignored files")),
        (!plan.steps.is_empty()).then(|| "run setup".to_owned()),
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
    let commands = plan.steps.iter().map(|step| redact(&step.command).into_owned()).collect();
    let undecided = Some(ApprovalRequest { id, sha: sha.clone(), commands, message });
    Ok(SetupPlan { untrusted: true, outcome: SetupOutcome::Skipped, undecided, ..plan })
}
