//! What a thread asked for.

use serde::{Deserialize, Serialize};

use crate::{
    Result,
    files::real_folder,
    project::ProjectContext,
    protocol::{Draft, Request, Strategy},
    trust::resolve_strategy,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Intent {
    pub draft: Draft,
    /// What the draft, the settings and any confirmation came to.
    pub strategy: Strategy,
}

impl Intent {
    pub fn of(project: &ProjectContext, request: &Request) -> Result<Self> {
        let mut draft = request.draft.clone().unwrap_or_default();
        if let Some(Strategy::ExistingWorktree { path }) = &mut draft.strategy {
            *path = real_folder(path)?;
        }
        Ok(Self { strategy: resolve_strategy(project, Some(&draft))?.0, draft })
    }

    /// Whether both come to the same kind of workspace on the same branch name.
    pub fn is_same(&self, other: &Self) -> bool {
        self.strategy == other.strategy && self.draft.branch == other.draft.branch
    }

    /// Whether two requests ask for the same, even if the settings have changed between them.
    pub fn agrees(&self, other: &Self) -> bool {
        self.draft == other.draft || self.is_same(other)
    }
}
