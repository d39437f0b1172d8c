//! What a spare's content depends on, apart from its commit.

use std::path::Path;

use crate::{
    Result,
    error::At,
    files::{Patterns, metadata_hash},
    project::ProjectContext,
    setup::IncludedFiles,
    stamp,
};

/// A digest of all but the commit that decides what a spare holds. `None` if no spare could be trusted.
pub(super) fn conditions(project: &ProjectContext) -> Result<Option<String>> {
    let Some(checkout) = project.git_config()?.checkout_conditions() else { return Ok(None) };
    let (root, config) = (project.workspace_root()?, &project.settings);
    // The umask cannot be read without being set, but a new folder shows it.
    let probe = tempfile::tempdir().and_then(|folder| folder.path().metadata()).at(&std::env::temp_dir())?;
    let settings = serde_json::json!([root, config.shell, config.env, format!("{:?}", probe.permissions())]);
    Ok(Some(stamp::digest([checkout, settings.to_string()])))
}

pub(super) fn original(included: &IncludedFiles, path: &Path) -> Option<String> {
    Some(format!("{:016x}", metadata_hash(&included.from.join(path).symlink_metadata().ok()?, 0)))
}

/// Whether a change to `path` is one to a step's inputs, which may be written from the root or the project's folder.
pub(super) fn is_input(project: &ProjectContext, inputs: &Patterns, path: &Path) -> bool {
    inputs.matches(path, false)
        || path.strip_prefix(&project.location.subfolder).is_ok_and(|path| inputs.matches(path, false))
}
