//! Everything between "New thread" and a coding agent's first token.

#![cfg_attr(not(test), warn(clippy::unwrap_used))]

mod error;
pub mod library;
#[cfg(feature = "mcp")]
pub mod mcp;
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

pub use crate::{
    error::{Error, ErrorCode, Result},
    state::{Kickoff, Options, Recovery},
    text::{read_text, read_text_file},
    wire::{Json, JsonObject},
};

#[cfg(feature = "uniffi")]
uniffi::setup_scaffolding!();
