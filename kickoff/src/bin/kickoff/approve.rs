//! `kickoff approve`, and the same questions during a start.

use clap::Args;
use kickoff::{
    Error, ErrorCode, Result,
    protocol::Request,
    workspace::{Decision, ProjectFileItem, ProjectFileItemKind, ProjectFileReview},
};

use crate::{
    describe_workspace::describe_warnings,
    invocation::Invocation,
    output::{Answer, lines, one_line, quoted, tell},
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

/// Asks about what Kickoff suggests for a start. The start itself reports a project that cannot be read.
pub fn ask_about_suggestions(request: &Request, invocation: &Invocation) -> Result<()> {
    // A review is quicker than a plan, and nearly always shows that there is nothing to ask.
    if undecided(invocation).iter().all(|item| !item.suggested) {
        return Ok(());
    }
    let suggestions = invocation.kickoff.plan(request).map(|plan| plan.suggestions).unwrap_or_default();
    ask_about("Kickoff suggests this for each new worktree of the project:", suggestions, invocation)
}

/// Asks about the kickoff prompt that the project offers.
pub fn ask_about_prompt(invocation: &Invocation) -> Result<()> {
    let prompts = undecided(invocation).into_iter().filter(|item| item.kind == ProjectFileItemKind::KickoffPrompt);
    ask_about("The project offers a prompt in place of yours:", prompts.collect(), invocation)
}

fn undecided(invocation: &Invocation) -> Vec<ProjectFileItem> {
    let review = invocation.kickoff.review_project_file(&invocation.context());
    review.into_iter().flat_map(|review| review.items).filter(|item| item.decision.is_none()).collect()
}

fn ask_about(heading: &str, items: Vec<ProjectFileItem>, invocation: &Invocation) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    tell(&format!("{heading}\n{}", lines(&items, "", describe_item)));
    let decision = match ask("Approve it? y: yes, n: no, and do not ask again, Enter: not now [y/N]", yes_or_no) {
        Some(true) => Decision::Approved,
        Some(false) => Decision::Refused,
        None => return Ok(()),
    };
    let ids: Vec<_> = items.into_iter().map(|item| item.id).collect();
    invocation.kickoff.decide_project_file(&ids, decision, &invocation.context()).map(drop)
}

pub fn describe_item(item: &ProjectFileItem) -> String {
    let what = match item.kind {
        ProjectFileItemKind::Setup => "Setup, which runs with your permissions".to_owned(),
        ProjectFileItemKind::Teardown => "Teardown, which runs before a worktree is removed".to_owned(),
        ProjectFileItemKind::Include => "Ignored files to copy from your checkout".to_owned(),
        ProjectFileItemKind::KickoffPrompt => "The kickoff prompt".to_owned(),
        ProjectFileItemKind::LocalDefault => "Threads work in your own checkout by default".to_owned(),
        other => other.to_string(),
    };
    let source = Some(format!("from {}", one_line(&item.source))).filter(|_| !item.source.is_empty());
    let notes: Vec<_> = source.into_iter().chain(item.decision.map(|decision| decision.to_string())).collect();
    let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) };
    format!("{what}{notes}:\n{}", quoted(&item.content))
}

fn describe(review: &ProjectFileReview) -> String {
    let Some(sha) = &review.sha else {
        return "No commit of the default branch has been fetched yet, so there is nothing to read.".to_owned();
    };
    let items = lines(&review.items, "Nothing needs approval.", describe_item);
    [format!("In the commit {sha:.10}:"), items]
        .into_iter()
        .chain(describe_warnings(&review.warnings))
        .collect::<Vec<_>>()
        .join("\n")
}
