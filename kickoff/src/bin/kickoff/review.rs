//! A proposal at the terminal.
//!
//! A model wrote most of this. Each of its lines stands behind a mark of ours, so none can pass for Kickoff's own.

use std::io;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use kickoff::{
    Result,
    prompt::{DiffKind, DiffLine, PromptReview, Proposal},
};

use crate::output::{Answer, one_line, printable};

/// Unchanged lines shown on each side of a change.
const CONTEXT: usize = 3;

pub fn answer(review: &PromptReview) -> Result<Answer> {
    let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    Answer::styled(review, |review| match &review.proposal {
        Some(proposal) => text(review, proposal, colour),
        None => "No proposal is pending.".to_owned(),
    })
}

fn text(review: &PromptReview, proposal: &Proposal, colour: bool) -> String {
    let id = printable(&one_line(&proposal.id));
    let mut text = format!("Proposal {id}");
    for (name, value) in [("thread", &proposal.thread_id), ("provider", &proposal.provider_instance_id)] {
        text.extend(value.as_ref().map(|value| format!(", {name} {}", printable(&one_line(value)))));
    }
    text += "\n\nThe model's rationale:\n";
    text.extend(proposal.rationale.lines().map(|line| format!("> {}\n", printable(line))));
    text += "\n";

    let diff = &review.diff;
    let mut skipping = false;
    for (index, line) in diff.iter().enumerate() {
        let near = &diff[index.saturating_sub(CONTEXT)..diff.len().min(index + CONTEXT + 1)];
        let shown = near.iter().any(|line| line.kind != DiffKind::Same);
        if shown {
            text += &diff_line(line, colour);
        } else if !skipping {
            text += "… unchanged lines\n";
        }
        skipping = !shown;
    }
    // Last, where a long diff cannot scroll it away.
    let count = |kind| diff.iter().filter(|line| line.kind == kind).count();
    text += &format!("\nLines added: {}, removed: {}.\n", count(DiffKind::Added), count(DiffKind::Removed));
    if review.edited_since {
        text += "You have edited the prompt since this was proposed. The diff is against your latest text.\n";
    }
    let id = shlex::try_quote(&id).unwrap_or_default();
    text + &format!("To accept: kickoff prompt accept {id}\nTo reject: kickoff prompt reject {id}")
}

fn diff_line(line: &DiffLine, colour: bool) -> String {
    let (mark, style) = match line.kind {
        DiffKind::Same => (' ', Style::new()),
        DiffKind::Removed => ('-', AnsiColor::Red.on_default()),
        DiffKind::Added => ('+', AnsiColor::Green.on_default()),
    };
    let (style, strong) = if colour { (style, style.invert()) } else { Default::default() };
    let mut text = format!("{style}{mark} {style:#}");
    for span in &line.spans {
        let style = if span.changed { strong } else { style };
        let words = printable(span.text.strip_suffix('\n').unwrap_or(&span.text));
        if !words.is_empty() {
            text += &format!("{style}{words}{style:#}");
        }
    }
    text + "\n"
}
