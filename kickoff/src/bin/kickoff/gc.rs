//! `kickoff gc`.

use clap::Subcommand;
use kickoff::{
    Result,
    workspace::{GcAction, GcReport},
};

use crate::{
    invocation::Invocation,
    output::{Answer, lines, saved_files},
    progress::with_progress,
    shell,
};

#[derive(Subcommand)]
pub enum Command {
    /// Preview the clean-up of released threads, old spares and what crashes left, in every repository
    Gc {
        /// Carry it out
        #[arg(long)]
        apply: bool,
    },
}

pub fn run(Command::Gc { apply }: Command, invocation: &Invocation) -> Result<Answer> {
    let report = shell::from_outside(invocation, |invocation| {
        let context = invocation.context();
        with_progress(invocation, "checking", |kickoff| {
            if apply { kickoff.apply_gc(&context) } else { kickoff.preview_gc(&context) }
        })
    });
    Answer::new(&report?, describe)
}

fn describe(report: &GcReport) -> String {
    let entries = lines(&report.entries, "There is nothing to clear.", |entry| {
        let reasons: String = entry.reasons.iter().map(|reason| format!("\n  {}", reason.message)).collect();
        let thread = entry.thread_id.as_ref().map_or_else(String::new, |id| format!(" ({id})"));
        format!(
            "{:6}  {}{thread}{reasons}{}",
            entry.action.to_string(),
            entry.path.display(),
            saved_files(&entry.salvage)
        )
    });
    let more = !report.applied && report.entries.iter().any(|entry| entry.action != GcAction::Keep);
    entries + if more { "\nThis is a preview. Add --apply to carry it out." } else { "" }
}
