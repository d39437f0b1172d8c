//! Blocking calls, each on a thread of its own. libuv's pool has four threads, and the host's file I/O needs them.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

use kickoff::{CancelToken, Error, ErrorCode, Kickoff, Result};
use napi::{
    Status,
    threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode::NonBlocking},
};
use napi_derive::napi;

use crate::{
    answer::{Answer, answer},
    mailbox::Mailbox,
    realm::Shared,
};

/// As much as the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Tells the event loop to take a call's news. While it exists, the process stays alive.
pub type Wake = ThreadsafeFunction<(), (), (), Status, false>;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A call that is under way.
#[napi]
pub struct Call {
    cancel: CancelToken,
    post: Arc<Mutex<Mailbox>>,
}

/// What a call has to say.
#[napi(object)]
pub struct News {
    /// Progress, as a JSON array. If there is any, take the news again without waiting to be woken.
    pub events: Option<String>,
    /// The answer, which comes last.
    pub outcome: Option<String>,
}

impl Call {
    /// Runs `work` with a handle that this call can cancel, and whose progress it reports if `watched`.
    pub(crate) fn start(
        realm: &Arc<Shared>,
        kickoff: &Kickoff,
        watched: bool,
        wake: Wake,
        work: impl FnOnce(Kickoff) -> Result<Answer> + Send + 'static,
    ) -> Self {
        let call = Self { cancel: CancelToken::default(), post: Arc::default() };
        let wake = Arc::new(wake);
        let mut kickoff = kickoff.cancelled_by(&call.cancel);
        if watched {
            let (post, wake) = (call.post.clone(), wake.clone());
            kickoff = kickoff.on_progress(move |event| {
                if lock(&post).report(event) {
                    wake.call((), NonBlocking);
                }
            });
        }
        let post = call.post.clone();
        let finish = move |outcome| {
            if lock(&post).finish(outcome) {
                wake.call((), NonBlocking);
            }
        };
        let (busy, finish_there) = (realm.busy(), finish.clone());
        let started = thread::Builder::new().name("kickoff".to_owned()).stack_size(STACK_BYTES).spawn(move || {
            finish_there(answer(|| work(kickoff)));
            // In this order, because the end of the realm waits for `busy` and then frees what `wake` calls.
            drop(finish_there);
            drop(busy);
        });
        if let Err(cause) = started {
            finish(answer(|| Err(Error::new(ErrorCode::Internal, format!("Could not start a thread: {cause}.")))));
        }
        call
    }
}

#[napi]
impl Call {
    /// Ends the call's processes. It cleans up, and fails with `Cancelled`.
    #[napi]
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// What has happened since the last look.
    #[napi]
    pub fn take(&self) -> News {
        let mut post = lock(&self.post);
        let (events, outcome) = (post.take_events(), post.take_outcome());
        drop(post);
        News { events: serde_json::to_string(&events).ok().filter(|_| !events.is_empty()), outcome }
    }
}
