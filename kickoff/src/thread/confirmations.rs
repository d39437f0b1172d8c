//! The choices that a failure offered, and those that the user has confirmed.

use serde::{Deserialize, Serialize};

use super::ThreadRecord;
use crate::{Error, ErrorCode, Result, git::failed_submodules, project::Base, trust::ApprovalKey};

/// The ways in which the user has agreed to weaken the promise. They add up from one offer to the next.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Confirmations {
    pub base: Option<Base>,
    pub current_checkout: bool,
    pub skip_setup: bool,
    /// Setup was skipped after the `post-checkout` hook had failed, so a worktree that replaces that one skips it too.
    pub skip_hook: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_submodules: Option<SkippedSubmodules>,
    /// The id to approve for the project's own folder, in an offer that Kickoff 0.1 stored.
    pub approve: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approve_keys: Vec<ApprovalKey>,
    #[serde(skip)]
    pub token: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum SkippedSubmodules {
    Listed { paths: Vec<String> },
    All,
}

impl SkippedSubmodules {
    /// Adds the submodules that `error` is about to those that were skipped before it.
    pub fn after(earlier: Option<Self>, error: &Error) -> Self {
        match (earlier, failed_submodules(error)) {
            (_, failed) if failed.is_empty() => Self::All,
            (Some(Self::Listed { paths }), failed) => Self::Listed { paths: [paths, failed].concat() },
            (_, paths) => Self::Listed { paths },
        }
    }
}

/// One choice of the latest failure, with all that its token confirms.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub token: String,
    #[serde(rename = "grants")]
    pub confirmed: Confirmations,
}

impl Confirmations {
    /// What the user has approved, for a project in `subfolder`.
    pub fn approvals(&self, subfolder: &std::path::Path) -> Vec<ApprovalKey> {
        let older = self.approve.clone().map(|id| ApprovalKey { folder: subfolder.to_owned(), id, source: None });
        self.approve_keys.iter().cloned().chain(older).collect()
    }

    /// What a token confirms. It must be one of the thread's latest offer, or the one that led to its workspace.
    pub fn of(record: &ThreadRecord, token: Option<&str>) -> Result<Self> {
        let Some(token) = token else { return Ok(Self::default()) };
        match record.offers.iter().find(|offer| offer.token == token) {
            Some(offer) => Ok(Self { token: Some(token.to_owned()), ..offer.confirmed.clone() }),
            None if record.used_token.as_deref() == Some(token) => Ok(Self::default()),
            None => Err(Error::new(
                ErrorCode::InvalidConfirmation,
                "The token is not from this thread's latest offer, or the request has changed since that offer.",
            )),
        }
    }
}
