//! What is stored about a spare, and what follows from it.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    fingerprint::Fingerprint,
    inputs::{conditions, is_input, original},
};
use crate::{
    JsonObject, Result,
    files::{Patterns, exists},
    git::{Change, Sha},
    locks::LockName,
    project::{ProjectContext, ProjectLocation},
    settings::{SetupStep, Submodules},
    setup::{IncludedFiles, SetupPlan, StepKey, with_keys},
    stamp,
    store::{Store, Version},
    worktree::{WorktreeLocation, reusable_changes},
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
    pub(super) steps: Vec<StepRun>,
    /// The tracked files that those steps changed.
    pub(super) edited: Vec<String>,
    /// By path.
    pub(super) copies: BTreeMap<String, Copied>,
    /// Absent while it is being worked on.
    #[serde(rename = "seal")]
    pub(super) fingerprint: Option<Fingerprint>,
    #[serde(flatten)]
    pub(super) unknown: JsonObject,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct StepRun {
    pub(super) name: String,
    pub(super) key: StepKey,
    /// It succeeded, and its inputs have not changed since.
    pub(super) current: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Copied {
    /// The original's fingerprint.
    pub(super) original: String,
    pub(super) content: String,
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

    pub(super) fn lock_path(&self, project: &ProjectContext) -> std::path::PathBuf {
        LockName::Spare(&self.location.owner).path(project.kickoff)
    }

    /// Whether it is finished and young enough.
    pub fn is_usable(&self, project: &ProjectContext) -> bool {
        let age_ms = stamp::now_ms().saturating_sub(self.created_at_ms);
        self.fingerprint.is_some() && age_ms <= project.settings.spare_max_age_ms && project.settings.spare_count > 0
    }

    /// The copies whose originals have changed or are no longer included.
    pub(super) fn stale_copies(&self, included: &IncludedFiles) -> Vec<PathBuf> {
        let fresh = |path: &Path, copied: &Copied| {
            included.paths.binary_search_by(|listed| listed.as_path().cmp(path)).is_ok()
                && original(included, path).as_ref() == Some(&copied.original)
        };
        self.copies
            .iter()
            .filter(|(path, copied)| !fresh(Path::new(path), copied))
            .map(|(path, _)| path.into())
            .collect()
    }

    pub(super) fn has_run(&self, key: &StepKey) -> bool {
        self.steps.iter().any(|ran| ran.key == *key && ran.current)
    }

    /// The files that moving to `sha` would write, or `None` if the result could differ from a cold start's.
    pub(super) fn changes_to(
        &self,
        project: &ProjectContext,
        sha: &Sha,
        plan: &SetupPlan,
        included: &IncludedFiles,
    ) -> Result<Option<Vec<Change>>> {
        let repo = project.repo()?;
        let Some(changes) = self.sha.as_ref().and_then(|from| reusable_changes(repo, from, sha)) else {
            return Ok(None);
        };
        let steps: Vec<_> = with_keys(&plan.steps).filter(|(_, step)| step.warm_inputs.is_some()).collect();
        let wanted = |name: &str, key: &StepKey| steps.iter().any(|(other, step)| step.name == name || other == key);
        // A file that a step wrote is in the way of one that a cold start would have had first.
        let written = |path: &Path| {
            let copied = path.to_str().is_some_and(|path| self.copies.contains_key(path));
            let tracked = || self.sha.as_ref().is_some_and(|from| repo.has_path(from, path).unwrap_or(false));
            !copied && exists(&self.location.path.join(path)) && !tracked()
        };
        let arriving = || changes.iter().map(|change| &change.path).chain(&included.paths);

        let fits = !plan.untrusted
            && conditions(project)?.as_ref() == Some(&self.conditions)
            && self.submodules == Some(plan.submodules)
            && !changes.iter().any(|change| change.submodule || change.path == Path::new(".gitmodules"))
            && self.steps.iter().all(|ran| wanted(&ran.name, &ran.key))
            && (self.steps.is_empty() || !arriving().any(|path| written(path)))
            && !changes.iter().any(|change| self.edited.iter().any(|edited| change.path.to_string_lossy() == *edited))
            && (self.edited.is_empty() || self.would_run_nothing_again(project, plan, &changes, included)?);
        Ok(fits.then_some(changes))
    }

    /// Steps that edit tracked files give a cold start's bytes only if they have run once, on the same inputs.
    fn would_run_nothing_again(
        &self,
        project: &ProjectContext,
        plan: &SetupPlan,
        changes: &[Change],
        included: &IncludedFiles,
    ) -> Result<bool> {
        let new_copies =
            included.paths.iter().filter(|path| !path.to_str().is_some_and(|path| self.copies.contains_key(path)));
        let changed: Vec<_> = changes
            .iter()
            .map(|change| change.path.clone())
            .chain(self.stale_copies(included))
            .chain(new_copies.cloned())
            .collect();
        let mut after = self.clone();
        after.outdate(project, &plan.steps, &changed)?;
        Ok(after.steps.iter().all(|ran| ran.current) && !project.git_config()?.has_unpredictable_filters())
    }

    pub(super) fn outdate(&mut self, project: &ProjectContext, steps: &[SetupStep], changed: &[PathBuf]) -> Result<()> {
        let mut unaffected = HashSet::new();
        for (key, step) in with_keys(steps) {
            let Some(inputs) = step.warm_inputs.as_ref().map(Patterns::new).transpose()? else { continue };
            if !changed.iter().any(|path| is_input(project, &inputs, path)) {
                unaffected.insert(key);
            }
        }
        self.steps.iter_mut().for_each(|ran| ran.current &= unaffected.contains(&ran.key));
        Ok(())
    }
}
