//! The steps that have run ahead of Send: what each read and wrote, when it is out of date, and undoing it.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{
    AheadPart, PreparedFiles, Recorder, Script, ScriptRunner, Step, StepKey,
    inputs::{Declared, FileChange, Inputs, Reads},
    managers::{installs_outside, is_manifest},
    prepared::has_writes_since,
    watch::{Effect, Written},
};
use crate::{
    Result,
    error::At,
    files::{Patterns, delete_folder, exists},
    git::Git,
    parallel::in_parallel,
    process::ScratchFolder,
    protocol::Stage,
};

/// A step that wrote more separate paths than this cannot be undone.
const MOST_WRITTEN: usize = 2000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct AheadRuns {
    /// In the order in which they ran.
    runs: Vec<StepRun>,
    /// Holds the folders of undone runs. Deleting `node_modules` takes seconds, so that is done beside the next step.
    #[serde(skip)]
    undone: Option<Arc<ScratchFolder>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StepRun {
    name: String,
    key: StepKey,
    #[serde(rename = "current")]
    succeeded: bool,
    /// A digest of its folder, programs and variables.
    #[serde(default)]
    toolchain: String,
    #[serde(default)]
    inputs: Inputs,
    /// Absent if it cannot be undone.
    #[serde(default)]
    outputs: Option<Outputs>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Outputs {
    made: Vec<PathBuf>,
    /// What was there before it, and which it changed or deleted.
    changed: Vec<PathBuf>,
    /// Whether it changed what an earlier step wrote.
    has_changed_earlier: bool,
    /// Whether it keeps more outside the worktree, under that path. Only a worktree at a new path starts without that.
    has_more_outside: bool,
}

impl Outputs {
    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.made.iter().chain(&self.changed)
    }

    fn are_in_the_way_of(&self, change: &FileChange) -> bool {
        let top = change.name.as_ref().unwrap_or(&change.path);
        self.paths().any(|path| path.starts_with(top) || change.path.starts_with(path))
    }
}

impl StepRun {
    fn is_current(
        &self,
        part: &AheadPart,
        script: &Script,
        runner: &ScriptRunner,
        changes: &[FileChange],
    ) -> Result<bool> {
        let patterns = part.written.warm_inputs.as_ref().map(Patterns::new).transpose()?;
        let declared = patterns.map(|patterns| Declared { patterns, folder: &script.folder });
        let matters = |change: &FileChange| {
            self.inputs.include(change, declared.as_ref())
                || self.outputs.as_ref().is_none_or(|outputs| outputs.are_in_the_way_of(change))
        };
        Ok(self.succeeded
            && self.key == part.key
            && !changes.iter().any(matters)
            && self.toolchain == runner.toolchain(script, &part.command))
    }
}

impl AheadRuns {
    pub fn len(&self) -> usize {
        self.runs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn keys(&self) -> impl Iterator<Item = &StepKey> {
        self.runs.iter().map(|run| &run.key)
    }

    /// The files that were there before the steps, and that they changed.
    pub fn changed_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.runs.iter().filter_map(|run| run.outputs.as_ref()).flat_map(|outputs| &outputs.changed)
    }

    /// How many of the first runs still give what they would give after `changes`. A step may read what an earlier
    /// one made, which is not observed, so all after the first that is out of date run again too.
    ///
    /// The first `earlier` runs come before the changes in the script's order, and are current whatever those are.
    pub fn count_current(
        &self,
        script: &Script,
        runner: &ScriptRunner,
        changes: &[FileChange],
        earlier: usize,
    ) -> Result<usize> {
        let mut current = earlier.min(self.runs.len());
        for (run, part) in self.runs.iter().zip(Step::ahead_parts(script)).skip(earlier) {
            if !run.is_current(&part, script, runner, changes)? {
                break;
            }
            current += 1;
        }
        Ok(current)
    }

    /// How many runs can stay when all but the first `current` are undone. `None` if those cannot be undone.
    pub fn count_staying(&self, current: usize) -> Option<usize> {
        let outputs_from = |first: usize| {
            self.runs[first..]
                .iter()
                .map(|run| run.outputs.as_ref().filter(|it| !it.has_more_outside))
                .collect::<Option<Vec<_>>>()
        };
        if outputs_from(current)?.iter().any(|outputs| outputs.has_changed_earlier) {
            return outputs_from(0).map(|_| 0);
        }
        Some(current)
    }

    /// Takes away all that the runs after the first `staying` wrote, since a package manager that runs over its own
    /// output skips its dependencies' scripts. Answers with the files that they had changed, of which the copies are gone.
    /// What something else has `written_since` stays.
    pub fn undo(
        &mut self,
        staying: usize,
        runner: &ScriptRunner,
        git: &Git,
        prepared: &mut PreparedFiles,
        written_since: &[Written],
    ) -> Result<Vec<PathBuf>> {
        if staying == self.runs.len() {
            return Ok(Vec::new());
        }
        if staying == 0 {
            runner.process_groups().end();
        }
        let runs = self.runs.split_off(staying);
        let undone: Vec<_> = runs.iter().filter_map(|run| run.outputs.as_ref()).collect();
        let changed: Vec<_> = undone.iter().flat_map(|outputs| outputs.changed.clone()).collect();
        let mut paths: Vec<_> = undone.iter().flat_map(|outputs| outputs.paths()).cloned().collect();
        paths.retain(|path| !written_since.iter().any(|written| written.path == *path));
        // A folder before what is in it, so that nothing is deleted through a link that took its place.
        paths.sort();
        let scratch = self.undone.insert(Arc::new(git.launcher.scratch.folder()?)).path();
        for (index, path) in paths.iter().enumerate() {
            let file = runner.worktree.join(path);
            match file.symlink_metadata() {
                // The scratch folder may be on another disk.
                Ok(found) if found.is_dir() && fs::rename(&file, scratch.join(index.to_string())).is_ok() => {}
                Ok(found) if found.is_dir() || (found.is_symlink() && cfg!(windows)) => delete_folder(&file)?,
                Ok(_) => fs::remove_file(&file).at(&file)?,
                Err(_) => {}
            }
            prepared.forget(path);
        }
        if !changed.is_empty() {
            git.restore_deleted(runner.project.git_config()?, runner.worktree, &changed)?;
        }
        // In a cold start every file is new. uv, for one, reuses what it built at this path while the manifest is old.
        git.touch(runner.worktree, |path| is_manifest(path) || runs.iter().any(|run| run.inputs.has_read(path)))?;
        Ok(changed)
    }

    /// Runs a step, and meanwhile deletes the folders that [`Self::undo`] has moved away.
    pub fn while_deleting_undone<T>(&mut self, step: impl FnOnce() -> T) -> T {
        let Some(undone) = self.undone.take() else { return step() };
        in_parallel(step, || delete_folder(undone.path())).0
    }

    /// Runs the next part in a spare, and observes it. The inner result is the step's own.
    pub fn run(
        &mut self,
        part: &AheadPart,
        script: &Script,
        runner: &ScriptRunner,
        git: &Git,
        prepared: &mut PreparedFiles,
    ) -> Result<Result<()>> {
        let root = runner.worktree;
        let (toolchain, index) = (runner.toolchain(script, &part.command), git.index(root)?.digest());
        let recorder = Recorder::for_new(runner.project, root)?;
        let mut watch = recorder.begin(prepared);
        let reads = watch.as_mut().map(|watch| Reads::begin(root, watch)).transpose()?;
        let started_ns = watch.as_ref().map_or(0, |watch| watch.started_ns);

        let step = |_: &mut dyn FnMut(u32)| runner.run_step(&git.launcher, script, &part.written.name, &part.command);
        let outcome = self.while_deleting_undone(|| runner.project.stage(Stage::SetupScript, step));

        let has_outdated_index = reads.as_ref().is_some_and(|reads| reads.has_outdated_index);
        let inputs = reads.map(|reads| reads.finish(&part.command, &script.folder)).unwrap_or_default();
        let written = watch.and_then(|watch| recorder.finish(prepared, watch, &outcome));
        let outputs = written.and_then(|written| self.outputs_of(root, written, started_ns));
        if has_outdated_index || outputs.as_ref().is_none_or(|outputs| !outputs.changed.is_empty()) {
            git.refresh_index(root)?;
        }
        let outputs = if git.index(root)?.digest() == index { outputs } else { None };
        let outputs = outputs.map(|outputs| Outputs { has_more_outside: installs_outside(&part.command), ..outputs });
        let name = crate::text::redact(&part.written.name).into_owned();
        self.runs.push(StepRun { name, key: part.key.clone(), succeeded: outcome.is_ok(), toolchain, inputs, outputs });
        Ok(outcome)
    }

    fn outputs_of(&self, root: &Path, written: Vec<Written>, started_ns: i64) -> Option<Outputs> {
        let in_submodule = |path: &Path| {
            path.ancestors().any(|above| above != Path::new("") && exists(&root.join(above).join(".git")))
        };
        let cannot_undo = |Written { path, effect }: &Written| {
            path.to_str().is_none() || path.ends_with(".git") || (*effect != Effect::Made && in_submodule(path))
        };
        if written.len() > MOST_WRITTEN || written.iter().any(cannot_undo) {
            return None;
        }
        let mut outputs = Outputs::default();
        for Written { path, effect } in written {
            if effect == Effect::Made { &mut outputs.made } else { &mut outputs.changed }.push(path);
        }
        let earlier: Option<Vec<_>> = self.runs.iter().map(|run| run.outputs.as_ref()).collect();
        outputs.has_changed_earlier = earlier?.into_iter().flat_map(Outputs::paths).any(|path| {
            let is_folder = root.join(path).symlink_metadata().is_ok_and(|file| file.is_dir());
            outputs.paths().any(|own| path.starts_with(own))
                || (is_folder && has_writes_since(&root.join(path), started_ns))
        });
        Some(outputs)
    }
}
