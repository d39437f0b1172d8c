//! Finding a workspace by what a person or a host knows of it.

use std::path::{Component, Path, PathBuf};

use super::{WorkspaceSummary, list::summary};
use crate::{
    Error, Kickoff, Result,
    files::real_folder,
    project::Project,
    protocol::WorkspaceState,
    settings::Context,
    text::quote,
    thread::{THREADS_FOLDER, Thread, ThreadRecord},
};

impl Kickoff {
    /// Finds a workspace by its thread's id, its name, its branch or a path, in that order.
    ///
    /// Names and branches are those of the context's repository, or of every repository if the context has none. A
    /// path that is absolute or starts with `.` may lead anywhere into the workspace. Any other must be its root, so
    /// that a mistyped name is never taken for a subfolder. No match, or several, is `InvalidInput`.
    #[tracing::instrument(skip_all)]
    pub fn find_workspace(&self, thread: &str, context: &Context) -> Result<WorkspaceSummary> {
        let project = context.project.as_deref().and_then(|folder| Project::open(self, folder).ok());
        let project = project.map(|project| project.location).filter(|location| location.repository.is_some());
        let is_here = |record: &ThreadRecord| project.as_ref().is_none_or(|project| record.belongs_to(project));
        let record = Thread::new(self, thread).ok().map(|thread| thread.read()).transpose()?.unwrap_or_default();
        let by_id = summary(&record);
        if let Some(found) = by_id.clone().filter(|_| is_here(&record)) {
            return Ok(found);
        }

        let records = readable_records(self)?;
        let all: Vec<_> = records.iter().filter_map(|record| Some((is_here(record), summary(record)?))).collect();
        let here = || all.iter().filter(|(is_here, _)| *is_here).map(|(_, workspace)| workspace);
        let mut found: Vec<_> = here().filter(|it| it.name.as_deref() == Some(thread)).collect();
        found.extend(here().filter(|it| it.branch.as_deref() == Some(thread) && it.name != it.branch));
        if found.is_empty() {
            found = match &by_id {
                Some(elsewhere) => vec![elsewhere],
                None => at_path(Path::new(thread), all.iter().map(|(_, workspace)| workspace)),
            };
        }
        if found.is_empty() && !record.thread_id.is_empty() {
            let message = format!(
                "The thread {} has no workspace: its start failed or has just begun.",
                crate::text::quote(thread)
            );
            return Err(Error::invalid(message).with("reason", "notStarted"));
        }
        choose(thread, found)
    }
}

/// Every thread's record, newest first. `list` reports those that cannot be read.
pub(super) fn readable_records(kickoff: &Kickoff) -> Result<Vec<ThreadRecord>> {
    let stores = kickoff.stores::<ThreadRecord>(THREADS_FOLDER)?;
    let mut records: Vec<_> = stores.iter().filter_map(|store| store.read().ok()).collect();
    records.sort_by_key(|record| std::cmp::Reverse(record.created_at_ms));
    Ok(records)
}

/// The workspaces whose root is nearest above `given`.
fn at_path<'a>(given: &Path, all: impl Iterator<Item = &'a WorkspaceSummary>) -> Vec<&'a WorkspaceSummary> {
    let real = real_folder(given).ok();
    let may_be_inside = real.is_some() && !matches!(given.components().next(), Some(Component::Normal(_)));
    let Some(path) = real.or_else(|| real_parent(given)) else { return Vec::new() };
    let roots =
        all.flat_map(|it| [Some(&it.path), it.own_worktree.as_ref()].into_iter().flatten().map(move |root| (root, it)));
    let mut found: Vec<_> =
        roots.filter(|(root, _)| if may_be_inside { path.starts_with(root) } else { path == **root }).collect();
    let nearest = found.iter().map(|(root, _)| *root).max();
    found.retain(|(root, _)| Some(*root) == nearest);
    found.dedup_by_key(|(_, workspace)| workspace.thread_id.clone());
    // A worktree stands for the thread that it was made for, not for those that share it.
    let owner = found.iter().find(|(root, it)| it.own_worktree.as_ref() == Some(root));
    owner.map_or_else(|| found.iter().map(|(_, it)| *it).collect(), |(_, it)| vec![*it])
}

/// The path of a folder that is gone, with the links above it resolved.
fn real_parent(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    Some(real_folder(path.parent()?).ok()?.join(path.file_name()?))
}

/// A name can be used again, so a workspace that exists comes before the removed ones, of which the newest counts.
fn choose(thread: &str, mut found: Vec<&WorkspaceSummary>) -> Result<WorkspaceSummary> {
    let rank =
        |it: &WorkspaceSummary| (matches!(it.state, WorkspaceState::Removed | WorkspaceState::Missing), !it.isolated);
    let best = found.iter().map(|it| rank(it)).min();
    found.retain(|it| Some(rank(it)) == best);
    match found[..] {
        [] => Err(Error::invalid(format!("No thread has the id, name, branch or path {}.", quote(thread)))),
        [only] => Ok(only.clone()),
        [newest, ..] if rank(newest).0 && found.iter().all(|it| it.repository == newest.repository) => {
            Ok(newest.clone())
        }
        _ => {
            let ids = found.iter().take(10).map(|it| format!("{} (in {})", it.thread_id, it.project.display()));
            let ids = ids.collect::<Vec<_>>().join(", ");
            Err(Error::invalid(format!("{} could mean several threads. Give one of these ids: {ids}.", quote(thread))))
        }
    }
}
