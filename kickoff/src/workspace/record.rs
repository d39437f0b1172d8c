//! What is stored about a thread.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{plot::Plot, prepare::Offer, project::Place, remove::Removal, requests::Requests, source::Base};
use crate::{
    Error, JsonObject, Kickoff, Result,
    protocol::{Draft, SetupOutcome, Strategy, WorkspaceKind},
    stamp,
    store::{Lock, Store, Version},
};

pub(super) const FOLDER: &str = "threads";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Record {
    version: Version,
    pub thread_id: String,
    pub project: Place,
    /// Absent for a spare that was set aside, which no thread ever asked for.
    pub intent: Option<Intent>,
    pub created_at_ms: i64,
    /// The worktree that was made for the thread.
    pub tree: Option<Tree>,
    /// The checkout that the thread works in, if that is not its own worktree.
    pub visit: Option<PathBuf>,
    /// The choices of the latest failure that need confirming.
    pub offers: Vec<Offer>,
    /// The token that led to the workspace, so that the same call can be repeated.
    pub redeemed: Option<String>,
    pub released_at_ms: Option<i64>,
    pub requests: Requests,
    pub salvage: Vec<PathBuf>,
    #[serde(flatten)]
    unknown: JsonObject,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Intent {
    pub draft: Draft,
    /// What the draft, the settings and any confirmation came to.
    pub strategy: Strategy,
}

impl Intent {
    /// Whether two requests ask for the same, even if the settings have changed between them.
    pub fn agrees(&self, other: &Self) -> bool {
        self.draft == other.draft || (self.strategy == other.strategy && self.draft.branch == other.draft.branch)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Tree {
    pub plot: Plot,
    pub phase: Phase,
    /// As last seen: hosts rename it.
    pub branch: Option<String>,
    /// The first entry of the branch's reflog, which follows a rename and proves that Kickoff made the branch.
    pub branch_note: String,
    pub base: Option<Base>,
    pub warm: bool,
    /// A stranger's commit that the user has not approved. Nothing is run in it or copied to it.
    pub untrusted: bool,
    /// The steps after the checkout that need not run again.
    pub done: Vec<String>,
    pub setup: Option<SetupOutcome>,
    /// Present from the moment that a removal is decided until its last file is deleted.
    pub removal: Option<Removal>,
    #[serde(flatten)]
    pub unknown: JsonObject,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Phase {
    /// Nobody has been told of it. After a crash it is undone, branch and all.
    Building,
    /// As `Building`, for a removed tree whose branch stays.
    Rebuilding,
    /// The files are there, and a hook or setup has yet to succeed. It is the default because nothing is
    /// deleted or handed out on the strength of it.
    #[default]
    Finishing,
    Ready,
    Removed,
}

impl Record {
    pub fn has_workspace(&self) -> bool {
        self.visit.is_some() || self.tree.as_ref().is_some_and(|tree| tree.phase != Phase::Building)
    }

    /// Where the thread works.
    pub fn path(&self) -> Option<&Path> {
        self.visit.as_deref().or(self.tree.as_ref().map(|tree| tree.plot.path.as_path()))
    }

    pub fn kind(&self) -> WorkspaceKind {
        let asked = self.intent.as_ref().map_or(WorkspaceKind::FreshWorktree, |intent| intent.strategy.kind());
        match &self.visit {
            None => asked,
            Some(path) if self.project.within(path) != self.project.folder => WorkspaceKind::ExistingWorktree,
            Some(_) if asked == WorkspaceKind::ExistingWorktree => asked,
            Some(_) => WorkspaceKind::CurrentCheckout,
        }
    }

    /// The salvage folders that are still there, oldest first.
    pub fn kept_salvage(&self) -> impl Iterator<Item = &PathBuf> {
        self.salvage.iter().filter(|folder| folder.exists())
    }
}

/// One thread's record and locks.
pub(super) struct Thread<'a> {
    pub kickoff: &'a Kickoff,
    pub id: String,
    /// An id is any text, so its files go by this.
    pub key: String,
    pub store: Store<Record>,
}

impl Kickoff {
    pub(super) fn thread(&self, id: &str) -> Result<Thread<'_>> {
        if id.trim().is_empty() || id.len() > 1024 || id.contains(char::is_control) {
            return Err(Error::invalid("A thread id is 1 to 1,024 bytes of text without control characters."));
        }
        let key = stamp::digest([id]);
        Ok(Thread { kickoff: self, id: id.to_owned(), store: self.store(FOLDER, &key), key })
    }

    /// Runs a call about a thread that has a workspace, and names the thread in its error.
    pub(super) fn with_thread<T>(&self, id: &str, call: impl FnOnce(&Thread) -> Result<T>) -> Result<T> {
        let outcome = self.thread(id).and_then(|thread| match thread.store.read()? {
            record if record.tree.is_some() || record.visit.is_some() => call(&thread),
            _ => Err(thread.unknown()),
        });
        outcome.map_err(|error| Error { thread_id: Some(id.to_owned()), ..error })
    }

    pub(super) fn lock_path(&self, kind: &str, key: &str) -> PathBuf {
        self.own_path("locks").join(format!("{kind}-{key}.lock"))
    }
}

impl Thread<'_> {
    pub fn unknown(&self) -> Error {
        Error::invalid(format!("The thread {:?} has no workspace.", self.id))
    }

    /// Waits until no other call is making or removing this thread's workspace.
    pub fn occupy(&self) -> Result<Lock> {
        self.kickoff.control.cancel.poll(|| self.try_occupy())
    }

    pub fn try_occupy(&self) -> Result<Option<Lock>> {
        Lock::try_exclusive(&self.kickoff.lock_path("thread", &self.key))
    }

    /// Changes the record, and answers with it.
    pub fn change(&self, change: impl FnOnce(&mut Record)) -> Result<Record> {
        self.store.update(|record| {
            if record.thread_id.is_empty() {
                (record.thread_id, record.created_at_ms) = (self.id.clone(), stamp::now_ms());
            }
            change(record);
            Ok(record.clone())
        })
    }

    pub fn save_tree(&self, tree: &Tree) -> Result<Record> {
        self.change(|record| record.tree = Some(tree.clone()))
    }
}
