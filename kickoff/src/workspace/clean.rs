//! Clearing whatever has landed, in one call.

use super::{
    GcOptions, GcReport, ProjectLayer,
    project_layers::{ProjectContexts, by_project},
    status::{landing, open_checkout},
};
use crate::{
    ErrorCode, Kickoff, Result,
    project::{ProjectContext, pin_base, resolve_source},
    protocol::Strategy,
    settings::Context,
    thread::{THREADS_FOLDER, ThreadRecord},
    wire::{apply, input, record},
    worktree::DefaultBranch,
};

/// How to clean. Both are passed on to gc.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct CleanOptions {
    /// Leave deleting the removed worktrees' files to `upkeep`.
    pub delete_later: bool,
    /// The settings of the other projects, from a host that stores them itself.
    pub project_layers: Vec<ProjectLayer>,
}

/// What [`Kickoff::clean`] did.
#[apply(record!)]
pub struct Cleaned {
    /// The threads that it released, because their work has landed.
    pub released: Vec<String>,
    /// What gc then did.
    pub gc: GcReport,
}

impl Kickoff {
    /// Fetches the project's default branch, releases its repository's landed threads, and applies gc.
    #[tracing::instrument(skip_all)]
    pub fn clean(&self, options: &CleanOptions, context: &Context) -> Result<Cleaned> {
        let project = ProjectContext::of(self, context)?;
        match resolve_source(&project, &Strategy::FreshWorktree) {
            // Work then lands by a local merge.
            Err(error) if error.code == ErrorCode::NoRemote && project.settings.remote.is_none() => {}
            source => pin_base(&project, &source?)?.1.into_iter().for_each(|fetch| fetch.finish()),
        }

        // gc reports the records that cannot be read.
        let records = self.stores::<ThreadRecord>(THREADS_FOLDER)?.into_iter().filter_map(|store| store.read().ok());
        let is_open = |record: &ThreadRecord| record.released_at_ms.is_none() && record.current_worktree().is_some();
        let records = Vec::from_iter(records.filter(|it| it.belongs_to(&project.location) && is_open(it)));
        let (contexts, mut released) = (ProjectContexts::new(self, context, &options.project_layers), Vec::new());
        for (location, records) in by_project(&records) {
            let context = contexts.of(location);
            let project = ProjectContext::reopen(self, location, context.layers.as_ref())?;
            let default = DefaultBranch::of(&project)?;
            for record in records {
                let landing = landing(&project, &default, record, open_checkout(record).as_ref());
                if landing.is_ok_and(|landing| landing.is_some_and(|landing| landing.landed)) {
                    self.release(&record.thread_id)?;
                    released.push(record.thread_id.clone());
                }
            }
        }
        released.sort();

        let CleanOptions { delete_later, project_layers } = options.clone();
        Ok(Cleaned { released, gc: self.gc(&GcOptions { apply: true, delete_later, project_layers }, context)? })
    }
}
