//! `kickoff clean` and `gc`.

use std::{collections::HashMap, path::Path};

use clap::Subcommand;
use kickoff::{
    Result,
    workspace::{CleanOptions, GcAction, GcEntry, GcKind, GcOptions, GcReport, KeepReasonKind, WorkspaceSummary},
};

use crate::{
    choices::kickoff_command,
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
    let started_in = shell::current_folder();
    shell::from_outside(invocation, |invocation| {
        let (context, delete_later) = (invocation.context(), !invocation.json);
        let removes = !matches!(command, Command::Gc { apply: false, .. });
        let answer = match command {
            Command::Clean => {
                let options = CleanOptions { delete_later, ..CleanOptions::default() };
                with_progress(invocation, "cleaning", |kickoff| kickoff.clean(&options, &context)).and_then(|cleaned| {
                    Answer::new(&cleaned, |cleaned| describe(&cleaned.gc, Show::Due, &started_in, invocation))
                })
            }
            Command::Gc { apply, all } => {
                let options = GcOptions { apply, delete_later, ..GcOptions::default() };
                let show = if all { Show::All } else { Show::Due };
                with_progress(invocation, "checking", |kickoff| kickoff.gc(&options, &context))
                    .and_then(|report| Answer::new(&report, |report| describe(report, show, &started_in, invocation)))
            }
        };
        if removes {
            upkeep::in_background(invocation);
        }
        answer
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Show {
    /// What gc acts on, or would if nothing were in the way.
    Due,
    All,
}

fn is_due(entry: &GcEntry, workspace: Option<&WorkspaceSummary>) -> bool {
    let is_kept = entry.kind == GcKind::Worktree && entry.action == GcAction::Keep;
    let is_early = |kind| matches!(kind, KeepReasonKind::NotReleased | KeepReasonKind::WithinRetention);
    let is_in_use = is_kept && workspace.is_some_and(|it| it.released_at_ms.is_none());
    !is_in_use && !entry.reasons.iter().any(|reason| is_early(reason.kind))
}

/// `started_in` is the folder of the person's shell.
fn describe(report: &GcReport, show: Show, started_in: &Path, invocation: &Invocation) -> String {
    let workspaces = invocation.kickoff.list(false).map(|listing| listing.workspaces).unwrap_or_default();
    let by_id: HashMap<_, _> = workspaces.iter().map(|it| (it.thread_id.as_str(), it)).collect();
    let workspace = |entry: &GcEntry| by_id.get(entry.thread_id.as_deref()?).copied();
    let shown: Vec<_> = report.entries.iter().filter(|it| show == Show::All || is_due(it, workspace(it))).collect();
    let text = lines(&shown, "There is nothing to remove.", |entry| {
        let thread = workspace(entry).map(label).or(entry.thread_id.as_deref());
        let verb = match (entry.action, report.applied) {
            (GcAction::Remove, true) => "Removed",
            (GcAction::Remove, false) => "Would remove",
            (GcAction::Mend, true) => "Cleared up",
            (GcAction::Mend, false) => "Would clear up",
            (_, true) => "Kept",
            (_, false) => "Would keep",
        };
        let notes = entry.reasons.iter().map(|reason| &reason.message).chain(&entry.warnings);
        let mut notes: String = notes.map(|note| format!("\n  {note}")).collect();
        let has_only_programs = matches!(&entry.reasons[..], [only] if only.kind == KeepReasonKind::ProgramRunning);
        if has_only_programs && started_in.starts_with(&entry.path) {
            notes += &format!("\n  You are in it. To remove it from here: {}", kickoff_command(&["remove", "."]));
        }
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
