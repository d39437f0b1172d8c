//! The kickoff prompt, its gate, saved prompts and the model's tools.

#[cfg(unix)]
mod command;
mod compose;
#[cfg(unix)]
mod durability;
mod fork;
mod gate;
mod import;
mod library;
mod merge;
mod search;
mod store;
mod support;
