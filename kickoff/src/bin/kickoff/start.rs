//! `kickoff new`, `resume`, `adopt` and `warm`.

use std::{
    cell::Cell,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use clap::{Args, Subcommand, ValueHint};
use kickoff::{
    Error, Result,
    protocol::{Draft, Request, Strategy, Workspace},
    workspace::{Warmed, WorkspaceSummary},
};

use crate::{
    approve,
    choices::{Again, until_ready},
    describe_workspace::describe_workspace,
    invocation::Invocation,
    output::Answer,
    progress::with_progress,
    shell, upkeep,
};

#[derive(Subcommand)]
pub enum Command {
    /// Make a ready worktree of the remote's latest default branch, and print where it is
    New(Options),
    /// Check a thread's workspace, and make it again from its branch if it was removed
    Resume {
        #[arg(add = shell::threads())]
        thread: String,
        /// Confirm a choice that the last failure offered
        #[arg(long, value_name = "TOKEN")]
        confirm: Option<String>,
    },
    /// Make a thread of a worktree that git or another tool made. Nothing in it is changed
    Adopt {
        #[arg(value_hint = ValueHint::DirPath)]
        path: PathBuf,
        /// The thread's id [default: a new one]
        #[arg(long, value_name = "ID")]
        thread: Option<String>,
    },
    /// Make a spare worktree, so that the next thread has only the remote to wait for
    Warm,
}

#[derive(Args)]
pub struct Options {
    /// A name for the thread, which is also its branch. A thread that has this name is resumed
    #[arg(conflicts_with_all = ["checkout", "worktree"], add = shell::threads())]
    name: Option<String>,
    /// The thread's id, for programs: the same id gives the same workspace [default: a new one]
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    /// Work in the project's own folder, not isolated
    #[arg(long, conflicts_with_all = ["new_worktree", "worktree", "base", "start_from_origin"])]
    checkout: bool,
    /// Work in a new worktree, whatever the settings say
    #[arg(long)]
    new_worktree: bool,
    /// Share an existing checkout of the same repository
    #[arg(long, value_name = "PATH", value_hint = ValueHint::DirPath)]
    #[arg(conflicts_with_all = ["new_worktree", "base", "start_from_origin"])]
    worktree: Option<PathBuf>,
    /// Work on a branch that exists here or on the remote, in a new worktree
    #[arg(long, value_name = "BRANCH")]
    #[arg(conflicts_with_all = ["checkout", "new_worktree", "worktree", "base", "start_from_origin", "branch"])]
    on: Option<String>,
    /// Start from a branch, tag, commit, HEAD or refs/pull/N/head
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Take the remote's branch of that name, not a local one
    #[arg(long)]
    start_from_origin: bool,
    /// Name the new branch. Unlike NAME, it never resumes a thread
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Confirm a choice that the last failure offered
    #[arg(long, value_name = "TOKEN")]
    confirm: Option<String>,
}

/// What `new`, `run` or `plan` was asked for.
pub struct Asked {
    pub name: Option<String>,
    pub request: Request,
}

impl Options {
    /// Without a name or an id, `--on BRANCH` stands for the thread on that branch, so that the same line resumes it.
    pub fn named_by_branch(self) -> Self {
        Self { name: self.name.or(self.on.clone().filter(|_| self.thread.is_none())), ..self }
    }

    pub fn read(self, invocation: &Invocation) -> Result<Asked> {
        let Self { start_from_origin, .. } = self;
        let strategy = match (self.base, self.worktree, self.on) {
            (Some(base), ..) => Some(Strategy::WorktreeFromRef { base, start_from_origin }),
            (_, Some(path), _) => Some(Strategy::ExistingWorktree { path }),
            (.., Some(branch)) => Some(Strategy::ExistingBranch { branch }),
            _ if self.checkout => Some(Strategy::CurrentCheckout),
            _ => (self.new_worktree || start_from_origin).then_some(Strategy::FreshWorktree),
        };
        let mut request = Request::new(&invocation.project);
        request.thread_id = self.thread.map(|id| invocation.own_or(id)).transpose()?;
        (request.draft, request.confirm) = (Some(Draft { strategy, branch: self.branch }), self.confirm);
        Ok(Asked { name: self.name, request })
    }
}

impl Asked {
    /// `self` or a path. No branch has such a name, so it can only stand for a thread that exists.
    fn reference(&self) -> Option<&str> {
        self.name.as_deref().filter(|name| *name == "self" || name.starts_with('.') || Path::new(name).is_absolute())
    }

    /// The workspace that would be resumed.
    pub fn existing(&self, invocation: &Invocation) -> Option<WorkspaceSummary> {
        match (&self.request.thread_id, &self.name) {
            (Some(id), _) => invocation.find(id).ok().filter(|found| found.thread_id == *id),
            (None, Some(name)) if self.reference().is_some() => invocation.find(name).ok(),
            (None, Some(name)) => invocation.kickoff.named_workspace(name, &invocation.context()).ok()?,
            (None, None) => None,
        }
    }
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Answer> {
    let (workspace, description) = match command {
        Command::New(options) => {
            let started = start(options, invocation)?;
            if started.0.isolated && !started.0.resumed {
                upkeep::in_background(invocation);
            }
            started
        }
        Command::Adopt { path, thread } => {
            let thread = thread.map(|id| invocation.own_or(id)).transpose()?;
            let adopted = invocation.kickoff.adopt(thread.as_deref(), &path, &invocation.context())?;
            let branch = adopted.branch.as_ref().map_or_else(String::new, |branch| format!("\nBranch: {branch}"));
            let description = format!("Adopted: {}\nThread: {}{branch}", adopted.path.display(), adopted.thread_id);
            (adopted, description)
        }
        Command::Resume { thread, confirm } => resume(&invocation.thread_id(&thread)?, confirm, invocation)?,
        Command::Warm => return warm(invocation),
    };
    Answer::new(&workspace, |_| description)
}

/// Answers with the workspace, and what to tell a person about it.
pub fn start(options: Options, invocation: &Invocation) -> Result<(Workspace, String)> {
    let asked = options.read(invocation)?;
    if let Some(thread) = asked.reference() {
        if asked.request.thread_id.is_some() || asked.request.draft != Some(Draft::default()) {
            return Err(Error::invalid(format!("{thread:?} stands for a thread that exists, which takes no options.")));
        }
        return resume(&invocation.thread_id(thread)?, asked.request.confirm.clone(), invocation);
    }
    if invocation.can_ask() && asked.existing(invocation).is_none() {
        approve::ask_about_suggestions(&asked.request, invocation)?;
    }
    let Asked { name, request } = asked;
    let again = if name.is_some() { Again::SameCommand } else { Again::WithThreadId };
    let took = Cell::new(Duration::ZERO);
    let workspace = until_ready(invocation, request.confirm.clone(), &again, |kickoff, next| {
        let (started, mut request) = (Instant::now(), request.clone());
        request.confirm.clone_from(&next.confirm);
        let outcome = match &name {
            Some(name) => kickoff.prepare_named(name, &request),
            None => {
                request.thread_id = request.thread_id.or(next.thread_id.clone());
                kickoff.prepare(&request)
            }
        };
        took.set(started.elapsed());
        outcome
    })?;
    let description = describe_workspace(&workspace, Some(took.get()));
    Ok((workspace, description))
}

fn resume(thread_id: &str, confirm: Option<String>, invocation: &Invocation) -> Result<(Workspace, String)> {
    let workspace = until_ready(invocation, confirm, &Again::SameCommand, |kickoff, next| {
        kickoff.resume(thread_id, next.confirm.as_deref(), &invocation.context())
    })?;
    let description = describe_workspace(&workspace, None);
    Ok((workspace, description))
}

fn warm(invocation: &Invocation) -> Result<Answer> {
    match with_progress(invocation, "making a spare", |kickoff| kickoff.warm(&invocation.context())) {
        Warmed::Failed { error } => Err(error),
        warmed => Answer::new(&warmed, |warmed| match warmed {
            Warmed::Skipped { reason } => format!("No spare is needed. {reason}"),
            _ => "A spare is ready.".to_owned(),
        }),
    }
}
