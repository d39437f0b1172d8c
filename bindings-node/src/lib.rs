//! The native half of the npm package. Values cross as JSON, so they are the ones that every other interface has.

#![warn(clippy::unwrap_used)]
#![allow(missing_docs, reason = "napi's macros add public items that have none")]

mod answer;
mod arguments;
mod call;
mod mailbox;
mod operations;
mod realm;
mod session;
mod table;

use kickoff::{
    Options,
    library::SearchIndex,
    protocol::Progress,
    settings::{SetupStep, Submodules},
};
use napi_derive::napi;

use self::{
    answer::{Answer, answer},
    arguments::Arguments,
    operations::{BLOCKING, MAX_FILE_BYTES, PURE},
    table::Types,
};
pub use self::{
    call::{Call, News},
    realm::Realm,
    session::Session,
};

/// Runs a pure operation.
#[napi]
pub fn pure(name: String, options: String) -> String {
    answer(|| table::run(PURE, &(), &name, &options))
}

/// The text in the bytes of a prompt file.
#[napi]
pub fn decode_prompt_file(bytes: &[u8]) -> String {
    answer(|| Answer::of(kickoff::read_text(bytes, "The file", MAX_FILE_BYTES)?))
}

/// The native half of a `SearchIndex`.
#[napi]
pub struct Index(SearchIndex);

#[napi]
impl Index {
    /// Prepares the list in `prompts`.
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String) -> napi::Result<Self> {
        let prompts = Arguments::parse(&options).and_then(|mut arguments| arguments.named("prompts"));
        Ok(Self(SearchIndex::new(prompts.map_err(session::thrown)?)))
    }

    /// Searches it.
    #[napi]
    pub fn search(&self, options: String) -> String {
        answer(|| {
            let mut arguments = Arguments::parse(&options)?;
            let (query, limit) = (arguments.named::<String>("query"), arguments.named("limit"));
            arguments.finish()?;
            Answer::of(self.0.search(&query?, limit?)?)
        })
    }
}

/// The operations and their types, from which `npm run generate` writes TypeScript.
#[napi]
pub fn describe() -> String {
    let mut types = Types::new();
    let (blocking, pure) = (types.describe(BLOCKING), types.describe(PURE));
    types.name::<(Options, Progress, SetupStep, Submodules)>();
    serde_json::json!({ "blocking": blocking, "pure": pure, "types": types.declarations }).to_string()
}
