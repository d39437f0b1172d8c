//! Where a thread works: planning and preparing a worktree, and its life until removal.
//!
//! The calls are methods of [`Kickoff`](crate::Kickoff). This module has the types that they answer with.

mod adopt;
mod agent;
mod approve;
mod clean;
mod doctor;
mod find;
mod follow;
mod forget;
mod gc;
mod hold;
mod list;
mod names;
mod open_draft;
mod plan;
mod plan_setup;
mod prepare;
mod project_layers;
mod recover;
mod remove;
mod requests;
mod status;
mod warm;

pub use self::{
    clean::{CleanOptions, Cleaned},
    doctor::{Connection, Probe},
    forget::Forgotten,
    gc::{GcAction, GcEntry, GcKind, GcOptions, GcReport},
    hold::Hold,
    list::{ListOptions, Listing, WorkspaceSummary},
    open_draft::{OpenDraft, OpenDraftStatus},
    project_layers::ProjectLayer,
    remove::{RemoveOptions, Removed},
    status::WorkspaceStatus,
    warm::Upkeep,
};
pub use crate::{
    files::real_path,
    git::Transport,
    protocol::{Decision, KeepReason, KeepReasonKind, ProjectFileItem, ProjectFileItemKind, ProjectFileReview},
    spare::Warmed,
    thread::{DeferredKind, DeferredRequest, DeferredStatus, TurnOutcome},
    worktree::Program,
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
