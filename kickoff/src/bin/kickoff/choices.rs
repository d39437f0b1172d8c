//! The ways on after a failed start: a question at a terminal, and elsewhere the command to run for each.

use std::env;

use kickoff::{
    Error, ErrorCode, Kickoff, Result,
    protocol::{Choice, ChoiceKind, Workspace},
};

use crate::{
    doctor,
    invocation::Invocation,
    output::{quoted, shell_line, tell},
    progress::with_progress,
    question::{ask, yes_or_no},
    time::age,
};

/// The command that tries a failed start again.
pub enum Again {
    /// This one, which names its thread.
    SameCommand,
    /// This one, with `--thread`.
    WithThreadId,
    /// Another subcommand, with its arguments.
    Instead(Vec<String>),
}

/// What differs from one try to the next.
pub struct Try {
    /// The id that the first try was given.
    pub thread_id: Option<String>,
    pub confirm: Option<String>,
}

/// Runs a call that ends in a workspace or in choices, and again for as long as the user picks a choice.
pub fn until_ready(
    invocation: &Invocation,
    confirm: Option<String>,
    again: &Again,
    call: impl Fn(&Kickoff, &Try) -> Result<Workspace>,
) -> Result<Workspace> {
    if confirm.is_some() {
        invocation.require_user("Confirming a choice")?;
    }
    let mut next = Try { thread_id: None, confirm };
    loop {
        let error = match with_progress(invocation, "preparing", |kickoff| call(kickoff, &next)) {
            Err(error) if !invocation.json => error,
            outcome => return outcome,
        };
        if !invocation.can_ask() || error.choices.is_empty() || error.code == ErrorCode::Cancelled {
            return Err(error.clone().with_message(with_commands(&error, again)));
        }
        match pick(invocation, &error) {
            Some(choice) => next = Try { thread_id: error.thread_id.clone(), confirm: choice.confirm.clone() },
            None => return Err(error.with_message("Stopped. Nothing was started.".to_owned())),
        }
    }
}

fn pick<'a>(invocation: &Invocation, error: &'a Error) -> Option<&'a Choice> {
    let choices = &error.choices;
    let numbered = choices.iter().zip(1..).map(|(choice, number)| format!("\n{number}. {}", describe(choice)));
    tell(&format!("{}\n{}", with_output(error), numbered.collect::<String>()));
    let numbers = if choices.len() == 1 { "1".to_owned() } else { format!("1 to {}", choices.len()) };
    loop {
        let choice = ask(&format!("Type {numbers}, or press Enter to stop:"), |answer| match yes_or_no(answer) {
            Some(true) => choices.iter().find(|choice| choice.kind == ChoiceKind::ApproveSetup).map(Some),
            Some(false) => Some(None),
            None => choices.get(answer.parse::<usize>().ok()?.checked_sub(1)?).map(Some),
        })??;
        if choice.kind != ChoiceKind::InspectConnection {
            return Some(choice);
        }
        tell(&doctor::inspect(invocation).map_or_else(|error| error.message, |found| doctor::describe(&found)));
    }
}

/// The message, with what the failed step printed.
pub fn with_output(error: &Error) -> String {
    let fact = |key: &str| error.detail.get(key)?.as_str().map(str::trim_end).filter(|fact| !fact.is_empty());
    let mut text = error.message.clone();
    text.extend(fact("output").map(|output| format!("\nIt printed:\n  {}", output.replace('\n', "\n  "))));
    text.extend(fact("log").map(|log| format!("\nLog: {log}")));
    text
}

fn describe(choice: &Choice) -> String {
    let mut text = choice.label.clone();
    if let (Some(sha), Some(age_ms)) = (&choice.sha, choice.age_ms) {
        text += &format!(" ({sha:.10}, {} old)", age(age_ms));
    }
    text += ".";
    text.extend(choice.consequence.iter().map(|consequence| format!(" {consequence}")));
    text.extend(choice.commands.iter().flatten().map(|command| format!("\n{}", quoted(command))));
    text
}

fn with_commands(error: &Error, again: &Again) -> String {
    let mut text = with_output(error);
    if let (ErrorCode::BranchExists, Some(branch)) = (error.code, error.detail.get("branch").and_then(|it| it.as_str()))
    {
        text += &format!("\nChoose another name, or work on that branch with: {}", shell_line(["--on", branch]));
    }
    for choice in &error.choices {
        let command = match choice.kind {
            ChoiceKind::InspectConnection => kickoff_command(&["doctor"]),
            _ => {
                let thread_id = error.thread_id.iter().filter(|_| matches!(again, Again::WithThreadId));
                let confirm = choice.confirm.iter().map(|token| format!("--confirm={token}"));
                shell_line(command_words(again, thread_id.map(|id| format!("--thread={id}")).chain(confirm).collect()))
            }
        };
        text += &format!("\n\n{}\n  $ {command}", describe(choice));
    }
    text
}

/// Another subcommand, with this one's state directory and project, for a person to paste.
pub fn kickoff_command(words: &[&str]) -> String {
    shell_line(command_words(&Again::Instead(words.iter().map(|&word| word.to_owned()).collect()), Vec::new()))
}

/// `added` goes before any `--`, since what follows that is the agent's command.
fn command_words(again: &Again, added: Vec<String>) -> Vec<String> {
    const WITH_VALUE: [&str; 9] =
        ["--state-dir", "--project", "--thread", "--confirm", "--base", "--branch", "--worktree", "--on", "--prompt"];
    let given: Vec<_> = env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
    let (own, agents) = given.split_at(given.iter().position(|word| word == "--").unwrap_or(given.len()));
    let mut own = own.iter();
    let mut words = Vec::from_iter(own.next());
    while let Some(argument) = own.next() {
        let value = WITH_VALUE.contains(&argument.as_str()).then(|| own.next()).flatten();
        let is_kept = match (again, argument.split('=').next().unwrap_or_default()) {
            (Again::Instead(_), option) => matches!(option, "--state-dir" | "--project"),
            (Again::WithThreadId, "--thread") | (_, "--confirm") => false,
            _ => true,
        };
        if is_kept {
            words.extend([argument].into_iter().chain(value));
        }
    }
    match again {
        Again::Instead(other) => words.extend(other.iter().chain(&added)),
        _ => words.extend(added.iter().chain(agents)),
    }
    words.into_iter().cloned().collect()
}
