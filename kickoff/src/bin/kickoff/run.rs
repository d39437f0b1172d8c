//! `kickoff run`.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, ErrorKind},
    path::Path,
    process::ExitStatus,
};

use clap::{Args, ValueHint};
use kickoff::{
    Error, Kickoff, Result,
    protocol::Workspace,
    workspace::{DeferredKind, DeferredStatus, Hold, TurnOutcome},
};
use serde::Serialize;

use crate::{
    approve, foreground, input,
    invocation::Invocation,
    output::{Answer, quoted, tell},
    progress::with_progress,
    shell,
    start::{self, Options},
    threads, upkeep,
};

const KEYBOARD: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    options: Options,
    /// Put the kickoff prompt before TEXT, and pass that as the command's last argument. - reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// The agent, or any other program, with its arguments
    #[arg(last = true, required = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Ran {
    #[serde(flatten)]
    workspace: Workspace,
    exit_code: i32,
}

pub fn run(Run { options, prompt, command }: Run, invocation: &Invocation) -> Result<Answer> {
    let [program, arguments @ ..] = &command[..] else { return Err(Error::invalid("Name a command after `--`.")) };
    let reads_input = prompt.as_deref() == Some("-");
    let task = if reads_input { Some(input::prompt(Path::new("-"))?) } else { prompt };

    let (workspace, description) = start::start(options.named_by_branch(), invocation)?;
    let (kickoff, context) = (&invocation.kickoff, invocation.context());
    let hold = kickoff.hold(&workspace.thread_id, &context)?;
    // An archive that an earlier run left pending must not be carried out at the end of this one.
    kickoff.report_message(&workspace.thread_id)?;
    let mut command = kickoff.agent_command(&workspace, program);
    command.args(arguments);
    // Standard input is used up, and the agent still needs the keyboard.
    if reads_input && let Ok(terminal) = File::options().read(true).write(true).open(KEYBOARD) {
        command.stdin(terminal);
    }
    if invocation.json {
        command.stdout(io::stderr());
    } else {
        tell(&description);
    }
    if let Some(task) = task {
        if invocation.can_ask() {
            approve::ask_about_prompt(invocation)?;
        }
        let prompt = kickoff.prefill(&task, &context)?.text;
        tell(&format!("Prompt:\n{}", quoted(&prompt)));
        // The agent would take it for an option.
        command.arg(if prompt.starts_with('-') { format!("\n{prompt}") } else { prompt });
    }
    if workspace.isolated && !workspace.resumed {
        upkeep::warm_in_background(invocation);
    }

    // The agent's own calls of `kickoff` must find its thread.
    command.env("KICKOFF_STATE_DIR", &invocation.state_dir).env_remove(shell::CD_FILE);
    let ended = foreground::run(&mut command);
    if let Err(error) = end_turn(invocation, &workspace, hold, ended.as_ref().ok()) {
        tell(&error.message);
    }
    match ended {
        Ok(status) => Ok(Answer::new(&Ran { workspace, exit_code: foreground::exit_code(status) }, |_| String::new())?
            .exiting_as(status)),
        Err(cause) => {
            let message = format!("Could not start {}: {cause}. The workspace is ready.", program.display());
            let error = Error::invalid(message).with_thread(workspace.thread_id);
            if invocation.json {
                return Err(error);
            }
            tell(&error.message);
            // The codes that a shell gives.
            Ok(Answer::default().exiting_with(if cause.kind() == ErrorKind::NotFound { 127 } else { 126 }))
        }
    }
}

/// Carries out a switch or an archive that the agent asked for.
fn end_turn(invocation: &Invocation, workspace: &Workspace, hold: Hold, status: Option<&ExitStatus>) -> Result<()> {
    let outcome = if status.is_some_and(ExitStatus::success) { TurnOutcome::Completed } else { TurnOutcome::Failed };
    drop(hold);
    let report = |kickoff: &Kickoff, context| kickoff.report_turn_end(&workspace.thread_id, outcome, &context);
    let settled = match invocation.kickoff.deferred_request(&workspace.thread_id, DeferredKind::Archive)? {
        Some(archive) if archive.status == DeferredStatus::Pending => shell::from_outside(invocation, |invocation| {
            with_progress(invocation, "archiving", |kickoff| report(kickoff, invocation.context()))
        }),
        // Progress would overwrite a last line that the command left unfinished.
        _ => report(&invocation.kickoff, invocation.context()),
    }?;
    settled.iter().for_each(|request| tell(&threads::describe_request(request)));
    Ok(())
}
