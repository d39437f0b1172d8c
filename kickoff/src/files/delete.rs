//! Deleting folders, read-only ones too.

use std::{fs, path::Path};

use super::{Unreadable, exists, walk};
use crate::{Result, error::At};

/// Lets the owner change a folder. Go and some other tools leave theirs read-only.
pub(crate) fn make_writable(folder: &Path) {
    let Ok(mut permissions) = folder.symlink_metadata().map(|folder| folder.permissions()) else { return };
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        permissions.set_mode(permissions.mode() | 0o700);
    }
    #[cfg(not(unix))]
    #[allow(clippy::permissions_set_readonly_false, reason = "the warning is about Unix")]
    permissions.set_readonly(false);
    let _ = fs::set_permissions(folder, permissions);
}

/// Deletes a folder, if it is there, and never follows a link.
pub(crate) fn delete_folder(folder: &Path) -> Result<()> {
    if fs::remove_dir_all(folder).is_ok() || !exists(folder) {
        return Ok(());
    }
    make_writable(folder);
    walk(folder, Unreadable::PassOver, |_, entry| {
        if entry.file_type()?.is_dir() {
            make_writable(&entry.path());
        }
        Ok(true)
    })?;
    fs::remove_dir_all(folder).at(folder)
}
