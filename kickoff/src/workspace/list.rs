//! Listing workspaces.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use super::{ProjectLayer, WorkspaceStatus, project_layers::ProjectContexts, status::statuses};
use crate::{
    Error, Kickoff, Result,
    files::size_of_folders,
    git::{Registration, Repo},
    project::{BranchName, Project, ProjectLocation},
    protocol::{WorkspaceKind, WorkspaceState},
    settings::Context,
    spare::{SPARES_FOLDER, SpareRecord},
    stamp,
    thread::follow_if_moved,
    thread::{OwnWorktree, State, THREADS_FOLDER, ThreadRecord, locate_worktree},
    wire::{apply, input, record},
    worktree::Presence,
};

/// What to list.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct ListOptions {
    /// Measure each workspace, which takes as long as `du`.
    pub sizes: bool,
    /// Say how each one's work stands, which takes a `git status` for each. Nothing is fetched.
    pub status: bool,
    /// Only the repository that this folder is in.
    pub repository: Option<PathBuf>,
    /// The settings of each project, from a host that stores them itself.
    pub project_layers: Vec<ProjectLayer>,
}

/// Everything that Kickoff keeps on this environment.
#[apply(record!)]
pub struct Listing {
    /// Every thread's workspace, newest first.
    pub workspaces: Vec<WorkspaceSummary>,
    /// The paths of the spares.
    pub spares: Vec<PathBuf>,
    /// The records that could not be read, and so are not listed, and why a status is missing.
    pub problems: Vec<Error>,
}

/// A workspace as it stands. To start an agent in it, resume it.
#[apply(record!)]
pub struct WorkspaceSummary {
    /// Its thread.
    pub thread_id: String,
    /// The branch name that its thread asked for, if any. It stays when the branch is renamed.
    pub name: Option<String>,
    /// Where it is in its life.
    pub state: WorkspaceState,
    /// How it came about.
    pub kind: WorkspaceKind,
    /// Whether the thread works in a worktree of its own.
    pub isolated: bool,
    /// The root of the checkout that the thread works in.
    pub path: PathBuf,
    /// The project's folder within `path`.
    pub cwd: PathBuf,
    /// The worktree that was made for the thread, while that exists. It differs from `path` after a switch.
    pub own_worktree: Option<PathBuf>,
    /// The branch that is checked out now, or that a removed worktree had.
    pub branch: Option<String>,
    /// The project's folder.
    pub project: PathBuf,
    /// The repository's git common directory.
    pub repository: Option<PathBuf>,
    /// When it was first prepared.
    pub created_at_ms: i64,
    /// How long ago that was.
    pub age_ms: i64,
    /// When its thread was archived.
    pub released_at_ms: Option<i64>,
    /// The size of its own worktree and its salvage, if that was asked for. A hard-linked file counts once.
    pub size_bytes: Option<i64>,
    /// How its work stands, if that was asked for.
    pub status: Option<WorkspaceStatus>,
    /// The folders of files that removals saved.
    pub salvage: Vec<PathBuf>,
    /// The refs in which removals and gc saved its commits.
    #[serde(default)]
    pub saved_refs: Vec<String>,
}

impl Kickoff {
    /// Lists every workspace. With `sizes` it walks each worktree, which takes as long as `du`.
    pub fn list(&self, sizes: bool) -> Result<Listing> {
        self.list_with(&ListOptions { sizes, ..ListOptions::default() }, &Context::default())
    }

