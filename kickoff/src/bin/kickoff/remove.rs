//! `kickoff remove` and `forget`.

use clap::Args;
use kickoff::{
    Error, Result,
    workspace::{KeepReason, KeepReasonKind, RemoveOptions, Removed, WorkspaceSummary},
};
use serde_json::json;

use crate::{
    choices::{kickoff_command, with_output},
    invocation::Invocation,
    list::label,
    output::{Answer, saved_files, tell},
    progress::with_progress,
    shell, upkeep,
};

#[derive(Args)]
pub struct Remove {
    #[arg(value_name = "THREAD", required = true, add = shell::existing_threads())]
    threads: Vec<String>,
    /// Save edits, untracked files and commits, and then remove it
    #[arg(long)]
    force: bool,
    /// Do not run the project's teardown
    #[arg(long)]
    skip_teardown: bool,
}

pub fn run(options: Remove, invocation: &Invocation) -> Result<Answer> {
    if options.force {
        invocation.require_user("Forcing a removal")?;
    }
    // All are looked up first: a mistyped name then removes nothing, and `.` is still there.
    let mut workspaces: Vec<WorkspaceSummary> = Vec::new();
    let mut given = Vec::new();
    for thread in &options.threads {
        let found = invocation.find(thread)?;
        if workspaces.iter().all(|it| it.thread_id != found.thread_id) {
            workspaces.push(found);
            given.push(thread);
        }
    }
    let how =
        RemoveOptions { force: options.force, skip_teardown: options.skip_teardown, delete_later: !invocation.json };
    let mut outcomes: Vec<_> = shell::from_outside(invocation, |invocation| {
        let outcomes = with_progress(invocation, "removing", |kickoff| {
            workspaces.iter().map(|it| kickoff.remove_with(&it.thread_id, &how, &invocation.context())).collect()
        });
        upkeep::in_background(invocation);
        outcomes
    });
    for (outcome, thread) in outcomes.iter_mut().zip(given).filter(|_| !invocation.json) {
        if let Err(error) = outcome {
            error.message = describe_refusal(error, thread, &how);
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
        for (outcome, workspace) in outcomes.iter().zip(workspaces) {
            outcome.as_ref().err().into_iter().for_each(|error| tell(&format!("{}: {error}", label(workspace))));
        }
    }
    let removed =
        outcomes.iter().zip(workspaces).filter_map(|(it, workspace)| Some(describe(it.as_ref().ok()?, workspace)));
    let answer = Answer::new(&result, |_| removed.collect::<Vec<_>>().join("\n"))?;
    Ok(if errors.is_empty() { answer } else { answer.exiting_with(1) })
}

fn describe(removed: &Removed, workspace: &WorkspaceSummary) -> String {
    let mut text = format!("Removed {}.{}", label(workspace), what_stays(&removed.branch, &removed.saved_refs));
    text += &saved_files(&removed.salvage);
    let running = removed.running.iter().map(|it| format!("\n  Still running there: {} (process {})", it.name, it.pid));
    text.extend(running.chain(removed.warnings.iter().map(|warning| format!("\n  {warning}"))));
    text
}

fn describe_refusal(error: &Error, thread: &str, tried: &RemoveOptions) -> String {
    let teardown_failed = KeepReason::of(error).iter().any(|reason| reason.kind == KeepReasonKind::TeardownFailed);
    let can_force = !tried.force && error.detail.get("forceable") == Some(&true.into());
    let mut words = vec!["remove", thread];
    words.extend((tried.force || can_force).then_some("--force"));
    words.extend((tried.skip_teardown || teardown_failed).then_some("--skip-teardown"));
    match (teardown_failed, can_force) {
        (true, _) => format!("{}\nTo remove it without teardown: {}", with_output(error), kickoff_command(&words)),
        (_, true) => format!("{error}\nTo save all of that and remove it: {}", kickoff_command(&words)),
        _ => with_output(error),
    }
}

pub fn forget(thread: &str, invocation: &Invocation) -> Result<Answer> {
    let workspace = invocation.find(thread)?;
    let forgotten = invocation.kickoff.forget(&workspace.thread_id, &invocation.context()).map_err(|mut error| {
        if error.detail.contains_key("salvage") && !invocation.json {
            error.message += &format!("\nTo delete those files: {}", kickoff_command(&["delete-salvage", thread]));
        }
        error
    })?;
    Answer::new(&forgotten, |it| format!("Forgot {}.{}", label(&workspace), what_stays(&it.branch, &it.saved_refs)))
}

fn what_stays(branch: &Option<String>, saved_refs: &[String]) -> String {
    let branch = branch.iter().map(|branch| format!(" The branch {branch} stays."));
    branch.chain(saved_refs.iter().map(|name| format!("\n  Saved commits: {name}"))).collect()
}
