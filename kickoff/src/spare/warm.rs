//! Making spares, and keeping them current.

use std::{fs, path::PathBuf};

use super::{
    Advance, Spare, SpareRecord, Target,
    advance::conditions,
    claimed_marker,
    fingerprint::{is_untouched, take_fingerprint},
    record::{Goal, runner},
};
use crate::{
    Error, ErrorCode, Result,
    git::Git,
    locks::LockName,
    project::{
        Base, BaseSource, FetchAhead, IfMissing, ProjectContext, SharedFetch, last_known_base, pin_base, resolve_source,
    },
    protocol::Stage,
    setup::{IncludedFiles, Ports, ProjectSetup, SetupPlan, Step, wants_submodules},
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

/// The commit that a spare is made at.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Commit {
    /// The remote's, if it may be asked and answers. Otherwise the last known one.
    Latest,
    LastKnown,
}

/// Never fails: a failure is one of the answers.
pub(crate) fn warm_spares(project: &ProjectContext, commit: Commit) -> Warmed {
    try_warm(project, commit).unwrap_or_else(|error| match error.code {
        ErrorCode::NoCommits | ErrorCode::NoRemote | ErrorCode::AmbiguousRemote => {
            Warmed::Skipped { reason: error.message }
        }
        _ => Warmed::Failed { error },
    })
}

fn try_warm(project: &ProjectContext, commit: Commit) -> Result<Warmed> {
    let skipped = |reason: &str| Ok(Warmed::Skipped { reason: reason.to_owned() });
    let strategy = resolve_strategy(project, None)?.0;
    if !strategy.is_isolated() {
        return skipped("New threads work in the current checkout.");
    }
    let turn = LockName::Warming(&project.location.id()).path(project.kickoff);
    let _turn = project.git.launcher.cancel.poll(|| Lock::try_exclusive(&turn))?;
    let _ = fs::remove_file(claimed_marker(project));

    let source = resolve_source(project, &strategy)?;
    let Some(conditions) = conditions(project)? else { return skipped("git's config depends on the branch's name.") };
    let Some(base) = choose_base(project, &source, commit)? else {
        return skipped("Nothing has been fetched yet, and Kickoff may not connect before a thread starts.");
    };
    if is_strangers_commit(project, &base, &Approvals::of(project)?)? {
        return skipped("The commit is a stranger's code.");
    }
    let if_missing = if may_connect(project, &source) { IfMissing::Fetch } else { IfMissing::Fail };
    let plan = SetupPlan::new(project, &base.sha, &ProjectSetup::read(project, &base.sha, if_missing)?)?;
    let included = IncludedFiles::find(project, &plan.include)?;
    let warming = Warming { project, conditions, target: Target { sha: &base.sha, plan: &plan, included: &included } };

    let (mut ready, mut changed) = (Vec::new(), false);
    for record in SpareRecord::all(project)? {
        let wanted = ready.len() < project.settings.spare_count && record.is_usable(project);
        // Looked at without its lock, so that a send can take it meanwhile.
        if wanted && warming.is_met_by(&record) {
            ready.push(record.location.path);
        } else if let Some(spare) = Spare::lock(project, &record)? {
            changed = true;
            ready.extend(if wanted { warming.refresh(spare)? } else { spare.retire().map(|()| None)? });
        }
    }
    while ready.len() < project.settings.spare_count {
        changed = true;
        ready.push(warming.build()?);
    }
    match ready.into_iter().next() {
        Some(path) => Ok(Warmed::Ready { path, sha: base.sha.to_string(), changed }),
        None => skipped("The `spareCount` setting is 0."),
    }
}

fn may_connect(project: &ProjectContext, source: &BaseSource) -> bool {
    !matches!(source, BaseSource::Remote { remote, .. } if !FetchAhead::new(project, remote).is_allowed())
}

/// A failed fetch is silent, unless there is no commit to fall back on.
fn choose_base(project: &ProjectContext, source: &BaseSource, commit: Commit) -> Result<Option<Base>> {
    let known = last_known_base(project, source)?;
    if !may_connect(project, source) || (known.is_some() && commit == Commit::LastKnown) {
        return Ok(known);
    }
    match pin_base(project, source) {
        Ok((base, fetch)) => {
            fetch.into_iter().for_each(SharedFetch::finish);
            Ok(Some(base))
        }
        Err(error) if error.code == ErrorCode::Cancelled || known.is_none() => Err(error),
        Err(_) => Ok(known),
    }
}

