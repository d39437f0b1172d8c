//! Making spares, and keeping them current.

use std::path::PathBuf;

use super::{Ran, Spare, SpareRecord, advance::conditions};
use crate::{
    Error, ErrorCode, Kickoff, Result,
    git::{Change, Git, Repo, Sha},
    protocol::Stage,
    settings::{Context, SetupStep, Submodules},
    stamp,
    store::Lock,
    wire::{apply, tagged},
    workspace::{
        exchange::Exchange,
        include::Included,
        plot::Plot,
        prepare::{Recipe, wants_submodules},
        script::keyed,
        site::Site,
    },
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
    site: &'a Site<'a>,
    sha: Sha,
    conditions: String,
    recipe: Recipe,
    included: Included,
}

impl Kickoff {
    /// Returns once the project has a spare at the last known commit. Call it when a draft opens.
    ///
    /// It runs the approved setup steps that have `warmInputs`, at low priority, and asks the remote only if
    /// nothing has ever been fetched.
    pub fn warm(&self, context: &Context) -> Warmed {
        self.site_of(context).and_then(|site| warm(&site)).unwrap_or_else(|error| match error.code {
            ErrorCode::NoCommits | ErrorCode::NoRemote | ErrorCode::AmbiguousRemote => {
                Warmed::Skipped { reason: error.message }
            }
            _ => Warmed::Failed { error },
        })
    }
}

fn warm(site: &Site) -> Result<Warmed> {
    let skipped = |reason: &str| Ok(Warmed::Skipped { reason: reason.to_owned() });
    let strategy = site.strategy(None)?.0;
    if !strategy.is_isolated() {
        return skipped("New threads work in the current checkout.");
    }
    let turn = site.kickoff.lock_path("warming", &site.project.place.id());
    let _turn = site.git.launcher.cancel.poll(|| Lock::try_exclusive(&turn))?;

    let source = site.source(&strategy)?;
    let Some(conditions) = conditions(site)? else { return skipped("git's config depends on the branch's name.") };
    let base = match site.last_known(&source)? {
        Some(base) => base,
        None => site.pin(&source).map(|(base, exchange)| (base, exchange.map(Exchange::settle)).0)?,
    };
    let approvals = site.approvals().read()?;
    if site.is_strangers(&base, &approvals)? {
        return skipped("The commit is a stranger's code.");
    }
    let recipe = Recipe::new(site, &base.sha, &site.fetched_project_file(&base.sha)?, &approvals)?;
    let mut included = Included::find(site)?;
    // A record cannot name these. They are copied at send.
    included.paths.retain(|path| path.to_str().is_some());
    let target = Target { site, sha: base.sha, conditions, recipe, included };

    let (mut ready, mut changed) = (Vec::new(), false);
    for record in site.spares()? {
        let wanted = ready.len() < site.config.spare_count && record.is_usable(site);
        // Looked at without its lock, so that a send can take it meanwhile.
        if wanted && target.is_met_by(&record) {
            ready.push(record.plot.path);
        } else if let Some(spare) = Spare::lock(site, &record)? {
            changed = true;
            ready.extend(if wanted { target.refresh(spare)? } else { spare.retire().map(|()| None)? });
        }
    }
    while ready.len() < site.config.spare_count {
        changed = true;
        ready.push(target.build()?);
    }
    match ready.into_iter().next() {
        Some(path) => Ok(Warmed::Ready { path, sha: target.sha.to_string(), changed }),
        None => skipped("The `spareCount` setting is 0."),
    }
}

impl<'a> Target<'a> {
    fn warm_steps(&self) -> impl Iterator<Item = (String, &SetupStep)> {
        keyed(&self.recipe.steps).filter(|(_, step)| step.warm_inputs.is_some())
    }

    fn is_met_by(&self, record: &SpareRecord) -> bool {
        let arrived = |path: &PathBuf| record.plot.path.join(path).exists();
        record.sha.as_ref() == Some(&self.sha)
            && self.warm_steps().all(|(key, _)| record.has_run(&key))
            && record.stale_copies(&self.included).is_empty()
            && self.included.paths.iter().all(arrived)
            && record
                .changes_to(self.site, &self.sha, &self.recipe, &self.included)
                .is_ok_and(|changes| changes.is_some())
            && record.is_untouched(self.site).unwrap_or(false)
    }

