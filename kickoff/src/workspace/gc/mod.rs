//! Clearing released workspaces with their branches, old spares, and whatever a crash left.

mod branches;
mod leftovers;
mod report;
mod threads;

use std::{collections::BTreeMap, path::Path};

pub use self::report::{GcAction, GcEntry, GcKind, GcReport};
use self::threads::ProjectThreads;
use super::{
    KeepReason, ProjectLayer,
    project_layers::{ProjectContexts, by_project},
};
use crate::{
    ErrorCode, Kickoff, Result,
    project::{Project, ProjectContext, ProjectLocation},
    settings::Context,
    spare::{SPARES_FOLDER, Spare, SpareRecord},
    thread::{THREADS_FOLDER, ThreadRecord},
    wire::{apply, input},
};

/// How to run gc.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct GcOptions {
    /// Carry it out. Without this it is a preview, which changes nothing.
    pub apply: bool,
    /// Leave deleting the removed worktrees' files to `upkeep`.
    pub delete_later: bool,
    /// The settings of each project, from a host that stores them itself.
    pub project_layers: Vec<ProjectLayer>,
}

impl Kickoff {
    /// Says what [`apply_gc`](Self::apply_gc) would do, and why each workspace would stay. It changes nothing.
    pub fn preview_gc(&self, context: &Context) -> Result<GcReport> {
        self.gc(&GcOptions::default(), context)
    }

    /// Removes the released workspaces that are past retention, have landed or have no commit of their own, with the
    /// checks of [`remove`](Self::remove). It covers every project, and also clears finished branches and old spares,
    /// and mends what a crash left.
    pub fn apply_gc(&self, context: &Context) -> Result<GcReport> {
        self.gc(&GcOptions { apply: true, ..GcOptions::default() }, context)
    }

    /// [`preview_gc`](Self::preview_gc) or [`apply_gc`](Self::apply_gc), with options.
    #[tracing::instrument(skip_all, fields(apply = options.apply))]
    pub fn gc(&self, options: &GcOptions, context: &Context) -> Result<GcReport> {
        let contexts = ProjectContexts::new(self, context, &options.project_layers);
        let mut report = Report { kickoff: self, entries: Vec::new() };
        let named = context.project.as_deref().and_then(|project| Project::open(self, project).ok());
        let mut projects = Vec::from_iter(named.map(|project| project.location));

        // Spares first, since one that was touched becomes a released workspace.
        for record in report.read_all::<SpareRecord>(SPARES_FOLDER)? {
            let outcome = collect_spare(self, options, &contexts.of(&record.project), &record);
            report.note(GcKind::Spare, &record.location.path, None, outcome)?;
            projects.push(record.project);
        }
        let mut records = report.read_all::<ThreadRecord>(THREADS_FOLDER)?;
        records.sort_by_key(|record| record.created_at_ms);
        for (location, of_project) in by_project(&records) {
            let context = contexts.of(location);
            let threads = ProjectThreads::new(self, options, &context, location, &records);
            of_project.into_iter().try_for_each(|record| threads.collect(record, &mut report))?;
            projects.push(location.clone());
        }

        let repositories: BTreeMap<&Path, &ProjectLocation> =
            projects.iter().filter_map(|location| Some((location.repository.as_deref()?, location))).collect();
        for (repository, location) in repositories {
            let context = contexts.of(location);
            let project = ProjectContext::reopen(self, location, context.layers.as_ref());
            let outcome = project.and_then(|project| leftovers::clear_fetch_refs(&project, options));
            report.note(GcKind::Leftover, repository, None, outcome)?;
        }
        leftovers::clear(self, options, &records, &mut report)?;
        Ok(GcReport { applied: options.apply, entries: report.entries })
    }
}

/// The entries so far. One thing that cannot be cleared does not stop the rest.
struct Report<'a> {
    kickoff: &'a Kickoff,
    entries: Vec<GcEntry>,
}

impl Report<'_> {
    /// A failure becomes an entry that says why the thing stays.
    fn note(
        &mut self,
        kind: GcKind,
        path: &Path,
        thread_id: Option<&str>,
        outcome: Result<Option<GcEntry>>,
    ) -> Result<()> {
        let entry = match outcome {
            Err(error) if error.code == ErrorCode::Cancelled => return Err(error),
            Err(error) => Some(GcEntry { reasons: KeepReason::of(&error), ..GcEntry::new(kind, GcAction::Keep, path) }),
            Ok(entry) => entry,
        };
        self.entries.extend(entry.map(|entry| GcEntry { thread_id: thread_id.map(str::to_owned), ..entry }));
        self.kickoff.control.cancel.check()
    }

    /// The records of one folder that can be read.
    fn read_all<T: serde::Serialize + serde::de::DeserializeOwned + Default>(
        &mut self,
        folder: &str,
    ) -> Result<Vec<T>> {
        let mut records = Vec::new();
        for store in self.kickoff.stores::<T>(folder)? {
            match store.read() {
                Ok(record) => records.push(record),
                Err(error) => self.note(GcKind::Leftover, store.path(), None, Err(error))?,
            }
        }
        Ok(records)
    }
}

fn collect_spare(
    kickoff: &Kickoff,
    options: &GcOptions,
    context: &Context,
    record: &SpareRecord,
) -> Result<Option<GcEntry>> {
    let (project, location) =
        (ProjectContext::reopen(kickoff, &record.project, context.layers.as_ref())?, &record.location);
    let is_whole = || location.path.exists() && location.own_registration(&project.location).is_some();
    if location.owner.is_empty() || (record.is_usable(&project) && is_whole()) {
        return Ok(None);
    }
    let Some(spare) = Spare::lock(&project, record)? else { return Ok(None) };
    if options.apply {
        spare.retire()?;
    }
    // If it was touched, it is listed again as a workspace.
    Ok((!options.apply || !location.path.exists())
        .then(|| GcEntry::new(GcKind::Spare, GcAction::Remove, &location.path)))
}
