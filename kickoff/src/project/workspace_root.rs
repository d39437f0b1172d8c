//! The folder that new worktrees go in.

use std::path::{Component, Path, PathBuf};

use crate::{
    Error, ErrorCode, Result,
    files::{real_folder, real_path},
    git::Repo,
};

/// Refuses a `workspaceRoot` inside `project`, if that is a repository: the command's project may be any folder.
pub(crate) fn validate_workspace_root(root: &str, project: &Path) -> Result<()> {
    root_outside(root, Repo::discover(&real_folder(project)?).ok().as_ref()).map(drop)
}

pub(super) fn root_outside(setting: &str, repo: Option<&Repo>) -> Result<PathBuf> {
    let given = match Path::new(setting).strip_prefix("~") {
        Ok(rest) => std::env::home_dir().ok_or_else(|| Error::invalid("`~` has no meaning here."))?.join(rest),
        Err(_) => std::path::absolute(setting).map_err(Error::invalid)?,
    };
    // Part by part, since the end may not exist yet while a link or `..` before it leads into the project.
    let mut root = PathBuf::new();
    for part in given.components() {
        if part == Component::ParentDir {
            root.pop();
        } else {
            root.push(part);
            if let Some(real) = real_path(&root).ok().filter(|_| root.has_root()) {
                root = real;
            }
        }
    }
    let Some(repo) = repo else { return Ok(root) };
    let main_checkout = repo.common_dir.parent().filter(|_| repo.common_dir.ends_with(".git"));
    match [Some(repo.root()), Some(&repo.common_dir), main_checkout]
        .into_iter()
        .flatten()
        .find(|own| root.starts_with(own))
    {
        None => Ok(root),
        Some(own) => {
            let (root, own) = (root.display(), own.display());
            let message = format!(
                "Worktrees would go in {root}, inside the project at {own}. Set `workspaceRoot` to a folder outside it."
            );
            Err(Error::new(ErrorCode::InvalidInput, message).with("key", "workspaceRoot"))
        }
    }
}
