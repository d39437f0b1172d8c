//! The files that would be lost with a worktree.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::mpsc,
};

use super::{Inspection, KeepReasonKind};
use crate::{
    Result,
    error::At,
    files::{Patterns, Unreadable, exists, have_same_content, walk},
    git::{Registration, Repo},
    parallel::in_parallel,
    project::ProjectContext,
    state::entries,
};

#[derive(Default)]
struct Files {
    edited: Vec<PathBuf>,
    untracked: Vec<PathBuf>,
    ignored: Vec<PathBuf>,
    /// The root, and the submodules that git checked out.
    own_checkouts: Vec<PathBuf>,
}

/// A sentence that names the first few paths.
fn naming(what: &str, paths: &[PathBuf]) -> String {
    let paths: BTreeSet<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let more = if paths.len() > 3 { format!(" and {} more", paths.len() - 3) } else { String::new() };
    format!("{what}: {}{more}.", paths.into_iter().take(3).collect::<Vec<_>>().join(", "))
}

pub(super) fn examine_files(
    inspection: &mut Inspection,
    project: &ProjectContext,
    root: &Path,
    registration: &Registration,
) -> Result<()> {
    let mut files = Files::default();
    let (read, repositories) = in_parallel(
        || read_checkout(inspection, project, root, Path::new(""), registration, &mut files),
        || find_repositories(root),
    );
    read?;
    // git says nothing of a repository in a folder that it tracks or ignores.
    let mut nested = repositories?;
    nested.retain(|folder| !files.own_checkouts.contains(folder));

    let checkout = project.repo()?.checkout.as_deref();
    files.untracked.retain(|path| !nested.contains(path));
    for (kind, what, paths) in [
        (KeepReasonKind::Edits, "It has edits", files.edited),
        (KeepReasonKind::UntrackedFiles, "It has untracked files", files.untracked),
        (KeepReasonKind::NestedRepository, "There is another repository in it", nested),
    ] {
        if !paths.is_empty() {
            inspection.keep(kind, naming(what, &paths));
            inspection.save.extend(paths);
        }
    }
    let disposable = Patterns::new(&project.settings.disposable)?;
    // A cache may ignore itself from within, and git then lists what is in it rather than the folder.
    let in_cache = |path: &Path| {
        path.parent().is_some_and(|folder| folder != Path::new("") && disposable.is_disposable(root, folder, true))
    };
    for path in files.ignored.into_iter().filter(|path| !in_cache(path)) {
        inspection.save.extend(files_to_save(root, &path, &disposable, checkout)?);
    }
    Ok(())
}

/// Adds the status of the checkout at `prefix`, and of its submodules.
fn read_checkout(
    inspection: &mut Inspection,
    project: &ProjectContext,
    root: &Path,
    prefix: &Path,
    registration: &Registration,
    files: &mut Files,
) -> Result<()> {
    let repo = Repo::open(&root.join(prefix))?;
    let (status, index) = in_parallel(
        || project.git.status(&repo),
        || {
            project
                .git_config()
                .and_then(|config| Ok((project.git.index(repo.root())?, project.git.filtered_edits(config, &repo)?)))
        },
    );
    let (status, (index, filtered)) = (status?, index?);
    if !status.staged.is_empty() {
        *(if prefix == Path::new("") { &mut inspection.staged } else { &mut inspection.submodule_repositories }) = true;
    }
    let edited = [status.edited, status.staged, filtered, project.git.hidden_edits(&repo, &index)?].concat();
    files.edited.extend(edited.iter().map(|path| prefix.join(path)));
    files.untracked.extend(status.untracked.iter().map(|path| prefix.join(path)));
    files.ignored.extend(status.ignored.iter().map(|path| prefix.join(path)));
    files.own_checkouts.push(prefix.to_owned());

    for submodule in index.submodules().map(|path| prefix.join(path)) {
        let folder = root.join(&submodule);
        match Registration::git_dir_of(&folder) {
            Some(git_dir) if git_dir.starts_with(&registration.git_dir) => {
                read_checkout(inspection, project, root, &submodule, registration, files)?
            }
            // git does not look into the folder of a submodule that is not checked out.
            None if folder.is_dir() && !entries(&folder)?.is_empty() => files.untracked.push(submodule),
            _ => {}
        }
    }
    Ok(())
}

/// The folders that have a `.git`.
fn find_repositories(root: &Path) -> Result<Vec<PathBuf>> {
    let (found, repositories) = mpsc::channel();
    walk(root, Unreadable::Fail, |folder, entry| {
        let is_git = entry.file_name() == ".git";
        // git lists nothing of this name, so all of it counts, but for the empty file that uv leaves in its cache.
        if is_git && (entry.file_type()?.is_dir() || entry.metadata()?.len() > 0) {
            let _ = found.send(folder.to_owned());
        }
        Ok(!is_git)
    })?;
    Ok(repositories.try_iter().collect())
}

/// The parts of an ignored path that are neither disposable nor copies of the user's own files.
fn files_to_save(root: &Path, path: &Path, disposable: &Patterns, checkout: Option<&Path>) -> Result<Vec<PathBuf>> {
    let full = root.join(path);
    let found = match full.symlink_metadata() {
        Err(_) if !exists(&full) => return Ok(Vec::new()),
        found => found.at(&full)?,
    };
    if disposable.is_disposable(root, path, found.is_dir()) {
        return Ok(Vec::new());
    }
    if !found.is_dir() {
        // A link in the user's checkout may lead to this very file, which is then no copy of anything.
        let is_elsewhere = |original: &Path| dunce::canonicalize(original).is_ok_and(|real| !real.starts_with(root));
        let original = checkout.map(|checkout| checkout.join(path));
        let is_copy = original.is_some_and(|original| have_same_content(&original, &full) && is_elsewhere(&original));
        return Ok(if is_copy { Vec::new() } else { vec![path.to_owned()] });
    }
    let inside: Vec<_> = entries(&full)?.iter().filter_map(|entry| Some(path.join(entry.file_name()?))).collect();
    let mut parts = Vec::new();
    for entry in &inside {
        parts.extend(files_to_save(root, entry, disposable, checkout)?);
    }
    Ok(if parts == inside && !parts.is_empty() { vec![path.to_owned()] } else { parts })
}
