//! Running a hook or step while recording what it writes.

use std::path::Path;

use super::{
    PreparedFiles,
    prepared::OtherPaths,
    watch::{Watch, Written},
};
use crate::{ErrorCode, Result, project::ProjectContext};

pub(crate) struct Recorder<'a> {
    root: &'a Path,
    checkout: &'a Path,
    /// `None` once nothing can be told apart from other people's work.
    others: Option<OtherPaths>,
}

impl<'a> Recorder<'a> {
    /// For a worktree in which nobody else can have worked yet.
    pub fn for_new(project: &'a ProjectContext, root: &'a Path) -> Result<Self> {
        Ok(Self { root, checkout: project.repo()?.root(), others: Some(OtherPaths::default()) })
    }

    /// For a worktree that an earlier call left, and in which somebody may have changed files since.
    pub fn for_existing(project: &'a ProjectContext, root: &'a Path, prepared: &PreparedFiles) -> Result<Self> {
        let others = prepared.changes_by_others(&project.git, root).ok().map(OtherPaths::from_iter);
        Ok(Self { others, ..Self::for_new(project, root)? })
    }

    /// From now on a step runs beside the agent, and nothing more is recorded.
    pub fn stop(&mut self) {
        self.others = None;
    }

    /// Runs `step`, and answers with what it wrote. A failure to record only means that removal keeps more.
    pub fn run(&self, prepared: &mut PreparedFiles, step: impl FnOnce() -> Result<()>) -> Result<Vec<Written>> {
        let watch = self.begin(prepared);
        let outcome = step();
        let written = watch.and_then(|watch| self.finish(prepared, watch, &outcome));
        outcome.map(|()| written.unwrap_or_default())
    }

    pub(super) fn begin(&self, prepared: &PreparedFiles) -> Option<Watch> {
        prepared.watch(self.root, self.others.as_ref()?).ok()
    }

    /// A step that was killed may have hung for an hour while somebody tried things out beside it.
    pub(super) fn finish(
        &self,
        prepared: &mut PreparedFiles,
        watch: Watch,
        outcome: &Result<()>,
    ) -> Option<Vec<Written>> {
        if outcome.as_ref().is_err_and(|error| matches!(error.code, ErrorCode::Cancelled | ErrorCode::TimedOut)) {
            return None;
        }
        let written = watch.finish().ok()?;
        prepared.record_step(self.root, self.checkout, &written, self.others.as_ref()?).ok().map(|()| written)
    }
}
