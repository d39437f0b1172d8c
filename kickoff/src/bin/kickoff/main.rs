//! The `kickoff` command. It parses arguments and prints; every rule is the library's.

mod input;
mod invocation;
mod library;
mod mcp;
mod output;
mod progress;
mod prompt;
mod review;
mod settings;
mod start;
mod threads;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};
use kickoff::{Error, Result};

use crate::{invocation::Invocation, output::Answer};

/// Start coding agents in fresh git worktrees, with a kickoff prompt that you own.
#[derive(Parser)]
#[command(name = "kickoff", version, after_help = "A THREAD is an id, or `self` for $T3CODE_THREAD_ID.")]
struct Cli {
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
    /// Where Kickoff keeps its files [default: $KICKOFF_STATE_DIR, $T3CODE_STATE_DIR, or the platform's data directory]
    #[arg(long, global = true, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// The project's folder [default: the current directory]
    #[arg(long, global = true, value_name = "DIR")]
    project: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Start(start::Command),
    #[command(flatten)]
    Threads(threads::Command),
    /// Read and change settings
    #[command(subcommand)]
    Settings(settings::Command),
    /// Read and change the kickoff prompt, and review proposals
    #[command(subcommand)]
    Prompt(prompt::Command),
    /// Keep, search and merge saved prompts
    #[command(subcommand)]
    Library(library::Command),
    /// Serve a model's tools over MCP on standard input and output
    Mcp,
    /// Set unreadable stored files aside
    Recover,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn run(cli: Cli) -> Result<Answer> {
    let invocation = Invocation::open(cli.json, cli.state_dir, cli.project)?;
    match cli.command {
        Command::Start(command) => start::run(command, &invocation),
        Command::Threads(command) => threads::run(command, &invocation),
        Command::Settings(command) => settings::run(command, &invocation),
        Command::Prompt(command) => prompt::run(command, &invocation),
        Command::Library(command) => library::run(command, &invocation),
        Command::Mcp => mcp::run(&invocation),
        Command::Recover => {
            invocation.require_user("Setting stored files aside")?;
            Answer::new(&invocation.kickoff.recover()?, |recovery| {
                output::lines(&recovery.set_aside, "Every stored file is readable.", |path| {
                    format!("Set aside: {}", path.display())
                })
            })
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kickoff", &mut script);
            let script = String::from_utf8_lossy(&script);
            Answer::new(&serde_json::json!({ "script": script }), |_| script.to_string())
        }
    }
}

fn main() -> ExitCode {
    match Cli::try_parse() {
        Ok(cli) => output::print(cli.json, run(cli)),
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            output::print(true, Err(Error::invalid(usage.to_string().trim_start_matches("error: ").trim_end())))
        }
        Err(usage) => usage.exit(),
    }
}
