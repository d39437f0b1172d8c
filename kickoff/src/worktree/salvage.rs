//! The private folder that holds what a removal saved.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    Result,
    error::At,
    files::{Unreadable, delete_folder, exists, make_writable, walk},
    git::{Registration, Repo},
    store::{create_private_dir, private_file},
};

/// The folder beside the worktrees that holds one [`Salvage`] for each removal.
pub(crate) const SALVAGE_FOLDER: &str = ".salvage";
/// What was saved of git's own, beside the files.
const GIT_FOLDER: &str = ".kickoff-git";

/// A salvage folder, which is created when the first thing is saved.
pub(crate) struct Salvage<'a>(pub &'a Path);

impl Salvage<'_> {
    /// Creates `folder`, which is in the salvage folder or above it.
    fn create(&self, folder: &Path) -> Result<()> {
        create_private_dir(folder)?;
        // An adopted worktree may be inside a checkout, where the saved secrets must not be committed.
        let ignore_file = self.0.with_file_name(".gitignore");
        if !exists(&ignore_file) && self.0.ancestors().skip(2).any(|above| exists(&above.join(".git"))) {
            fs::write(&ignore_file, "*\n").at(&ignore_file)?;
        }
        Ok(())
    }

    /// Moves one path out of `worktree`, if it is still there.
    pub(super) fn take(&self, worktree: &Path, path: &Path) -> io::Result<()> {
        let (from, mut to) = (worktree.join(path), self.0.join(path));
        if leads_through_link(worktree, path) || !exists(&from) {
            return Ok(());
        }
        while exists(&to) {
            to.add_extension("later");
        }
        self.create(&to.with_file_name("")).map_err(io::Error::other)?;
        fs::rename(&from, &to).or_else(|_| {
            make_writable(&from.with_file_name(""));
            if from.is_dir() && !from.is_symlink() {
                make_writable(&from);
            }
            fs::rename(&from, &to)
        })
    }

    /// Makes all of `worktree` the salvage folder, if it is still there.
    pub(super) fn take_all(&self, worktree: &Path) -> Result<()> {
        if exists(worktree) {
            self.create(&self.0.with_file_name(""))?;
            make_writable(worktree);
            fs::rename(worktree, self.0).at(worktree)?;
        }
        #[cfg(unix)]
        let _ = fs::set_permissions(self.0, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        // It would lead git to the registration of the worktree that is recreated next.
        let _ = fs::remove_file(self.0.join(".git"));
        Ok(())
    }

    pub(super) fn write_staged_patch(&self, patch: &[u8]) -> Result<()> {
        let path = self.0.join(GIT_FOLDER).join("staged.patch");
        self.create(&path.with_file_name(""))?;
        let file = private_file().write(true).create(true).truncate(true).open(&path);
        file.and_then(|mut file| file.write_all(patch).and_then(|()| file.sync_all())).at(&path)
    }

    /// Each copy is bare, or git would look for its old files.
    pub(super) fn copy_submodules(&self, git_dir: &Path) -> Result<()> {
        copy_git_files(&git_dir.join("modules"), &self.0.join(GIT_FOLDER).join("modules"), Repo::make_bare, |_| true)
    }

    /// Copies the index, HEAD and logs, of which nothing is known.
    pub(super) fn copy_registration(&self, git_dir: &Path) -> Result<()> {
        copy_git_files(
            git_dir,
            &self.0.join(GIT_FOLDER).join("registration"),
            |_| Ok(()),
            |path| path != Path::new("modules"),
        )
    }
}

/// Gives a recreated worktree the submodules' repositories that its last removal saved, since its commit may name
/// commits that no remote has. `salvage` has the folders of all removals, oldest first.
pub(crate) fn restore_submodules(salvage: &[PathBuf], registration: &Registration) -> Result<()> {
    let Some(saved) = salvage.last().map(|folder| folder.join(GIT_FOLDER).join("modules")) else { return Ok(()) };
    // The index and any operation belong to the files that were removed.
    let is_history = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_state = ["index", "sequencer", "rebase-", "MERGE_", "BISECT_", "CHERRY_", "REVERT_"];
        !(is_state.iter().any(|start| name.starts_with(start)) && saved.join(path).with_file_name("objects").is_dir())
    };
    copy_git_files(&saved, &registration.git_dir.join("modules"), Repo::make_not_bare, is_history)
}

/// A path that leads through a link is not in `root`.
fn leads_through_link(root: &Path, path: &Path) -> bool {
    path.ancestors().skip(1).any(|folder| root.join(folder).is_symlink())
}

/// Copies, since the repository may be on another disk. `edit_config` is given the config of each copied repository.
fn copy_git_files(
    from: &Path,
    to: &Path,
    edit_config: fn(&Path) -> Result<()>,
    wanted: impl Fn(&Path) -> bool + Sync,
) -> Result<()> {
    if !from.is_dir() {
        return Ok(());
    }
    create_private_dir(to)?;
    walk(from, Unreadable::Fail, |folder, entry| {
        let (path, kind) = (folder.join(entry.file_name()), entry.file_type()?);
        let copy = to.join(&path);
        if !wanted(&path) {
            return Ok(false);
        }
        if kind.is_dir() {
            return fs::create_dir_all(copy).map(|()| true);
        }
        // A socket, as git's file monitor leaves, has no content, and opening a pipe would never return.
        if entry.path().is_file() {
            let mut file = fs::File::create(&copy)?;
            io::copy(&mut fs::File::open(entry.path())?, &mut file)?;
            file.sync_all()?;
            if entry.file_name() == "config" && from.join(folder).join("objects").is_dir() {
                // A config that cannot be read is still worth its copy.
                let _ = edit_config(&copy);
            }
        }
        Ok(false)
    })
}

/// The build output in one salvage folder, which gc deletes after retention.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct BuildOutput {
    pub salvage: PathBuf,
    /// Relative to `salvage`.
    paths: Vec<PathBuf>,
    pub saved_at_ms: i64,
}

impl BuildOutput {
    pub(crate) fn new(salvage: &Path, paths: &[PathBuf]) -> Option<Self> {
        // JSON cannot carry the other names, so those files stay.
        let paths = Vec::from_iter(paths.iter().filter(|path| path.to_str().is_some()).cloned());
        let output = Self { salvage: salvage.to_owned(), paths, saved_at_ms: crate::stamp::now_ms() };
        (!output.paths.is_empty()).then_some(output)
    }

    /// Deletes it, and the folders that this leaves empty.
    pub fn delete(&self) -> Result<()> {
        let is_plain = |path: &Path| path.components().all(|part| matches!(part, std::path::Component::Normal(_)));
        let is_inside =
            |path: &&PathBuf| path.file_name().is_some() && is_plain(path) && !leads_through_link(&self.salvage, path);
        for path in self.paths.iter().filter(is_inside) {
            let full = self.salvage.join(path);
            if fs::remove_file(&full).is_err() {
                delete_folder(&full)?;
            }
            for folder in path.ancestors().skip(1) {
                let _ = fs::remove_dir(self.salvage.join(folder));
            }
        }
        Ok(())
    }
}
