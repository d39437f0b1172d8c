use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

use super::{Warning, WorkspaceKind};
use crate::wire::{apply, display_as_json_name, names, record};

/// A verified directory that an agent may start in. Only Kickoff builds one.
#[apply(record!)]
pub struct Workspace {
    /// The thread that it belongs to.
    pub thread_id: String,
    /// Always `ready`.
    pub state: WorkspaceState,
    /// How it came about.
    pub kind: WorkspaceKind,
    /// Whether the worktree was made for this thread.
    pub isolated: bool,
    /// The root of the checkout.
    pub path: PathBuf,
    /// The project's folder within `path`. Start the agent here.
    pub cwd: PathBuf,
    /// The branch that is checked out now, if any.
    pub branch: Option<String>,
    /// The remote that the commit came from.
    pub remote: Option<String>,
    /// The name that the commit went by, such as `origin/main`.
    pub base_ref: Option<String>,
    /// The commit that the worktree was made at, or the HEAD of a shared checkout.
    pub sha: Option<String>,
    /// Who vouches for the commit.
    pub freshness: Freshness,
    /// What became of setup.
    pub setup: SetupOutcome,
    /// Whether a spare was used.
    pub warm: bool,
    /// Why none was, for a worktree that Kickoff made.
    #[serde(default)]
    pub cold_reason: Option<ColdReason>,
    /// What the agent will lack.
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// The variables to give the agent: Kickoff's own, and never those of the `env` setting.
    #[serde(default, serialize_with = "in_order")]
    pub env: HashMap<String, String>,
    /// Whether the thread had a workspace before this call. Its commit is then an old one.
    #[serde(default)]
    pub resumed: bool,
    /// The folder that holds the files saved when this worktree was last removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "napi", ts(optional))]
    pub salvage: Option<PathBuf>,
}

/// Swift and Kotlin take no `BTreeMap`.
fn in_order<S: serde::Serializer>(variables: &HashMap<String, String>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(BTreeMap::from_iter(variables))
}

/// Why a worktree was made at Send, and not taken from a spare.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum ColdReason {
    /// The project had no spare, or another send took it.
    NoSpare,
    /// Somebody had changed something in the spare.
    SpareTouched,
    /// The spare was older than `spareMaxAgeMs`.
    SpareExpired,
    /// The spare would not have given what a cold start does: config, attributes, submodules or setup differ.
    SpareDiffers,
    /// Warming failed or was killed.
    WarmingFailed,
}

/// Where a workspace is in its life.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum WorkspaceState {
    /// Preparation is under way, or stopped before the end. Sending again runs on.
    Unfinished,
    /// An agent may work in it.
    Ready,
    /// Its thread is archived, so gc may take it.
    Released,
    /// Its directory has gone without Kickoff's doing.
    Missing,
    /// Kickoff has removed it. Resuming recreates it from its branch.
    Removed,
}

/// Who vouches for a workspace's commit.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum Freshness {
    /// The remote named it after the call began.
    Fetched,
    /// It was the remote's when last fetched.
    LastKnown,
    /// It comes from this machine.
    Local,
}

/// What became of setup.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum SetupOutcome {
    /// Every step succeeded.
    Completed,
    /// There are no steps.
    None,
    /// The user chose to go without.
    Skipped,
}
display_as_json_name!(ColdReason, WorkspaceState, Freshness, SetupOutcome);
