//! What gc does about the threads of one project.

use super::{GcAction, GcEntry, GcKind, GcOptions, Report, branches::OwnBranches, report::stays};
use crate::{
    Error, Kickoff, Result,
    git::Repo,
    project::{ProjectContext, ProjectLocation},
    settings::Context,
    stamp,
    thread::{
        LockedThread, OwnWorktree, State, Thread, ThreadRecord, finish_removal, locate_project, locate_worktree,
        undo_half_written,
    },
    workspace::{
        KeepReasonKind, RemoveOptions,
        forget::forget,
        remove::{reasons_to_keep, remove},
    },
    worktree::{BuildOutput, DefaultBranch, Programs, kept},
};

/// How long the offer of a start that left no worktree can be confirmed.
const OFFER_MS: u64 = 7 * 86_400_000;

pub(super) struct ProjectThreads<'a> {
    kickoff: &'a Kickoff,
    options: &'a GcOptions,
    context: &'a Context,
    project: Result<ProjectContext<'a>>,
    branches: OwnBranches<'a>,
}

fn is_older(time_ms: i64, age_ms: u64) -> bool {
    u64::try_from(stamp::now_ms().saturating_sub(time_ms)).is_ok_and(|age| age >= age_ms)
}

fn is_unfinished(worktree: &OwnWorktree) -> bool {
    worktree.state().is_half_written() || matches!(worktree.state(), State::Removing { .. })
}

impl<'a> ProjectThreads<'a> {
    pub fn new(
        kickoff: &'a Kickoff,
        options: &'a GcOptions,
        context: &'a Context,
        location: &ProjectLocation,
        all: &'a [ThreadRecord],
    ) -> Self {
        let project = ProjectContext::reopen(kickoff, location, context.layers.as_ref());
        Self { kickoff, options, context, project, branches: OwnBranches::new(all) }
    }

