//! The files that would be lost with a worktree.

use std::path::{Path, PathBuf};

use super::{Inspection, KeepReasonKind, folders::Folders};
use crate::{
    Result,
    error::At,
    files::{Disposable, exists, have_same_content, is_build_output, real_path},
    git::{Registration, Repo},
    parallel::in_parallel,
    project::ProjectContext,
    setup::PreparedFiles,
    state::entries,
};

/// What git says of a checkout and its submodules. Paths are relative to the checkout.
#[derive(Default)]
struct Files {
    edited: Vec<PathBuf>,
    staged: Vec<PathBuf>,
    untracked: Vec<PathBuf>,
    ignored: Vec<PathBuf>,
    /// The root, and the submodules that git checked out.
    checkouts: Vec<PathBuf>,
    /// Those of the `checkouts` that have something staged.
    staged_in: Vec<PathBuf>,
}

pub(super) fn examine_files(
    inspection: &mut Inspection,
    project: &ProjectContext,
    root: &Path,
    registration: &Registration,
    prepared: &PreparedFiles,
) -> Result<()> {
    let mut files = Files::default();
    let (read, folders) =
        in_parallel(|| files.read(project, root, Path::new(""), &registration.git_dir), || Folders::of(root));
    inspection.staged = files.staged_in.iter().any(|checkout| checkout == Path::new(""));
    inspection.submodule_repositories |= files.staged_in.iter().any(|checkout| checkout != Path::new(""));
    let Folders { repositories: mut nested, undeletable } = folders?;
    let what = "It has folders that you may not delete, such as another user's";
    inspection.keep_for(KeepReasonKind::UndeletableFiles, what, &undeletable);
    inspection.whole_folder |= !undeletable.is_empty();
    read?;

    nested.retain(|folder| !files.checkouts.contains(folder));
    let is_a_threads = |folder: &&PathBuf| {
        Registration::git_dir_of(&root.join(folder)).is_some_and(|git_dir| Registration { git_dir }.owner().is_some())
    };
    let adopted = Vec::from_iter(nested.iter().filter(is_a_threads).cloned());
    inspection.keep_for(KeepReasonKind::UsedByAnotherThread, "Another thread's worktree is in it", &adopted);
    files.untracked.retain(|path| !nested.contains(path));
    for paths in [&mut files.edited, &mut files.untracked, &mut nested] {
        paths.retain(|path| !prepared.is_unchanged(root, path));
    }
    for (kind, what, paths) in [
        (KeepReasonKind::Edits, "It has edits", [files.edited, files.staged].concat()),
        (KeepReasonKind::UntrackedFiles, "It has untracked files", files.untracked),
        (KeepReasonKind::NestedRepository, "There is another repository in it", nested),
    ] {
        inspection.keep_for(kind, what, &paths);
        inspection.save.extend(paths);
    }

    let disposable = Disposable::new(&project.settings.disposable)?;
    let ignored = Ignored { root, disposable, prepared, checkout: project.repo()?.checkout.as_deref() };
    for path in files.ignored.iter().filter(|path| !ignored.is_in_disposable_folder(path)) {
        let parts = ignored.worth_saving(path)?;
        inspection.build_output.extend(parts.iter().filter(|part| is_build_output(root, part)).cloned());
        inspection.save.extend(parts);
    }
    Ok(())
}

/// Whether a checkout has edits or untracked files that are not preparation's own. It asks git once, so it may miss
/// an edit that an index flag or a filter hides. A removal does not.
pub(crate) fn is_dirty(project: &ProjectContext, repo: &Repo, prepared: &PreparedFiles) -> Result<bool> {
    let mut files = Files::default();
    if repo.git_dir.join("modules").exists() {
        files.read(project, repo.root(), Path::new(""), &repo.git_dir)?;
    } else {
        let status = project.git.status(repo)?;
        (files.edited, files.staged, files.untracked) = (status.edited, status.staged, status.untracked);
    }
    let mut changed = files.edited.iter().chain(&files.untracked);
    Ok(!files.staged.is_empty() || changed.any(|path| !prepared.is_unchanged(repo.root(), path)))
}

