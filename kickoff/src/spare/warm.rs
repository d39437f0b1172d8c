//! Making spares, and keeping them current.

use std::path::PathBuf;

use super::{
    Spare, SpareRecord,
    fingerprint::{is_untouched, take_fingerprint},
    inputs::conditions,
    record::StepRun,
};
use crate::{
    Error, ErrorCode, Result,
    git::{Change, Git, Repo, Sha},
    locks::LockName,
    project::{ProjectContext, ProjectFile, SharedFetch, last_known_base, pin_base, resolve_source},
    protocol::Stage,
    settings::SetupStep,
    setup::{IncludedFiles, SetupPlan, StepKey, wants_submodules, with_keys},
    stamp,
    store::Lock,
    trust::{Approvals, is_strangers_commit, resolve_strategy},
    wire::{apply, tagged},
    worktree::WorktreeLocation,
};

/// What came of warming.
#[apply(tagged!)]
pub enum Warmed {
    /// The project has a spare.
    Ready {
        /// Where it is. It is nobody's workspace, and any change to it rules it out.
        path: PathBuf,
        /// Its commit.
        sha: String,
        /// Whether this call had anything to do.
        changed: bool,
    },
    /// A spare would be of no use.
    Skipped {
        /// Why.
        reason: String,
    },
    /// Warming failed, which costs the next send only time.
    Failed {
        /// What went wrong.
        error: Error,
    },
}

/// What a spare should be.
struct Target<'a> {
    project: &'a ProjectContext<'a>,
    sha: Sha,
    conditions: String,
    plan: SetupPlan,
    included: IncludedFiles,
}

pub(crate) fn warm_spares(project: &ProjectContext) -> Result<Warmed> {
    let skipped = |reason: &str| Ok(Warmed::Skipped { reason: reason.to_owned() });
    let strategy = resolve_strategy(project, None)?.0;
    if !strategy.is_isolated() {
        return skipped("New threads work in the current checkout.");
    }
    let turn = LockName::Warming(&project.location.id()).path(project.kickoff);
    let _turn = project.git.launcher.cancel.poll(|| Lock::try_exclusive(&turn))?;

    let source = resolve_source(project, &strategy)?;
    let Some(conditions) = conditions(project)? else { return skipped("git's config depends on the branch's name.") };
    let base = match last_known_base(project, &source)? {
        Some(base) => base,
        None => pin_base(project, &source).map(|(base, fetch)| (base, fetch.map(SharedFetch::finish)).0)?,
    };
    let approvals = Approvals::of(project)?;
    if is_strangers_commit(project, &base, &approvals)? {
        return skipped("The commit is a stranger's code.");
    }
    let plan = SetupPlan::new(project, &base.sha, &ProjectFile::fetch_and_read(project, &base.sha)?, &approvals)?;
    let mut included = IncludedFiles::find(project)?;
    // A record cannot name these. They are copied at send.
    included.paths.retain(|path| path.to_str().is_some());
    let target = Target { project, sha: base.sha, conditions, plan, included };

    let (mut ready, mut changed) = (Vec::new(), false);
    for record in SpareRecord::all(project)? {
        let wanted = ready.len() < project.settings.spare_count && record.is_usable(project);
        // Looked at without its lock, so that a send can take it meanwhile.
        if wanted && target.is_met_by(&record) {
            ready.push(record.location.path);
        } else if let Some(spare) = Spare::lock(project, &record)? {
            changed = true;
            ready.extend(if wanted { target.refresh(spare)? } else { spare.retire().map(|()| None)? });
        }
    }
    while ready.len() < project.settings.spare_count {
        changed = true;
        ready.push(target.build()?);
    }
    match ready.into_iter().next() {
        Some(path) => Ok(Warmed::Ready { path, sha: target.sha.to_string(), changed }),
        None => skipped("The `spareCount` setting is 0."),
    }
}

impl<'a> Target<'a> {
    fn warm_steps(&self) -> impl Iterator<Item = (StepKey, &SetupStep)> {
        with_keys(&self.plan.steps).filter(|(_, step)| step.warm_inputs.is_some())
    }

