//! The locks that operations on worktrees take, in the one order in which a call may wait for them.
//!
//! A call that has one lock may wait only for a lock further down the list. It may try any lock without waiting.
//! The lock of a stored file comes last of all, and is held only while that file is written.

use std::path::{Path, PathBuf};

use crate::{Kickoff, files::path_id};

/// Names a lock, which the operating system drops when its process dies.
#[derive(Debug, Clone, Copy)]
pub(crate) enum LockName<'a> {
    /// Making or removing a thread's worktree. It is named by the thread's file name.
    Thread(&'a str),
    /// Making the spares of the project with this id.
    Warming(&'a str),
    /// Shared by the sends of the project with this id. Warming takes it alone for the moment in which it adds a spare.
    Sending(&'a str),
    /// Being the one send that takes the spare with this owner, or waits for it.
    Claim(&'a str),
    /// Using or changing the spare with this owner.
    Spare(&'a str),
    /// Deleting the files of the removal with this name.
    Trash(&'a str),
    /// Asking whether a thread is held. Two calls that asked at once would each take the other for a holder.
    HoldProbe,
    /// Shared by the holds of a thread. It is named by the thread's file name.
    Hold(&'a str),
    /// Shared by whoever needs this worktree to stay. A removal takes it alone.
    Worktree(&'a Path),
    /// Shared by the fetches into this repository, so that gc leaves their refs alone.
    Fetching(&'a Path),
    /// Adding a worktree to this repository. git fails on a registration that another git has half written.
    Registering(&'a Path),
    /// Giving out ports.
    Ports,
}

impl LockName<'_> {
    /// Whether a lock file is of a kind that there is one of for each thread or worktree, so that gc must clear them.
    pub fn is_of_a_worktree(file: &Path) -> bool {
        let kind = file.file_name().and_then(|name| Some(name.to_str()?.split_once('-')?.0));
        matches!(kind, Some("thread" | "spare" | "claim" | "trash" | "hold" | "worktree"))
    }

    pub fn path(self, kickoff: &Kickoff) -> PathBuf {
        let name = match self {
            Self::Thread(thread) => format!("thread-{thread}"),
            Self::Warming(project) => format!("warming-{project}"),
            Self::Sending(project) => format!("sending-{project}"),
            Self::Claim(owner) => format!("claim-{owner}"),
            Self::Ports => "ports".to_owned(),
            Self::Spare(owner) => format!("spare-{owner}"),
            Self::Trash(removal) => format!("trash-{removal}"),
            Self::HoldProbe => "hold-probe".to_owned(),
            Self::Hold(thread) => format!("hold-{thread}"),
            Self::Worktree(path) => format!("worktree-{}", path_id([path])),
            Self::Fetching(repository) => format!("fetching-{}", path_id([repository])),
            Self::Registering(repository) => format!("registering-{}", path_id([repository])),
        };
        kickoff.own_path("locks").join(name + ".lock")
    }
}
