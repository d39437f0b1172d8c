//! Taking over the worktrees and threads that a user had before Kickoff.

use std::path::Path;

use super::prepare::{as_resumed, describe};
use crate::{
    Error, ErrorCode, Kickoff, Result,
    files::real_folder,
    git::Repo,
    locks::LockName,
    project::{Base, BranchName, Project, ProjectContext},
    protocol::{Draft, Request, SetupOutcome, Strategy, Workspace},
    settings::Context,
    setup::Ports,
    stamp,
    store::Lock,
    thread::{Event, Intent, LockedThread, OwnWorktree, Thread, ThreadRecord},
    trust::{Approvals, is_strangers_commit},
    worktree::{ThreadBranch, WorktreeLocation},
};

impl Kickoff {
    /// Gives a thread a linked worktree that was made without Kickoff, to remove and recreate like its own.
    ///
    /// Nothing in it is changed or run, and its branch is never deleted. A main checkout is `InvalidInput`. A worktree
    /// that is Kickoff's already, or a thread that has another workspace, is `Conflict`. Without an id, one is generated.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn adopt(&self, thread_id: Option<&str>, path: &Path, context: &Context) -> Result<Workspace> {
        let id = thread_id.map_or_else(|| stamp::random_hex(8), str::to_owned);
        Thread::with_any(self, &id, |thread| adopt(&thread.lock()?, path, context))
    }

    /// Gives a thread from before Kickoff whichever checkout of the context's project it works in.
    ///
    /// It [adopts](Self::adopt) a linked worktree that is nobody's. It shares one that is Kickoff's, and the project's own
    /// folder. A thread that has a workspace is resumed, wherever that is by now.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn adopt_or_share(&self, thread_id: &str, path: &Path, context: &Context) -> Result<Workspace> {
        if Thread::with_any(self, thread_id, Thread::read)?.was_handed_out() {
            return self.resume(thread_id, None, context);
        }
        let project = ProjectContext::of(self, context)?;
        let checkout =
            |path: &Path| Repo::discover(path).ok().and_then(|repo| repo.checkout).or(real_folder(path).ok());
        let strategy = if checkout(path) == checkout(&project.location.folder) {
            Strategy::CurrentCheckout
        } else {
            match self.adopt(Some(thread_id), path, context) {
                Err(error) if matches!(error.code, ErrorCode::InvalidInput | ErrorCode::Conflict) => {}
                adopted => return adopted,
            }
            Strategy::ExistingWorktree { path: path.to_owned() }
        };
        let request = Request::new(&project.location.folder).thread(thread_id).strategy(strategy);
        self.prepare(&Request { layers: context.layers.clone(), ..request })
    }
}

fn adopt(thread: &LockedThread, path: &Path, context: &Context) -> Result<Workspace> {
    let project = project_of(thread.kickoff, path, context)?;
    let repo = Repo::open(&project.location.checkout_at(path)?)?;
    let checkout = repo.root();
    let name = repo.git_dir.file_name().and_then(|name| name.to_str()).filter(|_| repo.git_dir != repo.common_dir);
    let refuse = |code, why: &str| Err(Error::new(code, format!("{} {why}.", checkout.display())).with_path(checkout));
    let Some(name) = name else {
        return refuse(ErrorCode::InvalidInput, "is a main checkout, and only a linked worktree can be adopted");
    };
    let location = WorktreeLocation { owner: stamp::random_hex(16), name: name.to_owned(), path: checkout.to_owned() };
    let registration = location.registration(&repo.common_dir);
    if registration.checkout().as_deref() != Some(checkout) {
        return refuse(
            ErrorCode::InvalidInput,
            "is not where git has this worktree. If it was moved, run `git worktree repair` in it",
        );
    }

    // Two threads must not both find it without an owner.
    let lock = LockName::Registering(&repo.common_dir).path(thread.kickoff);
    let _lock = thread.kickoff.control.cancel.poll(|| Lock::try_exclusive(&lock))?;
    let (record, owner) = (thread.read()?, registration.owner());
    let record = match record.current_worktree().filter(|own| own.location.path == checkout && own.is_ready()) {
        // The same call again. A crash may have come between the record and the registration.
        Some(own) if owner.as_ref().is_none_or(|owner| *owner == own.location.owner) => {
            registration.set_owner(&own.location.owner)?;
            return describe(&record).map(as_resumed).ok_or_else(|| thread.no_workspace());
        }
        _ if record.path().is_some() => {
            return refuse(ErrorCode::Conflict, "cannot be adopted by a thread that has another workspace");
        }
        _ if owner.is_some() => return refuse(ErrorCode::Conflict, "belongs to Kickoff already"),
        _ => write_record(thread, &project, &repo, location.clone())?,
    };
    registration.set_owner(&location.owner)?;
    describe(&record).ok_or_else(|| thread.no_workspace())
}

/// The context's project. If that is the worktree itself, or there is none, the same folder of the main checkout.
fn project_of<'a>(kickoff: &'a Kickoff, path: &Path, context: &'a Context) -> Result<ProjectContext<'a>> {
    let named = context.project.as_deref().and_then(|folder| Project::open(kickoff, folder).ok());
    let at_path = Project::open(kickoff, path)?;
    let (repository, root) = at_path.repo().map(|repo| (repo.common_dir.clone(), repo.root().to_owned()))?;
    let project = match named.filter(|named| named.repo().is_ok()) {
        Some(named) if named.repo()?.root() != root => named,
        named => Project::in_repository(kickoff, &named.unwrap_or(at_path).location, &repository),
    };
    ProjectContext::new(kickoff, project, context.layers.as_ref())
}

fn write_record(
    thread: &LockedThread,
    project: &ProjectContext,
    repo: &Repo,
    location: WorktreeLocation,
) -> Result<ThreadRecord> {
    let head = repo.head().ok_or_else(|| Error::new(ErrorCode::NoCommits, "The worktree has no commit yet."))?;
    let branch = repo.branch().map(BranchName::new);
    let base = Base { branch: branch.clone(), ..Base::local(head, branch.as_ref().map_or("HEAD", BranchName::as_str)) };
    let strategy = Strategy::ExistingWorktree { path: location.path.clone() };
    let mut worktree = OwnWorktree::found_at(location);
    worktree.untrusted = is_strangers_commit(project, &base, &Approvals::of(project)?)?;
    (worktree.branch, worktree.base) = (ThreadBranch::existing(branch), Some(base));
    worktree.port = Ports::of(thread.kickoff).assign(&worktree.location.path, None)?;
    project.location.remember(thread.kickoff);
    thread.transition_with(&mut worktree, Event::Verified(SetupOutcome::None), |record| {
        let draft = Draft { strategy: Some(strategy.clone()), branch: None };
        (record.project, record.intent) = (project.location.clone(), Some(Intent { draft, strategy }));
        (record.created_at_ms, record.released_at_ms, record.offers) = (stamp::now_ms(), None, Vec::new());
    })
}
