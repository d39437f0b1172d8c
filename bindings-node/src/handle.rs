//! An open state directory.

use std::{collections::HashMap, sync::Arc};

use kickoff::{CancelToken, Error, Kickoff, Options, Result, settings::Context};
use kickoff_web::{Answer, Arguments, answer};
use napi::Status;
use napi_derive::napi;

use crate::{
    call::{Call, Events, Wake, lock},
    js_thread::{JsThread, Resources},
    operations,
};

/// The host's environment variables, as they are at a call. Under Bun, `process.env` is not that of the process.
#[napi]
pub type Variables = HashMap<String, String>;

/// A constructor can only throw, so its answer is the message.
pub fn thrown(error: Error) -> napi::Error {
    napi::Error::new(Status::InvalidArg, answer(|| Err(error)))
}

/// The native half of a `Kickoff`.
#[napi]
pub struct Handle {
    kickoff: Kickoff,
    closed: CancelToken,
    resources: Arc<Resources>,
}

impl Handle {
    /// Runs `work` on a thread of its own.
    pub(crate) fn call(
        &self,
        events: Events,
        wake: Wake,
        work: impl FnOnce(Kickoff) -> Result<Answer> + Send + 'static,
    ) -> Call {
        Call::start(&self.resources, &self.kickoff, events, wake, work)
    }
}

#[napi]
impl Handle {
    /// Opens a state directory. It does no I/O.
    #[napi(constructor, catch_unwind)]
    pub fn new(thread: &JsThread, options: String) -> napi::Result<Self> {
        let opened = Arguments::whole::<Options>(&options).and_then(Kickoff::open_with);
        let closed = CancelToken::default();
        let kickoff = opened.map_err(thrown)?.cancelled_by(&closed).cancelled_by(&thread.0.cancel);
        Ok(Self { kickoff, closed, resources: thread.0.clone() })
    }

    /// Starts an operation.
    #[napi]
    pub fn start(&self, name: String, options: String, environment: Variables, events: Events, wake: Wake) -> Call {
        self.call(events, wake, move |kickoff| operations::run(&kickoff.with_environment(environment), &name, &options))
    }

    /// Starts to take a hold, which is known by `id` from then on.
    #[napi]
    pub fn hold(&self, id: u32, options: String, environment: Variables, wake: Wake) -> Call {
        // The hold keeps its handle, so that must not be the one which ends with this call.
        let (kickoff, resources) = (self.kickoff.with_environment(environment), self.resources.clone());
        self.call(Events::Answer, wake, move |_| {
            let mut arguments = Arguments::parse(&options)?;
            let (thread_id, context) = (arguments.named::<String>("threadId"), arguments.fields::<Context>());
            arguments.finish()?;
            let hold = kickoff.hold(&thread_id?, &context?)?;
            lock(&resources.holds).insert(id, hold);
            Answer::of(())
        })
    }

    /// Ends a hold at once, and starts to settle the requests that waited for it.
    #[napi]
    pub fn release(&self, id: u32, wake: Wake) -> Call {
        let settle = lock(&self.resources.holds).remove(&id).map(|hold| hold.release_later());
        let work = move |_| Answer::of(settle.map_or(Ok(Vec::new()), |settle| settle())?);
        self.call(Events::Answer, wake, work)
    }

    /// Ends a hold as the death of its process would.
    #[napi]
    pub fn abandon(&self, id: u32) {
        if let Some(hold) = lock(&self.resources.holds).remove(&id) {
            hold.abandon();
        }
    }

    /// Cancels every call of this handle.
    #[napi]
    pub fn close(&self) {
        self.closed.cancel();
    }
}
