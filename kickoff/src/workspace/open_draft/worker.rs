//! The two threads of a running draft: one follows the remote with the spare, and one keeps the connection.

use std::{sync::Arc, thread, time::Duration};

use super::{OpenDraft, Run, follow::follow};
use crate::{Result, drafts::RepositoryDrafts, parallel::in_parallel, project::ProjectContext};

/// How often a draft with nothing to do looks at the time and at its settings.
pub(super) const TICK: Duration = Duration::from_millis(250);

pub(super) struct Worker<'a> {
    pub draft: &'a OpenDraft,
    pub repository: Arc<RepositoryDrafts>,
}

impl Worker<'_> {
    pub fn run(self) {
        in_parallel(
            || {
                let _close = CloseOnDrop(self.draft);
                follow(&self);
            },
            || {
                #[cfg(unix)]
                super::connect::keep_connection(&self);
                while self.draft.sleep(TICK) {}
                self.stop_warming();
            },
        );
    }

    /// A send may be waiting for the install that is running, which must then go on.
    fn stop_warming(&self) {
        if self.repository.is_sending() {
            self.draft.set_run(Run::LeftToSend);
        }
        while self.repository.is_sending() && self.draft.kickoff.control.cancel.check().is_ok() {
            thread::sleep(Duration::from_millis(10));
        }
        self.draft.cancel.cancel();
    }

    /// The project with its settings as they are now.
    pub fn project(&self) -> Result<ProjectContext<'_>> {
        ProjectContext::of(&self.draft.kickoff, &self.draft.context)
    }

    /// Whether the user has left the repository's drafts alone for too long.
    pub fn is_idle(&self, project: &ProjectContext) -> bool {
        self.repository.idle_for() > Duration::from_millis(project.settings.draft_idle_ms)
    }
}

/// Ends the second thread if the first one panics, as the host's progress listener may.
struct CloseOnDrop<'a>(&'a OpenDraft);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        drop(self.0.mark_closed());
    }
}
