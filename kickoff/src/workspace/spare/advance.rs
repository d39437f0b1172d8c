//! Moving a spare to another commit, where that gives what a cold start would.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use super::{Copied, Spare, SpareRecord};
use crate::{
    Result, contents,
    error::At,
    git::{Change, Git, Sha},
    settings::SetupStep,
    stamp,
    workspace::{
        files::{Patterns, exists, fingerprint},
        include::Included,
        prepare::{Recipe, reusable_changes},
        script::keyed,
        site::Site,
    },
};

/// A digest of all but the commit that decides what a spare holds. `None` if no spare could be trusted.
pub(super) fn conditions(site: &Site) -> Result<Option<String>> {
    let Some(checkout) = site.git_config()?.checkout_conditions() else { return Ok(None) };
    let (root, config) = (site.workspace_root()?, &site.config);
    // The umask cannot be read without being set, but a new folder shows it.
    let probe = tempfile::tempdir().and_then(|folder| folder.path().metadata()).at(&std::env::temp_dir())?;
    let settings = serde_json::json!([root, config.shell, config.env, format!("{:?}", probe.permissions())]);
    Ok(Some(stamp::digest([checkout, settings.to_string()])))
}

fn original(included: &Included, path: &Path) -> Option<String> {
    Some(format!("{:016x}", fingerprint(&included.from.join(path).symlink_metadata().ok()?, 0)))
}

/// Whether a change to `path` is one to a step's inputs, which may be written from the root or the project's folder.
fn is_input(site: &Site, inputs: &Patterns, path: &Path) -> bool {
    inputs.matches(path, false)
        || path.strip_prefix(&site.project.place.subfolder).is_ok_and(|path| inputs.matches(path, false))
}

impl SpareRecord {
    /// The copies whose originals have changed or are no longer included.
    pub(super) fn stale_copies(&self, included: &Included) -> Vec<PathBuf> {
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

    pub(super) fn has_run(&self, key: &str) -> bool {
        self.steps.iter().any(|ran| ran.key == key && ran.current)
    }

    /// The files that moving to `sha` would write, or `None` if the result could differ from a cold start's.
    pub(super) fn changes_to(
        &self,
        site: &Site,
        sha: &Sha,
        recipe: &Recipe,
        included: &Included,
    ) -> Result<Option<Vec<Change>>> {
        let repo = site.repo()?;
        let Some(changes) = self.sha.as_ref().and_then(|from| reusable_changes(repo, from, sha)) else {
            return Ok(None);
        };
        let steps: Vec<_> = keyed(&recipe.steps).filter(|(_, step)| step.warm_inputs.is_some()).collect();
        let wanted = |name: &str, key: &str| steps.iter().any(|(other, step)| step.name == name || other == key);
        // A file that a step wrote is in the way of one that a cold start would have had first.
        let written = |path: &Path| {
            let copied = path.to_str().is_some_and(|path| self.copies.contains_key(path));
            let tracked = || self.sha.as_ref().is_some_and(|from| repo.has_path(from, path).unwrap_or(false));
            !copied && exists(&self.plot.path.join(path)) && !tracked()
        };
        let arriving = || changes.iter().map(|change| &change.path).chain(&included.paths);

        let fits = !recipe.untrusted
            && conditions(site)?.as_ref() == Some(&self.conditions)
            && self.submodules == Some(recipe.submodules)
            && !changes.iter().any(|change| change.submodule || change.path == Path::new(".gitmodules"))
            && self.steps.iter().all(|ran| wanted(&ran.name, &ran.key))
            && (self.steps.is_empty() || !arriving().any(|path| written(path)))
            && !changes.iter().any(|change| self.edited.iter().any(|edited| change.path.to_string_lossy() == *edited))
            && (self.edited.is_empty() || self.would_run_nothing_again(site, recipe, &changes, included)?);
        Ok(fits.then_some(changes))
    }

    /// Steps that edit tracked files give a cold start's bytes only if they have run once, on the same inputs.
    fn would_run_nothing_again(
        &self,
        site: &Site,
        recipe: &Recipe,
        changes: &[Change],
        included: &Included,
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
        after.outdate(site, &recipe.steps, &changed)?;
        Ok(after.steps.iter().all(|ran| ran.current) && !site.git_config()?.has_unpredictable_filters())
    }

    fn outdate(&mut self, site: &Site, steps: &[SetupStep], changed: &[PathBuf]) -> Result<()> {
        let mut unaffected = HashSet::new();
        for (key, step) in keyed(steps) {
            let Some(inputs) = step.warm_inputs.as_ref().map(Patterns::new).transpose()? else { continue };
            if !changed.iter().any(|path| is_input(site, &inputs, path)) {
                unaffected.insert(key);
            }
        }
        self.steps.iter_mut().for_each(|ran| ran.current &= unaffected.contains(&ran.key));
        Ok(())
    }
}

impl Spare<'_> {
    pub fn changes_to(&self, sha: &Sha, recipe: &Recipe, included: &Included) -> Result<Option<Vec<Change>>> {
        self.record.changes_to(self.site, sha, recipe, included)
    }

    /// Writes the `changes` and refreshes the copies. HEAD is left for the caller.
    pub fn advance(
        &mut self,
        git: &Git,
        sha: &Sha,
        changes: &[Change],
        recipe: &Recipe,
        included: &Included,
    ) -> Result<()> {
        let (site, record) = (self.site, &mut self.record);
        let tree = record.plot.path.clone();
        let tracked: HashSet<&Path> = changes.iter().map(|change| change.path.as_path()).collect();
        let folders: HashSet<&Path> = tracked.iter().flat_map(|path| path.ancestors()).collect();
        let in_the_way = |path: &&Path| folders.contains(path) || path.ancestors().any(|above| tracked.contains(above));
        let mut stale = record.stale_copies(included);
        stale.extend(record.copies.keys().map(Path::new).filter(in_the_way).map(PathBuf::from));

        let mut before = std::collections::HashMap::new();
        for path in stale {
            let Some(copied) = record.copies.remove(path.to_string_lossy().as_ref()) else { continue };
            let _ = fs::remove_file(tree.join(&path));
            for emptied in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
                let _ = fs::remove_dir(tree.join(emptied));
            }
            before.insert(path, copied.content);
        }
        if let Some(from) = record.sha.replace(sha.clone()) {
            git.advance(site.git_config()?, &tree, [&from, sha], changes)?;
        }

        let mut changed: Vec<PathBuf> = changes.iter().map(|change| change.path.clone()).collect();
        for path in &included.paths {
            let name = path.to_string_lossy();
            // Taken before the copy, so that an edit during it shows next time.
            let Some(original) = original(included, path).filter(|_| !record.copies.contains_key(name.as_ref())) else {
                continue;
            };
            if included.copy(path, &tree)? {
                let content = contents::digest(&tree.join(path))?;
                if before.remove(path).as_ref() != Some(&content) {
                    changed.push(path.clone());
                }
                record.copies.insert(name.into_owned(), Copied { original, content });
            }
        }
        changed.extend(before.into_keys());
        record.outdate(site, &recipe.steps, &changed)
    }

    /// The keys of the steps that need not run at send.
    pub fn finished_steps(&self) -> impl Iterator<Item = String> {
        self.record.steps.iter().filter(|ran| ran.current).map(|ran| ran.key.clone())
    }
}
