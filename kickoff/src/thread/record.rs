//! What is stored about a thread.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{DeferredKind, DeferredRequest, Intent, Offer, OwnWorktree, Requests, State};
use crate::{
    Error, ErrorCode, Result,
    project::ProjectLocation,
    protocol::{Strategy, WorkspaceKind},
    stamp,
    store::Version,
    worktree::BuildOutput,
};

pub(crate) const THREADS_FOLDER: &str = "threads";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ThreadRecord {
    version: Version,
    pub thread_id: String,
    pub project: ProjectLocation,
    /// Absent for a spare that was set aside, which no thread ever asked for.
    pub intent: Option<Intent>,
    pub created_at_ms: i64,
    #[serde(rename = "tree")]
    pub(super) worktree: Option<OwnWorktree>,
    /// The checkout that the thread works in, if that is not its own worktree.
    #[serde(rename = "visit")]
    pub shared_checkout: Option<PathBuf>,
    /// The choices of the latest failure that need confirming.
    pub offers: Vec<Offer>,
    /// The token that led to the workspace, so that the same call can be repeated.
    #[serde(rename = "redeemed")]
    pub used_token: Option<String>,
    pub released_at_ms: Option<i64>,
    pub requests: Requests,
    /// One folder for each removal, which exists only if something was saved.
    pub salvage: Vec<PathBuf>,
    /// What gc deletes from those folders after retention.
    pub build_output: Vec<BuildOutput>,
    /// The refs under `refs/kickoff/salvage/` that were made for its commits.
    pub saved_refs: Vec<String>,
}

impl ThreadRecord {
    /// The worktree that was made for the thread, in any state.
    pub fn worktree(&self) -> Option<&OwnWorktree> {
        self.worktree.as_ref()
    }

    pub fn into_worktree(self) -> Option<OwnWorktree> {
        self.worktree
    }

    /// The thread's own worktree, unless it works in another checkout.
    pub fn current_worktree(&self) -> Option<&OwnWorktree> {
        self.worktree().filter(|_| self.shared_checkout.is_none())
    }

    /// The branch name that the thread asked for, which people call it by.
    pub fn name(&self) -> Option<&str> {
        let intent = self.intent.as_ref().filter(|intent| intent.strategy.is_isolated())?;
        match &intent.strategy {
            Strategy::ExistingBranch { branch } => Some(branch),
            _ => intent.draft.branch.as_deref(),
        }
    }

    /// Whether the thread has ever had a workspace. Until then, nothing binds it to a draft or a commit.
    pub fn was_handed_out(&self) -> bool {
        self.shared_checkout.is_some() || self.worktree().is_some_and(|own| own.setup().is_some())
    }

    /// The worktree of a start that got its files and never became ready.
    pub fn attempt(&self) -> Option<&OwnWorktree> {
        self.worktree().filter(|own| !self.was_handed_out() && !matches!(own.state(), State::Creating))
    }

    /// Whether it is a thread of the project's repository, even if that has moved since the record was written.
    pub fn belongs_to(&self, project: &ProjectLocation) -> bool {
        let has_moved_here = |repository: &PathBuf| {
            self.project.repository.as_ref().is_some_and(|recorded| !recorded.exists())
                && self.worktree().is_some_and(|own| own.location.is_registered(repository))
        };
        self.project.repository_key() == project.repository_key()
            || project.repository.as_ref().is_some_and(has_moved_here)
    }

    /// Where the thread works.
    pub fn path(&self) -> Option<&Path> {
        self.shared_checkout.as_deref().or(self.worktree().map(|own| own.location.path.as_path()))
    }

    pub fn kind(&self) -> WorkspaceKind {
        let asked = self.intent.as_ref().map_or(WorkspaceKind::FreshWorktree, |intent| intent.strategy.kind());
        match &self.shared_checkout {
            None => asked,
            Some(path) if self.project.within(path) != self.project.folder => WorkspaceKind::ExistingWorktree,
            Some(_) if asked == WorkspaceKind::ExistingWorktree => asked,
            Some(_) => WorkspaceKind::CurrentCheckout,
        }
    }

    /// The refs that keep its commits, and the tip of a branch that gc took off the branch list.
    pub fn all_saved_refs(&self) -> Vec<String> {
        let tip = self.worktree().and_then(|own| own.branch.saved.as_ref()).map(|saved| &saved.saved_ref);
        tip.into_iter().chain(&self.saved_refs).cloned().collect()
    }

    /// The salvage folders that are still there, oldest first.
    pub fn kept_salvage(&self) -> impl Iterator<Item = &PathBuf> {
        self.salvage.iter().filter(|folder| folder.exists())
    }

    /// Binds the thread to a checkout, which may be its own worktree again.
    pub fn move_to(&mut self, checkout: PathBuf) -> Result<()> {
        let own = self.worktree().filter(|own| own.location.path == checkout && !own.is_removed());
        if own.is_some_and(|own| !own.is_ready()) {
            return Err(Error::new(ErrorCode::Conflict, "The thread's own worktree is not ready. Resume it first."));
        }
        self.shared_checkout = own.is_none().then_some(checkout);
        Ok(())
    }

    /// Marks the thread archived, and answers with the switch that this cancelled.
    pub fn release(&mut self) -> Option<DeferredRequest> {
        self.released_at_ms.get_or_insert_with(stamp::now_ms);
        self.requests.cancel(DeferredKind::Switch, "The thread was archived.")
    }
}
