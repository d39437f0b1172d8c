//! What is stored about a spare.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use crate::{
    Result,
    git::Sha,
    locks::LockName,
    project::{ProjectContext, ProjectLocation},
    settings::Submodules,
    setup::{AheadRuns, PreparedFiles, ScriptRunner, StepKey},
    stamp,
    store::{Store, Version},
    worktree::WorktreeLocation,
};

pub(crate) const SPARES_FOLDER: &str = "spares";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SpareRecord {
    pub(super) version: Version,
    pub project: ProjectLocation,
    #[serde(rename = "plot")]
    pub location: WorktreeLocation,
    pub(super) created_at_ms: i64,
    pub(super) sha: Option<Sha>,
    /// A digest of the config and settings that it was made under.
    pub(super) conditions: String,
    pub(super) submodules: Option<Submodules>,
    /// The steps that have run in it, whether or not they succeeded.
    pub steps: AheadRuns,
    pub prepared: PreparedFiles,
    /// The first of the ports that those steps were given, and that its thread will keep.
    pub port: Option<u16>,
    /// The included files, by path.
    pub(super) copies: BTreeMap<String, Copied>,
    /// What it is being made into, while it is worked on.
    pub(super) goal: Option<Goal>,
    /// Absent while it is worked on.
    #[serde(rename = "seal")]
    pub(super) fingerprint: Option<Fingerprint>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Copied {
    /// A hash of the original's metadata, which saves reading it while that is the same.
    pub original: String,
    /// A digest of the copy. Empty if something of the commit was in its way.
    pub content: String,
}

/// Tells a send whether warming that is under way is worth waiting for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Goal {
    pub sha: Sha,
    pub steps: Vec<StepKey>,
}

impl SpareRecord {
    /// The project's spares, as they were a moment ago.
    pub fn all(project: &ProjectContext) -> Result<Vec<Self>> {
        let (id, stores) = (project.location.id(), project.kickoff.stores::<Self>(SPARES_FOLDER)?);
        // A record that cannot be read is a spare that cannot be used, and no reason not to start.
        let records = stores.iter().filter(|store| store.name().starts_with(&id)).filter_map(|store| store.read().ok());
        Ok(records.filter(|record| !record.location.owner.is_empty()).collect())
    }

    pub(super) fn store(&self, project: &ProjectContext) -> Store<Self> {
        project.kickoff.store(SPARES_FOLDER, &format!("{}-{}", self.project.id(), self.location.name))
    }

    pub(super) fn lock_path(&self, project: &ProjectContext) -> PathBuf {
        LockName::Spare(&self.location.owner).path(project.kickoff)
    }

    pub(super) fn claim_lock_path(&self, project: &ProjectContext) -> PathBuf {
        LockName::Claim(&self.location.owner).path(project.kickoff)
    }

    /// Whether it is finished and young enough.
    pub fn is_usable(&self, project: &ProjectContext) -> bool {
        let age_ms = stamp::now_ms().saturating_sub(self.created_at_ms);
        self.fingerprint.is_some() && age_ms <= project.settings.spare_max_age_ms && project.settings.spare_count > 0
    }

    /// Whether the project's repository is the one that it is registered in, and not a copy or a new clone of that.
    pub fn belongs_to(&self, project: &ProjectContext) -> bool {
        project.repo().is_ok_and(|repo| {
            self.location.is_registered(&repo.common_dir) && self.location.links_to_registration(&repo.common_dir)
        })
    }
}

/// Runs steps in a spare, which has no thread.
pub(super) fn runner<'a>(
    project: &'a ProjectContext,
    location: &'a WorktreeLocation,
    port: Option<u16>,
) -> ScriptRunner<'a> {
    ScriptRunner { port, ..location.script_runner(project) }
}
