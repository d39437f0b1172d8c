//! Blocking calls, each on a thread of its own. libuv's pool has four threads, and the host's file I/O needs them.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

use kickoff::{CancelToken, Error, ErrorCode, Kickoff, Result};
use kickoff_web::{Answer, answer};
use napi::{
    Status,
    threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode::NonBlocking},
};
use napi_derive::napi;

use crate::{js_thread::Resources, queue::ProgressQueue};

/// As much as the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Tells the event loop to take a call's updates. It does not keep the process alive; lib/calls.ts does.
pub type Wake = ThreadsafeFunction<(), (), (), Status, false, true>;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What JavaScript wants to hear of a call.
#[napi]
pub enum Events {
    /// Its answer alone.
    Answer,
    /// Its progress too.
    Progress,
}

/// A call that is under way.
#[napi]
pub struct Call {
    cancel: CancelToken,
    queue: Arc<Mutex<ProgressQueue>>,
}

/// What a call has reported.
#[napi(object)]
pub struct Updates {
    /// Progress, as a JSON array. If there is any, call `take` again without waiting to be woken.
    pub events: Option<String>,
    /// The answer, which comes last.
    pub outcome: Option<String>,
}

impl Call {
    /// Runs `work` with a handle that this call can cancel, and queues the `events` that JavaScript wants.
    pub(crate) fn start(
        resources: &Arc<Resources>,
        kickoff: &Kickoff,
        events: Events,
        wake: Wake,
        work: impl FnOnce(Kickoff) -> Result<Answer> + Send + 'static,
    ) -> Self {
        let call = Self { cancel: CancelToken::default(), queue: Arc::default() };
        let wake = Arc::new(wake);
        let mut kickoff = kickoff.cancelled_by(&call.cancel);
        if matches!(events, Events::Progress) {
            let (queue, wake) = (call.queue.clone(), wake.clone());
            kickoff = kickoff.on_progress(move |event| {
                if lock(&queue).report(event) {
                    wake.call((), NonBlocking);
                }
            });
        }
        let queue = call.queue.clone();
        let finish = move |outcome| {
            if lock(&queue).finish(outcome) {
                wake.call((), NonBlocking);
            }
        };
        let (running, finish_on_thread) = (resources.count_call(), finish.clone());
        let started = thread::Builder::new().name("kickoff".to_owned()).stack_size(STACK_BYTES).spawn(move || {
            finish_on_thread(answer(|| work(kickoff)));
            // In this order, because an ending JavaScript thread waits for `running` and then frees what `wake` calls.
            drop(finish_on_thread);
            drop(running);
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

    /// What has happened since the last `take`.
    #[napi]
    pub fn take(&self) -> Updates {
        let mut queue = lock(&self.queue);
        let (events, outcome) = (queue.take_events(), queue.take_outcome());
        drop(queue);
        Updates { events: serde_json::to_string(&events).ok().filter(|_| !events.is_empty()), outcome }
    }
}