    /// Brings a spare up to date, or gets rid of it.
    fn refresh(&self, spare: Spare<'a>) -> Result<Option<PathBuf>> {
        let checked = spare.check();
        let Some(mut spare) = spare.unless_touched(checked)? else { return Ok(None) };
        let Some(changes) = spare.changes_to(&self.sha, &self.recipe, &self.included)? else {
            return spare.discard().map(|()| None);
        };
        spare.record.seal = None;
        spare.save()?;
        let moved = self.complete(spare, &changes, |_, _| Ok(()));
        moved.map(Some).or_else(|error| if error.code == ErrorCode::CheckoutFailed { Ok(None) } else { Err(error) })
    }

    fn build(&self) -> Result<PathBuf> {
        let site = self.site;
        let record = SpareRecord {
            project: site.project.place.clone(),
            plot: Plot::choose(site)?,
            created_at_ms: stamp::now_ms(),
            conditions: self.conditions.clone(),
            submodules: Some(self.recipe.submodules),
            ..SpareRecord::default()
        };
        let spare = Spare { site, _reserved: Lock::exclusive(&record.lock_path(site))?, record };
        spare.save()?;
        self.complete(spare, &[], |git, plot| {
            let config = site.git_config()?;
            // At full priority, since starts wait for their turn to register.
            plot.register(site, &site.git_tagged(&plot.owner), &self.sha, None)?;
            site.stage(Stage::Checkout, |on_percent| git.check_out(config, &plot.path, &self.sha, on_percent))?;
            if wants_submodules(site, &self.sha, self.recipe.submodules)? {
                let recursive = self.recipe.submodules == Submodules::Recursive;
                site.stage(Stage::Submodules, |_| git.update_submodules(site.repo()?, config, &plot.path, recursive))?;
            }
            Ok(())
        })
    }

    /// Takes an unsealed spare through `begin` to its seal. A failed step leaves it usable, any other failure nothing.
    fn complete(
        &self,
        mut spare: Spare<'a>,
        changes: &[Change],
        begin: impl FnOnce(&Git, &Plot) -> Result<()>,
    ) -> Result<PathBuf> {
        let (site, plot) = (self.site, spare.plot().clone());
        let mut git = site.git_tagged(&plot.owner);
        git.launcher.background = true;
        let work = || {
            begin(&git, &plot)?;
            spare.advance(&git, &self.sha, changes, &self.recipe, &self.included)?;
            git.detach(site.git_config()?, &plot.path, &self.sha)?;
            let steps = self.run_steps(&git, &mut spare.record);
            site.git.launcher.cancel.check()?;
            if !spare.record.steps.is_empty() {
                plot.registration(&site.repo()?.common_dir).release_index()?;
                let status = git.status(&Repo::open(&plot.path)?)?;
                spare.record.edited = status
                    .edited
                    .iter()
                    .chain(&status.staged)
                    .map(|path| path.to_string_lossy().into_owned())
                    .collect();
            }
            spare.record.seal(site)?;
            spare.save().map(|()| steps)
        };
        match { work }() {
            Ok(steps) => steps.map(|()| plot.path),
            Err(error) => spare.discard().and(Err(error)),
        }
    }

    fn run_steps(&self, git: &Git, record: &mut SpareRecord) -> Result<()> {
        for (key, step) in self.warm_steps() {
            if !record.has_run(&key) {
                let outcome = self
                    .site
                    .stage(Stage::SetupScript, |_| self.site.run_step(&git.launcher, step, &record.plot, None));
                let replaced = |ran: &Ran| ran.key == key || (ran.name == step.name && !ran.current);
                record.steps.retain(|ran| !replaced(ran));
                record.steps.push(Ran { name: step.name.clone(), key, current: outcome.is_ok() });
                outcome?;
            }
        }
        Ok(())
    }
}
