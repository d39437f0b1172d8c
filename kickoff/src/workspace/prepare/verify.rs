//! The last look before a directory is handed out. Nothing else builds a [`Workspace`].

use std::path::Path;

use super::Job;
use crate::{
    Error, ErrorCode, Result,
    git::{Repo, Sha},
    protocol::{Freshness, SetupOutcome, Strategy, Workspace, WorkspaceState},
    workspace::record::{Record, Tree},
};

impl Job<'_> {
    /// Checks that the hook and setup have left the tree on a branch at `sha`.
    pub(super) fn verify(&self, tree: &mut Tree, sha: &Sha) -> Result<()> {
        let repository = &self.site.repo()?.common_dir;
        let ours = tree.plot.is_registered(repository) && tree.plot.points_home(repository);
        let repo = Repo::open(&tree.plot.path)
            .ok()
            .filter(|_| ours && self.site.project.place.within(&tree.plot.path).is_dir());
        let on_branch = |repo: &Repo| {
            // The branch may have been renamed, but not left for another.
            let left = tree
                .branch
                .as_ref()
                .is_some_and(|own| repo.branch_is_blocked(own) && repo.branch().as_ref() != Some(own));
            repo.branch().filter(|_| !left && repo.head().as_ref() == Some(sha))
        };
        let Some(branch) = repo.as_ref().and_then(on_branch) else {
            let message =
                format!("After the hook and setup, the worktree is no longer on its branch at {}.", sha.short());
            return Err(Error::new(ErrorCode::SetupFailed, message));
        };
        tree.branch = Some(branch);
        if let Some(base) = &mut tree.base {
            base.sha = sha.clone();
        }
        Ok(())
    }

    /// Hands over the project's own folder, or another checkout of its repository, untouched.
    pub(super) fn share(&self, path: Option<&Path>) -> Result<Workspace> {
        let place = &self.site.project.place;
        let checkout = match path {
            Some(path) => place.checkout_at(path)?,
            None => {
                self.site.repo().ok().and_then(|repo| repo.checkout.clone()).unwrap_or_else(|| place.folder.clone())
            }
        };
        let _entered = self.thread.enter(&checkout)?;
        self.report(|record| {
            if let (Some(intent), true) = (&mut record.intent, self.grants.current_checkout) {
                intent.strategy = Strategy::CurrentCheckout;
            }
            record.visit = Some(checkout);
        })
    }

    /// Records the success, and describes the workspace.
    pub(super) fn report(&self, change: impl FnOnce(&mut Record)) -> Result<Workspace> {
        let record = self.record(|record| {
            change(record);
            record.offers.clear();
            record.redeemed = self.grants.token.clone().or(record.redeemed.take());
            record.released_at_ms = None;
        })?;
        record.workspace().ok_or_else(|| self.thread.unknown())
    }
}

impl Record {
    /// The workspace of a record that has just been verified.
    pub(in crate::workspace) fn workspace(&self) -> Option<Workspace> {
        let path = self.path()?;
        let tree = self.tree.as_ref().filter(|_| self.visit.is_none());
        let base = tree.and_then(|tree| tree.base.as_ref());
        let shared = self.visit.as_deref().and_then(|visit| Repo::open(visit).ok());
        Some(Workspace {
            thread_id: self.thread_id.clone(),
            state: WorkspaceState::Ready,
            kind: self.kind(),
            isolated: tree.is_some(),
            path: path.to_owned(),
            cwd: self.project.within(path),
            branch: tree.map_or_else(|| shared.as_ref()?.branch(), |tree| tree.branch.clone()),
            remote: base.and_then(|base| base.remote.clone()),
            base_ref: base.map(|base| base.name.clone()),
            sha: base.map(|base| base.sha.clone()).or_else(|| shared.as_ref()?.head()).map(|sha| sha.to_string()),
            freshness: base.map_or(Freshness::Local, |base| base.freshness),
            setup: tree.and_then(|tree| tree.setup).unwrap_or(SetupOutcome::None),
            warm: tree.is_some_and(|tree| tree.warm),
            salvage: self.kept_salvage().last().cloned(),
        })
    }
}
