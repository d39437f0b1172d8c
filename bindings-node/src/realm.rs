//! One JavaScript thread's calls and holds, which must not outlive it.

use std::{
    collections::HashMap,
    sync::{Arc, Condvar, Mutex},
    time::Duration,
};

use kickoff::{CancelToken, workspace::Hold};
use napi::Env;
use napi_derive::napi;

use crate::call::lock;

/// A cancelled call ends its processes well within this. What else it leaves, a retry or gc mends.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Shared {
    pub cancel: CancelToken,
    calls: Mutex<usize>,
    call_ended: Condvar,
    /// Kept here and not by their JavaScript objects: the garbage collector must not end a hold.
    pub holds: Mutex<HashMap<u32, Hold>>,
}

/// Counts a call as running.
pub struct Busy(Arc<Shared>);

impl Drop for Busy {
    fn drop(&mut self) {
        *lock(&self.0.calls) -= 1;
        self.0.call_ended.notify_all();
    }
}

impl Shared {
    pub fn busy(self: &Arc<Self>) -> Busy {
        *lock(&self.calls) += 1;
        Busy(self.clone())
    }

    fn end(&self) {
        self.cancel.cancel();
        drop(self.call_ended.wait_timeout_while(lock(&self.calls), PATIENCE, |calls| *calls > 0));
        lock(&self.holds).drain().for_each(|(_, hold)| hold.abandon());
    }
}

/// The main thread or a worker.
#[napi]
pub struct Realm(pub(crate) Arc<Shared>);

#[napi]
impl Realm {
    /// A realm that ends when its worker does.
    #[napi(constructor)]
    pub fn new(env: Env) -> napi::Result<Self> {
        let shared = Arc::<Shared>::default();
        env.add_env_cleanup_hook(shared.clone(), |shared| shared.end())?;
        Ok(Self(shared))
    }

    /// Cancels every call, and blocks until their processes are gone. `process.exit` runs no clean-up hooks.
    #[napi]
    pub fn end(&self) {
        self.0.end();
    }
}