    /// As [`list`](Self::list), with options.
    #[tracing::instrument(skip_all)]
    pub fn list_with(&self, options: &ListOptions, context: &Context) -> Result<Listing> {
        let wanted = options.repository.as_deref().map(|folder| Project::open(self, folder)).transpose()?;
        let wanted = wanted.map(|project| project.location);
        let is_wanted = |record: &ThreadRecord| wanted.as_ref().is_none_or(|wanted| record.belongs_to(wanted));
        let has_spare = |project: &ProjectLocation| {
            wanted.as_ref().is_none_or(|it| it.repository_key() == project.repository_key())
        };
        let (mut records, mut spares, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        for store in self.stores::<ThreadRecord>(THREADS_FOLDER)? {
            self.control.cancel.check()?;
            match store.read() {
                Ok(record) if is_wanted(&record) && record.path().is_some() => records.push(follow_if_moved(
                    self,
                    record,
                    options.repository.as_deref().or(context.project.as_deref()),
                )),
                outcome => problems.extend(outcome.err()),
            }
        }
        for store in self.stores::<SpareRecord>(SPARES_FOLDER)? {
            match store.read() {
                Ok(spare) if has_spare(&spare.project) && spare.location.path.is_dir() => {
                    spares.push(spare.location.path)
                }
                outcome => problems.extend(outcome.err()),
            }
        }
        records.sort_by(|one, other| (other.created_at_ms, &one.thread_id).cmp(&(one.created_at_ms, &other.thread_id)));

        let mut statuses: HashMap<_, _> = match options.status {
            true => statuses(self, &ProjectContexts::new(self, context, &options.project_layers), &records)
                .into_iter()
                .collect(),
            false => HashMap::new(),
        };
        let mut workspaces = Vec::from_iter(records.iter().filter_map(summary));
        for workspace in &mut workspaces {
            self.control.cancel.check()?;
            match statuses.remove(&workspace.thread_id).transpose() {
                Ok(status) => workspace.status = status,
                Err(error) => problems.push(Error { thread_id: Some(workspace.thread_id.clone()), ..error }),
            }
            let folders = workspace.own_worktree.iter().chain(&workspace.salvage);
            workspace.size_bytes = options.sizes.then(|| size_of_folders(folders));
        }
        Ok(Listing { workspaces, spares, problems })
    }
}

/// `None` for a thread that has no workspace.
pub(super) fn summary(record: &ThreadRecord) -> Option<WorkspaceSummary> {
    let mut own = record.worktree().cloned();
    let presence = own.as_mut().filter(|own| !is_removed(record, own)).map(|own| locate_worktree(&record.project, own));
    let current = own.as_ref().filter(|_| record.shared_checkout.is_none());
    let path = record.shared_checkout.as_deref().or(current.map(|own| own.location.path.as_path()))?;
    let git_dir = match (current, &record.project.repository) {
        (Some(own), Some(repository)) => presence.map(|_| own.location.registration(repository).git_dir),
        _ => Registration::git_dir_of(path),
    };
    let is_registered = || git_dir.as_ref().is_some_and(|git_dir| git_dir.exists());
    let recorded = || current.filter(|_| !is_registered())?.branch.name.as_ref().map(BranchName::to_string);
    Some(WorkspaceSummary {
        thread_id: record.thread_id.clone(),
        name: record.name().map(str::to_owned),
        cwd: record.project.within(path),
        state: state(record, path, presence),
        kind: record.kind(),
        isolated: current.is_some(),
        path: path.to_owned(),
        own_worktree: own
            .as_ref()
            .filter(|_| presence.is_some_and(|it| it != Presence::Foreign))
            .map(|own| own.location.path.clone()),
        branch: git_dir.as_deref().and_then(Repo::branch_at).or_else(recorded),
        project: record.project.folder.clone(),
        repository: record.project.repository.clone(),
        created_at_ms: record.created_at_ms,
        age_ms: stamp::now_ms().saturating_sub(record.created_at_ms).max(0),
        released_at_ms: record.released_at_ms,
        size_bytes: None,
        status: None,
        salvage: record.kept_salvage().cloned().collect(),
        saved_refs: record.all_saved_refs(),
    })
}

fn is_removed(record: &ThreadRecord, own: &OwnWorktree) -> bool {
    match own.state() {
        State::Removing { removal, .. } => removal.has_moved(&record.project, &own.location),
        state => matches!(state, State::Removed),
    }
}

/// It says `ready` only where `resume` would hand out the folder as it is. `presence` is that of a worktree which is
/// not removed.
fn state(record: &ThreadRecord, path: &Path, presence: Option<Presence>) -> WorkspaceState {
    let own = record.current_worktree();
    let is_usable = match presence.filter(|_| own.is_some()) {
        Some(Presence::Gone | Presence::Foreign) => false,
        Some(Presence::Unregistered) => record.project.repository.as_deref().is_some_and(Path::exists),
        _ => true,
    };
    match own {
        Some(_) if presence.is_none() => WorkspaceState::Removed,
        Some(own) if own.state().is_half_written() => WorkspaceState::Unfinished,
        _ if !is_usable
            || !(record.project.within(path).is_dir() || path == record.project.folder && path.is_dir()) =>
        {
            WorkspaceState::Missing
        }
        _ if record.released_at_ms.is_some() => WorkspaceState::Released,
        Some(own) if !own.is_ready() => WorkspaceState::Unfinished,
        _ => WorkspaceState::Ready,
    }
}
