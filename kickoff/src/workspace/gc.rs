//! Clearing released workspaces, old spares, and whatever a crash left.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::remove::{UnsavedWork, reasons_to_keep, remove};
use crate::{
    ErrorCode, Kickoff, Result,
    git::Repo,
    locks::LockName,
    project::{Project, ProjectContext, ProjectLocation, fetch_ref_prefix, known_default_commit},
    protocol::{Freshness, WorkspaceKind},
    settings::Context,
    spare::{SPARES_FOLDER, Spare, SpareRecord},
    stamp,
    store::Lock,
    thread::{
        LockedThread, OwnWorktree, State, THREADS_FOLDER, Thread, ThreadRecord, finish_removal, locate_project,
        undo_half_written,
    },
    wire::{apply, display_as_json_name, names, record},
    worktree::{KeepReason, KeepReasonKind},
};

/// What gc did, or would do.
#[apply(record!)]
pub struct GcReport {
    /// False for a preview.
    pub applied: bool,
    /// One for each worktree and each leftover.
    pub entries: Vec<GcEntry>,
}

/// One thing that gc looked at.
#[apply(record!)]
pub struct GcEntry {
    /// What becomes of it.
    pub action: GcAction,
    /// The worktree, or the repository or file in question.
    pub path: PathBuf,
    /// Its thread. A spare has none.
    pub thread_id: Option<String>,
    /// Why it stays.
    pub reasons: Vec<KeepReason>,
    /// The folder of the files that were saved from it.
    pub salvage: Option<PathBuf>,
}

/// What becomes of a [`GcEntry`].
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum GcAction {
    /// It is removed.
    Remove,
    /// It stays.
    Keep,
    /// A crash left it, and it is finished or undone.
    Mend,
}
display_as_json_name!(GcAction);

impl GcEntry {
    fn new(action: GcAction, path: &Path) -> Self {
        Self { action, path: path.to_owned(), thread_id: None, reasons: Vec::new(), salvage: None }
    }

    fn kept(path: &Path, reasons: Vec<KeepReason>) -> Self {
        Self { reasons, ..Self::new(GcAction::Keep, path) }
    }
}

impl Kickoff {
    /// Says what [`apply_gc`](Self::apply_gc) would do, and why each workspace would stay. It changes nothing.
    #[tracing::instrument(skip_all)]
    pub fn preview_gc(&self, context: &Context) -> Result<GcReport> {
        Collector { kickoff: self, context, apply: false }.run()
    }

    /// Removes the released workspaces that are past retention or have no commit of their own, with the checks of
    /// [`remove`](Self::remove). It covers every project, and also clears old spares and mends what a crash left.
    #[tracing::instrument(skip_all)]
    pub fn apply_gc(&self, context: &Context) -> Result<GcReport> {
        Collector { kickoff: self, context, apply: true }.run()
    }
}

struct Collector<'a> {
    kickoff: &'a Kickoff,
    context: &'a Context,
    apply: bool,
}

