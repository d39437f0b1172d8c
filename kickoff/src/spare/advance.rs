//! Moving a spare to another commit, where that gives what a cold start would.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use super::{
    SpareRecord,
    record::{Copied, runner},
};
use crate::{
    Result,
    error::At,
    files::metadata_hash,
    git::{Change, Git, Repo, Sha},
    project::ProjectContext,
    setup::{FileChange, IncludedFiles, SetupPlan, Step},
    stamp,
    worktree::reusable_changes,
};

/// Changes when spares that an earlier Kickoff made can no longer be trusted. Those are then retired.
const GENERATION: &str = "observed inputs";

/// What a worktree should be.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub sha: &'a Sha,
    pub plan: &'a SetupPlan,
    pub included: &'a IncludedFiles,
}

/// The work that takes a spare to a [`Target`], apart from running steps.
#[derive(Default)]
pub(crate) struct Advance {
    tracked: Vec<Change>,
    /// The copies that differ from their originals, are no longer included, or are in the way of tracked files.
    stale_copies: Vec<PathBuf>,
    /// How many of the steps that have run need not run again.
    staying: usize,
    /// Whether nothing at all differs.
    pub is_needless: bool,
    /// Whether no step that may run ahead is left for Send.
    pub has_all_steps: bool,
}

/// A digest of all but the commit that decides what a spare holds. `None` if no spare could be trusted.
pub(super) fn conditions(project: &ProjectContext) -> Result<Option<String>> {
    let Some(checkout) = project.git_config()?.checkout_conditions() else { return Ok(None) };
    let (root, config) = (project.workspace_root()?, &project.settings);
    // The umask cannot be read without being set, but a new folder shows it.
    let probe = tempfile::tempdir().and_then(|folder| folder.path().metadata()).at(&std::env::temp_dir())?;
    let settings =
        serde_json::json!([GENERATION, root, config.shell, config.env, format!("{:?}", probe.permissions())]);
    Ok(Some(stamp::digest([checkout, settings.to_string()])))
}

impl Advance {
    /// `None` if the result could differ from a cold start's.
    pub fn plan(project: &ProjectContext, record: &SpareRecord, target: Target) -> Result<Option<Self>> {
        if target.plan.untrusted || conditions(project)?.as_ref() != Some(&record.conditions) {
            return Ok(None);
        }
        let (repo, script) = (project.repo()?, &target.plan.script);
        let Some(from) = &record.sha else { return Ok(None) };
        let Some(tracked) = reusable_changes(repo, from, target.sha) else { return Ok(None) };
        let wanted_steps = Step::ahead_parts(script).len();
        if record.submodules != Some(target.plan.submodules)
            || tracked.iter().any(|change| change.submodule || change.path == Path::new(".gitmodules"))
            // A checkout is quicker than deleting an install, which a later send may want.
            || (wanted_steps == 0 && !record.steps.is_empty())
        {
            return Ok(None);
        }
        let stale_copies = stale_copies(record, target.included, &tracked);
        let new_copies = recordable(target.included).filter(|path| copy_of(record, path).is_none());
        let copies: Vec<_> = stale_copies.iter().chain(new_copies).collect();

        let mut current = 0;
        if !record.steps.is_empty() && !has_changed_filtered_file(project, record, from)? {
            let tracked = tracked.iter().map(|change| tracked_change(repo, [from, target.sha], &change.path));
            let copied = copies.iter().map(|path| copy_change(repo, record, target, path));
            let changes = tracked.chain(copied).collect::<Result<Vec<_>>>()?;
            current =
                record.steps.count_current(script, &runner(project, &record.location, record.port), &changes, 0)?;
        }
        let Some(staying) = record.steps.count_staying(current) else { return Ok(None) };
        let has_all_steps = staying == wanted_steps;
        let is_needless = from == target.sha && copies.is_empty() && has_all_steps && staying == record.steps.len();
        Ok(Some(Self { tracked, stale_copies, staying, is_needless, has_all_steps }))
    }

