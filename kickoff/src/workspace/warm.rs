//! Working ahead of Send, and the upkeep after it.

use crate::{
    Kickoff, Result,
    project::ProjectContext,
    settings::Context,
    spare::{Commit, Warmed, claimed_marker, warm_spares},
    wire::{apply, record},
    worktree::Trash,
};

/// What [`Kickoff::upkeep`] did.
#[apply(record!)]
pub struct Upkeep {
    /// What came of replacing the project's spare, if a send had claimed it.
    pub spare: Option<Warmed>,
}

impl Kickoff {
    /// Fetches the default branch, and returns once the project has a spare at that commit. Call it when a draft opens.
    ///
    /// It runs the approved installs, and the steps that are marked as warm. A send that arrives meanwhile waits for
    /// this work and takes it over, so do not cancel it at Send. If the fetch fails, the last known commit serves.
    #[tracing::instrument(skip_all)]
    pub fn warm(&self, context: &Context) -> Warmed {
        ProjectContext::of(self, context)
            .map_or_else(|error| Warmed::Failed { error }, |project| warm_spares(&project, Commit::Latest))
    }

    /// Does the work that nobody should wait for. Call it in the background after a send or a removal.
    ///
    /// It deletes the files of removed worktrees, of any project. What it cannot delete, gc reports.
    ///
    /// If a send has claimed the spare of the context's project, this makes the next one, without fetching. A project
    /// that was never warmed gets none.
    #[tracing::instrument(skip_all)]
    pub fn upkeep(&self, context: &Context) -> Result<Upkeep> {
        for trash in Trash::all(self)? {
            let _ = trash.try_delete(self);
            self.control.cancel.check()?;
        }
        let project = context.project.as_ref().map(|_| ProjectContext::of(self, context)).transpose()?;
        let claimed = project.filter(|project| claimed_marker(project).exists());
        Ok(Upkeep { spare: claimed.map(|project| warm_spares(&project, Commit::LastKnown)) })
    }
}
