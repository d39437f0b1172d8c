//! The `post-checkout` hook, copied files and setup, with the record of what they wrote.

use std::path::{Path, PathBuf};

use super::Preparation;
use crate::{
    ErrorCode, Result,
    files::exists,
    git::Sha,
    process::Launcher,
    protocol::{Stage, Warning, WarningKind},
    setup::{FileChange, Recorder, ScriptRunner, SetupPlan, Step, StepKey, Written},
    thread::OwnWorktree,
    worktree::WorktreeLocation,
};

/// Works in one worktree whose tracked files are complete.
pub(super) struct SetUp<'a> {
    job: &'a Preparation<'a>,
    plan: &'a SetupPlan,
    runner: ScriptRunner<'a>,
    recorder: Recorder<'a>,
}

impl<'a> SetUp<'a> {
    pub fn new(
        job: &'a Preparation,
        plan: &'a SetupPlan,
        location: &'a WorktreeLocation,
        worktree: &OwnWorktree,
    ) -> Result<Self> {
        let (project, thread_id) = (job.project, Some(job.thread.id.as_str()));
        let recorder = match worktree.state().is_half_written() {
            true => Recorder::for_new(project, &location.path)?,
            false => Recorder::for_existing(project, &location.path, &worktree.prepared)?,
        };
        let runner = ScriptRunner { thread_id, port: worktree.port, ..location.script_runner(project) };
        Ok(Self { job, plan, runner, recorder })
    }

    pub fn run_hook(&self, worktree: &mut OwnWorktree, sha: &Sha) -> Result<()> {
        let git = self.job.project.git_tagged(&worktree.location.owner);
        let hooks = git.post_checkout(self.job.project.git_config()?, self.runner.worktree, sha);
        let run =
            || hooks.into_iter().try_for_each(|hook| self.runner.run_script(hook, "post-checkout", Stage::Checkout));
        match self.recorder.run(&mut worktree.prepared, run) {
            Err(error) if error.code != ErrorCode::Cancelled => Err(self.job.keep_after(worktree, error)),
            written => self.drop_outdated_runs(worktree, &written?, 0),
        }
    }

    /// Copies those of the included files that the worktree lacks.
    pub fn copy_files(&self, worktree: &mut OwnWorktree) -> Result<()> {
        let (included, mut copied) = (self.job.included(&self.plan.include)?, Vec::new());
        for path in &included.paths {
            self.job.project.kickoff.control.cancel.check()?;
            if !self.was_deleted_ahead(worktree, path) && included.copy(path, self.runner.worktree)? {
                copied.push(path.clone());
            }
        }
        worktree.prepared.record_copies(self.runner.worktree, &included.from, &copied)
    }

    /// Whether a step that ran in the spare moved or deleted a copy, as it would have after a cold start.
    fn was_deleted_ahead(&self, worktree: &OwnWorktree, path: &Path) -> bool {
        !worktree.ahead.is_empty()
            && !exists(&self.runner.worktree.join(path))
            && worktree.prepared.is_unchanged(self.runner.worktree, path)
    }

    /// The included files that could not be copied. Ask before setup, which may put other things in their way.
    pub fn blocked_copies(&self, sha: &Sha) -> Result<Vec<PathBuf>> {
        let (repo, included) = (self.job.project.repo()?, self.job.included(&self.plan.include)?);
        let is_in_the_way = |above: &Path| {
            let found = self.runner.worktree.join(above);
            let is_plain_folder = |file: std::fs::Metadata| file.is_dir() && !exists(&found.join(".git"));
            above != Path::new("") && found.symlink_metadata().is_ok_and(|file| !is_plain_folder(file))
        };
        let is_blocked =
            |path: &&PathBuf| repo.has_path(sha, path).unwrap_or(false) || path.ancestors().skip(1).any(is_in_the_way);
        Ok(included.paths.iter().filter(is_blocked).cloned().collect())
    }