    /// Undoes the steps that are out of date, writes the tracked files and refreshes the copies. HEAD stays.
    pub(super) fn apply(
        self,
        project: &ProjectContext,
        git: &Git,
        record: &mut SpareRecord,
        target: Target,
    ) -> Result<()> {
        let (worktree, included) = (&record.location.path, target.included);
        let runner = runner(project, &record.location, record.port);
        for changed in record.steps.undo(self.staying, &runner, git, &mut record.prepared, &[])? {
            record.copies.retain(|path, _| !Path::new(path).starts_with(&changed));
        }
        for path in &self.stale_copies {
            if record.copies.remove(path.to_string_lossy().as_ref()).is_some_and(|copy| !copy.content.is_empty()) {
                let _ = fs::remove_file(worktree.join(path));
                for emptied in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
                    let _ = fs::remove_dir(worktree.join(emptied));
                }
                record.prepared.forget(path);
            }
        }
        if let Some(from) = record.sha.replace(target.sha.clone()) {
            git.advance(project.git_config()?, worktree, [&from, target.sha], &self.tracked)?;
        }

        let mut copied = Vec::new();
        for path in recordable(included) {
            let name = path.to_string_lossy();
            if !record.copies.contains_key(name.as_ref()) {
                // Taken before the copy, so that an edit during it shows next time.
                let (original, mut content) =
                    (original_hash(included, path), included.digest(path).unwrap_or_default());
                if included.copy(path, worktree)? {
                    copied.push(path.clone());
                } else {
                    content.clear();
                }
                record.copies.insert(name.into_owned(), Copied { original, content });
            }
        }
        record.prepared.record_copies(worktree, &included.from, &copied)
    }
}

/// Files that go through the user's own filters are written anew at each move, which would undo a step's change.
fn has_changed_filtered_file(project: &ProjectContext, record: &SpareRecord, commit: &Sha) -> Result<bool> {
    let repo = project.repo()?;
    let has_changed_tracked = record.steps.changed_files().any(|path| repo.has_path(commit, path).unwrap_or(true));
    Ok(has_changed_tracked && project.git_config()?.has_unpredictable_filters())
}

/// A record cannot name the other files. They are copied at send.
fn recordable(included: &IncludedFiles) -> impl Iterator<Item = &PathBuf> {
    included.paths.iter().filter(|path| path.to_str().is_some())
}

fn copy_of<'a>(record: &'a SpareRecord, path: &Path) -> Option<&'a Copied> {
    record.copies.get(path.to_string_lossy().as_ref())
}

/// For a link, it covers both the link and the file that it leads to.
fn original_hash(included: &IncludedFiles, path: &Path) -> String {
    let original = included.from.join(path);
    let both = [original.symlink_metadata(), original.metadata()];
    format!("{:016x}", both.iter().flatten().fold(0, |seed, file| metadata_hash(file, seed)))
}

fn stale_copies(record: &SpareRecord, included: &IncludedFiles, tracked: &[Change]) -> Vec<PathBuf> {
    let files: HashSet<&Path> = tracked.iter().map(|change| change.path.as_path()).collect();
    let folders: HashSet<&Path> = files.iter().flat_map(|path| path.ancestors()).collect();
    let is_in_the_way = |path: &Path| folders.contains(path) || path.ancestors().any(|above| files.contains(above));
    let is_fresh = |path: &Path, copy: &Copied| {
        included.paths.binary_search_by(|listed| listed.as_path().cmp(path)).is_ok()
            && (copy.content.is_empty()
                || original_hash(included, path) == copy.original
                || included.digest(path).is_ok_and(|content| content == copy.content))
    };
    let copies = record.copies.iter().map(|(path, copy)| (Path::new(path), copy));
    copies.filter(|(path, copy)| is_in_the_way(path) || !is_fresh(path, copy)).map(|(path, _)| path.into()).collect()
}

fn tracked_change(repo: &Repo, [from, to]: [&Sha; 2], path: &Path) -> Result<FileChange> {
    let name = topmost(path, |above| Ok(repo.has_path(from, above)? != repo.has_path(to, above)?))?;
    Ok(FileChange { path: path.to_owned(), name })
}

fn copy_change(repo: &Repo, record: &SpareRecord, target: Target, path: &PathBuf) -> Result<FileChange> {
    let stays = copy_of(record, path).is_some() && target.included.paths.binary_search(path).is_ok();
    let name = topmost(path, |above| Ok(!stays && !repo.has_path(target.sha, above)?))?;
    Ok(FileChange { path: path.clone(), name })
}

/// Goes up from `path` for as long as `holds` does.
fn topmost(path: &Path, holds: impl Fn(&Path) -> Result<bool>) -> Result<Option<PathBuf>> {
    let mut top = None;
    for above in path.ancestors() {
        if !holds(above)? {
            break;
        }
        top = Some(above.to_owned());
    }
    Ok(top)
}
