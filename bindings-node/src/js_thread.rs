//! The calls and holds of one JavaScript thread. They end when it does.

use std::{
    collections::HashMap,
    sync::{Arc, Condvar, Mutex},
    time::Duration,
};

use kickoff::{CancelToken, workspace::Hold};
use napi::Env;
use napi_derive::napi;

use crate::call::lock;

/// A cancelled call ends its processes well within this. A retry or gc repairs anything else that it leaves.
const EXIT_WAIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Resources {
    pub cancel: CancelToken,
    calls: Mutex<usize>,
    call_ended: Condvar,
    /// Kept here and not by their JavaScript objects: the garbage collector must not end a hold.
    pub holds: Mutex<HashMap<u32, Hold>>,
}

/// Counts a call as running.
pub struct RunningCall(Arc<Resources>);

impl Drop for RunningCall {
    fn drop(&mut self) {
        *lock(&self.0.calls) -= 1;
        self.0.call_ended.notify_all();
    }
}

impl Resources {
    pub fn count_call(self: &Arc<Self>) -> RunningCall {
        *lock(&self.calls) += 1;
        RunningCall(self.clone())
    }

    fn end(&self) {
        self.cancel.cancel();
        drop(self.call_ended.wait_timeout_while(lock(&self.calls), EXIT_WAIT, |calls| *calls > 0));
        lock(&self.holds).drain().for_each(|(_, hold)| hold.abandon());
    }
}

/// The main thread or a worker.
#[napi]
pub struct JsThread(pub(crate) Arc<Resources>);

#[napi]
impl JsThread {
    /// Registers this thread, so that its calls are cancelled when it ends.
    #[napi(constructor)]
    pub fn new(env: Env) -> napi::Result<Self> {
        let resources = Arc::<Resources>::default();
        env.add_env_cleanup_hook(resources.clone(), |resources| resources.end())?;
        Ok(Self(resources))
    }

    /// Cancels every call, and blocks until their processes are gone. `process.exit` runs no clean-up hooks.
    #[napi]
    pub fn end(&self) {
        self.0.end();
    }
}
