//! Where a thread works: planning and preparing a worktree, and its life until removal.
//!
//! The calls are methods of [`Kickoff`](crate::Kickoff). This module has the types that they answer with.

mod approve;
mod doctor;
mod find;
mod follow;
mod gc;
mod hold;
mod list;
mod names;
mod plan;
mod prepare;
mod recover;
mod remove;
mod requests;
mod warm;

pub use self::{
    doctor::{Connection, Probe},
    gc::{GcAction, GcEntry, GcReport},
    hold::Hold,
    list::{Listing, WorkspaceSummary},
};
pub use crate::{
    git::Transport,
    protocol::{KeepReason, KeepReasonKind},
    spare::Warmed,
    thread::{DeferredKind, DeferredRequest, DeferredStatus, Removed, TurnOutcome},
    trust::{Decision, ProjectFileItem, ProjectFileItemKind, ProjectFileReview},
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
