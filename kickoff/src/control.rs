//! Watching and cancelling calls that take time, and the environment of the processes that they start.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use crate::{
    Error, ErrorCode, Kickoff, Result,
    process::{Environment, Launcher, Scratch},
    protocol::Progress,
};

/// Cancels the calls of every handle that was given a clone of it.
#[derive(Debug, Clone, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// Ends the calls' processes. The calls clean up and fail with [`ErrorCode::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// The tokens that can cancel a call.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cancel(Vec<CancelToken>);

impl Cancel {
    pub fn or(&self, token: &CancelToken) -> Self {
        Self(self.0.iter().chain([token]).cloned().collect())
    }

    pub fn check(&self) -> Result<()> {
        if self.0.iter().any(|token| token.0.load(Ordering::Relaxed)) {
            return Err(Error::new(ErrorCode::Cancelled, "Cancelled."));
        }
        Ok(())
    }

    /// Repeats `attempt` until it has an answer. Blocking on a lock could not be cancelled.
    pub fn poll<T>(&self, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let mut pause = Duration::from_micros(250);
        loop {
            if let Some(answer) = attempt()? {
                return Ok(answer);
            }
            self.check()?;
            thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Control {
    pub cancel: Cancel,
    pub on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// `None` for that of this process.
    environment: Option<Environment>,
    /// Whether the calls' processes are ended if the host dies.
    pub ends_with_host: bool,
}

impl fmt::Debug for Control {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Control").field("cancel", &self.cancel).finish_non_exhaustive()
    }
}

impl Kickoff {
    /// A handle whose calls `token` can cancel, as can any token that this handle has.
    #[must_use]
    pub fn cancelled_by(&self, token: &CancelToken) -> Self {
        let mut handle = self.clone();
        handle.control.cancel = self.control.cancel.or(token);
        handle
    }

    /// A handle whose calls report their progress to `listener`, on the calling thread.
    #[must_use]
    pub fn on_progress(&self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        let mut handle = self.clone();
        handle.control.on_progress = Some(Arc::new(listener));
        handle
    }

    /// A handle whose git and setup inherit exactly these variables, in place of those of this process.
    ///
    /// The `env` setting still applies on top. Variables that name a git repository, and `ELECTRON_RUN_AS_NODE`, are
    /// still left out.
    #[must_use]
    pub fn with_environment(
        &self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        let mut handle = self.clone();
        handle.control.environment = Some(Environment::inherit(variables));
        handle
    }

    /// The variables that children inherit, before the `env` setting.
    pub(crate) fn environment(&self) -> Environment {
        self.control.environment.clone().unwrap_or_else(|| Environment::inherit(std::env::vars_os()))
    }

    pub(crate) fn scratch(&self) -> Scratch {
        Scratch::new(self.own_path("scratch"))
    }

    /// Starts this handle's processes, with the `env` setting applied.
    pub(crate) fn launcher(&self, env: &BTreeMap<String, Option<String>>) -> Launcher {
        let environment = self.environment().changed_by(env);
        let Control { cancel, ends_with_host, .. } = self.control.clone();
        Launcher { environment, scratch: self.scratch(), cancel, tag: None, ends_with_host }
    }
}
