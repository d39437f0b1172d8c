//! Completion. The script from `shell-init` calls the command at each Tab, so it knows the threads.

use std::env;

use clap::CommandFactory;
use clap_complete::{
    ArgValueCandidates, CompleteEnv, CompletionCandidate,
    env::{Bash, EnvCompleter, Fish, Zsh},
};
use kickoff::{Error, Result, protocol::WorkspaceState};

use super::Shell;
use crate::{
    Cli,
    invocation::{GlobalOptions, Invocation},
    list,
    output::shell_line,
};

/// Set by the script when it asks for completions.
const VARIABLE: &str = "KICKOFF_COMPLETE";

/// Prints the completions and exits, if a shell has asked for them.
pub fn answer_completion() {
    CompleteEnv::with_factory(Cli::command).var(VARIABLE).complete();
}

pub(super) fn live_script(shell: Shell) -> Result<String> {
    let (completer, before, after): (&dyn EnvCompleter, _, _) = match shell {
        Shell::Bash => (&Bash, "", ""),
        // zsh has no completion before `compinit` has run.
        Shell::Zsh => (&Zsh, "if (( $+functions[compdef] )); then\n", "fi\n"),
        Shell::Fish => (&Fish, "", ""),
    };
    let mut script = Vec::new();
    completer.write_registration(VARIABLE, "kickoff", "kickoff", "kickoff", &mut script).map_err(Error::invalid)?;
    Ok(format!("{before}{}{after}", String::from_utf8_lossy(&script)))
}

pub(super) fn fixed_script(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "kickoff", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

pub fn threads() -> ArgValueCandidates {
    candidates(|_| true)
}

pub fn existing_threads() -> ArgValueCandidates {
    candidates(|state| state != WorkspaceState::Removed)
}

fn candidates(is_wanted: fn(WorkspaceState) -> bool) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        let invocation = Invocation::open(typed_options());
        let workspaces = invocation.and_then(|it| list::of_this_repository(&it)).unwrap_or_default();
        let mut labels: Vec<_> = workspaces.iter().filter(|it| is_wanted(it.state)).map(list::label).collect();
        // bash puts a candidate on the command line unquoted, and a branch's name may hold `$(…)` or `;`.
        labels.retain(|label| shell_line([label]) == **label);
        labels.sort_unstable();
        labels.dedup();
        labels.into_iter().map(CompletionCandidate::new).collect()
    })
}

/// The global options on the line that is being completed, which is not yet one that clap could parse.
fn typed_options() -> GlobalOptions {
    let words: Vec<_> = env::args_os().collect();
    let value = |option: &str| words.windows(2).find(|pair| pair[0] == option).map(|pair| pair[1].clone().into());
    GlobalOptions { json: false, state_dir: value("--state-dir"), project: value("--project") }
}
