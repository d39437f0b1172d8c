//! Working ahead of Send.

use crate::{
    ErrorCode, Kickoff,
    project::ProjectContext,
    settings::Context,
    spare::{Warmed, warm_spares},
};

impl Kickoff {
    /// Returns once the project has a spare at the last known commit. Call it when a draft opens.
    ///
    /// It runs the approved setup steps that have `warmInputs`, at low priority, and asks the remote only if
    /// nothing has ever been fetched.
    #[tracing::instrument(skip_all)]
    pub fn warm(&self, context: &Context) -> Warmed {
        ProjectContext::of(self, context).and_then(|project| warm_spares(&project)).unwrap_or_else(|error| match error
            .code
        {
            ErrorCode::NoCommits | ErrorCode::NoRemote | ErrorCode::AmbiguousRemote => {
                Warmed::Skipped { reason: error.message }
            }
            _ => Warmed::Failed { error },
        })
    }
}
