//! Setting aside the stored files about workspaces that cannot be read.

use crate::{
    Kickoff, Result,
    project::{IDENTITIES_FOLDER, Identities},
    project::{REPOSITORIES_FOLDER, RepositoryRecord},
    spare::{SPARES_FOLDER, SpareRecord},
    thread::{THREADS_FOLDER, ThreadRecord},
    trust::{APPROVALS_FOLDER, Approvals},
    worktree::{TRASH_FOLDER, Trash, USERS_FOLDER, WorktreeUsers},
};

impl Kickoff {
    pub(crate) fn recover_workspace_files(&self) -> Result<Vec<std::path::PathBuf>> {
        let set_aside = [
            self.recover_folder::<Identities>(IDENTITIES_FOLDER)?,
            self.recover_folder::<Approvals>(APPROVALS_FOLDER)?,
            self.recover_folder::<WorktreeUsers>(USERS_FOLDER)?,
            self.recover_folder::<ThreadRecord>(THREADS_FOLDER)?,
            self.recover_folder::<Trash>(TRASH_FOLDER)?,
            self.recover_folder::<RepositoryRecord>(REPOSITORIES_FOLDER)?,
            self.recover_folder::<SpareRecord>(SPARES_FOLDER)?,
        ];
        Ok(set_aside.concat())
    }
}
