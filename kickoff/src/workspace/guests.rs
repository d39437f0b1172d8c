//! Threads that work in a checkout which is not their own.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    project::{Place, path_id, real_folder},
    record::{Phase, Record, Thread},
};
use crate::{
    Error, ErrorCode, JsonObject, Kickoff, Result,
    git::Repo,
    protocol::Workspace,
    store::{Lock, Store, Version},
};

pub(super) const FOLDER: &str = "guests";

/// The threads that have ever entered one worktree, so that its removal need not read every record.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct GuestBook {
    version: Version,
    pub threads: Vec<String>,
    #[serde(flatten)]
    unknown: JsonObject,
}

impl Place {
    /// The root of the checkout that `path` is in, which must be of this repository and have the project's folder.
    pub fn checkout_at(&self, path: &Path) -> Result<PathBuf> {
        let repo = Repo::discover(&real_folder(path)?)?;
        let problem = match repo.checkout.filter(|_| Some(&repo.common_dir) == self.repository.as_ref()) {
            Some(checkout) if self.within(&checkout).is_dir() => return Ok(checkout),
            Some(_) => format!("has no folder `{}`", self.subfolder.display()),
            None => "is not a checkout of this project's repository".to_owned(),
        };
        Err(Error::invalid(format!("{} {problem}.", path.display())).with_path(path))
    }
}

impl Record {
    /// Binds the thread to a checkout, which may be its own worktree again.
    pub fn move_to(&mut self, checkout: PathBuf) -> Result<()> {
        let own = self.tree.as_ref().filter(|tree| tree.plot.path == checkout && tree.phase != Phase::Removed);
        if own.is_some_and(|tree| tree.phase != Phase::Ready) {
            return Err(Error::new(ErrorCode::Conflict, "The thread's own worktree is not ready. Resume it first."));
        }
        self.visit = own.is_none().then_some(checkout);
        Ok(())
    }
}

/// The linked worktrees that `path` is in. Kickoff removes no other kind of folder.
fn enclosing(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().filter(|folder| folder.join(".git").is_file())
}

impl Kickoff {
    pub(super) fn guest_book(&self, worktree: &Path) -> Store<GuestBook> {
        self.store(FOLDER, &path_id([worktree]))
    }

    pub(super) fn has_had_guests(&self, worktree: &Path) -> Result<bool> {
        Ok(!self.guest_book(worktree).read()?.threads.is_empty())
    }

    /// A removal takes this lock for itself. Whoever shares it keeps removals from beginning.
    pub(super) fn worktree_lock(&self, worktree: &Path) -> PathBuf {
        self.lock_path("worktree", &path_id([worktree]))
    }

    /// Keeps the worktrees around `path` from being removed, or fails if that has begun.
    pub(super) fn protect(&self, path: &Path) -> Result<Vec<Lock>> {
        let removing =
            || Error::new(ErrorCode::Conflict, format!("{} is being removed.", path.display())).with_path(path);
        let locks =
            enclosing(path).map(|worktree| Lock::try_shared(&self.worktree_lock(worktree))?.ok_or_else(removing));
        let locks = locks.collect::<Result<Vec<_>>>()?;
        if !path.is_dir() {
            return Err(Error::new(ErrorCode::NotARepository, format!("There is no folder {}.", path.display()))
                .with_path(path));
        }
        Ok(locks)
    }

    /// Rebinds a thread, at once, to the checkout of the same repository that its agent has entered.
    pub fn follow(&self, thread_id: &str, path: &Path) -> Result<Workspace> {
        self.with_thread(thread_id, |thread| {
            let checkout = thread.store.read()?.project.checkout_at(path)?;
            let _entered = thread.enter(&checkout)?;
            let branch = Repo::open(&checkout)?.branch();
            let workspace = thread.store.update(|record| record.move_to(checkout).map(|()| record.workspace()))?;
            Ok(Workspace { branch, ..workspace.ok_or_else(|| thread.unknown())? })
        })
    }
}

impl Thread<'_> {
    /// Signs the guest books around `path`. Keep the locks until the record says so too.
    pub fn enter(&self, path: &Path) -> Result<Vec<Lock>> {
        let locks = self.kickoff.protect(path)?;
        for worktree in enclosing(path) {
            self.kickoff.guest_book(worktree).update(|book| {
                if !book.threads.contains(&self.id) {
                    book.threads.push(self.id.clone());
                }
                Ok(())
            })?;
        }
        Ok(locks)
    }
}
