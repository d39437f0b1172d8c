//! The states of a thread's own worktree, and the changes between them.

use serde::{Deserialize, Serialize};

use crate::{protocol::SetupOutcome, worktree::Removal};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "StoredState", into = "StoredState")]
pub(crate) enum State {
    /// Its files are being written for the first time. After a crash it is deleted, and so is its branch.
    Creating,
    /// Its files are being written again after a removal. After a crash it is deleted, and its branch stays.
    Recreating,
    /// Its files are there, and a hook or setup has yet to succeed. A record that names no state is in this one, since
    /// nothing in it is deleted or handed out unchecked.
    #[default]
    SettingUp,
    /// It was verified and handed out.
    Ready,
    /// Its removal is decided. After a crash that is finished, or dropped if nothing has moved yet.
    Removing { removal: Box<Removal>, before: Box<State> },
    /// Kickoff has removed it. Resuming recreates it from its branch.
    Removed,
}

/// What changes a [`State`].
#[derive(Debug)]
pub(crate) enum Event {
    /// The files are complete, so a failure from here on keeps them.
    FilesWritten,
    /// The last check before handing it out has passed.
    Verified(SetupOutcome),
    /// Its teardown is about to run, so it is not ready again until setup has.
    TeardownBegan,
    /// It is about to be renamed out of the way.
    RemovalDecided(Box<Removal>),
    /// It could not be renamed, or a crash came first.
    RemovalDropped,
    /// Its files and its registration are deleted.
    RemovalFinished,
    /// A resume begins to write its files again.
    RecreationBegan,
    /// That failed, and what it wrote is deleted.
    RecreationUndone,
    /// It was recorded as removed while its disk was away, and is back.
    FoundAgain,
}

impl State {
    /// Whether nobody can have worked in the files, which may be incomplete.
    pub fn is_half_written(&self) -> bool {
        matches!(self, Self::Creating | Self::Recreating)
    }

    /// `None` if the event cannot happen in this state.
    pub(super) fn after(self, event: Event) -> Option<Self> {
        use {Event::*, State::*};
        Some(match (self, event) {
            (Creating | Recreating | SettingUp, FilesWritten)
            | (SettingUp | Ready, TeardownBegan)
            | (Removed, FoundAgain) => SettingUp,
            (Creating | Recreating | SettingUp, Verified(_)) => Ready,
            (before @ (SettingUp | Ready), RemovalDecided(removal)) => Removing { removal, before: Box::new(before) },
            (Removing { before, .. }, RemovalDropped) => *before,
            (Removing { .. }, RemovalFinished) | (Recreating, RecreationUndone) => Removed,
            (Removed, RecreationBegan) => Recreating,
            _ => return None,
        })
    }
}

/// A [`State`] as the stored format spells it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredState {
    phase: Phase,
    removal: Option<Box<Removal>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Phase {
    Building,
    Rebuilding,
    #[default]
    Finishing,
    Ready,
    Removed,
}

impl From<StoredState> for State {
    fn from(stored: StoredState) -> Self {
        let state = match stored.phase {
            Phase::Building => Self::Creating,
            Phase::Rebuilding => Self::Recreating,
            Phase::Finishing => Self::SettingUp,
            Phase::Ready => Self::Ready,
            Phase::Removed => Self::Removed,
        };
        match stored.removal {
            Some(removal) => Self::Removing { removal, before: Box::new(state) },
            None => state,
        }
    }
}

impl From<State> for StoredState {
    fn from(state: State) -> Self {
        let phase = match state {
            State::Creating => Phase::Building,
            State::Recreating => Phase::Rebuilding,
            State::SettingUp => Phase::Finishing,
            State::Ready => Phase::Ready,
            State::Removed => Phase::Removed,
            State::Removing { removal, before } => return Self { removal: Some(removal), ..Self::from(*before) },
        };
        Self { phase, removal: None }
    }
}
