//! Removing a worktree without losing work. In doubt it is kept.

mod commits;
mod content;
mod dispose;
mod reasons;

use std::path::{Path, PathBuf};

pub(super) use self::dispose::Removal;
pub use self::reasons::{KeepReason, KeepReasonKind};
use self::{content::Findings, reasons::kept};
use super::{
    locate::Standing,
    prepare::undo_building,
    record::{Phase, Thread, Tree},
    requests::DeferredKind,
    site::Site,
};
use crate::{
    Error, ErrorCode, Kickoff, Result,
    settings::Context,
    store::Lock,
    wire::{apply, record},
};

/// A worktree that is gone. Its branch stays.
#[apply(record!)]
pub struct Removed {
    /// Its thread.
    pub thread_id: String,
    /// Where it was.
    pub path: PathBuf,
    /// The branch that resuming will recreate it from.
    pub branch: Option<String>,
    /// The private folder that holds the files which were not disposable, if there were any.
    pub salvage: Option<PathBuf>,
    /// The refs that now keep commits which nothing else reaches.
    pub saved_refs: Vec<String>,
}

impl Kickoff {
    /// Removes a thread's worktree and keeps its branch, or fails with `WorkspaceKept` and the reasons.
    pub fn remove(&self, thread_id: &str, context: &Context) -> Result<Removed> {
        self.with_thread(thread_id, |thread| thread.occupy().and_then(|_busy| thread.remove(context, false)))
    }

    /// As [`remove`](Self::remove), but content is no reason to keep: it is saved first.
    pub fn force_remove(&self, thread_id: &str, context: &Context) -> Result<Removed> {
        self.with_thread(thread_id, |thread| thread.occupy().and_then(|_busy| thread.remove(context, true)))
    }
}

/// A check that fails is a reason to keep.
fn or_keep<T>(outcome: Result<T>) -> Result<T> {
    outcome.map_err(|error| match error.code {
        ErrorCode::Cancelled | ErrorCode::WorkspaceKept => error,
        _ => kept(&[KeepReason::new(KeepReasonKind::CheckFailed, error.message)]),
    })
}

impl Thread<'_> {
    /// The caller occupies the thread.
    pub(super) fn remove(&self, context: &Context, force: bool) -> Result<Removed> {
        let before = self.store.read()?;
        let Some(path) = before.tree.map(|tree| tree.plot.path) else {
            return Err(kept(&[KeepReason::new(
                KeepReasonKind::NotCreatedByKickoff,
                "Kickoff did not create this checkout.",
            )]));
        };
        undo_building(self, context.layers.as_ref())?;
        let site = or_keep(self.site(context))?;
        let finished = self.finish_removal(&site)?;
        let record = self.store.read()?;
        let mut tree = match record.tree {
            Some(tree) if tree.phase != Phase::Removed => tree,
            tree => {
                let salvage = record.salvage.last().filter(|folder| folder.exists()).cloned();
                let branch = tree.and_then(|tree| tree.branch);
                return Ok(finished.unwrap_or(Removed {
                    thread_id: self.id.clone(),
                    path,
                    branch,
                    salvage,
                    saved_refs: Vec::new(),
                }));
            }
        };
        // With the repository and the files both gone, there is nothing left to lose.
        if site.repo().is_err() && !tree.plot.path.exists() {
            return self.dispose(&site, tree, Findings::default());
        }
        let standing = or_keep(self.locate(&site, &mut tree, true))?;

        // From here on, no hold is granted.
        let sole = Lock::try_exclusive(&self.kickoff.worktree_lock(&tree.plot.path))?;
        let examine = || {
            let findings = or_keep(self.examine(&site, &tree, standing, sole.is_none()))?;
            let reasons: Vec<_> =
                findings.reasons.iter().filter(|reason| !(force && reason.kind.is_about_content())).cloned().collect();
            if reasons.is_empty() { Ok(findings) } else { Err(kept(&reasons)) }
        };
        let mut findings = examine()?;
        let teardown = site.config.teardown.as_deref().unwrap_or_default();
        if standing == Standing::Present && !tree.untrusted && tree.branch.is_some() && !teardown.is_empty() {
            for step in teardown {
                site.run_step(&site.git.launcher, step, &tree.plot, Some(&self.id)).map_err(teardown_failed)?;
            }
            findings = examine()?;
        }
        self.dispose(&site, tree, findings)
    }

    /// Why the tree would be kept now. It changes nothing.
    pub(super) fn reasons_to_keep(&self, site: &Site, tree: &mut Tree) -> Result<Vec<KeepReason>> {
        let standing = self.locate(site, tree, false)?;
        Ok(self.examine(site, tree, standing, false)?.reasons)
    }

    /// Drops the registration of a tree whose directory has gone, and first saves what only it holds.
    pub(super) fn clear_remains(&self, site: &Site, tree: &mut Tree) -> Result<()> {
        if tree.phase != Phase::Removed {
            let findings = Findings::of(site, tree, Standing::Gone)?;
            // `git worktree lock` is how people say that a disk is only unmounted.
            if let Some(locked) = findings.reasons.iter().find(|reason| reason.kind == KeepReasonKind::Locked) {
                return Err(kept(std::slice::from_ref(locked)));
            }
            self.dispose(site, tree.clone(), findings)?;
            *tree = self.store.read()?.tree.ok_or_else(|| self.unknown())?;
        }
        Ok(())
    }

    fn examine(&self, site: &Site, tree: &Tree, standing: Standing, locked_out: bool) -> Result<Findings> {
        let mut findings = Findings::of(site, tree, standing)?;
        if locked_out || self.is_held()? {
            findings.keep(KeepReasonKind::Held, "A turn or background job is running in it.");
        }
        self.find_guests(&tree.plot.path, &mut findings)?;
        Ok(findings)
    }

    fn find_guests(&self, path: &Path, findings: &mut Findings) -> Result<()> {
        for id in self.kickoff.guest_book(path).read()?.threads {
            let guest = self.kickoff.thread(&id)?;
            let record = guest.store.read()?;
            let visiting = id != self.id && record.visit.as_ref().is_some_and(|visit| visit.starts_with(path));
            if visiting && (record.released_at_ms.is_none() || guest.is_held()?) {
                findings.keep(KeepReasonKind::UsedByAnotherThread, format!("The thread {id:?} works in it."));
            }
            let target = record.requests.pending(DeferredKind::Switch).and_then(|switch| switch.path.as_ref());
            if target.is_some_and(|target| target.starts_with(path)) {
                findings.keep(KeepReasonKind::PendingSwitch, format!("The thread {id:?} is about to switch to it."));
            }
        }
        Ok(())
    }
}

fn teardown_failed(cause: Error) -> Error {
    if cause.code == ErrorCode::Cancelled {
        return cause;
    }
    let mut error = kept(&[KeepReason::new(KeepReasonKind::TeardownFailed, cause.message)]);
    error.detail.extend(cause.detail);
    error
}