    fn project(&self) -> Result<&ProjectContext<'a>> {
        self.project.as_ref().map_err(Error::clone)
    }

    pub fn collect(&self, record: &ThreadRecord, report: &mut Report) -> Result<()> {
        let (id, Ok(thread)) = (Some(record.thread_id.as_str()), Thread::new(self.kickoff, &record.thread_id)) else {
            return Ok(());
        };
        if let Some(worktree) = record.worktree() {
            let reported = report.entries.len();
            report.note(GcKind::Worktree, &worktree.location.path, id, self.collect_worktree(&thread, record))?;
            let entry = report.entries.get_mut(reported);
            let goes = entry.as_ref().is_none_or(|entry| entry.action != GcAction::Keep);
            let repository = record.project.repository.as_deref().unwrap_or(&record.project.folder);
            match (if goes { self.collect_branch(&thread, record) } else { Ok(None) }, entry) {
                (Ok(branch), Some(entry)) => entry.branch = branch,
                (branch, _) => {
                    let entry = |name| GcEntry {
                        branch: Some(name),
                        ..GcEntry::new(GcKind::Branch, GcAction::Remove, repository)
                    };
                    report.note(GcKind::Branch, repository, id, branch.map(|name| name.map(entry)))?;
                }
            }
        }
        for output in &record.build_output {
            report.note(GcKind::Salvage, &output.salvage, id, self.collect_build_output(&thread, output))?;
        }
        if self.options.apply && self.is_abandoned_attempt(record) {
            // One that has salvage or a branch stays listed.
            let _ = self.forget_attempt(&thread);
        }
        Ok(())
    }

    fn is_past_retention(&self, since_ms: i64) -> bool {
        self.project().is_ok_and(|project| is_older(since_ms, project.settings.retention_ms))
    }

    /// Whether the thread is released, or its worktree was never handed out and is past retention.
    fn is_finished(&self, record: &ThreadRecord) -> bool {
        let is_attempt = record.worktree().is_some_and(|own| own.setup().is_none());
        record.released_at_ms.is_some() || (is_attempt && self.is_past_retention(record.created_at_ms))
    }

    fn lock<'t>(&self, thread: &'t Thread<'t>) -> Result<LockedThread<'t>> {
        thread.try_lock()?.map_or_else(|| stays(KeepReasonKind::Held, "Another call is working on it."), Ok)
    }

    /// Whether gc has anything to do about the worktree. It fails with the reason why one that exists stays.
    fn is_candidate(&self, record: &ThreadRecord) -> Result<bool> {
        match record.worktree() {
            Some(own) if is_unfinished(own) => Ok(true),
            Some(own) if own.is_removed() => Ok(false),
            Some(_) if !self.is_finished(record) => stays(KeepReasonKind::NotReleased, "Its thread is not archived."),
            own => Ok(own.is_some()),
        }
    }

    fn collect_worktree(&self, thread: &Thread, seen: &ThreadRecord) -> Result<Option<GcEntry>> {
        if !self.is_candidate(seen)? {
            return Ok(None);
        }
        let thread = self.lock(thread)?;
        // It may have been resumed while gc was busy with others.
        let record = thread.read()?;
        match (self.is_candidate(&record)?, record.worktree()) {
            (true, Some(worktree)) if is_unfinished(worktree) => self.mend(&thread, worktree).map(Some),
            (true, Some(worktree)) => self.remove(&thread, &record, worktree.clone()).map(Some),
            _ => Ok(None),
        }
    }

    fn mend(&self, thread: &LockedThread, worktree: &OwnWorktree) -> Result<GcEntry> {
        let mut entry = GcEntry::new(GcKind::Worktree, GcAction::Mend, &worktree.location.path);
        if self.options.apply {
            undo_half_written(thread, self.context.layers.as_ref())?;
            let removal = finish_removal(thread, &locate_project(thread, self.context)?)?;
            entry.salvage = removal.map(|removal| removal.salvage).filter(|folder| folder.exists());
            // A removal that had not begun is taken up again.
            let record = thread.read()?;
            if let Some(worktree) = record.worktree().filter(|own| !own.is_removed() && self.is_finished(&record)) {
                return self.remove(thread, &record, worktree.clone());
            }
        }
        Ok(entry)
    }

    fn remove(&self, thread: &LockedThread, record: &ThreadRecord, mut worktree: OwnWorktree) -> Result<GcEntry> {
        let moved = self.options.apply.then(|| locate_project(thread, self.context)).transpose()?;
        let project = moved.as_ref().map_or_else(|| self.project(), Ok)?;
        locate_worktree(&project.location, &mut worktree);
        let path = &worktree.location.path;
        if !self.is_past_retention(record.released_at_ms.unwrap_or(record.created_at_ms))
            && !has_no_open_work(project, &worktree)?
        {
            let message = "It has commits that the default branch lacks, and was archived recently.";
            return stays(KeepReasonKind::WithinRetention, message);
        }
        let mut programs = Programs::now().within(path);
        if !programs.is_empty() {
            let of_setup = worktree.location.script_runner(project).process_groups().members();
            programs.retain(|program| !of_setup.contains(&program.pid));
        }
        if !programs.is_empty() && !thread.is_held()? {
            let names = Vec::from_iter(programs.iter().take(3).map(ToString::to_string)).join(", ");
            return stays(KeepReasonKind::ProgramRunning, format!("A program is running in it: {names}."));
        }

        let entry = GcEntry::new(GcKind::Worktree, GcAction::Remove, path);
        if !self.options.apply {
            let reasons = reasons_to_keep(thread, project, &worktree)?;
            return if reasons.is_empty() { Ok(entry) } else { Err(kept(&reasons)) };
        }
        let options = RemoveOptions { delete_later: self.options.delete_later, ..RemoveOptions::default() };
        let removed = remove(thread, self.context, &options)?;
        Ok(GcEntry { salvage: removed.salvage, warnings: removed.warnings, ..entry })
    }

    /// Answers with the name of the branch that leaves the branch list.
    fn collect_branch(&self, thread: &Thread, seen: &ThreadRecord) -> Result<Option<String>> {
        let finished_branch = |record: &ThreadRecord| match record.worktree() {
            Some(own) if self.is_finished(record) && !own.state().is_half_written() => {
                self.branches.finished(self.project()?, own)
            }
            _ => Ok(None),
        };
        let found = finished_branch(seen)?;
        if found.is_none() || !self.options.apply {
            return Ok(found.map(|branch| branch.name.to_string()));
        }
        let thread = self.lock(thread)?;
        let record = thread.read()?;
        match (finished_branch(&record)?, record.into_worktree().filter(OwnWorktree::is_removed)) {
            (Some(branch), Some(worktree)) => branch.take_off_list(&thread, self.project()?, worktree).map(Some),
            _ => Ok(None),
        }
    }

    fn collect_build_output(&self, thread: &Thread, output: &BuildOutput) -> Result<Option<GcEntry>> {
        if !self.is_past_retention(output.saved_at_ms) {
            return Ok(None);
        }
        let entry = output.salvage.exists().then(|| GcEntry::new(GcKind::Salvage, GcAction::Remove, &output.salvage));
        if self.options.apply {
            let Some(thread) =
                thread.try_lock()?.filter(|thread| thread.read().is_ok_and(|it| it.build_output.contains(output)))
            else {
                return Ok(None);
            };
            output.delete()?;
            thread.change(|record| record.build_output.retain(|other| other != output))?;
        }
        Ok(entry)
    }

    /// Whether the record is only that of a start which failed long ago.
    fn is_abandoned_attempt(&self, record: &ThreadRecord) -> bool {
        match record.worktree() {
            _ if record.shared_checkout.is_some() => false,
            Some(own) => own.setup().is_none() && self.is_past_retention(record.created_at_ms),
            None => is_older(record.created_at_ms, OFFER_MS),
        }
    }

    fn forget_attempt(&self, thread: &Thread) -> Result<()> {
        let thread = self.lock(thread)?;
        let record = thread.read()?;
        let has_branch = |own: &OwnWorktree| {
            self.project().and_then(|it| it.repo()).is_ok_and(|repo| own.branch.listed(repo).is_some())
        };
        if self.is_abandoned_attempt(&record)
            && record.worktree().is_none_or(|own| own.is_removed() && !has_branch(own))
        {
            forget(thread, self.context)?;
            // A branch that never had a commit has no tip worth a ref.
            if let Some(saved) =
                record.worktree().and_then(|own| own.branch.saved.as_ref()).filter(|saved| !saved.landed)
            {
                saved.drop_ref(self.project()?)?;
            }
        }
        Ok(())
    }
}

/// Whether the default branch has all of the worktree's commits, or all that they change.
fn has_no_open_work(project: &ProjectContext, worktree: &OwnWorktree) -> Result<bool> {
    // With no repository there are no commits to wait for. The checks of the removal decide about the files.
    let Ok(repo) = project.repo() else { return Ok(true) };
    let head = match worktree.location.own_registration(&project.location) {
        Some(registration) => Repo::open_git_dir(&registration.git_dir)?.head(),
        None => worktree.branch.listed(repo).map(|(_, tip)| tip),
    };
    head.map_or(Ok(true), |head| DefaultBranch::of(project)?.has_work_of(&head))
}
