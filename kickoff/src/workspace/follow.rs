//! Following an agent into another checkout.

use std::path::Path;

use super::prepare::{as_resumed, describe};
use crate::{Kickoff, Result, git::Repo, protocol::Workspace, thread::Thread};

impl Kickoff {
    /// Rebinds a thread, at once, to the checkout of the same repository that its agent has entered.
    #[tracing::instrument(skip_all, fields(thread_id = thread_id))]
    pub fn follow(&self, thread_id: &str, path: &Path) -> Result<Workspace> {
        Thread::with(self, thread_id, |thread| {
            let checkout = thread.read()?.project.checkout_at(path)?;
            let _entered = thread.enter(&checkout)?;
            let branch = Repo::open(&checkout)?.branch();
            let workspace = thread.update(|record| record.move_to(checkout).map(|()| describe(record)))?;
            Ok(as_resumed(Workspace { branch, ..workspace.ok_or_else(|| thread.no_workspace())? }))
        })
    }
}
