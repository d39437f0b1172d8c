//! The worktree that belongs to a thread.

use serde::{Deserialize, Serialize};

use super::{Event, State};
use crate::{
    Error, ErrorCode, Result,
    project::Base,
    protocol::{ColdReason, SetupOutcome, Warning},
    setup::{AheadRuns, PreparedFiles, StepKey},
    worktree::{ThreadBranch, WorktreeLocation},
};

/// Its state is private, and only a [`LockedThread`](super::LockedThread) can change or store it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OwnWorktree {
    #[serde(rename = "plot")]
    pub location: WorktreeLocation,
    #[serde(flatten)]
    state: State,
    #[serde(flatten)]
    pub branch: ThreadBranch,
    /// The commit that it was made at. A spare that was set aside has none.
    pub base: Option<Base>,
    /// Whether it was a spare.
    pub warm: bool,
    /// Why it was not.
    pub cold_reason: Option<ColdReason>,
    /// The steps that ran in it as a spare. Only the call that claimed it needs them.
    #[serde(skip)]
    pub ahead: AheadRuns,
    /// What preparation made, changed or copied in it.
    pub prepared: PreparedFiles,
    /// The first of its ten ports.
    pub port: Option<u16>,
    /// Where its setup ran, from its root. Absent means the project's folder.
    pub setup_folder: Option<std::path::PathBuf>,
    /// What the agent lacks in it.
    pub warnings: Vec<Warning>,
    /// A stranger's commit that the user has not approved. Nothing is run in it or copied to it.
    pub untrusted: bool,
    /// The steps after the checkout that need not run again.
    pub done: Vec<StepKey>,
    /// What became of setup when it was last handed out.
    setup: Option<SetupOutcome>,
}

impl OwnWorktree {
    /// A worktree of which nothing exists yet.
    pub fn planned(location: WorktreeLocation, branch: ThreadBranch) -> Self {
        Self { location, branch, state: State::Creating, ..Self::default() }
    }

    /// A worktree whose files are there, and which nothing has verified.
    pub fn found_at(location: WorktreeLocation) -> Self {
        Self { location, state: State::SettingUp, ..Self::default() }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.state, State::Ready)
    }

    pub fn is_removed(&self) -> bool {
        matches!(self.state, State::Removed)
    }

    /// `None` if it was never handed out.
    pub fn setup(&self) -> Option<SetupOutcome> {
        self.setup
    }

    pub fn has_done(&self, step: &StepKey) -> bool {
        self.done.contains(step)
    }

    /// Marks the processes of the step that is next, and not the servers that earlier steps left running.
    pub fn step_tag(&self) -> String {
        format!("{}-{}", self.location.owner, self.done.len())
    }

    pub(super) fn apply(&mut self, event: Event) -> Result<()> {
        let outcome = if let Event::Verified(outcome) = event { Some(outcome) } else { None };
        if let Event::TeardownBegan = event {
            self.done = vec![StepKey::hook(), StepKey::files()];
        }
        let impossible = format!("A worktree that is {:?} cannot take the change {event:?}.", self.state);
        self.state = self
            .state
            .clone()
            .after(event)
            .ok_or_else(|| Error::new(ErrorCode::Internal, format!("{impossible:.300}")))?;
        self.setup = outcome.or(self.setup);
        Ok(())
    }
}
