//! Small questions about paths.

use std::path::{Path, PathBuf};

use crate::{Error, ErrorCode, Result, stamp};

pub(crate) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// A file name that stands for some paths.
pub(crate) fn path_id<const N: usize>(paths: [&Path; N]) -> String {
    stamp::digest(paths.map(|path| path.as_os_str().as_encoded_bytes()))
}

/// The real path of a folder that a caller named.
pub(crate) fn real_folder(path: &Path) -> Result<PathBuf> {
    let folder = dunce::canonicalize(path).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
        Error::new(ErrorCode::NotARepository, format!("There is no folder {}.", path.display())).with_path(path)
    })?;
    match folder.to_str() {
        Some(_) => Ok(folder),
        None => Err(Error::invalid(format!("The path {folder:?} is not Unicode, so JSON cannot carry it."))),
    }
}
