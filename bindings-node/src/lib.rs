//! The native half of the npm package. Values cross as JSON, so they are the ones that every other interface has.

#![warn(clippy::unwrap_used)]
#![allow(missing_docs, reason = "napi's macros add public items that have none")]

mod call;
mod draft;
mod handle;
mod js_thread;
mod operations;
mod queue;

use kickoff::{
    Options,
    protocol::Progress,
    settings::{SetupStep, Submodules},
    tools::{self, ToolDefinition},
    workspace::OpenDraftStatus,
};
use kickoff_web::{answer, describe::Types};
use napi_derive::napi;

pub use self::{
    call::{Call, Events, Updates},
    draft::Draft,
    handle::Handle,
    js_thread::JsThread,
};

/// Runs a pure operation.
#[napi]
pub fn pure(name: String, options: String) -> String {
    answer(|| kickoff_web::pure::run(&(), &name, &options))
}

/// The text in the bytes of a prompt file.
#[napi]
pub fn decode_prompt_file(bytes: &[u8]) -> String {
    answer(|| kickoff_web::pure::decode_prompt_file(bytes))
}

/// The native half of a `SearchIndex`.
#[napi]
pub struct Index(kickoff_web::Index);

#[napi]
impl Index {
    /// Prepares the list in `prompts`.
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String) -> napi::Result<Self> {
        kickoff_web::Index::new(&options).map(Self).map_err(handle::thrown)
    }

    /// Searches it.
    #[napi]
    pub fn search(&self, options: String) -> String {
        answer(|| self.0.search(&options))
    }
}

/// The operations, types, schemas and tools, from which the build writes TypeScript.
#[napi]
pub fn describe() -> String {
    let mut types = Types::default();
    let (methods, functions) = (operations::describe(&mut types), kickoff_web::pure::describe(&mut types));
    types.add::<(OpenDraftStatus, Options, Progress, SetupStep, Submodules, ToolDefinition)>();
    let description = serde_json::json!({
        "methods": methods,
        "functions": functions,
        "types": types.declarations,
        "schemas": types.schemas(),
        "renamed": types.renamed,
        "tools": tools::definitions(),
    });
    description.to_string()
}
