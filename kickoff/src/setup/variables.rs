//! The variables that Kickoff gives to setup and to the agent.

use std::{ffi::OsString, path::Path};

pub(crate) struct OwnVariables<'a> {
    /// The folder of the user's checkout that the setup belongs to.
    pub project_root: &'a Path,
    pub worktree: &'a Path,
    /// A spare has none.
    pub thread_id: Option<&'a str>,
    pub port: Option<u16>,
}

impl OwnVariables<'_> {
    /// A variable without a value must not be inherited either.
    pub fn pairs(&self) -> [(&'static str, Option<OsString>); 4] {
        [
            ("T3CODE_PROJECT_ROOT", Some(self.project_root.into())),
            ("T3CODE_WORKTREE_PATH", Some(self.worktree.into())),
            ("T3CODE_THREAD_ID", self.thread_id.map(OsString::from)),
            ("KICKOFF_PORT", self.port.map(|port| port.to_string().into())),
        ]
    }
}
