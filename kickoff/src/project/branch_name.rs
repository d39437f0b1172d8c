//! The name of a local branch.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::git::{Repo, Sha};

/// A local branch's name, without `refs/heads/`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct BranchName(String);

impl BranchName {
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    /// `None` if the ref is no local branch.
    pub fn from_ref(name: &str) -> Option<Self> {
        name.strip_prefix("refs/heads/").map(Self::new)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn to_ref(&self) -> String {
        format!("refs/heads/{}", self.0)
    }

    /// The branch's commit, if the branch exists.
    pub fn tip(&self, repo: &Repo) -> Option<Sha> {
        repo.commit_of(&self.to_ref())
    }
}

impl fmt::Display for BranchName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