impl Collector<'_> {
    fn run(&self) -> Result<GcReport> {
        let mut entries = Vec::new();
        let mut note = |path: &Path, thread_id: Option<&str>, outcome: Result<Option<GcEntry>>| {
            let entry = match outcome {
                Err(error) if error.code == ErrorCode::Cancelled => return Err(error),
                Err(error) => Some(GcEntry::kept(path, KeepReason::of(&error))),
                Ok(entry) => entry,
            };
            entries.extend(entry.map(|entry| GcEntry { thread_id: thread_id.map(str::to_owned), ..entry }));
            self.kickoff.control.cancel.check()
        };
        let named = self.context.project.as_deref().and_then(|project| Project::open(self.kickoff, project).ok());
        let mut projects: Vec<ProjectLocation> = Vec::from_iter(named.map(|project| project.location));

        // Spares first, since one that was touched becomes a released workspace.
        for store in self.kickoff.stores::<SpareRecord>(SPARES_FOLDER)? {
            match store.read() {
                Ok(record) => {
                    note(&record.location.path, None, self.spare(&record))?;
                    projects.push(record.project);
                }
                Err(error) => note(store.path(), None, Err(error))?,
            }
        }
        for store in self.kickoff.stores::<ThreadRecord>(THREADS_FOLDER)? {
            match store.read() {
                Ok(record) => {
                    if let Some(worktree) = record.worktree() {
                        note(&worktree.location.path, Some(&record.thread_id), self.thread(&record, worktree))?;
                    } else if self.apply && is_stale_attempt(&record) {
                        note(store.path(), Some(&record.thread_id), self.forget(&record))?;
                    }
                    projects.push(record.project);
                }
                Err(error) => note(store.path(), None, Err(error))?,
            }
        }
        let repositories: BTreeMap<_, _> =
            projects.iter().filter_map(|location| Some((location.repository.as_deref()?, location))).collect();
        for (repository, location) in repositories {
            note(repository, None, self.fetch_refs(location))?;
        }
        Ok(GcReport { applied: self.apply, entries })
    }

    /// A project layer that the caller passes is about the caller's project alone.
    fn context_for(&self, location: &ProjectLocation) -> Context {
        let mut context = self.context.clone();
        if let Some(layers) = &mut context.layers {
            let named = context.project.as_deref().and_then(|project| Project::open(self.kickoff, project).ok());
            layers.project.take_if(|_| named.is_none_or(|project| project.location.id() != location.id()));
        }
        context
    }

    fn spare(&self, record: &SpareRecord) -> Result<Option<GcEntry>> {
        let context = self.context_for(&record.project);
        let project = ProjectContext::reopen(self.kickoff, &record.project, context.layers.as_ref())?;
        if record.location.owner.is_empty()
            || (record.is_usable(&project) && project.repo().is_ok() && record.location.path.exists())
        {
            return Ok(None);
        }
        let Some(spare) = Spare::lock(&project, record)? else { return Ok(None) };
        if self.apply {
            spare.retire()?;
        }
        // If it was touched, it is listed again as a workspace.
        Ok((!self.apply || !record.location.path.exists())
            .then(|| GcEntry::new(GcAction::Remove, &record.location.path)))
    }

    fn thread(&self, record: &ThreadRecord, worktree: &OwnWorktree) -> Result<Option<GcEntry>> {
        let stays = |kind, message| Some(GcEntry::kept(&worktree.location.path, vec![KeepReason::new(kind, message)]));
        let needs_mending =
            |own: &OwnWorktree| own.state().is_half_written() || matches!(own.state(), State::Removing { .. });
        // The entry of a worktree that gc has nothing to do about.
        let left_alone = |record: &ThreadRecord, own: &OwnWorktree| match record.released_at_ms {
            _ if needs_mending(own) => None,
            _ if own.is_removed() => Some(None),
            None => Some(stays(KeepReasonKind::NotReleased, "Its thread is not archived.")),
            Some(_) => None,
        };
        if let Some(entry) = left_alone(record, worktree) {
            return Ok(entry);
        }
        let (thread, context) = (Thread::new(self.kickoff, &record.thread_id)?, self.context_for(&record.project));
        let Some(thread) = thread.try_lock()? else {
            return Ok(stays(KeepReasonKind::Held, "Another call is working on it."));
        };
        // It may have been resumed while gc was busy with others.
        let record = thread.read()?;
        let Some(worktree) = record.worktree() else { return Ok(None) };
        match left_alone(&record, worktree) {
            Some(entry) => Ok(entry),
            None if needs_mending(worktree) => self.mend(&thread, &context, worktree),
            None => self.collect(&thread, &context, &record, worktree.clone()),
        }
    }

    fn mend(&self, thread: &LockedThread, context: &Context, worktree: &OwnWorktree) -> Result<Option<GcEntry>> {
        let mut entry = GcEntry::new(GcAction::Mend, &worktree.location.path);
        if self.apply {
            undo_half_written(thread, context.layers.as_ref())?;
            entry.salvage =
                finish_removal(thread, &locate_project(thread, context)?)?.and_then(|removed| removed.salvage);
            // A removal that had not begun is taken up again.
            let record = thread.read()?;
            if let Some(worktree) = record.worktree().filter(|own| !own.is_removed() && record.released_at_ms.is_some())
            {
                return self.collect(thread, context, &record, worktree.clone());
            }
        }
        Ok(Some(entry))
    }

    fn collect(
        &self,
        thread: &LockedThread,
        context: &Context,
        record: &ThreadRecord,
        mut worktree: OwnWorktree,
    ) -> Result<Option<GcEntry>> {
        let path = worktree.location.path.clone();
        let project = match self.apply {
            true => locate_project(thread, context)?,
            false => ProjectContext::reopen(self.kickoff, &record.project, context.layers.as_ref())?,
        };
        let vanished = project.repo().is_err() && !path.exists();
        if !vanished && !is_due(&project, record, &worktree)? {
            let message = "It has commits that the default branch lacks, and was archived recently.";
            return Ok(Some(GcEntry::kept(&path, vec![KeepReason::new(KeepReasonKind::WithinRetention, message)])));
        }
        if self.apply {
            let salvage = remove(thread, context, UnsavedWork::Keep)?.salvage;
            return Ok(Some(GcEntry { salvage, ..GcEntry::new(GcAction::Remove, &path) }));
        }
        let reasons = if vanished { Vec::new() } else { reasons_to_keep(thread, &project, &mut worktree)? };
        Ok(Some(if reasons.is_empty() { GcEntry::new(GcAction::Remove, &path) } else { GcEntry::kept(&path, reasons) }))
    }

    fn forget(&self, record: &ThreadRecord) -> Result<Option<GcEntry>> {
        let thread = Thread::new(self.kickoff, &record.thread_id)?;
        if let Some(thread) = thread.try_lock()?
            && is_stale_attempt(&thread.read()?)
        {
            thread.delete_record()?;
        }
        Ok(None)
    }

    /// Clears the refs that killed fetches left.
    fn fetch_refs(&self, location: &ProjectLocation) -> Result<Option<GcEntry>> {
        let context = self.context_for(location);
        let project = ProjectContext::reopen(self.kickoff, location, context.layers.as_ref())?;
        let Ok(repo) = project.repo() else { return Ok(None) };
        let prefix = fetch_ref_prefix(self.kickoff);
        let (left, locks) = (repo.refs_under(&prefix)?, repo.ref_locks_under(&prefix)?);
        if (left.is_empty() && locks.is_empty())
            || Lock::try_exclusive(&LockName::Fetching(&repo.common_dir).path(self.kickoff))?.is_none()
        {
            return Ok(None);
        }
        // No other program writes these names.
        for lock in locks.iter().filter(|_| self.apply) {
            let _ = std::fs::remove_file(lock);
        }
        for name in left.iter().filter(|_| self.apply) {
            project.git.finish_fetch(repo, Some(name), None);
        }
        Ok(Some(GcEntry::new(GcAction::Mend, &repo.common_dir)))
    }
}

