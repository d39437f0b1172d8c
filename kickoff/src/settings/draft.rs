//! Where a thread works, and the exceptions that one draft makes to the settings.

use std::path::PathBuf;

use serde::Deserialize;

use crate::{
    Error, Result,
    text::quote,
    wire::{apply, display_as_json_name, input, names, tagged},
};

/// Where a thread works.
#[apply(tagged!)]
#[serde(deny_unknown_fields)]
pub enum Strategy {
    /// A new worktree of the remote's latest default branch.
    #[serde(deserialize_with = "no_fields")]
    FreshWorktree,
    /// The project's own folder, untouched and not isolated.
    #[serde(deserialize_with = "no_fields")]
    CurrentCheckout,
    /// A new worktree of another commit.
    WorktreeFromRef {
        /// A branch, tag, commit, `HEAD` or `refs/pull/N/head`.
        #[serde(rename = "ref")]
        base: String,
        /// Take the remote's branch of that name even if there is a local one.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        start_from_origin: bool,
    },
    /// A checkout of the same repository, shared with whoever else uses it. Only a draft can choose this.
    ExistingWorktree {
        /// The checkout, or a folder in it.
        path: PathBuf,
    },
    /// A new worktree on a branch that exists here, or on the remote and is then tracked. Only a draft can choose this.
    ExistingBranch {
        /// The branch's name.
        branch: String,
    },
}

/// serde ignores the fields of a variant that has none, which would hide a wrong `kind`.
fn no_fields<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Empty {}
    Empty::deserialize(deserializer).map(drop)
}

/// The kinds of [`Strategy`], and so of workspace.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum WorkspaceKind {
    /// A new worktree of the remote's latest default branch.
    FreshWorktree,
    /// The project's own folder.
    CurrentCheckout,
    /// A new worktree of another commit.
    WorktreeFromRef,
    /// A shared checkout of the same repository.
    ExistingWorktree,
    /// A worktree on a branch that existed before.
    ExistingBranch,
}
display_as_json_name!(WorkspaceKind);

impl Strategy {
    /// The kind of workspace that it gives.
    pub fn kind(&self) -> WorkspaceKind {
        match self {
            Self::FreshWorktree => WorkspaceKind::FreshWorktree,
            Self::CurrentCheckout => WorkspaceKind::CurrentCheckout,
            Self::WorktreeFromRef { .. } => WorkspaceKind::WorktreeFromRef,
            Self::ExistingWorktree { .. } => WorkspaceKind::ExistingWorktree,
            Self::ExistingBranch { .. } => WorkspaceKind::ExistingBranch,
        }
    }

    /// Whether the thread gets a worktree of its own.
    pub fn is_isolated(&self) -> bool {
        matches!(self, Self::FreshWorktree | Self::WorktreeFromRef { .. } | Self::ExistingBranch { .. })
    }

    /// One line for the composer. `default_branch` is such as `origin/main`, where the environment has named it.
    pub fn label(&self, default_branch: Option<&str>) -> String {
        match self {
            Self::FreshWorktree => format!("Fresh worktree · latest {}", default_branch.unwrap_or("default branch")),
            Self::CurrentCheckout => "Current checkout · not isolated".to_owned(),
            Self::WorktreeFromRef { base, start_from_origin: false } => format!("New worktree · {base}"),
            Self::WorktreeFromRef { base, .. } => format!("New worktree · the remote's latest {base}"),
            Self::ExistingWorktree { path } => format!("Shared worktree · {}", path.display()),
            Self::ExistingBranch { branch } => format!("New worktree · on {branch}"),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        match self {
            Self::WorktreeFromRef { base, .. }
                if base.is_empty() || base.len() > 1024 || base.starts_with('-') || base.contains(char::is_control) =>
            {
                Err(Error::invalid(format!("{} cannot name a branch, tag or commit.", quote(base))))
            }
            Self::ExistingBranch { branch } => validate_branch(branch),
            _ => Ok(()),
        }
    }
}

/// The exceptions that one new thread makes to the settings.
///
/// A draft holds nothing but its exceptions and is never stored, so the next one starts from the settings alone.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct Draft {
    /// Where to work, in place of the `workspaceStrategy` setting.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub strategy: Option<Strategy>,
    /// The new branch's name, in place of a generated one.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub branch: Option<String>,
}

/// Refuses what git would not take as a new branch's name, or would read as something else.
pub(crate) fn validate_branch(name: &str) -> Result<()> {
    let valid = gix_validate::reference::name(format!("refs/heads/{name}").as_str().into()).is_ok();
    if valid && name.len() <= 200 && !name.starts_with('-') && !matches!(name, "HEAD" | "@") {
        return Ok(());
    }
    Err(Error::invalid(format!("{} is not a valid branch name.", quote(name))))
}
