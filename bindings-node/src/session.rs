//! An open state directory.

use std::sync::Arc;

use kickoff::{CancelToken, Error, Kickoff, Options, Result, settings::Context};
use napi::Status;
use napi_derive::napi;

use crate::{
    answer::{Answer, answer},
    arguments::Arguments,
    call::{Call, Wake, lock},
    operations::BLOCKING,
    realm::{Realm, Shared},
    table,
};

/// A constructor can only throw, so its answer is the message.
pub fn thrown(error: Error) -> napi::Error {
    napi::Error::new(Status::InvalidArg, answer(|| Err(error)))
}

/// The native half of a `Kickoff`.
#[napi]
pub struct Session {
    kickoff: Kickoff,
    closed: CancelToken,
    realm: Arc<Shared>,
}

#[napi]
impl Session {
    /// Opens a state directory. It does no I/O.
    #[napi(constructor, catch_unwind)]
    pub fn new(realm: &Realm, options: String) -> napi::Result<Self> {
        let open = || -> Result<Kickoff> {
            let mut arguments = Arguments::parse(&options)?;
            let options = arguments.fields::<Options>();
            arguments.finish()?;
            Kickoff::open_with(options?)
        };
        let closed = CancelToken::default();
        let kickoff = open().map_err(thrown)?.cancelled_by(&closed).cancelled_by(&realm.0.cancel);
        Ok(Self { kickoff, closed, realm: realm.0.clone() })
    }

    /// Starts an operation.
    #[napi]
    pub fn start(&self, name: String, options: String, watched: bool, wake: Wake) -> Call {
        let work = move |kickoff| table::run(BLOCKING, &kickoff, &name, &options);
        Call::start(&self.realm, &self.kickoff, watched, wake, work)
    }

    /// Starts to take a hold, which will go by `id`.
    #[napi]
    pub fn hold(&self, id: u32, options: String, wake: Wake) -> Call {
        // The hold keeps its handle, so that must not be the one which ends with this call.
        let (kickoff, realm) = (self.kickoff.clone(), self.realm.clone());
        Call::start(&self.realm, &self.kickoff, false, wake, move |_| {
            let mut arguments = Arguments::parse(&options)?;
            let (thread_id, context) = (arguments.named::<String>("threadId"), arguments.fields::<Context>());
            arguments.finish()?;
            let hold = kickoff.hold(&thread_id?, &context?)?;
            lock(&realm.holds).insert(id, hold);
            Answer::of(())
        })
    }

    /// Ends a hold at once, and starts to settle the requests that waited for it.
    #[napi]
    pub fn release(&self, id: u32, wake: Wake) -> Call {
        let settle = lock(&self.realm.holds).remove(&id).map(|hold| hold.release_later());
        let work = move |_| Answer::of(settle.map_or(Ok(Vec::new()), |settle| settle())?);
        Call::start(&self.realm, &self.kickoff, false, wake, work)
    }

    /// Ends a hold as the death of its process would.
    #[napi]
    pub fn abandon(&self, id: u32) {
        if let Some(hold) = lock(&self.realm.holds).remove(&id) {
            hold.abandon();
        }
    }

    /// Cancels every call of this session.
    #[napi]
    pub fn close(&self) {
        self.closed.cancel();
    }

    /// Starts a call that panics, so that tests can see what the shipped binary makes of one.
    #[napi]
    pub fn panic(&self, wake: Wake) -> Call {
        Call::start(&self.realm, &self.kickoff, false, wake, |_| panic!("A test asked for it."))
    }
}
