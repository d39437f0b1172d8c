//! One pass over every folder of a worktree, for what git does not report.

use std::{
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
    sync::mpsc,
};

use crate::{
    Result,
    error::At,
    files::{Unreadable, walk},
};

/// Paths are relative to the worktree.
#[derive(Default)]
pub(super) struct Folders {
    /// Those that have a `.git`. git says nothing of a repository in a folder that it tracks or ignores.
    pub repositories: Vec<PathBuf>,
    /// Those that this user cannot empty, and other file systems that are mounted here.
    pub undeletable: Vec<PathBuf>,
}

impl Folders {
    pub fn of(root: &Path) -> Result<Self> {
        let top = root.symlink_metadata().at(root)?;
        if !can_be_emptied(root, &top, &top) {
            return Ok(Self { undeletable: vec![PathBuf::from(".")], ..Self::default() });
        }
        let ((repository, repositories), (stuck, undeletable)) = (mpsc::channel(), mpsc::channel());
        walk(root, Unreadable::Fail, |folder, entry| {
            let is_folder = entry.file_type()?.is_dir();
            if entry.file_name() == ".git" {
                // git lists nothing of this name, so all of it counts, but for the empty file in uv's cache.
                if is_folder || entry.metadata()?.len() > 0 {
                    let _ = repository.send(folder.to_owned());
                }
                return Ok(false);
            }
            if !is_folder {
                return Ok(false);
            }
            let deletable = match entry.metadata() {
                // A server that runs here makes and deletes folders all the time.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(false),
                found => can_be_emptied(&entry.path(), &found?, &top),
            };
            if !deletable {
                let _ = stuck.send(folder.join(entry.file_name()));
            }
            Ok(deletable)
        })?;
        Ok(Self { repositories: repositories.try_iter().collect(), undeletable: undeletable.try_iter().collect() })
    }
}

/// A file's own owner does not matter: deleting it changes only its folder.
#[cfg(unix)]
fn can_be_emptied(path: &Path, folder: &Metadata, root: &Metadata) -> bool {
    use std::{os::unix::fs::MetadataExt, sync::LazyLock};

    use rustix::fs::{Access, access};

    const STICKY: u32 = 0o1000;
    static USER: LazyLock<u32> = LazyLock::new(|| rustix::process::geteuid().as_raw());
    let may_write = || {
        access(path, Access::READ_OK | Access::WRITE_OK | Access::EXEC_OK).is_ok()
            && (folder.mode() & STICKY == 0 || *USER == 0)
    };
    let is_empty = || fs::read_dir(path).is_ok_and(|mut inside| inside.next().is_none());
    folder.dev() == root.dev() && (folder.uid() == *USER || may_write() || is_empty())
}

/// Windows tells only by trying.
#[cfg(not(unix))]
fn can_be_emptied(path: &Path, _folder: &Metadata, _root: &Metadata) -> bool {
    !fs::read_dir(path).is_err_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied)
}
