//! The small commands about one thread: `release`, `archive` and `delete-salvage`.

use clap::Subcommand;
use kickoff::{
    Result,
    workspace::{DeferredKind, DeferredRequest, DeferredStatus},
};
use serde_json::json;

use crate::{
    choices::with_output,
    invocation::Invocation,
    output::{Answer, lines, saved_files},
    progress::with_progress,
    shell,
};

#[derive(Subcommand)]
pub enum Command {
    /// Say that you are done with a thread, so that `gc` may remove its worktree later
    Release {
        #[arg(add = shell::existing_threads())]
        thread: String,
    },
    /// Release a thread once its agent has ended. An agent can ask this for itself
    Archive {
        #[arg(add = shell::existing_threads())]
        thread: String,
        /// Wait until `run` ends, or the app that runs the agent reports the end of its turn
        #[arg(long)]
        after_turn: bool,
        /// Remove its worktree too
        #[arg(long)]
        remove_worktree: bool,
    },
    /// Delete the files that removals saved from a thread's worktree
    DeleteSalvage {
        #[arg(add = shell::threads())]
        thread: String,
    },
}

/// What an archive does with the thread's worktree.
#[derive(Clone, Copy, PartialEq)]
pub enum Worktree {
    Keep,
    Remove,
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Answer> {
    let kickoff = &invocation.kickoff;
    match command {
        Command::Release { thread } => {
            let thread = match invocation.thread_id(&thread) {
                // A thread can be released at any moment, also before it has a workspace.
                Err(error) if error.detail.get("reason").is_some_and(|reason| reason == "notStarted") => {
                    error.thread_id.unwrap_or(thread)
                }
                found => found?,
            };
            let settled = kickoff.release(&thread)?;
            Answer::new(&json!({"threadId": thread, "state": "released", "settled": settled}), |_| {
                "Released.".to_owned()
            })
        }
        Command::Archive { thread, after_turn: true, remove_worktree } => {
            answer(kickoff.request_archive(&invocation.thread_id(&thread)?, remove_worktree)?, invocation)
        }
        Command::Archive { thread, remove_worktree, .. } => {
            let worktree = if remove_worktree { Worktree::Remove } else { Worktree::Keep };
            archive(&invocation.thread_id(&thread)?, worktree, invocation)
        }
        Command::DeleteSalvage { thread } => {
            invocation.require_user("Deleting saved files")?;
            let deleted = kickoff.delete_salvage(&invocation.thread_id(&thread)?)?;
            Answer::new(&json!({ "deleted": deleted }), |_| {
                lines(&deleted, "Nothing was saved.", |folder| format!("Deleted {}", folder.display()))
            })
        }
    }
}

pub fn archive(thread_id: &str, worktree: Worktree, invocation: &Invocation) -> Result<Answer> {
    let request = shell::from_outside(invocation, |invocation| {
        let context = invocation.context();
        with_progress(invocation, "archiving", |kickoff| {
            kickoff.archive(thread_id, worktree == Worktree::Remove, &context)
        })
    });
    answer(request?, invocation)
}

fn answer(request: DeferredRequest, invocation: &Invocation) -> Result<Answer> {
    let description = describe_request(&request);
    match request.error {
        Some(error) if invocation.json => Err(error.clone().with_message(format!("The thread is archived. {error}"))),
        Some(error) => Err(error.with_message(description)),
        None => {
            // Programs tell a failure by its `error` key, so a result has none, not even a null one.
            let mut result = json!(request);
            result.as_object_mut().and_then(|fields| fields.remove("error"));
            Answer::new(&result, |_| description)
        }
    }
}

pub fn describe_request(request: &DeferredRequest) -> String {
    match (request.kind, request.status, &request.error, &request.path) {
        (DeferredKind::Archive, _, Some(error), _) => format!("The thread is archived. {}", with_output(error)),
        (_, _, Some(error), _) => format!("The thread did not move. {error}"),
        (kind, DeferredStatus::Cancelled, ..) => {
            format!("The {kind} was cancelled. {}", request.reason.as_deref().unwrap_or_default())
        }
        (_, DeferredStatus::Pending, ..) => "The thread will be archived once its agent has ended.".to_owned(),
        (.., Some(path)) => format!("The thread now works in {}.", path.display()),
        _ if request.remove_worktree => format!("Archived, and its worktree removed.{}", saved_files(&request.salvage)),
        _ => "Archived.".to_owned(),
    }
}