    fn is_met_by(&self, record: &SpareRecord) -> bool {
        let arrived = |path: &PathBuf| record.location.path.join(path).exists();
        record.sha.as_ref() == Some(&self.sha)
            && self.warm_steps().all(|(key, _)| record.has_run(&key))
            && record.stale_copies(&self.included).is_empty()
            && self.included.paths.iter().all(arrived)
            && record
                .changes_to(self.project, &self.sha, &self.plan, &self.included)
                .is_ok_and(|changes| changes.is_some())
            && is_untouched(record, self.project).unwrap_or(false)
    }

    /// Brings a spare up to date, or gets rid of it.
    fn refresh(&self, spare: Spare<'a>) -> Result<Option<PathBuf>> {
        let checked = spare.check();
        let Some(mut spare) = spare.unless_touched(checked)? else { return Ok(None) };
        let Some(changes) = spare.changes_to(&self.sha, &self.plan, &self.included)? else {
            return spare.discard().map(|()| None);
        };
        spare.record.fingerprint = None;
        spare.save()?;
        let moved = self.complete(spare, &changes, |_, _| Ok(()));
        moved.map(Some).or_else(|error| if error.code == ErrorCode::CheckoutFailed { Ok(None) } else { Err(error) })
    }

    fn build(&self) -> Result<PathBuf> {
        let project = self.project;
        let record = SpareRecord {
            project: project.location.clone(),
            location: WorktreeLocation::choose(project)?,
            created_at_ms: stamp::now_ms(),
            conditions: self.conditions.clone(),
            submodules: Some(self.plan.submodules),
            ..SpareRecord::default()
        };
        let spare = Spare { project, _reserved: Lock::exclusive(&record.lock_path(project))?, record };
        spare.save()?;
        self.complete(spare, &[], |git, location| {
            let config = project.git_config()?;
            location.register(project, git, &self.sha, None)?;
            project
                .stage(Stage::Checkout, |on_percent| git.check_out(config, &location.path, &self.sha, on_percent))?;
            if wants_submodules(project, &self.sha, self.plan.submodules)? {
                project.stage(Stage::Submodules, |on_percent| {
                    git.update_submodules(
                        project.repo()?,
                        config,
                        &location.path,
                        self.plan.submodules,
                        &[],
                        on_percent,
                    )
                })?;
            }
            Ok(())
        })
    }

    /// Takes an unfinished spare through `begin` to its fingerprint. A failed step leaves it usable, any other failure nothing.
    fn complete(
        &self,
        mut spare: Spare<'a>,
        changes: &[Change],
        begin: impl FnOnce(&Git, &WorktreeLocation) -> Result<()>,
    ) -> Result<PathBuf> {
        let (project, location) = (self.project, spare.location().clone());
        let git = project.git_tagged(&location.owner);
        let work = || {
            begin(&git, &location)?;
            spare.advance(&git, &self.sha, changes, &self.plan, &self.included)?;
            git.detach(project.git_config()?, &location.path, &self.sha)?;
            let steps = self.run_steps(&git, &mut spare.record);
            project.git.launcher.cancel.check()?;
            if !spare.record.steps.is_empty() {
                location.registration(&project.repo()?.common_dir).release_index()?;
                let status = git.status(&Repo::open(&location.path)?)?;
                spare.record.edited = status
                    .edited
                    .iter()
                    .chain(&status.staged)
                    .map(|path| path.to_string_lossy().into_owned())
                    .collect();
            }
            take_fingerprint(&mut spare.record, project)?;
            spare.save().map(|()| steps)
        };
        match { work }() {
            Ok(steps) => steps.map(|()| location.path),
            Err(error) => spare.discard().and(Err(error)),
        }
    }

    fn run_steps(&self, git: &Git, record: &mut SpareRecord) -> Result<()> {
        for (key, step) in self.warm_steps() {
            if !record.has_run(&key) {
                let outcome = self.project.stage(Stage::SetupScript, |_| {
                    record.location.script_runner(self.project).run_step(&git.launcher, step, None)
                });
                let replaced = |ran: &StepRun| ran.key == key || (ran.name == step.name && !ran.current);
                record.steps.retain(|ran| !replaced(ran));
                record.steps.push(StepRun { name: step.name.clone(), key, current: outcome.is_ok() });
                outcome?;
            }
        }
        Ok(())
    }
}
