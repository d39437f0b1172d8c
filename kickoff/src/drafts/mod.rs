//! What open drafts keep in memory, where the other calls on the same [`Kickoff`](crate::Kickoff) find it.

mod backoff;
#[cfg(unix)]
mod waiting;
mod watched;

use std::{
    collections::HashMap,
    fmt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::{Duration, Instant},
};

pub(crate) use self::backoff::Backoff;
#[cfg(unix)]
pub(crate) use self::waiting::{ConnectionSlot, LentConnection, Waiting};
pub(crate) use self::watched::WatchedSpares;

/// Shared by a `Kickoff` and its clones. It is empty while no draft is open.
#[derive(Default)]
pub(crate) struct Drafts {
    /// By the repository's common folder.
    repositories: Mutex<HashMap<PathBuf, Weak<RepositoryDrafts>>>,
    pub watched: WatchedSpares,
}

/// What the open drafts of one repository share. It lasts until the last of them closes.
pub(crate) struct RepositoryDrafts {
    #[cfg(unix)]
    pub connection: ConnectionSlot,
    activity: Mutex<Activity>,
    /// By project id: when its spare is next brought up to date. The draft that holds the lock does that.
    schedules: Mutex<HashMap<String, Arc<Mutex<Backoff>>>>,
}

struct Activity {
    /// When a draft was last opened, typed in or sent.
    last: Instant,
    /// How many `prepare` calls are running.
    sends: usize,
    /// When the last one returned.
    last_send: Option<Instant>,
}

/// A `prepare` call that is running. Drafts leave the processor and the network to it.
pub(crate) struct RunningSend(Arc<RepositoryDrafts>);

impl Drafts {
    /// Adds a draft to a repository's.
    pub fn join(&self, repository: &Path) -> Arc<RepositoryDrafts> {
        let mut repositories = lock(&self.repositories);
        repositories.retain(|_, drafts| drafts.strong_count() > 0);
        let drafts = repositories.get(repository).and_then(Weak::upgrade).unwrap_or_else(|| {
            Arc::new(RepositoryDrafts {
                #[cfg(unix)]
                connection: ConnectionSlot::default(),
                activity: Mutex::new(Activity { last: Instant::now(), sends: 0, last_send: None }),
                schedules: Mutex::default(),
            })
        });
        repositories.insert(repository.to_owned(), Arc::downgrade(&drafts));
        drafts.mark_active();
        drafts
    }

    /// `None` if the repository has no open draft.
    pub fn of(&self, repository: &Path) -> Option<Arc<RepositoryDrafts>> {
        lock(&self.repositories).get(repository)?.upgrade()
    }

    /// Tells a repository's drafts of a send, until the answer is dropped.
    pub fn begin_send(&self, repository: Option<&Path>) -> Option<RunningSend> {
        let drafts = self.of(repository?)?;
        lock(&drafts.activity).sends += 1;
        Some(RunningSend(drafts))
    }
}

impl fmt::Debug for Drafts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Drafts").finish_non_exhaustive()
    }
}

impl RepositoryDrafts {
    pub fn mark_active(&self) {
        lock(&self.activity).last = Instant::now();
    }

    pub fn idle_for(&self) -> Duration {
        lock(&self.activity).last.elapsed()
    }

    pub fn is_sending(&self) -> bool {
        lock(&self.activity).sends > 0
    }

    /// Whether a send is running or has just returned. The host then usually closes the draft, so new work would be
    /// wasted.
    pub fn has_just_sent(&self) -> bool {
        let activity = lock(&self.activity);
        activity.sends > 0 || activity.last_send.is_some_and(|sent| sent.elapsed() < Duration::from_secs(1))
    }

    pub fn is_connected(&self) -> bool {
        #[cfg(unix)]
        return self.connection.is_ready();
        #[cfg(not(unix))]
        return false;
    }

    /// Whether the first handshake is over, or there will be none.
    pub fn has_tried_to_connect(&self) -> bool {
        #[cfg(unix)]
        return self.connection.has_tried();
        #[cfg(not(unix))]
        return true;
    }

    /// The schedule that all drafts of one project share. `first` makes it if there is none.
    pub fn schedule(&self, project: &str, first: impl FnOnce() -> Backoff) -> Arc<Mutex<Backoff>> {
        lock(&self.schedules).entry(project.to_owned()).or_insert_with(|| Arc::new(Mutex::new(first()))).clone()
    }
}

impl Drop for RunningSend {
    fn drop(&mut self) {
        let mut activity = lock(&self.0.activity);
        let now = Instant::now();
        *activity = Activity { last: now, sends: activity.sends - 1, last_send: Some(now) };
    }
}

/// Nothing behind these locks is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` if another thread has the lock.
pub(crate) fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(std::sync::TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(std::sync::TryLockError::WouldBlock) => None,
    }
}
