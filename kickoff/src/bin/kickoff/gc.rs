//! `kickoff clean` and `gc`.

use std::collections::HashMap;

use clap::Subcommand;
use kickoff::{
    Result,
    workspace::{CleanOptions, GcAction, GcEntry, GcKind, GcOptions, GcReport, KeepReasonKind},
};

use crate::{
    invocation::Invocation,
    list::label,
    output::{Answer, lines, saved_files},
    progress::with_progress,
    shell, upkeep,
};

#[derive(Subcommand)]
pub enum Command {
    /// Fetch, and remove this repository's threads whose work has landed, with their branches
    Clean,
    /// Preview the removal of released threads, old spares and what crashes left, in every repository
    Gc {
        /// Carry it out
        #[arg(long)]
        apply: bool,
        /// Also list the threads that are not due, as --json always does
        #[arg(long)]
        all: bool,
    },
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Answer> {
    shell::from_outside(invocation, |invocation| {
        let (context, delete_later) = (invocation.context(), !invocation.json);
        let removes = !matches!(command, Command::Gc { apply: false, .. });
        let answer = match command {
            Command::Clean => {
                let options = CleanOptions { delete_later, ..CleanOptions::default() };
                with_progress(invocation, "cleaning", |kickoff| kickoff.clean(&options, &context))
                    .and_then(|cleaned| Answer::new(&cleaned, |cleaned| describe(&cleaned.gc, is_due, invocation)))
            }
            Command::Gc { apply, all } => {
                let options = GcOptions { apply, delete_later, ..GcOptions::default() };
                let is_shown = |entry: &GcEntry| all || is_due(entry);
                with_progress(invocation, "checking", |kickoff| kickoff.gc(&options, &context))
                    .and_then(|report| Answer::new(&report, |report| describe(report, is_shown, invocation)))
            }
        };
        if removes {
            upkeep::in_background(invocation);
        }
        answer
    })
}

/// Whether gc acts on it, or would if nothing were in the way.
fn is_due(entry: &GcEntry) -> bool {
    !entry.reasons.iter().any(|it| matches!(it.kind, KeepReasonKind::NotReleased | KeepReasonKind::WithinRetention))
}

fn describe(report: &GcReport, is_shown: impl Fn(&GcEntry) -> bool, invocation: &Invocation) -> String {
    let workspaces = invocation.kickoff.list(false).map(|listing| listing.workspaces).unwrap_or_default();
    let labels: HashMap<_, _> = workspaces.iter().map(|it| (it.thread_id.as_str(), label(it))).collect();
    let shown: Vec<_> = report.entries.iter().filter(|entry| is_shown(entry)).collect();
    let text = lines(&shown, "There is nothing to remove.", |entry| {
        let thread = entry.thread_id.as_deref().map(|id| labels.get(id).copied().unwrap_or(id));
        let verb = match (entry.action, report.applied) {
            (GcAction::Remove, true) => "Removed",
            (GcAction::Remove, false) => "Would remove",
            (GcAction::Mend, true) => "Cleared up",
            (GcAction::Mend, false) => "Would clear up",
            (_, true) => "Kept",
            (_, false) => "Would keep",
        };
        let notes = entry.reasons.iter().map(|reason| &reason.message).chain(&entry.warnings);
        let notes: String = notes.map(|note| format!("\n  {note}")).collect();
        format!("{verb} {}.{notes}{}", subject(entry, thread), saved_files(&entry.salvage))
    });
    let has_work = !report.applied && shown.iter().any(|entry| entry.action != GcAction::Keep);
    text + if has_work { "\nThis is a preview. Add --apply to carry it out." } else { "" }
}

fn subject(entry: &GcEntry, thread: Option<&str>) -> String {
    let path = entry.path.display();
    match (entry.kind, thread, &entry.branch) {
        (GcKind::Worktree, Some(thread), Some(branch)) if thread == branch => format!("{thread} and its branch"),
        (GcKind::Worktree, Some(thread), Some(branch)) => format!("{thread} and its branch {branch}"),
        (GcKind::Worktree, Some(thread), None) => thread.to_owned(),
        (GcKind::Branch, _, Some(branch)) => format!("the branch {branch}"),
        (GcKind::Spare, ..) => format!("the spare {path}"),
        (GcKind::Salvage, ..) => format!("the old build output in {path}"),
        _ => path.to_string(),
    }
}
