//! Everything between "New thread" and a coding agent's first token.

#![cfg_attr(not(test), warn(clippy::unwrap_used))]

#[cfg(feature = "workspace")]
mod control;
mod error;
#[cfg(feature = "uniffi")]
#[doc(hidden)]
pub mod foreign;
#[cfg(feature = "workspace")]
mod git;
mod json;
pub mod library;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "workspace")]
mod process;
pub mod prompt;
pub mod protocol;
pub mod settings;
mod stamp;
mod state;
mod store;
mod text;
pub mod tools;
mod wire;
#[cfg(feature = "workspace")]
pub mod workspace;

#[cfg(feature = "workspace")]
pub use crate::control::CancelToken;
pub use crate::{
    error::{Error, ErrorCode, Result},
    json::{from_json, read_answer},
    state::{Kickoff, Options, Recovery},
    text::{read_text, read_text_file},
    wire::{Json, JsonObject},
};

#[cfg(feature = "uniffi")]
uniffi::setup_scaffolding!();
