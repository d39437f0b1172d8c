//! A draft that is open in the host's composer: working ahead for as long as the user types.

#[cfg(unix)]
mod connect;
mod follow;
mod worker;

use std::{
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread::{self, ThreadId},
    time::Duration,
};

use self::worker::Worker;
use crate::{
    CancelToken, Kickoff, Result,
    drafts::{RepositoryDrafts, lock},
    project::ProjectContext,
    settings::Context,
    spare::Warmed,
    wire::{apply, record},
};

/// A handle on an open draft. While a thread is in [`run`](Self::run), a [`prepare`](Kickoff::prepare) for the project
/// on the same [`Kickoff`], or on a clone, finds a spare and a connection waiting.
///
/// ```no_run
/// # use kickoff::{Kickoff, protocol::Request, settings::Context};
/// # let kickoff = Kickoff::open("/var/lib/my-host")?;
/// let draft = kickoff.open_draft(&Context::project("/src/my-project"))?;
/// let workspace = std::thread::scope(|scope| {
///     scope.spawn(|| draft.run());
///     // The user types, and then sends.
///     let workspace = kickoff.prepare(&Request::new("/src/my-project"));
///     draft.close();
///     workspace
/// })?;
/// # Ok::<(), kickoff::Error>(())
/// ```
pub struct OpenDraft {
    kickoff: Kickoff,
    context: Context,
    state: Mutex<State>,
    /// Signals each change of [`State::closed`] and [`State::run`].
    changed: Condvar,
    /// Stops the warming.
    cancel: CancelToken,
}

struct State {
    /// Absent for a folder that is no repository, and once the draft is closed.
    repository: Option<Arc<RepositoryDrafts>>,
    closed: bool,
    run: Run,
    warmed: Option<Warmed>,
}

#[derive(PartialEq)]
enum Run {
    /// No thread is in `run`.
    Absent,
    Working(ThreadId),
    /// The draft is closed, and a send has taken its warming over.
    LeftToSend,
}

/// How far an [`OpenDraft`] has come.
#[apply(record!)]
pub struct OpenDraftStatus {
    /// What came of this draft's latest warming. Of a project's drafts, one at a time warms.
    pub warmed: Option<Warmed>,
    /// Whether a connection to the remote waits with its handshake done.
    pub connected: bool,
}

impl Kickoff {
    /// Returns a handle for a draft that the user has just opened. The work is done in [`OpenDraft::run`].
    #[tracing::instrument(skip_all)]
    pub fn open_draft(&self, context: &Context) -> Result<OpenDraft> {
        let project = ProjectContext::of(self, context)?;
        let repository = project.repo().ok().map(|repo| self.drafts.join(&repo.common_dir));
        let cancel = CancelToken::default();
        let mut kickoff = self.cancelled_by(&cancel);
        kickoff.control.ends_with_host = true;
        Ok(OpenDraft {
            kickoff,
            context: context.clone(),
            state: Mutex::new(State { repository, closed: false, run: Run::Absent, warmed: None }),
            changed: Condvar::new(),
            cancel,
        })
    }
}

impl OpenDraft {
    /// Works ahead until the draft is closed or its `Kickoff` is cancelled: it keeps a spare at the remote's latest
    /// commit and a connection open. Failures only cost the send time, and show in [`status`](Self::status).
    ///
    /// It returns at once if another thread is running this draft.
    #[tracing::instrument(name = "open_draft", skip_all)]
    pub fn run(&self) {
        let repository = {
            let mut state = lock(&self.state);
            if state.closed || state.run != Run::Absent {
                return;
            }
            state.run = Run::Working(thread::current().id());
            state.repository.clone()
        };
        let _ended = RunEnded(self);
        match repository {
            Some(repository) => Worker { draft: self, repository }.run(),
            None => while self.sleep(Duration::from_millis(250)) {},
        }
    }

    /// Says that the user is still at the draft. Without this, it stops connecting after the `draftIdleMs` setting.
    pub fn mark_active(&self) {
        lock(&self.state).repository.iter().for_each(|repository| repository.mark_active());
    }

    /// What is ready for a send at this moment.
    pub fn status(&self) -> OpenDraftStatus {
        let state = lock(&self.state);
        let connected = state.repository.as_ref().is_some_and(|repository| repository.is_connected());
        OpenDraftStatus { warmed: state.warmed.clone(), connected }
    }

    /// Ends the draft's work, and returns once its processes are gone. Dropping the handle does the same.
    ///
    /// A `prepare` that is running keeps what it has taken over, until it returns.
    pub fn close(&self) {
        let repository = self.mark_closed();
        let this_thread = thread::current().id();
        // A progress listener may call this from within `run`.
        let is_working = |state: &mut State| matches!(state.run, Run::Working(thread) if thread != this_thread);
        drop(self.changed.wait_while(lock(&self.state), is_working));
        drop(repository);
    }

    fn mark_closed(&self) -> Option<Arc<RepositoryDrafts>> {
        let mut state = lock(&self.state);
        state.closed = true;
        self.changed.notify_all();
        state.repository.take()
    }

    /// Waits for `pause` at most. Answers whether the draft is still open.
    fn sleep(&self, pause: Duration) -> bool {
        let waited = self.changed.wait_timeout_while(lock(&self.state), pause, |state| !state.closed);
        let closed = waited.unwrap_or_else(PoisonError::into_inner).0.closed;
        !closed && self.kickoff.control.cancel.check().is_ok()
    }

    fn set_run(&self, run: Run) {
        lock(&self.state).run = run;
        self.changed.notify_all();
    }
}

impl Drop for OpenDraft {
    fn drop(&mut self) {
        self.close();
    }
}

impl std::fmt::Debug for OpenDraft {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("OpenDraft").field("project", &self.context.project).finish_non_exhaustive()
    }
}

/// Lets `close` return however `run` ends, also by a panic.
struct RunEnded<'a>(&'a OpenDraft);

impl Drop for RunEnded<'_> {
    fn drop(&mut self) {
        drop(self.0.mark_closed());
        self.0.set_run(Run::Absent);
    }
}