/// Whether a record holds only the offer of a start that failed a week ago or more.
fn is_stale_attempt(record: &ThreadRecord) -> bool {
    record.path().is_none()
        && record.intent.is_some()
        && stamp::now_ms().saturating_sub(record.created_at_ms) > 7 * 86_400_000
}

/// Whether a released worktree is past retention, or has no commit that the default branch lacks.
fn is_due(project: &ProjectContext, record: &ThreadRecord, worktree: &OwnWorktree) -> Result<bool> {
    let released_for = stamp::now_ms().saturating_sub(record.released_at_ms.unwrap_or(i64::MAX));
    if u64::try_from(released_for).is_ok_and(|released_for| released_for >= project.settings.retention_ms) {
        return Ok(true);
    }
    let repo = project.repo()?;
    let head = match Repo::open_git_dir(&worktree.location.registration(&repo.common_dir).git_dir) {
        Ok(own) => own.head(),
        Err(_) => worktree.branch.name.as_ref().and_then(|name| name.tip(repo)),
    };
    let Some(head) = head else { return Ok(!worktree.location.path.exists()) };
    // The tracking ref may lag behind the commit that the thread began with.
    let fresh = record.intent.as_ref().is_some_and(|intent| intent.strategy.kind() == WorkspaceKind::FreshWorktree);
    let began = worktree.base.as_ref().filter(|base| fresh && base.freshness == Freshness::Fetched);
    let default = Vec::from_iter(known_default_commit(project)?.into_iter().chain(began.map(|base| base.sha.clone())));
    repo.reaches(&default, &head)
}
