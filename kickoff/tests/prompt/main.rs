//! The kickoff prompt, its gate, saved prompts and the model's tools.

#[cfg(all(unix, feature = "cli"))]
mod command;
mod compose;
#[cfg(all(unix, feature = "cli"))]
mod durability;
mod fork;
mod gate;
mod import;
mod library;
mod merge;
mod search;
mod store;
mod support;
