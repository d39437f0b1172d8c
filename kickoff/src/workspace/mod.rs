//! Where a thread works.

use std::path::{Path, PathBuf};

use crate::{
    Kickoff, Result,
    settings::{Context, ProjectLayers},
};

pub(crate) fn validate_root(_root: &str, _project: &Path) -> Result<()> {
    Ok(())
}

impl Kickoff {
    pub(crate) fn project_layers(&self, context: &Context) -> Result<ProjectLayers> {
        let id = context.project.as_ref().map(|path| crate::stamp::digest([path.as_os_str().as_encoded_bytes()]));
        Ok(ProjectLayers { id, ..ProjectLayers::default() })
    }

    pub(crate) fn recover_workspace_files(&self) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }
}
