//! The last check before a directory is handed out. Nothing else builds a [`Workspace`].

use super::Preparation;
use crate::{
    Error, ErrorCode, Result,
    git::{Repo, Sha},
    project::{BranchName, ProjectContext},
    protocol::{Freshness, SetupOutcome, Workspace, WorkspaceState},
    setup::OwnVariables,
    thread::{Event, OwnWorktree, ThreadRecord},
};

/// Verifies the worktree, records it as ready, and describes it.
pub(super) fn hand_out(
    job: &Preparation,
    mut worktree: OwnWorktree,
    sha: &Sha,
    outcome: SetupOutcome,
) -> Result<Workspace> {
    if let Err(error) = verify(job.project, &mut worktree, sha) {
        return Err(job.keep_after(&mut worktree, error));
    }
    job.project.kickoff.control.cancel.check()?;
    let record =
        job.thread.transition_with(&mut worktree, Event::Verified(outcome), |record| job.write_success(record))?;
    let branch = Repo::branch_at(&worktree.location.registration(&job.project.repo()?.common_dir).git_dir);
    Ok(Workspace { branch, ..describe(&record).ok_or_else(|| job.thread.no_workspace())? })
}

/// Checks that the hook and setup have left the worktree on its branch at `sha`.
fn verify(project: &ProjectContext, worktree: &mut OwnWorktree, sha: &Sha) -> Result<()> {
    let (repository, location) = (&project.repo()?.common_dir, &worktree.location);
    let is_intact = location.is_registered(repository)
        && location.links_to_registration(repository)
        && project.location.within(&location.path).is_dir();
    // A thread that is set up again goes on wherever its agent has left HEAD.
    if is_intact && worktree.setup().is_some() {
        return Ok(());
    }
    let on_branch = |repo: Repo| {
        let current = repo.branch().filter(|_| repo.head().as_ref() == Some(sha))?;
        // The branch may have been renamed, but not left for another.
        let was_left = |own: &BranchName| own.as_str() != current && repo.branch_is_blocked(own.as_str());
        (!worktree.branch.name.as_ref().is_some_and(was_left)).then_some(current)
    };
    let Some(branch) = Repo::open(&location.path).ok().filter(|_| is_intact).and_then(on_branch) else {
        let message = format!("After the hook and setup, the worktree is no longer on its branch at {}.", sha.short());
        return Err(Error::new(ErrorCode::SetupFailed, message));
    };
    worktree.branch.name = Some(BranchName::new(branch));

    Ok(())
}

/// The workspace of a record that has just been verified.
pub(crate) fn describe(record: &ThreadRecord) -> Option<Workspace> {
    let (path, own) = (record.path()?, record.current_worktree());
    let base = own.and_then(|own| own.base.as_ref());
    let shared = record.shared_checkout.as_deref().and_then(|checkout| Repo::open(checkout).ok());
    let setup_folder = own.and_then(|own| own.setup_folder.as_ref()).unwrap_or(&record.project.subfolder);
    let variables = OwnVariables {
        project_root: &record.project.at(setup_folder).folder,
        worktree: path,
        thread_id: Some(&record.thread_id),
        port: own.and_then(|own| own.port),
    };
    Some(Workspace {
        thread_id: record.thread_id.clone(),
        state: WorkspaceState::Ready,
        kind: record.kind(),
        isolated: own.is_some(),
        path: path.to_owned(),
        cwd: record.project.within(path),
        branch: own
            .map_or_else(|| shared.as_ref()?.branch(), |own| own.branch.name.as_ref().map(BranchName::to_string)),
        remote: base.and_then(|base| base.remote.clone()),
        base_ref: base.map(|base| base.name.clone()),
        sha: base.map(|base| base.sha.clone()).or_else(|| shared.as_ref()?.head()).map(|sha| sha.to_string()),
        freshness: base.map_or(Freshness::Local, |base| base.freshness),
        setup: own.and_then(OwnWorktree::setup).unwrap_or(SetupOutcome::None),
        warm: own.is_some_and(|own| own.warm),
        cold_reason: own.and_then(|own| own.cold_reason),
        resumed: false,
        warnings: own.map(|own| own.warnings.clone()).unwrap_or_default(),
        env: variables
            .pairs()
            .into_iter()
            .filter_map(|(name, value)| Some((name.into(), value?.to_string_lossy().into())))
            .collect(),
        salvage: record.kept_salvage().last().cloned(),
    })
}

/// A workspace that the thread had before this call. The remote was not asked now, so its commit is not `fetched`.
pub(crate) fn as_resumed(workspace: Workspace) -> Workspace {
    let freshness = if workspace.freshness == Freshness::Fetched { Freshness::LastKnown } else { workspace.freshness };
    Workspace { resumed: true, freshness, ..workspace }
}
