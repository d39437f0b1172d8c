//! `kickoff approve`.

use clap::Args;
use kickoff::{
    Error, ErrorCode, Result,
    workspace::{Decision, ProjectFileReview},
};

use crate::{
    invocation::Invocation,
    output::{Answer, lines, quoted, tell},
    question::{ask, yes_or_no},
};

#[derive(Args)]
pub struct Approve {
    /// Only show it
    #[arg(long)]
    show: bool,
    /// Refuse it, and do not ask again until it changes
    #[arg(long, conflicts_with = "show")]
    refuse: bool,
    /// Approve without the question that a terminal gets
    #[arg(long, conflicts_with_all = ["show", "refuse"])]
    yes: bool,
}

pub fn run(Approve { show, refuse, yes }: Approve, invocation: &Invocation) -> Result<Answer> {
    if !show {
        invocation.require_user("Approving or refusing what a project asks for")?;
    }
    let (kickoff, context) = (&invocation.kickoff, invocation.context());
    let review = kickoff.review_project_file(&context)?;
    let decision = if refuse { Decision::Refused } else { Decision::Approved };
    if show || review.items.iter().all(|item| item.decision == Some(decision)) {
        return Answer::new(&review, describe);
    }
    let asks = !refuse && !yes && invocation.can_ask();
    if asks {
        tell(&describe(&review));
        if ask("Approve all of it? [y/N]", yes_or_no) != Some(true) {
            return Err(Error::new(ErrorCode::Cancelled, "Nothing was approved."));
        }
    }
    let ids: Vec<_> = review.items.into_iter().map(|item| item.id).collect();
    let review = kickoff.decide_project_file(&ids, decision, &context)?;
    Answer::new(&review, |review| if asks { "Approved.".to_owned() } else { describe(review) })
}

fn describe(review: &ProjectFileReview) -> String {
    let items = lines(&review.items, "asks for nothing that needs approval.", |item| {
        let decision = item.decision.map_or("undecided".to_owned(), |decision| decision.to_string());
        format!("\n{} ({decision}):\n{}", item.kind, quoted(&item.content))
    });
    match &review.sha {
        Some(sha) if review.items.is_empty() => format!("t3.json at {sha:.10} {items}"),
        Some(sha) => format!("t3.json at {sha:.10} asks for:\n{items}"),
        None => "No commit of the default branch has been fetched yet, so there is no t3.json to read.".to_owned(),
    }
}
