//! The person's shell: `shell-init`, `cd`, `path` and completion.

mod completion;

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use clap::{Subcommand, ValueEnum};
use kickoff::{
    Error, ErrorCode, Result,
    protocol::WorkspaceState,
    workspace::{WorkspaceSummary, real_path},
};
use serde_json::json;

pub use self::completion::{answer_completion, existing_threads, threads};
use crate::{
    choices::kickoff_command,
    invocation::{Invocation, variable},
    list::label,
    output::{Answer, shell_line, tell},
};

/// The variable in which the shell function names the file that it reads its next folder from.
pub const CD_FILE: &str = "KICKOFF_CD_FILE";

#[derive(Subcommand)]
pub enum Command {
    /// Go to a thread's folder. It needs `shell-init`
    Cd {
        /// [default: the project's own checkout]
        #[arg(add = existing_threads())]
        thread: Option<String>,
    },
    /// Print a thread's folder
    Path {
        #[arg(add = existing_threads())]
        thread: String,
    },
    /// Print the script that adds `kickoff cd` and completion to a shell
    #[command(after_help = "bash, in ~/.bashrc:                  eval \"$(kickoff shell-init bash)\"\n\
        zsh, in ~/.zshrc after compinit:     eval \"$(kickoff shell-init zsh)\"\n\
        fish, in ~/.config/fish/config.fish: kickoff shell-init fish | source")]
    ShellInit { shell: Shell },
    /// Print a completion script that does not know the threads' names. It serves more shells than `shell-init`
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Answer> {
    let script = match command {
        Command::Path { thread } => {
            let workspace = existing(&thread, invocation)?;
            return Answer::path(&workspace, &workspace.cwd);
        }
        Command::Cd { thread } => {
            let folder = match thread {
                Some(thread) => existing(&thread, invocation)?.cwd,
                None => invocation.find(".").map_or_else(|_| invocation.project.clone(), |it| project_of(&it)),
            };
            change_folder(&folder)?;
            return Answer::new(&json!({ "cwd": folder }), |_| String::new());
        }
        Command::ShellInit { shell } => {
            let function =
                if matches!(shell, Shell::Fish) { include_str!("init.fish") } else { include_str!("init.sh") };
            format!("{function}{}", completion::live_script(shell)?)
        }
        Command::Completions { shell } => completion::fixed_script(shell),
    };
    Answer::styled(&json!({ "script": script }), |_| script.clone())
}

fn existing(thread: &str, invocation: &Invocation) -> Result<WorkspaceSummary> {
    let workspace = invocation.find(thread)?;
    if workspace.state != WorkspaceState::Removed && workspace.cwd.is_dir() {
        return Ok(workspace);
    }
    let resume = kickoff_command(&["resume", thread]);
    let message = format!("The folder of {} is gone. To bring it back: {resume}", label(&workspace));
    Err(Error::new(ErrorCode::Conflict, message).with_thread(workspace.thread_id))
}

/// The project's own folder. A thread may have been started from within another thread's worktree.
fn project_of(workspace: &WorkspaceSummary) -> PathBuf {
    let subfolder = workspace.cwd.strip_prefix(&workspace.path).unwrap_or(Path::new(""));
    let main_checkout = workspace.repository.as_deref().filter(|it| it.ends_with(".git")).and_then(Path::parent);
    let candidates = [
        main_checkout.map(|root| root.iter().chain(subfolder).collect()),
        Some(workspace.project.clone()),
        main_checkout.map(Path::to_owned),
        workspace.repository.clone(),
    ];
    candidates.into_iter().flatten().find(|folder| folder.is_dir()).unwrap_or_else(|| workspace.project.clone())
}

/// Without links, as workspaces' paths are. Empty if it is gone.
pub fn current_folder() -> PathBuf {
    env::current_dir().and_then(real_path).unwrap_or_default()
}

/// Runs a call that may remove the worktree that this command was started in, from outside that worktree. If it is
/// gone afterwards, the shell goes to the project.
pub fn from_outside<T>(invocation: &Invocation, call: impl FnOnce(&Invocation) -> T) -> T {
    let Some(current) = invocation.find(".").ok().filter(|it| it.own_worktree.is_some()) else {
        return call(invocation);
    };
    let (before, project) = (current_folder(), project_of(&current));
    let _ = env::set_current_dir(&project);
    let is_inside = real_path(&invocation.project).is_ok_and(|it| it.starts_with(&current.path));
    let outcome = call(&invocation.in_folder(if is_inside { project.clone() } else { invocation.project.clone() }));
    if !before.is_dir() && change_folder(&project).is_err() && !invocation.json {
        let cd = shell_line(["cd", &project.to_string_lossy()]);
        tell(&format!("The folder that you were in is gone. To go to the project: {cd}"));
    }
    outcome
}

/// Has the shell go to `folder` once this command has ended.
fn change_folder(folder: &Path) -> Result<()> {
    let file = variable(CD_FILE).ok_or_else(|| {
        Error::invalid("`kickoff cd` needs a function in your shell. `kickoff shell-init --help` says how to add it.")
    })?;
    fs::write(&file, folder.as_os_str().as_encoded_bytes())
        .map_err(|cause| Error::new(ErrorCode::StorageFailed, format!("Could not write {}: {cause}.", file.display())))
}
