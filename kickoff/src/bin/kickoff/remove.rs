//! `kickoff remove`.

use clap::Args;
use kickoff::{
    Error, Result,
    workspace::{Removed, WorkspaceSummary},
};
use serde_json::json;

use crate::{
    choices::{kickoff_command, with_output},
    invocation::Invocation,
    list::label,
    output::{Answer, saved_files, tell},
    progress::with_progress,
    shell,
};

#[derive(Args)]
pub struct Remove {
    #[arg(value_name = "THREAD", required = true, add = shell::existing_threads())]
    threads: Vec<String>,
    /// Save edits, untracked files and commits, and then remove it
    #[arg(long)]
    force: bool,
}

pub fn run(options: Remove, invocation: &Invocation) -> Result<Answer> {
    if options.force {
        invocation.require_user("Forcing a removal")?;
    }
    // All are looked up first: a mistyped name then removes nothing, and `.` is still there.
    let mut workspaces: Vec<WorkspaceSummary> = Vec::new();
    for thread in &options.threads {
        let found = invocation.find(thread)?;
        if workspaces.iter().all(|it| it.thread_id != found.thread_id) {
            workspaces.push(found);
        }
    }
    let mut outcomes = shell::from_outside(invocation, |invocation| {
        with_progress(invocation, "removing", |kickoff| {
            let context = invocation.context();
            let remove = |it: &WorkspaceSummary| match options.force {
                true => kickoff.force_remove(&it.thread_id, &context),
                false => kickoff.remove(&it.thread_id, &context),
            };
            workspaces.iter().map(remove).collect::<Vec<_>>()
        })
    });
    for (outcome, workspace) in outcomes.iter_mut().zip(&workspaces) {
        if let (Err(error), false) = (outcome, invocation.json) {
            error.message = describe_refusal(error, workspace);
        }
    }
    if options.threads.len() == 1 {
        return Answer::new(&outcomes.remove(0)?, |removed| describe(removed, &workspaces[0]));
    }
    answer_for_several(&outcomes, &workspaces, invocation)
}

/// One refusal does not stop the others. Programs tell a failure by `error`, which is the first of `errors`.
fn answer_for_several(
    outcomes: &[Result<Removed>],
    workspaces: &[WorkspaceSummary],
    invocation: &Invocation,
) -> Result<Answer> {
    let errors: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    let mut result = json!({ "removed": outcomes.iter().flatten().collect::<Vec<_>>() });
    if let Some(first) = errors.first() {
        (result["error"], result["errors"]) = (json!(first), json!(errors));
    }
    if !invocation.json {
        errors.iter().for_each(|error| tell(&format!("{}: {}", error.code, error.message)));
    }
    let removed =
        outcomes.iter().zip(workspaces).filter_map(|(it, workspace)| Some(describe(it.as_ref().ok()?, workspace)));
    let answer = Answer::new(&result, |_| removed.collect::<Vec<_>>().join("\n"))?;
    Ok(if errors.is_empty() { answer } else { answer.exiting_with(1) })
}

fn describe(removed: &Removed, workspace: &WorkspaceSummary) -> String {
    let mut text = format!("Removed {}.", label(workspace));
    text.extend(removed.branch.iter().map(|branch| format!(" The branch {branch} stays.")));
    text += &saved_files(&removed.salvage);
    text.extend(removed.saved_refs.iter().map(|name| format!("\n  Saved commits: {name}")));
    text
}

fn describe_refusal(error: &Error, workspace: &WorkspaceSummary) -> String {
    let mut text = with_output(error);
    if error.detail.get("forceable") == Some(&true.into()) {
        text += &format!(
            "\nTo save all of that and remove it: {}",
            kickoff_command(&["remove", label(workspace), "--force"])
        );
    }
    text
}