    pub fn run_steps(&mut self, worktree: &mut OwnWorktree) -> Result<()> {
        let (project, steps) = (self.job.project, Step::all(&self.plan.script));
        if steps.is_empty() {
            project.skip(Stage::SetupScript);
            return Ok(());
        }
        project.stage(Stage::SetupScript, |on_percent| {
            for (index, step) in steps.iter().enumerate() {
                if !worktree.has_done(&step.key) {
                    on_percent((100 * index / steps.len()) as u32);
                    let written =
                        self.run_step(worktree, step).map_err(|error| self.job.keep_after(worktree, error))?;
                    worktree.done.push(step.key.clone());
                    let earlier = steps[..=index].iter().filter(|step| step.ahead.is_some()).count();
                    self.drop_outdated_runs(worktree, &written, earlier)?;
                }
                if step.remaining(&[]).1.is_some() {
                    self.recorder.stop();
                }
            }
            Ok(())
        })
    }

    fn run_step(&self, worktree: &mut OwnWorktree, step: &Step) -> Result<Vec<Written>> {
        let (script, name) = (&self.plan.script, &step.written.name);
        let (awaited, started) = step.remaining(&worktree.done);
        // If the rest of the line fails, a retry runs all of it, as after a cold start.
        worktree.done.retain(|key| step.ahead.as_ref().is_none_or(|install| install.key != *key));
        let launcher = Launcher { tag: Some(worktree.step_tag()), ..self.job.project.git.launcher.clone() };
        let mut written = Vec::new();
        self.job.keep_files(worktree)?;
        if let Some(command) = awaited {
            let run = || self.runner.run_step(&launcher, script, name, command);
            written = self.recorder.run(&mut worktree.prepared, || worktree.ahead.while_deleting_undone(run))?;
        }
        if let Some(command) = started {
            self.runner.start_step(&launcher, script, name, command)?;
        }
        Ok(written)
    }

    /// In a cold start, the steps that ran in the spare would have seen what was `written` just now. The first
    /// `earlier` of them would not.
    fn drop_outdated_runs(&self, worktree: &mut OwnWorktree, written: &[Written], earlier: usize) -> Result<()> {
        if written.is_empty() || worktree.ahead.len() <= earlier {
            return Ok(());
        }
        let changes: Vec<_> = written.iter().map(FileChange::from).collect();
        let current = worktree.ahead.count_current(&self.plan.script, &self.runner, &changes, earlier)?;
        let staying = worktree.ahead.count_staying(current).filter(|staying| *staying >= earlier);
        let outdated: Vec<StepKey> = worktree.ahead.keys().skip(staying.unwrap_or(current)).cloned().collect();
        worktree.done.retain(|key| !outdated.contains(key));
        if let Some(staying) = staying.filter(|_| !outdated.is_empty()) {
            let git = self.job.project.git_tagged(&worktree.location.owner);
            worktree.ahead.undo(staying, &self.runner, &git, &mut worktree.prepared, written)?;
            self.copy_files(worktree)?;
        }
        Ok(())
    }

    /// What the agent will lack.
    pub fn warnings(&self, blocked: &[PathBuf]) -> Result<Vec<Warning>> {
        let mut warnings = self.plan.warnings.clone();
        if !self.plan.untrusted {
            let has = |path: &Path| exists(&self.runner.worktree.join(path));
            warnings.extend(self.job.included(&self.plan.include)?.warnings(blocked, has));
        }
        warnings.extend(self.missing_hooks()?);
        Ok(warnings)
    }

    /// husky and its kind keep their hooks in an ignored folder, which their install makes in each checkout.
    fn missing_hooks(&self) -> Result<Option<Warning>> {
        let (config, checkout) = (self.job.project.git_config()?, self.job.project.repo()?.root());
        let relative = config.get("core.hookspath").filter(|folder| Path::new(folder).is_relative());
        let missing =
            relative.filter(|folder| checkout.join(folder).is_dir() && !exists(&self.runner.worktree.join(folder)));
        Ok(missing.map(|folder| {
            let message =
                format!("Only your checkout has the hooks folder `{folder}`, so git runs no hooks in this worktree.");
            Warning::new(WarningKind::HooksMissing, message)
        }))
    }
}
