//! The `kickoff` command. It parses arguments and prints; every rule is the library's.

mod approve;
mod choices;
mod describe_workspace;
mod doctor;
mod foreground;
mod gc;
mod hook;
mod input;
mod invocation;
mod library;
mod list;
mod mcp;
mod output;
mod plan;
mod progress;
mod prompt;
mod question;
mod remove;
mod review;
mod run;
mod settings;
mod shell;
mod signals;
mod start;
mod threads;
mod time;
mod upkeep;

use clap::{Parser, Subcommand};
use kickoff::{Error, Result};

use crate::{
    invocation::{GlobalOptions, Invocation},
    output::Answer,
};

const AFTER_HELP: &str = "\
A thread is one piece of work, with a worktree and a branch of its own. For THREAD, give its name, branch, id or path,
`.` for the one that you are in, or `self` for $T3CODE_THREAD_ID.

  kickoff run fix-login -- claude    start an agent in a fresh worktree
  kickoff list                       see how each thread stands
  kickoff cd fix-login               go there (see `kickoff shell-init --help`)
  kickoff clean                      remove what has landed";

/// Start coding agents in fresh git worktrees, with a kickoff prompt that you own.
#[derive(Parser)]
#[command(name = "kickoff", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(flatten)]
    options: GlobalOptions,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start or resume a thread, and run an agent or any other command in it
    Run(run::Run),
    #[command(flatten)]
    Start(start::Command),
    /// Say what `new` would do, without the network
    Plan(start::Options),
    /// List this repository's threads, and how each stands
    List(list::List),
    /// Remove threads' worktrees, unless that could lose work. Their branches stay
    Remove(remove::Remove),
    /// Drop a removed thread from the list, and free its id
    Forget {
        #[arg(add = shell::threads())]
        thread: String,
    },
    #[command(flatten)]
    Gc(gc::Command),
    #[command(flatten)]
    Threads(threads::Command),
    /// Show the setup that the project asks for or that Kickoff suggests, and approve it
    Approve(approve::Approve),
    /// Inspect the connection to the remote
    Doctor,
    #[command(flatten)]
    Shell(shell::Command),
    /// Serve an agent's worktree hooks
    #[command(subcommand)]
    Hook(hook::Command),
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
    #[command(hide = true)]
    Upkeep,
}

fn run(cli: Cli) -> Result<Answer> {
    let invocation = Invocation::open(cli.options)?;
    match cli.command {
        Command::Run(options) => run::run(options, &invocation),
        Command::Start(command) => start::run(command, &invocation),
        Command::Plan(options) => plan::run(options, &invocation),
        Command::List(options) => list::run(options, &invocation),
        Command::Remove(options) => remove::run(options, &invocation),
        Command::Forget { thread } => remove::forget(&thread, &invocation),
        Command::Gc(command) => gc::run(command, &invocation),
        Command::Threads(command) => threads::run(command, &invocation),
        Command::Approve(options) => approve::run(options, &invocation),
        Command::Doctor => Answer::new(&doctor::inspect(&invocation)?, doctor::describe),
        Command::Shell(command) => shell::run(command, &invocation),
        Command::Hook(command) => hook::run(command, &invocation),
        Command::Settings(command) => settings::run(command, &invocation),
        Command::Prompt(command) => prompt::run(command, &invocation),
        Command::Library(command) => library::run(command, &invocation),
        Command::Upkeep => upkeep::run(&invocation),
        Command::Mcp => mcp::run(&invocation),
        Command::Recover => {
            invocation.require_user("Setting stored files aside")?;
            Answer::new(&invocation.kickoff.recover()?, |recovery| {
                output::lines(&recovery.set_aside, "Every stored file is readable.", |path| {
                    format!("Set aside: {}", path.display())
                })
            })
        }
    }
}

fn main() {
    shell::answer_completion();
    // What follows `--` is the agent's command.
    let wants_json = || std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
    std::process::exit(match Cli::try_parse() {
        Ok(cli) => output::print(cli.options.json, run(cli)),
        Err(usage) if usage.use_stderr() && wants_json() => {
            output::print(true, Err(Error::invalid(usage.to_string().trim_start_matches("error: ").trim_end())))
        }
        Err(usage) => usage.exit(),
    })
}
