//! Everything between "New thread" and a coding agent's first token.
//!
//! - **Where does the agent work?** In a fresh git worktree of the remote's latest default branch. If that cannot be
//!   done, nothing starts, and the [`Error`] offers choices.
//! - **What is it told first?** One [kickoff prompt](prompt) that the user owns. A model can only propose changes.
//!
//! Every operation is a blocking method of [`Kickoff`], which is cheap to clone and safe to share between threads and
//! processes.
//!
//! ```no_run
//! # #[cfg(feature = "workspace")] {
//! use kickoff::{Kickoff, protocol::Request};
//!
//! let kickoff = Kickoff::open("/var/lib/my-host")?;
//! let workspace = kickoff.prepare(&Request::new("/src/my-project").thread("t1"))?;
//! kickoff.agent_command(&workspace, "my-agent").status()?;
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `workspace` (default) | Everything that needs git. Phones build without it |
//! | `mcp` | An MCP server over stdio and HTTP. Nothing else uses tokio |
//! | `cli` | The `kickoff` command |
//! | `uniffi`, `napi` | Swift, Kotlin and TypeScript declarations for the public types |

#![cfg_attr(not(test), warn(clippy::unwrap_used))]

mod choice;
#[cfg(feature = "workspace")]
mod control;
#[cfg(feature = "workspace")]
mod drafts;
mod error;
#[cfg(feature = "workspace")]
mod files;
#[cfg(feature = "uniffi")]
#[doc(hidden)]
pub mod foreign;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
#[cfg(feature = "workspace")]
mod git;
mod json;
pub mod library;
#[cfg(feature = "workspace")]
mod locks;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "workspace")]
mod parallel;
#[cfg(feature = "workspace")]
mod process;
#[cfg(feature = "workspace")]
mod project;
pub mod prompt;
pub mod protocol;
pub mod settings;
mod settings_calls;
#[cfg(feature = "workspace")]
mod setup;
#[cfg(feature = "workspace")]
mod spare;
mod stamp;
mod state;
mod store;
mod text;
#[cfg(feature = "workspace")]
mod thread;
pub mod tools;
#[cfg(feature = "workspace")]
mod trust;
mod wire;
#[cfg(feature = "workspace")]
pub mod workspace;
#[cfg(feature = "workspace")]
mod worktree;

#[cfg(feature = "workspace")]
pub use crate::control::CancelToken;
pub use crate::{
    error::{Error, ErrorCode, Result},
    json::{from_json, read_answer, read_error},
    protocol::read_request,
    state::{Kickoff, Options, Recovery},
    text::{read_text, read_text_file, reveal},
    wire::{Json, JsonObject},
};

#[cfg(feature = "uniffi")]
uniffi::setup_scaffolding!();
