//! Clearing released workspaces, old spares, and whatever a crash left.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    prepare::undo_building,
    project::{Place, Project},
    record::{self, Phase, Record, Thread, Tree},
    remove::{KeepReason, KeepReasonKind},
    site::Site,
    spare::{self, Spare, SpareRecord},
};
use crate::{
    ErrorCode, Kickoff, Result,
    git::Repo,
    protocol::{Freshness, WorkspaceKind},
    settings::Context,
    stamp,
    store::Lock,
    wire::{apply, display_as_json_name, names, record},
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
    pub fn preview_gc(&self, context: &Context) -> Result<GcReport> {
        Collector { kickoff: self, context, apply: false }.run()
    }

    /// Removes the released workspaces that are past retention or have no commit of their own, with the checks of
    /// [`remove`](Self::remove). It covers every project, and also clears old spares and mends what a crash left.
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
        let named = self.context.project.as_deref().and_then(|project| Project::open(project).ok());
        let mut places: Vec<Place> = Vec::from_iter(named.map(|project| project.place));

        // Spares first, since one that was touched becomes a released workspace.
        for store in self.kickoff.stores::<SpareRecord>(spare::FOLDER)? {
            match store.read() {
                Ok(record) => {
                    note(&record.plot.path, None, self.spare(&record))?;
                    places.push(record.project);
                }
                Err(error) => note(store.path(), None, Err(error))?,
            }
        }
        for store in self.kickoff.stores::<Record>(record::FOLDER)? {
            match store.read() {
                Ok(record) => {
                    if let Some(tree) = &record.tree {
                        note(&tree.plot.path, Some(&record.thread_id), self.thread(&record, tree))?;
                    } else if self.apply && is_stale_attempt(&record) {
                        note(store.path(), Some(&record.thread_id), self.forget(&record))?;
                    }
                    places.push(record.project);
                }
                Err(error) => note(store.path(), None, Err(error))?,
            }
        }
        let repositories: BTreeMap<_, _> =
            places.iter().filter_map(|place| Some((place.repository.as_deref()?, place))).collect();
        for (repository, place) in repositories {
            note(repository, None, self.landing_refs(place))?;
        }
        Ok(GcReport { applied: self.apply, entries })
    }

    /// A project layer that the caller passes is about the caller's project alone.
    fn context_for(&self, place: &Place) -> Context {
        let mut context = self.context.clone();
        if let Some(layers) = &mut context.layers {
            let named = context.project.as_deref().and_then(|project| Project::open(project).ok());
            layers.project.take_if(|_| named.is_none_or(|project| project.place.id() != place.id()));
        }
        context
    }

    fn spare(&self, record: &SpareRecord) -> Result<Option<GcEntry>> {
        let context = self.context_for(&record.project);
        let site = self.kickoff.site(Project::reopen(&record.project), context.layers.as_ref())?;
        if record.plot.owner.is_empty() || (record.is_usable(&site) && site.repo().is_ok() && record.plot.path.exists())
        {
            return Ok(None);
        }
        let Some(spare) = Spare::lock(&site, record)? else { return Ok(None) };
        if self.apply {
            spare.retire()?;
        }
        // If it was touched, it is listed again as a workspace.
        Ok((!self.apply || !record.plot.path.exists()).then(|| GcEntry::new(GcAction::Remove, &record.plot.path)))
    }

    fn thread(&self, record: &Record, tree: &Tree) -> Result<Option<GcEntry>> {
        let stays =
            |kind, message: &str| Ok(Some(GcEntry::kept(&tree.plot.path, vec![KeepReason::new(kind, message)])));
        let is_half_done =
            |tree: &Tree| tree.removal.is_some() || matches!(tree.phase, Phase::Building | Phase::Rebuilding);
        let is_settled = |record: &Record, tree: &Tree| match () {
            () if is_half_done(tree) => None,
            () if tree.phase == Phase::Removed => Some(Ok(None)),
            () if record.released_at_ms.is_none() => {
                Some(stays(KeepReasonKind::NotReleased, "Its thread is not archived."))
            }
            () => None,
        };
        if let Some(answer) = is_settled(record, tree) {
            return answer;
        }
        let (thread, context) = (self.kickoff.thread(&record.thread_id)?, self.context_for(&record.project));
        let Some(_busy) = thread.try_occupy()? else {
            return stays(KeepReasonKind::Held, "Another call is working on it.");
        };
        // It may have been resumed while gc was busy with others.
        let record = thread.store.read()?;
        let Some(tree) = &record.tree else { return Ok(None) };
        match is_settled(&record, tree) {
            Some(answer) => answer,
            None if is_half_done(tree) => self.mend(&thread, &context, tree),
            None => self.collect(&thread, &context, &record, tree.clone()),
        }
    }

    fn mend(&self, thread: &Thread, context: &Context, tree: &Tree) -> Result<Option<GcEntry>> {
        let mut entry = GcEntry::new(GcAction::Mend, &tree.plot.path);
        if self.apply {
            undo_building(thread, context.layers.as_ref())?;
            entry.salvage = thread.finish_removal(&thread.site(context)?)?.and_then(|removed| removed.salvage);
            // A removal that had not begun is taken up again.
            let record = thread.store.read()?;
            if let Some(tree) =
                record.tree.clone().filter(|tree| tree.phase != Phase::Removed && record.released_at_ms.is_some())
            {
                return self.collect(thread, context, &record, tree);
            }
        }
        Ok(Some(entry))
    }

    fn collect(&self, thread: &Thread, context: &Context, record: &Record, mut tree: Tree) -> Result<Option<GcEntry>> {
        let path = tree.plot.path.clone();
        let site = match self.apply {
            true => thread.site(context)?,
            false => self.kickoff.site(Project::reopen(&record.project), context.layers.as_ref())?,
        };
        let vanished = site.repo().is_err() && !path.exists();
        if !vanished && !is_due(&site, record, &tree)? {
            let message = "It has commits that the default branch lacks, and was archived recently.";
            return Ok(Some(GcEntry::kept(&path, vec![KeepReason::new(KeepReasonKind::WithinRetention, message)])));
        }
        if self.apply {
            return Ok(Some(GcEntry {
                salvage: thread.remove(context, false)?.salvage,
                ..GcEntry::new(GcAction::Remove, &path)
            }));
        }
        let reasons = if vanished { Vec::new() } else { thread.reasons_to_keep(&site, &mut tree)? };
        Ok(Some(if reasons.is_empty() { GcEntry::new(GcAction::Remove, &path) } else { GcEntry::kept(&path, reasons) }))
    }

    fn forget(&self, record: &Record) -> Result<Option<GcEntry>> {
        let thread = self.kickoff.thread(&record.thread_id)?;
        if let Some(_busy) = thread.try_occupy()?
            && is_stale_attempt(&thread.store.read()?)
        {
            thread.store.delete_for_good()?;
        }
        Ok(None)
    }

    /// Clears the refs that killed fetches left.
    fn landing_refs(&self, place: &Place) -> Result<Option<GcEntry>> {
        let context = self.context_for(place);
        let site = self.kickoff.site(Project::reopen(place), context.layers.as_ref())?;
        let Ok(repo) = site.repo() else { return Ok(None) };
        let prefix = self.kickoff.landing_prefix();
        let (left, locks) = (repo.refs_under(&prefix)?, repo.ref_locks_under(&prefix)?);
        if (left.is_empty() && locks.is_empty())
            || Lock::try_exclusive(&self.kickoff.fetching_lock(&repo.common_dir))?.is_none()
        {
            return Ok(None);
        }
        // No other program writes these names.
        for lock in locks.iter().filter(|_| self.apply) {
            let _ = std::fs::remove_file(lock);
        }
        for name in left.iter().filter(|_| self.apply) {
            site.git.settle_fetch(repo, Some(name), None);
        }
        Ok(Some(GcEntry::new(GcAction::Mend, &repo.common_dir)))
    }
}