struct Warming<'a> {
    project: &'a ProjectContext<'a>,
    conditions: String,
    target: Target<'a>,
}

impl<'a> Warming<'a> {
    fn is_met_by(&self, record: &SpareRecord) -> bool {
        Advance::plan(self.project, record, self.target).is_ok_and(|advance| advance.is_some_and(|it| it.is_needless))
            && is_untouched(record, self.project).unwrap_or(false)
    }

    fn goal(&self) -> Goal {
        let steps = Step::ahead_parts(&self.target.plan.script).into_iter().map(|part| part.key).collect();
        Goal { sha: self.target.sha.clone(), steps }
    }

    /// Brings a spare up to date, or gets rid of it.
    fn refresh(&self, spare: Spare<'a>) -> Result<Option<PathBuf>> {
        let checked = spare.check();
        let Some(mut spare) = spare.unless_touched(checked)? else { return Ok(None) };
        let Some(advance) = Advance::plan(self.project, &spare.record, self.target)? else {
            return spare.discard().map(|()| None);
        };
        (spare.record.fingerprint, spare.record.goal) = (None, Some(self.goal()));
        spare.save()?;
        let moved = self.complete(spare, advance);
        moved.map(Some).or_else(|error| if error.code == ErrorCode::CheckoutFailed { Ok(None) } else { Err(error) })
    }

    fn build(&self) -> Result<PathBuf> {
        let (project, goal) = (self.project, self.goal());
        // A send that found no spare is running these very steps, and they would only slow each other down.
        let sending = LockName::Sending(&project.location.id()).path(project.kickoff);
        let no_send =
            (!goal.steps.is_empty()).then(|| project.git.launcher.cancel.poll(|| Lock::try_exclusive(&sending)));
        let no_send = no_send.transpose()?;
        let record = SpareRecord {
            project: project.location.clone(),
            location: WorktreeLocation::choose(project)?,
            created_at_ms: stamp::now_ms(),
            conditions: self.conditions.clone(),
            submodules: Some(self.target.plan.submodules),
            goal: Some(goal),
            ..SpareRecord::default()
        };
        let spare = Spare::create(project, record)?;
        drop(no_send);
        self.complete(spare, Advance::default())
    }

    /// Takes an unfinished spare to its fingerprint. A failed step leaves it usable, and any other failure nothing.
    fn complete(&self, mut spare: Spare<'a>, advance: Advance) -> Result<PathBuf> {
        let (project, location) = (self.project, spare.location().clone());
        let git = project.git_tagged(&location.owner);
        let work = || {
            if spare.record.sha.is_none() {
                self.check_out(&git, &location)?;
            }
            advance.apply(project, &git, &mut spare.record, self.target)?;
            git.detach(project.git_config()?, &location.path, self.target.sha)?;
            location.registration(&project.repo()?.common_dir).release_index()?;
            let steps = self.run_steps(&git, &mut spare.record)?;
            project.git.launcher.cancel.check()?;
            spare.record.goal = None;
            take_fingerprint(&mut spare.record, project)?;
            spare.save().map(|()| steps)
        };
        match { work }() {
            Ok(steps) => steps.map(|()| location.path),
            Err(error) => spare.discard().and(Err(error)),
        }
    }

    fn check_out(&self, git: &Git, location: &WorktreeLocation) -> Result<()> {
        let (project, Target { sha, plan, .. }) = (self.project, self.target);
        let (config, path) = (project.git_config()?, &location.path);
        location.register(project, git, sha, None)?;
        project.stage(Stage::Checkout, |on_percent| git.check_out(config, path, sha, on_percent))?;
        if wants_submodules(project, sha, plan.submodules)? {
            project.stage(Stage::Submodules, |on_percent| {
                git.update_submodules(project.repo()?, config, path, plan.submodules, &[], on_percent)
            })?;
        }
        Ok(())
    }

    /// The inner result is that of the steps.
    fn run_steps(&self, git: &Git, record: &mut SpareRecord) -> Result<Result<()>> {
        let (project, script) = (self.project, &self.target.plan.script);
        for part in Step::ahead_parts(script).into_iter().skip(record.steps.len()) {
            record.port = Ports::of(project.kickoff).assign(&record.location.path, record.port)?;
            let runner = runner(project, &record.location, record.port);
            if let Err(error) = record.steps.run(&part, script, &runner, git, &mut record.prepared)? {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }
}
