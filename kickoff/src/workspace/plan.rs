//! What sending would do, without network or writes.

use super::{plan_setup::add_setup, prepare::Situation};
use crate::{
    Error, ErrorCode, Kickoff, Result,
    project::{
        BaseSource, BranchName, FetchAhead, Project, ProjectContext, known_default_branch, known_default_commit,
        last_known_base, resolve_source,
    },
    protocol::{Blocker, Plan, Request, Strategy, Warning, WarningKind},
    thread::Thread,
    trust::resolve_strategy,
    worktree::{check_branch_is_free, check_branch_is_unused},
};

/// Local commits are counted no further than this.
const MOST_COUNTED: usize = 100;

impl Kickoff {
    /// Says what [`prepare`](Self::prepare) would do with a request, and what would stop it.
    #[tracing::instrument(skip_all)]
    pub fn plan(&self, request: &Request) -> Result<Plan> {
        let project = &ProjectContext::new(self, Project::open(self, &request.project)?, request.layers.as_ref())?;
        let (strategy, source) = resolve_strategy(project, request.draft.as_ref())?;
        let plan = Plan {
            kind: strategy.kind(),
            source,
            label: strategy.label(None),
            isolated: strategy.is_isolated(),
            sha: known_default_commit(project)?.map(|commit| commit.to_string()),
            setup: Vec::new(),
            copies: Vec::new(),
            spare_ready: false,
            suggestions: Vec::new(),
            warnings: Vec::new(),
            blockers: Vec::new(),
        };
        let mut planner = Planner { project, strategy: &strategy, plan };
        match &strategy {
            Strategy::CurrentCheckout => {
                planner.warn(WarningKind::NotIsolated, "The agent works among your own files.")
            }
            Strategy::ExistingWorktree { path } => {
                planner.warn(WarningKind::NotIsolated, "The agent shares this checkout with whoever else uses it.");
                planner.check(project.location.checkout_at(path));
            }
            _ => planner.worktree(request)?,
        }
        Ok(planner.plan)
    }
}

/// The thread's own branch is no obstacle: a send runs on in its worktree, or replaces that.
fn check_branch(project: &ProjectContext, strategy: &Strategy, request: &Request) -> Result<()> {
    let record = request.thread_id.as_deref().map(|id| Thread::new(project.kickoff, id)?.read()).transpose()?;
    let own = record.as_ref().and_then(|record| record.worktree()?.branch.name.as_ref()).map(BranchName::as_str);
    match (strategy, request.draft.as_ref().and_then(|draft| draft.branch.as_deref())) {
        (Strategy::ExistingBranch { branch }, _) if own != Some(branch) => {
            check_branch_is_unused(project.repo()?, &BranchName::new(branch))
        }
        (_, Some(name)) if own != Some(name) => check_branch_is_free(project, name),
        _ => Ok(()),
    }
}

struct Planner<'a> {
    project: &'a ProjectContext<'a>,
    strategy: &'a Strategy,
    plan: Plan,
}

impl<'a> Planner<'a> {
    fn worktree(&mut self, request: &Request) -> Result<()> {
        let project = self.project;
        self.check(project.git.check_usable(project.repo().ok()));
        let Some(repo) = self.check(project.repo()) else { return Ok(()) };
        self.check(project.workspace_root());
        self.check(check_branch(project, self.strategy, request));
        let Some(source) = self.check(resolve_source(project, self.strategy)) else { return Ok(()) };

        if let (Strategy::FreshWorktree, BaseSource::Remote { remote, .. }) = (self.strategy, &source) {
            let name = known_default_branch(project, remote)?
                .map_or(format!("default branch of {remote}"), |branch| format!("{remote}/{branch}"));
            self.plan.label = self.strategy.label(Some(&name));
            if remote != "upstream"
                && project.settings.remote.is_none()
                && repo.remotes().iter().any(|other| other == "upstream")
            {
                let message =
                    format!("`{remote}` may be a fork: there is an `upstream` too. The `remote` setting chooses.");
                self.warn(WarningKind::UpstreamRemote, &message);
            }
        }
        if let BaseSource::Remote { remote, .. } = &source
            && let Some(message) = FetchAhead::new(project, remote).pause_message()
        {
            self.warn(WarningKind::FetchAheadPaused, &message);
        }
        let Some(known) = last_known_base(project, &source)? else {
            if repo.is_empty_clone() {
                let message = "There is no commit yet, here or on the remote when it was last asked.";
                self.block(Error::new(ErrorCode::NoCommits, message), self.situation());
            }
            return Ok(());
        };
        if let (BaseSource::Remote { .. }, Some(head)) = (&source, repo.head()) {
            let commits = match repo.count_beyond(&head, std::slice::from_ref(&known.sha), MOST_COUNTED).unwrap_or(0) {
                0 => None,
                1 => Some("1 commit".to_owned()),
                MOST_COUNTED => Some(format!("{MOST_COUNTED} or more commits")),
                count => Some(format!("{count} commits")),
            };
            if let Some(commits) = commits {
                let message =
                    format!("Your checkout has {commits} that {} lacks, which the worktree leaves out.", known.name);
                self.warn(WarningKind::LocalCommitsLeftOut, &message);
            }
        }
        for (error, request) in add_setup(project, &known, &mut self.plan)? {
            self.block(error, Situation { approval_request: request.as_ref(), ..self.situation() });
        }
        Ok(())
    }

    fn warn(&mut self, kind: WarningKind, message: &str) {
        self.plan.warnings.push(Warning::new(kind, message));
    }

    fn check<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.block(error, self.situation())).ok()
    }

    fn block(&mut self, error: Error, situation: Situation) {
        self.plan.blockers.push(Blocker { choices: situation.kinds(&error), code: error.code, message: error.message });
    }

    fn situation(&self) -> Situation<'a> {
        Situation { project: self.project, strategy: self.strategy, approval_request: None, was_handed_out: false }
    }
}