/// Whether a record holds only the offer of a start that failed a week ago or more.
fn is_stale_attempt(record: &Record) -> bool {
    record.path().is_none()
        && record.intent.is_some()
        && stamp::now_ms().saturating_sub(record.created_at_ms) > 7 * 86_400_000
}

/// Whether a released tree is past retention, or has no commit that the default branch lacks.
fn is_due(site: &Site, record: &Record, tree: &Tree) -> Result<bool> {
    let released_for = stamp::now_ms().saturating_sub(record.released_at_ms.unwrap_or(i64::MAX));
    if u64::try_from(released_for).is_ok_and(|released_for| released_for >= site.config.retention_ms) {
        return Ok(true);
    }
    let repo = site.repo()?;
    let head = match Repo::open_git_dir(&tree.plot.registration(&repo.common_dir).git_dir) {
        Ok(own) => own.head(),
        Err(_) => tree.branch.as_ref().and_then(|branch| repo.commit_of(&format!("refs/heads/{branch}"))),
    };
    let Some(head) = head else { return Ok(!tree.plot.path.exists()) };
    // The tracking ref may lag behind the commit that the thread began with.
    let fresh = record.intent.as_ref().is_some_and(|intent| intent.strategy.kind() == WorkspaceKind::FreshWorktree);
    let began = tree.base.as_ref().filter(|base| fresh && base.freshness == Freshness::Fetched);
    let default = Vec::from_iter(site.known_commit()?.into_iter().chain(began.map(|base| base.sha.clone())));
    repo.reaches(&default, &head)
}
