//! From checked-out files to ready: the hook, submodules, copied files and setup.

use std::path::Path;

use super::{Job, Recipe};
use crate::{
    Error, ErrorCode, Result,
    git::{Repo, Sha},
    process::Launcher,
    protocol::{SetupOutcome, Stage, Workspace},
    settings::Submodules,
    workspace::{
        record::{Phase, Tree},
        script::keyed,
        site::Site,
    },
};

/// In [`Tree::done`]: the `post-checkout` hook.
const HOOK: &str = "hook";
/// In [`Tree::done`]: submodules and copied files.
pub(super) const FILES: &str = "files";

pub(in crate::workspace) fn wants_submodules(site: &Site, sha: &Sha, mode: Submodules) -> Result<bool> {
    Ok(mode != Submodules::None && site.repo()?.has_path(sha, Path::new(".gitmodules"))?)
}

impl Tree {
    /// Marks the processes of the step that is next, and spares the servers that earlier steps left running.
    pub(super) fn step_tag(&self) -> String {
        format!("{}-{}", self.plot.owner, self.done.len())
    }

    fn has_done(&self, step: &str) -> bool {
        self.done.iter().any(|done| done == step)
    }
}

impl Job<'_> {
    /// Runs whatever the tree has not had yet.
    pub(super) fn finish(&self, mut tree: Tree, recipe: &Recipe) -> Result<Workspace> {
        let start = self.starting_point(&tree)?;
        let mut outcome = recipe.outcome;
        if !recipe.untrusted && !tree.has_done(HOOK) && self.site.git_config()?.has_post_checkout() {
            if self.grants.skip_setup && tree.phase == Phase::Finishing {
                outcome = SetupOutcome::Skipped;
            } else {
                self.run_hook(&mut tree, &start)?;
            }
        }
        tree.done.extend((!tree.has_done(HOOK)).then(|| HOOK.to_owned()));
        self.add_files(&mut tree, recipe, &start)?;
        self.run_setup(&mut tree, recipe)?;

        if let Err(error) = self.verify(&mut tree, &start) {
            return Err(self.keep(&mut tree, error));
        }
        self.site.kickoff.control.cancel.check()?;
        (tree.phase, tree.setup) = (Phase::Ready, Some(outcome));
        self.report(|record| record.tree = Some(tree))
    }

    /// The pinned commit, or a later one that the user made while mending a failed setup.
    fn starting_point(&self, tree: &Tree) -> Result<Sha> {
        let pinned = tree.base.as_ref().map(|base| base.sha.clone()).ok_or_else(|| self.thread.unknown())?;
        if tree.phase != Phase::Finishing || !self.grants.skip_setup {
            return Ok(pinned);
        }
        let repo = Repo::open(&tree.plot.path)?;
        Ok(repo
            .head()
            .filter(|head| repo.reaches(std::slice::from_ref(head), &pinned).unwrap_or(false))
            .unwrap_or(pinned))
    }

    fn run_hook(&self, tree: &mut Tree, sha: &Sha) -> Result<()> {
        let git = self.site.git_tagged(&tree.plot.owner);
        for hook in git.post_checkout(self.site.git_config()?, &tree.plot.path, sha) {
            match self.site.run_script(hook, "post-checkout", &tree.plot, Stage::Checkout) {
                Err(error) if error.code != ErrorCode::Cancelled => return Err(self.keep(tree, error)),
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn add_files(&self, tree: &mut Tree, recipe: &Recipe, sha: &Sha) -> Result<()> {
        let (site, needed) = (self.site, !tree.has_done(FILES));
        if recipe.untrusted || !wants_submodules(site, sha, recipe.submodules)? {
            site.skip(Stage::Submodules);
        } else {
            let (git, recursive) = (site.git_tagged(&tree.plot.owner), recipe.submodules == Submodules::Recursive);
            site.stage(Stage::Submodules, |_| match needed {
                true => git.update_submodules(site.repo()?, site.git_config()?, &tree.plot.path, recursive),
                false => Ok(()),
            })?;
        }
        if needed && !recipe.untrusted {
            let included = self.included()?;
            for path in &included.paths {
                site.kickoff.control.cancel.check()?;
                included.copy(path, &tree.plot.path)?;
            }
            tree.done.push(FILES.to_owned());
        }
        if !site.project.place.within(&tree.plot.path).is_dir() {
            let message = format!("The worktree has no folder `{}`.", site.project.place.subfolder.display());
            return Err(Error::new(ErrorCode::CheckoutFailed, message));
        }
        Ok(())
    }

    fn run_setup(&self, tree: &mut Tree, recipe: &Recipe) -> Result<()> {
        if recipe.steps.is_empty() {
            self.site.skip(Stage::SetupScript);
            return Ok(());
        }
        self.site.stage(Stage::SetupScript, |on_percent| {
            for (index, (key, step)) in keyed(&recipe.steps).enumerate() {
                if tree.has_done(&key) {
                    continue;
                }
                on_percent((100 * index / recipe.steps.len()) as u32);
                tree.phase = Phase::Finishing;
                self.save(tree)?;
                let launcher = Launcher { tag: Some(tree.step_tag()), ..self.site.git.launcher.clone() };
                self.site
                    .run_step(&launcher, step, &tree.plot, Some(&self.thread.id))
                    .map_err(|error| self.keep(tree, error))?;
                tree.done.push(key);
            }
            Ok(())
        })
    }

    /// A failed hook or step keeps the tree, not ready, so that the user can look and a retry can run on.
    fn keep(&self, tree: &mut Tree, error: Error) -> Error {
        tree.phase = Phase::Finishing;
        match self.save(tree) {
            Ok(_) => error.with("worktree", tree.plot.path.to_string_lossy()),
            Err(unsaved) => unsaved,
        }
    }
}
