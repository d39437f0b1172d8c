//! The commands after a thread's first message.

use clap::Subcommand;
use kickoff::{
    Result,
    workspace::{DeferredRequest, DeferredStatus, GcAction, GcReport, Listing, Removed},
};
use serde_json::json;

use crate::{
    invocation::Invocation,
    output::{Answer, lines},
    progress::{age, with_progress},
    start,
};

#[derive(Subcommand)]
pub enum Command {
    /// List every workspace
    List {
        /// Measure each worktree
        #[arg(long)]
        size: bool,
    },
    /// Verify a thread's workspace, and recreate it if it was removed
    Resume {
        thread: String,
        /// Confirm a choice that the last failure offered
        #[arg(long, value_name = "TOKEN")]
        confirm: Option<String>,
    },
    /// Say that a thread is archived, so that gc may take its worktree
    Release { thread: String },
    /// Remove a thread's worktree, unless that could lose work. Its branch stays
    Remove {
        thread: String,
        /// Save edits, untracked files and commits, and then remove it
        #[arg(long)]
        force: bool,
    },
    /// Release a thread, now or after its turn
    Archive {
        thread: String,
        /// Wait until the host reports the end of the turn
        #[arg(long)]
        after_turn: bool,
        /// Remove its worktree too
        #[arg(long)]
        remove_worktree: bool,
    },
    /// Preview the clean-up of released workspaces, old spares and what crashes left
    Gc {
        /// Carry it out
        #[arg(long)]
        apply: bool,
    },
    /// Delete the files that removals saved from a thread's worktree
    DeleteSalvage { thread: String },
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Answer> {
    let (kickoff, context) = (&invocation.kickoff, invocation.context());
    match command {
        Command::List { size } => Answer::new(&kickoff.list(size)?, describe_listing),
        Command::Resume { thread, confirm } => {
            let thread = invocation.thread(thread)?;
            start::ready(invocation, confirm.is_some(), false, |kickoff| {
                kickoff.resume(&thread, confirm.as_deref(), &context)
            })
        }
        Command::Release { thread } => {
            let thread = invocation.thread(thread)?;
            let settled = kickoff.release(&thread)?;
            Answer::new(&json!({"threadId": thread, "state": "released", "settled": settled}), |_| {
                "Released.".to_owned()
            })
        }
        Command::Remove { thread, force } => {
            let thread = invocation.thread(thread)?;
            if force {
                invocation.require_user("Forcing a removal")?;
            }
            let removed = with_progress(invocation, |kickoff| {
                if force { kickoff.force_remove(&thread, &context) } else { kickoff.remove(&thread, &context) }
            });
            let removed = removed.map_err(|mut error| {
                if !invocation.json && error.detail.get("forceable") == Some(&true.into()) {
                    error.message += "\nWith --force, all of that is saved first.";
                }
                error
            });
            Answer::new(&removed?, describe_removed)
        }
        Command::Archive { thread, after_turn, remove_worktree } => {
            let thread = invocation.thread(thread)?;
            let request = match after_turn {
                true => kickoff.request_archive(&thread, remove_worktree)?,
                false => with_progress(invocation, |kickoff| kickoff.archive(&thread, remove_worktree, &context))?,
            };
            match request.error {
                Some(error) => Err(kickoff::Error { message: format!("The thread is archived. {error}"), ..error }),
                None => {
                    // Programs tell a failure by its `error` key, so a result has none, not even a null one.
                    let mut result = json!(request);
                    result.as_object_mut().and_then(|fields| fields.remove("error"));
                    Answer::new(&result, |_| describe_archive(&request))
                }
            }
        }
        Command::Gc { apply } => Answer::new(
            &with_progress(
                invocation,
                |kickoff| if apply { kickoff.apply_gc(&context) } else { kickoff.preview_gc(&context) },
            )?,
            describe_gc,
        ),
        Command::DeleteSalvage { thread } => {
            invocation.require_user("Deleting saved files")?;
            let deleted = kickoff.delete_salvage(&invocation.thread(thread)?)?;
            Answer::new(&json!({ "deleted": deleted }), |_| {
                lines(&deleted, "Nothing was saved.", |folder| format!("Deleted {}", folder.display()))
            })
        }
    }
}

fn saved<'a>(folders: impl IntoIterator<Item = &'a std::path::PathBuf>) -> String {
    folders.into_iter().map(|folder| format!("\n  Saved files: {}", folder.display())).collect()
}

fn describe_listing(listing: &Listing) -> String {
    let widest = |width: fn(&kickoff::workspace::WorkspaceSummary) -> usize| {
        listing.workspaces.iter().map(width).max().unwrap_or(0)
    };
    let (thread_width, branch_width) =
        (widest(|it| it.thread_id.len()), widest(|it| it.branch.as_ref().map_or(1, String::len)));
    let workspaces = lines(&listing.workspaces, "There is no workspace.", |it| {
        let (state, branch) = (it.state.to_string(), it.branch.as_deref().unwrap_or("-"));
        let size = it.size_bytes.map_or_else(String::new, |bytes| format!("  {:.1} MB", bytes as f64 / 1e6));
        let (age, path) = (age(it.age_ms), it.path.display());
        format!(
            "{:thread_width$}  {state:10}  {branch:branch_width$}  {age:>7}  {path}{size}{}",
            it.thread_id,
            saved(&it.salvage)
        )
    });
    let spares = listing.spares.iter().map(|path| format!("\nSpare: {}", path.display()));
    workspaces + &spares.chain(listing.problems.iter().map(|problem| format!("\n{problem}"))).collect::<String>()
}

fn describe_removed(removed: &Removed) -> String {
    let branch = removed.branch.as_ref().map_or_else(String::new, |branch| format!(" The branch {branch} stays."));
    let refs: String = removed.saved_refs.iter().map(|name| format!("\n  Saved commits: {name}")).collect();
    format!("Removed {}.{branch}{}{refs}", removed.path.display(), saved(&removed.salvage))
}

fn describe_archive(request: &DeferredRequest) -> String {
    match request.status {
        DeferredStatus::Pending => {
            "The thread will be archived once its turn and background jobs have ended.".to_owned()
        }
        _ => format!("Archived.{}", saved(&request.salvage)),
    }
}

fn describe_gc(report: &GcReport) -> String {
    let entries = lines(&report.entries, "There is nothing to clear.", |entry| {
        let reasons: String = entry.reasons.iter().map(|reason| format!("\n  {}", reason.message)).collect();
        let thread = entry.thread_id.as_ref().map_or_else(String::new, |id| format!(" ({id})"));
        format!("{:6}  {}{thread}{reasons}{}", entry.action.to_string(), entry.path.display(), saved(&entry.salvage))
    });
    let more = !report.applied && report.entries.iter().any(|entry| entry.action != GcAction::Keep);
    entries + if more { "\nThis is a preview. Add --apply to carry it out." } else { "" }
}
