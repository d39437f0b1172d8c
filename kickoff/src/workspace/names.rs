//! Threads that a person names.
//!
//! A name is the branch name that the thread asked for, so nothing more is stored for it.

use super::{WorkspaceSummary, find::readable_records, list::summary};
use crate::{
    Error, Kickoff, Result,
    files::{path_id, plain_name},
    git::Repo,
    project::Project,
    protocol::{Request, Strategy, Workspace, validate_branch},
    settings::Context,
    thread::{Thread, ThreadRecord},
};

impl Kickoff {
    /// Resumes the thread that has this name in the project's repository, or starts one on a branch of that name.
    ///
    /// The name is free again once the thread's worktree and branch are gone. A draft that differs from the one
    /// that the thread began with is `Conflict`. A branch of that name which is no thread's is `BranchExists`.
    #[tracing::instrument(skip_all)]
    pub fn prepare_named(&self, name: &str, request: &Request) -> Result<Workspace> {
        validate_branch(name)?;
        let draft = request.draft.clone().unwrap_or_default();
        let existing = match &draft.strategy {
            Some(Strategy::ExistingBranch { branch }) => Some(branch),
            _ => None,
        };
        if let Some(other) = existing.or(draft.branch.as_ref()).filter(|branch| *branch != name) {
            return Err(Error::invalid(format!("A thread's name is its branch, so {name} cannot be on {other:.200}.")));
        }
        let project = Project::open(self, &request.project)?;
        let named = if existing.is_some() { request.clone() } else { request.clone().branch(name) };
        if request.thread_id.is_some() {
            return self.prepare(&named);
        }
        match thread_named(self, name, &project)? {
            Some(record) if record.was_handed_out() && (draft.strategy.is_none() || existing.is_some()) => {
                let context = Context { project: Some(request.project.clone()), layers: request.layers.clone() };
                self.resume(&record.thread_id, request.confirm.as_deref(), &context)
            }
            Some(record) => self.prepare(&named.thread(record.thread_id)),
            None => self.prepare(&named.thread(unused_id(self, name, &project)?)),
        }
    }

    /// The workspace that [`prepare_named`](Self::prepare_named) would resume, or `None` if it would start one.
    #[tracing::instrument(skip_all)]
    pub fn named_workspace(&self, name: &str, context: &Context) -> Result<Option<WorkspaceSummary>> {
        let folder = context.project.as_deref().ok_or_else(|| Error::invalid("A name needs a project."))?;
        let record = thread_named(self, name, &Project::open(self, folder)?)?;
        Ok(record.filter(ThreadRecord::was_handed_out).and_then(|record| summary(&record)))
    }
}

/// A thread's id and its present branch serve as its name too. Only threads with a worktree of their own count: a
/// name must never lead into the user's checkout, as `main` would.
fn thread_named(kickoff: &Kickoff, name: &str, project: &Project) -> Result<Option<ThreadRecord>> {
    let Ok(repo) = project.repo() else { return Ok(None) };
    let has_branch =
        |record: &ThreadRecord| summary(record).is_some_and(|it| it.isolated && it.branch.as_deref() == Some(name));
    let mut records = readable_records(kickoff)?;
    records.retain(|record| {
        record.belongs_to(&project.location)
            && (record.name() == Some(name) || record.thread_id == name || has_branch(record))
            && keeps_its_name(record, repo)
    });
    let has_files = |record: &ThreadRecord| record.path().is_some_and(|path| path.is_dir());
    Ok(records.into_iter().min_by_key(|record| (!has_files(record), record.name() != Some(name))))
}

fn keeps_its_name(record: &ThreadRecord, repo: &Repo) -> bool {
    let Some(own) = record.worktree() else { return false };
    let has_files = !own.is_removed() && own.location.path.is_dir();
    // A branch that someone made under the same name afterwards is not the thread's.
    let asked_for_new = record.intent.as_ref().is_some_and(|intent| intent.draft.branch.is_some());
    let is_own = |branch| !asked_for_new || own.branch.created_at(repo, &branch).is_some();
    has_files || (!own.is_removed() && own.setup().is_none()) || own.branch.find(repo).is_ok_and(|(it, _)| is_own(it))
}

/// Not random, so that a second try, or a second process, arrives at the same thread.
fn unused_id(kickoff: &Kickoff, name: &str, project: &Project) -> Result<String> {
    let repository = project.location.repository_key();
    let mut uses = 0;
    loop {
        let digest = path_id([repository, name.as_ref(), uses.to_string().as_ref()]);
        let id = format!("{}-{digest:.8}", plain_name(name).as_deref().unwrap_or("thread"));
        let record = Thread::new(kickoff, &id)?.read()?;
        let is_taken = match project.repo() {
            // Another process may have started it since the search.
            Ok(repo) if record.belongs_to(&project.location) && keeps_its_name(&record, repo) => false,
            _ => record.path().is_some(),
        };
        if !is_taken {
            return Ok(id);
        }
        uses += 1;
    }
}
