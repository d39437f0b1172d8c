//! The native half of an open draft.

use std::sync::{Arc, OnceLock};

use kickoff::{Result, settings::Context, workspace::OpenDraft};
use kickoff_web::{Answer, Arguments, answer};
use napi_derive::napi;

use crate::{
    call::{Call, Events, Wake},
    handle::{Handle, Variables},
};

/// The thread that runs the draft shares it, so the garbage collector never closes one.
#[napi]
#[derive(Default)]
pub struct Draft(Arc<OnceLock<OpenDraft>>);

#[napi]
impl Draft {
    /// A draft that is not open yet.
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts to open it, for the project in `options`.
    #[napi]
    pub fn open(&self, handle: &Handle, options: String, environment: Variables, wake: Wake) -> Call {
        let draft = self.0.clone();
        handle.call(Events::Answer, wake, move |kickoff| {
            let context = Arguments::whole::<Context>(&options)?;
            let opened = kickoff.with_environment(environment).open_draft(&context)?;
            draft.get_or_init(|| opened);
            Answer::of(())
        })
    }

    /// Starts its work. The call ends when the draft or its handle is closed.
    #[napi]
    pub fn run(&self, handle: &Handle, wake: Wake) -> Call {
        let draft = self.0.clone();
        handle.call(Events::Answer, wake, move |_| {
            for_open(&draft, |draft| {
                draft.run();
                draft.close();
            })
        })
    }

    /// Starts to close it.
    #[napi]
    pub fn close(&self, handle: &Handle, wake: Wake) -> Call {
        let draft = self.0.clone();
        handle.call(Events::Answer, wake, move |_| for_open(&draft, OpenDraft::close))
    }

    /// Says that the user is still at the draft.
    #[napi]
    pub fn mark_active(&self) -> String {
        answer(|| for_open(&self.0, OpenDraft::mark_active))
    }

    /// What is ready for a send.
    #[napi]
    pub fn status(&self) -> String {
        answer(|| for_open(&self.0, OpenDraft::status))
    }
}

fn for_open<T: serde::Serialize>(draft: &OnceLock<OpenDraft>, call: impl FnOnce(&OpenDraft) -> T) -> Result<Answer> {
    Answer::of(draft.get().map(call))
}
