//! Starting an agent in its workspace.

use std::{ffi::OsStr, process::Command};

use crate::{Kickoff, protocol::Workspace};

impl Kickoff {
    /// A command that runs `program` in the workspace's `cwd`, with its `env`.
    ///
    /// It does not inherit the `GIT_*` variables that name a repository or an index. A git hook or alias sets those,
    /// and they would send the agent's commits to the user's own checkout.
    pub fn agent_command(&self, workspace: &Workspace, program: impl AsRef<OsStr>) -> Command {
        let (program, environment) = (program.as_ref(), self.environment());
        // Windows does not search for `.cmd` files by itself, and npm installs agents as such.
        let found = program.to_str().filter(|_| cfg!(windows)).and_then(|name| environment.find_program(name));
        let mut command = Command::new(found.as_deref().map_or(program, AsRef::as_ref));
        command.env_clear().envs(environment.variables()).envs(&workspace.env);
        command.current_dir(&workspace.cwd).env("PWD", &workspace.cwd);
        command
    }
}
