//! `kickoff hook claude`: Claude Code's `WorktreeCreate` and `WorktreeRemove` hooks.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use kickoff::{
    Error, Result,
    protocol::{Request, Strategy},
    workspace::real_path,
};
use serde::Deserialize;

use crate::{
    choices::{Again, until_ready},
    describe_workspace::describe_workspace,
    input,
    invocation::Invocation,
    output::{Answer, tell},
    threads::{self, Worktree},
    upkeep,
};

#[derive(Subcommand)]
pub enum Command {
    /// Serve Claude Code's WorktreeCreate and WorktreeRemove hooks. It reads the event from standard input
    Claude,
}

/// The fields that Kickoff needs, as Claude Code 2.1 sends them.
#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Event {
    WorktreeCreate { cwd: Option<PathBuf>, name: String },
    WorktreeRemove { worktree_path: PathBuf },
}

pub fn run(Command::Claude: Command, invocation: &Invocation) -> Result<Answer> {
    match input::json(Path::new("-"), "a WorktreeCreate or WorktreeRemove event")? {
        Event::WorktreeCreate { cwd, name } => {
            create(&name, &invocation.in_folder(cwd.unwrap_or(invocation.project.clone())))
        }
        Event::WorktreeRemove { worktree_path } => {
            let workspace = invocation.find(&worktree_path.to_string_lossy())?;
            if workspace.path != real_path(&worktree_path).unwrap_or(worktree_path.clone()) {
                return Err(Error::invalid(format!("{} is no worktree of Kickoff's.", worktree_path.display())));
            }
            // Released too, so that gc takes the branch if nothing was committed to it.
            threads::archive(&workspace.thread_id, Worktree::Remove, invocation)
        }
    }
}

/// Claude Code works in the folder that is printed, so all else goes to standard error.
fn create(name: &str, invocation: &Invocation) -> Result<Answer> {
    let again = Again::Instead(vec!["new".to_owned(), name.to_owned()]);
    // Claude Code takes the answer for a worktree of its own, whatever `workspaceStrategy` says.
    let request = Request::new(&invocation.project);
    let request = match invocation.kickoff.plan(&request) {
        Ok(plan) if !plan.isolated => request.strategy(Strategy::FreshWorktree),
        _ => request,
    };
    let workspace = until_ready(invocation, None, &again, |kickoff, _| kickoff.prepare_named(name, &request))?;
    if !workspace.isolated {
        return Err(Error::invalid(format!("The thread {name:?} has moved to a checkout that is not its own.")));
    }
    tell(&describe_workspace(&workspace, None));
    upkeep::warm_in_background(invocation);
    Answer::path(&workspace, &workspace.path)
}
