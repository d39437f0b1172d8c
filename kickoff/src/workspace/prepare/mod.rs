//! Preparing a thread's workspace, or starting nothing.

mod approval;
mod attempt;
mod branch;
mod checkout;
mod choices;
mod finish;
mod preparation;
mod report;
mod resume;
mod set_up;
mod share;
mod submodules;

use self::preparation::Preparation;
pub(super) use self::{
    approval::plan_for_stranger,
    choices::Situation,
    report::{as_resumed, describe},
};
use crate::{
    CancelToken, Error, ErrorCode, Kickoff, Result,
    parallel::in_parallel,
    project::{BaseSource, Project, ProjectContext, SharedFetch, pin_base},
    protocol::{ChoiceKind, Request, Strategy, Workspace},
    settings::Context,
    stamp,
    thread::{Confirmations, Intent, LockedThread, OwnWorktree, Thread, undo_half_written},
    worktree::WorktreeLocation,
};

impl Kickoff {
    /// Gives a thread its workspace, by default a fresh worktree of the remote's latest default branch.
    ///
    /// Only this call and [`resume`](Self::resume) hand out a directory to start an agent in. A failure starts
    /// nothing, and its [`choices`](Error::choices) say how to go on. Once a workspace has been handed out,
    /// the same thread id yields it again, from any process. Until then each call asks the remote anew.
    #[tracing::instrument(skip_all, fields(thread_id = request.thread_id))]
    pub fn prepare(&self, request: &Request) -> Result<Workspace> {
        let id = request.thread_id.clone().unwrap_or_else(|| stamp::random_hex(8));
        let prepared = Thread::new(self, &id).and_then(|thread| prepare(&thread.lock()?, request));
        prepared.map_err(|error| nothing_started(error, &id))
    }
}

fn prepare(thread: &LockedThread, request: &Request) -> Result<Workspace> {
    let project =
        ProjectContext::new(thread.kickoff, Project::open(thread.kickoff, &request.project)?, request.layers.as_ref())?;
    let _send = thread.kickoff.drafts.begin_send(project.location.repository.as_deref());
    let intent = Intent::of(&project, request)?;
    let mut record = thread.undo_release()?;
    if record.was_handed_out() {
        let context = Context { project: Some(request.project.clone()), layers: request.layers.clone() };
        return resume::resume(thread, &context, request.confirm.as_deref(), Some((&project, &intent)));
    }
    // A token is about the place and the commit. Hosts draw a new branch name at each send.
    if record.project != project.location
        || !record.intent.as_ref().is_some_and(|last| last.strategy == intent.strategy)
    {
        record.offers.clear();
    }
    let confirmed = Confirmations::of(&record, request.confirm.as_deref())?;
    choices::fail_closed(&Preparation::new(&project, thread, intent, confirmed), |job| {
        undo_half_written(thread, request.layers.as_ref())?;
        start(job)
    })
}

fn start(job: &Preparation) -> Result<Workspace> {
    job.project.location.remember(job.project.kickoff);
    let attempt = attempt::keep_if_same_draft(job)?;
    match &job.intent.strategy {
        _ if job.confirmed.current_checkout => share::share(job, None),
        Strategy::CurrentCheckout => share::share(job, None),
        Strategy::ExistingWorktree { path } => share::share(job, Some(path)),
        // git's version is checked while the fetch runs, and explains whatever else went wrong.
        _ => make_worktree(job, attempt).map_err(|error| job.project.git_config().err().unwrap_or(error)),
    }
}

fn make_worktree(job: &Preparation, attempt: Option<OwnWorktree>) -> Result<Workspace> {
    // 1. Validate the repository, and choose names.
    let mut source = attempt::source_of(job, attempt.as_ref())?;
    if let Some(attempt) = attempt {
        let (latest, fetch) = pin_base(job.project, &source)?;
        fetch.into_iter().for_each(SharedFetch::finish);
        match attempt::run_on(job, attempt, &latest)? {
            Some(workspace) => return Ok(workspace),
            None => source = BaseSource::Pinned(latest),
        }
    }
    let branch = branch::choose_branch(job, &source)?;
    let location = WorktreeLocation::choose_named(job.project, job.intent.draft.branch.as_deref())?;
    let mut worktree = OwnWorktree::planned(location, branch);

    // 2. Ask the remote and pin the commit. Meanwhile, do all that does not depend on its answer.
    let fetch_failed = CancelToken::default();
    let (pinned, early) = in_parallel(
        || pin_base(job.project, &source).inspect_err(|_| fetch_failed.cancel()),
        || {
            in_parallel(
                || checkout::work_during_fetch(job, &mut worktree, &source, &fetch_failed),
                || checkout::find_included_early(job, &source),
            )
            .0
        },
    );
    let (base, fetch) = pinned?;

    // 3. Once the commit's code is approved, create the branch and its files.
    let create = || {
        let plan = approval::approved_plan(job, &base)?;
        checkout::check_out(job, &mut worktree, early?, &base, &plan).map(|()| plan)
    };
    let plan = in_parallel(create, || fetch.map(SharedFetch::finish)).0?;

    // 4. Copy the included files. 5. Run setup. 6. Verify, and report.
    finish::finish(job, worktree, &plan)
}

fn nothing_started(error: Error, thread_id: &str) -> Error {
    let message = format!("{} Nothing was started, and your checkout is untouched.", error.message);
    let mut error = Error { message, thread_id: Some(format!("{thread_id:.1024}")), ..error };
    if error.code == ErrorCode::Cancelled && error.choices.is_empty() {
        error.choices.push(ChoiceKind::Retry.into());
    }
    error
}
