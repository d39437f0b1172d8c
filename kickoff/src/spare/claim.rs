//! A send's claim on a spare, which may still be warming.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::PathBuf,
};

use super::{Spare, SpareRecord, advance::conditions};
use crate::{
    Result,
    git::Sha,
    process::end_tagged,
    project::ProjectContext,
    protocol::{ColdReason, Stage, StageStatus},
    setup::{STEP_HEADING, SetupPlan, Step, is_lockfile},
    store::{Lock, create_private_dir},
    worktree::reusable_changes,
};

pub(crate) enum Claim<'a> {
    /// It is finished, and has yet to be checked for touches.
    Ready(Box<Spare<'a>>),
    Warming(Box<WarmingSpare<'a>>),
    None(ColdReason),
}

/// A spare that another call is working on, and that this send alone may take next.
pub(crate) struct WarmingSpare<'a> {
    project: &'a ProjectContext<'a>,
    seen: SpareRecord,
    claim: Lock,
}

/// A file that is there from the moment that a send has looked at the project's spares until it is warmed again.
pub(crate) fn claimed_marker(project: &ProjectContext) -> PathBuf {
    project.kickoff.own_path("claimed-spares").join(project.location.id())
}

impl<'a> Claim<'a> {
    /// Takes a spare that no other send has, a finished one if possible. This never waits.
    pub fn take(project: &'a ProjectContext<'a>) -> Result<Self> {
        let (records, mut best) = (SpareRecord::all(project)?, Self::None(ColdReason::NoSpare));
        if !records.is_empty() {
            let marker = claimed_marker(project);
            let _ = create_private_dir(&marker.with_file_name("")).map(|()| fs::write(marker, ""));
        }
        for seen in records {
            let Some(claim) = Lock::try_exclusive(&seen.claim_lock_path(project))? else { continue };
            let found = match Spare::lock(project, &seen)? {
                Some(spare) => {
                    claim_finished(spare, claim).map_or_else(Self::None, |spare| Self::Ready(Box::new(spare)))
                }
                None if seen.fingerprint.is_none() || seen.is_usable(project) => {
                    Self::Warming(Box::new(WarmingSpare { project, seen, claim }))
                }
                None => continue,
            };
            match (found, &best) {
                (ready @ Self::Ready(_), _) => return Ok(ready),
                (_, Self::Warming(_)) => {}
                (found, _) => best = found,
            }
        }
        Ok(best)
    }
}

fn claim_finished(mut spare: Spare, claim: Lock) -> Result<Spare, ColdReason> {
    if spare.record.fingerprint.is_none() {
        // Its warming was killed. An install that outlived that must not run beside this send's.
        end_tagged(&spare.record.location.owner);
        return Err(ColdReason::WarmingFailed);
    }
    spare.claim = Some(claim);
    if spare.record.is_usable(spare.project) { Ok(spare) } else { Err(ColdReason::SpareExpired) }
}

impl<'a> WarmingSpare<'a> {
    /// Waits for the warming and reports its output, unless a cold start at `sha` would install something else.
    /// Gives the spare, known to be untouched, or the reason why the start is cold.
    pub fn take_over(self, sha: &Sha, plan: &SetupPlan) -> Result<Result<Spare<'a>, ColdReason>> {
        let Self { project, seen, claim } = self;
        let seen = seen.store(project).read().ok().filter(|now| now.location == seen.location).unwrap_or(seen);
        if !is_worth_waiting_for(project, &seen, sha, plan)? {
            return Ok(Err(ColdReason::SpareDiffers));
        }
        let (mut output, mut has_waited) = (Output { project, seen: &seen, log: None, line: Vec::new() }, false);
        let lock = project.git.launcher.cancel.poll(|| {
            let lock = Lock::try_exclusive(&seen.lock_path(project))?;
            has_waited |= lock.is_none();
            if has_waited {
                output.report_new_lines();
            }
            Ok(lock)
        })?;
        let Some(spare) = Spare::locked(project, &seen, lock)? else { return Ok(Err(ColdReason::WarmingFailed)) };
        let was_just_finished = has_waited && seen.fingerprint.is_none();
        match claim_finished(spare, claim) {
            Ok(spare) if !was_just_finished => {
                let checked = spare.check();
                Ok(spare.unless_touched(checked)?.ok_or(ColdReason::SpareTouched))
            }
            claimed => Ok(claimed),
        }
    }
}

fn is_worth_waiting_for(project: &ProjectContext, spare: &SpareRecord, sha: &Sha, plan: &SetupPlan) -> Result<bool> {
    if plan.untrusted || conditions(project)?.as_ref() != Some(&spare.conditions) {
        return Ok(false);
    }
    let Some(goal) = &spare.goal else { return Ok(true) };
    let Some(changes) = reusable_changes(project.repo()?, &goal.sha, sha) else { return Ok(false) };
    // What the steps read is known only when they end. A changed lockfile is nearly sure to be among it.
    let installs_differ = !goal.steps.is_empty() && changes.iter().any(|change| is_lockfile(&change.path));
    let wanted = Step::ahead_parts(&plan.script);
    let runs_other_steps = goal.steps.iter().any(|key| !wanted.iter().any(|part| part.key == *key));
    Ok(!installs_differ && !runs_other_steps)
}

/// Follows the log that the warming call writes.
struct Output<'a> {
    project: &'a ProjectContext<'a>,
    seen: &'a SpareRecord,
    log: Option<BufReader<File>>,
    /// What has been read of a line whose end is not written yet.
    line: Vec<u8>,
}

impl Output<'_> {
    fn report_new_lines(&mut self) {
        let is_first = self.log.is_none();
        if is_first {
            self.log = File::open(self.seen.location.log_path(self.project.kickoff)).ok().map(BufReader::new);
        }
        let Some(log) = &mut self.log else { return };
        let mut lines = Vec::new();
        while log.read_until(b'\n', &mut self.line).is_ok() && self.line.pop_if(|last| *last == b'\n').is_some() {
            let line = String::from_utf8_lossy(&std::mem::take(&mut self.line)).into_owned();
            match line.starts_with(STEP_HEADING) {
                // Of the past, only the step that is running matters.
                true if is_first => lines = vec![None],
                _ => lines.push(Some(line)),
            }
        }
        for line in lines {
            self.project.report(Stage::SetupScript, StageStatus::Running, None, line);
        }
    }
}
