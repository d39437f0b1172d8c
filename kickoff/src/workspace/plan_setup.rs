//! The part of a plan that says what will run, what will be copied, and whether a spare is ready.

use std::path::Path;

use super::prepare::plan_for_stranger;
use crate::{
    Error, Result,
    project::Base,
    project::{IfMissing, ProjectContext},
    protocol::{Plan, PlannedStep},
    setup::{ApprovalRequest, IncludedFiles, ProjectSetup, SetupPlan, Step},
    spare::{Advance, SpareRecord, Target},
    text::redact,
    trust::{Approvals, is_strangers_commit},
};

/// A plan names so many of the files that will be copied.
const MOST_COPIES: usize = 1000;

/// What would stop a send, and what an approval would cover.
pub(super) type Stop = (Error, Option<ApprovalRequest>);

pub(super) fn add_setup(project: &ProjectContext, base: &Base, plan: &mut Plan) -> Result<Vec<Stop>> {
    let sha = &base.sha;
    let mut found = match ProjectSetup::read(project, sha, IfMissing::Fail) {
        // A partial clone lacks a file of the commit, and a plan fetches nothing.
        Err(error)
            if error
                .detail
                .get("path")
                .and_then(|path| path.as_str())
                .is_some_and(|it| Path::new(it).is_relative()) =>
        {
            return Ok(Vec::new());
        }
        found => found?,
    };
    let setup = if is_strangers_commit(project, base, &Approvals::of(project)?)? {
        // A broken `.worktreeinclude` is a blocker of its own, below.
        plan_for_stranger(project, base, &mut found, |patterns| {
            Ok(IncludedFiles::find(project, patterns).map_or(0, |it| it.paths.len()))
        })?
    } else {
        SetupPlan::new(project, sha, &found)?
    };
    let mut stops: Vec<Stop> = found.broken.iter().map(|error| (error.clone(), None)).collect();
    stops.extend(setup.undecided.iter().map(|request| (request.error(), Some(request.clone()))));

    let suggested = found.items().filter(|approvable| approvable.item.suggested && approvable.is_undecided());
    plan.suggestions = suggested.map(|approvable| approvable.item.clone()).collect();
    plan.warnings.extend(setup.warnings.iter().cloned());
    // The user's own commands are not up for approval, and a plan goes to every client.
    let shown =
        |command: &str| if setup.script.approval.is_some() { command.to_owned() } else { redact(command).into_owned() };
    let planned = |step: Step| PlannedStep {
        name: step.written.name.clone(),
        command: shown(&step.written.command),
        ahead: step.ahead.map(|part| shown(&part.command)),
        is_async: step.written.is_async == Some(true),
    };
    plan.setup = Step::all(&setup.script).into_iter().map(planned).collect();

    match IncludedFiles::find(project, &setup.include) {
        Ok(included) => {
            let repo = project.repo()?;
            let is_tracked = |path: &Path| repo.has_path(sha, path).unwrap_or(false);
            let (blocked, copies): (Vec<_>, Vec<_>) = included.paths.iter().cloned().partition(|path| is_tracked(path));
            let will_have = |path: &Path| is_tracked(path) || copies.iter().any(|copy| copy.starts_with(path));
            plan.warnings.extend(included.warnings(&blocked, will_have));
            plan.copies = copies.iter().take(MOST_COPIES).map(|path| path.to_string_lossy().into_owned()).collect();
            plan.spare_ready = has_ready_spare(project, Target { sha, plan: &setup, included: &included })?;
        }
        Err(error) => stops.push((error, None)),
    }
    Ok(stops)
}

/// It does not look for touches, which takes a walk over every file.
fn has_ready_spare(project: &ProjectContext, target: Target) -> Result<bool> {
    let is_ready = |record: &SpareRecord| {
        record.is_usable(project)
            && record.belongs_to(project)
            && Advance::plan(project, record, target).is_ok_and(|advance| advance.is_some_and(|it| it.has_all_steps))
    };
    Ok(SpareRecord::all(project)?.iter().any(is_ready))
}