impl Files {
    /// Adds the status of the checkout at `prefix`, and of its submodules.
    fn read(&mut self, project: &ProjectContext, root: &Path, prefix: &Path, own_git_dir: &Path) -> Result<()> {
        let (repo, git) = (Repo::open(&root.join(prefix))?, &project.git);
        let (status, hidden) = in_parallel(
            || git.status(&repo),
            || -> Result<_> { Ok((git.index(repo.root())?, git.filtered_edits(project.git_config()?, &repo)?)) },
        );
        let (status, (index, filtered)) = (status?, hidden?);
        if !status.staged.is_empty() {
            self.staged_in.push(prefix.to_owned());
        }
        // git ends a folder's name with a slash, which patterns would not match.
        let within =
            |paths: Vec<PathBuf>| paths.into_iter().map(|path| prefix.iter().chain(&path).collect::<PathBuf>());
        self.edited.extend(within([status.edited, filtered, git.hidden_edits(&repo, &index)?].concat()));
        self.staged.extend(within(status.staged));
        self.untracked.extend(within(status.untracked));
        self.ignored.extend(within(status.ignored));
        self.checkouts.push(prefix.to_owned());

        for submodule in index.submodules().map(|path| prefix.join(path)) {
            let folder = root.join(&submodule);
            match Registration::git_dir_of(&folder) {
                Some(git_dir) if git_dir.starts_with(own_git_dir) => {
                    self.read(project, root, &submodule, own_git_dir)?
                }
                // git does not look into the folder of a submodule that is not checked out.
                None if folder.is_dir() && !entries(&folder)?.is_empty() => self.untracked.push(submodule),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Sorts the files that git ignores.
struct Ignored<'a> {
    root: &'a Path,
    disposable: Disposable,
    prepared: &'a PreparedFiles,
    /// The user's own checkout.
    checkout: Option<&'a Path>,
}

impl Ignored<'_> {
    /// A cache may ignore itself from within, and git then lists what is in it rather than the folder.
    fn is_in_disposable_folder(&self, path: &Path) -> bool {
        let mut folders = path.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
        folders.any(|folder| self.disposable.is_folder(self.root, folder))
    }

    /// The parts of an ignored path that no tool makes again, and that exist nowhere else.
    fn worth_saving(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let full = self.root.join(path);
        let is_folder = match full.symlink_metadata() {
            Err(_) if !exists(&full) => return Ok(Vec::new()),
            found => found.at(&full)?.is_dir(),
        };
        let is_disposable =
            if is_folder { self.disposable.is_folder(self.root, path) } else { self.disposable.is_file(path) };
        if is_disposable || self.prepared.is_unchanged(self.root, path) {
            return Ok(Vec::new());
        }
        if !is_folder {
            return Ok(if self.is_copy(path) { Vec::new() } else { vec![path.to_owned()] });
        }
        let inside: Vec<_> = entries(&full)?.iter().filter_map(|entry| Some(path.join(entry.file_name()?))).collect();
        let mut parts = Vec::new();
        for entry in &inside {
            parts.extend(self.worth_saving(entry)?);
        }
        Ok(if parts == inside && !parts.is_empty() { vec![path.to_owned()] } else { parts })
    }

    /// Whether the user's checkout has the same file at the same path.
    fn is_copy(&self, path: &Path) -> bool {
        // A link in the user's checkout may lead to this very file, which is then no copy of anything.
        let is_elsewhere = |original: &Path| real_path(original).is_ok_and(|real| !real.starts_with(self.root));
        let original = self.checkout.map(|checkout| checkout.join(path));
        original.is_some_and(|original| have_same_content(&original, &self.root.join(path)) && is_elsewhere(&original))
    }
}
