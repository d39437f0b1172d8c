//! How JavaScript calls the core: by an operation's name, with its options and its answer as JSON.
//!
//! The Node addon links this crate, and `t3-kickoff/client` is this crate compiled to WebAssembly. So both have the same
//! pure operations, read options in the same way and report the same errors.

#![cfg_attr(not(test), warn(clippy::unwrap_used))]

mod answer;
mod arguments;
#[cfg(feature = "describe")]
pub mod describe;
mod index;
pub mod pure;
mod table;
#[cfg(target_family = "wasm")]
mod wasm;

#[doc(hidden)]
pub use pastey::paste;

pub use self::{
    answer::{Answer, answer},
    arguments::Arguments,
    index::Index,
    table::unknown_operation,
};
