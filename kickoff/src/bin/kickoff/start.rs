//! The commands up to a thread's first message: `plan`, `new`, `warm`, `approve` and `doctor`.

use std::{env, path::PathBuf};

use clap::{Args, Subcommand};
use kickoff::{
    Error, Result,
    protocol::{Choice, ChoiceKind, Draft, Plan, Request, Strategy, Workspace},
    workspace::{Connection, Decision, Probe, ProjectFileReview, Warmed},
};

use crate::{
    invocation::Invocation,
    output::{Answer, lines, one_line},
    progress::{age, with_progress},
};

#[derive(Subcommand)]
pub enum Command {
    /// Give a thread its workspace: by default a fresh worktree of the remote's latest default branch
    New(Send),
    /// Say what `new` would do, without the network
    Plan(Send),
    /// Make a spare worktree, so that the next `new` has only the remote to wait for
    Warm,
    /// Show what the project's t3.json asks for, and approve it
    Approve {
        /// Only show it
        #[arg(long)]
        show: bool,
        /// Refuse it, and do not ask again until it changes
        #[arg(long, conflicts_with = "show")]
        refuse: bool,
    },
    /// Inspect the connection to the remote
    Doctor,
}

#[derive(Args)]
pub struct Send {
    /// The thread's id, which names its workspace [default: a new one]
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    /// Work in the project's own folder, not isolated
    #[arg(long, conflicts_with_all = ["new_worktree", "worktree", "base", "start_from_origin"])]
    checkout: bool,
    /// Work in a new worktree, whatever the settings say
    #[arg(long)]
    new_worktree: bool,
    /// Share an existing checkout of the same repository
    #[arg(long, value_name = "PATH", conflicts_with_all = ["new_worktree", "base", "start_from_origin"])]
    worktree: Option<PathBuf>,
    /// Start from a branch, tag, commit, HEAD or refs/pull/N/head
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Take the remote's branch of that name, not a local one
    #[arg(long)]
    start_from_origin: bool,
    /// Name the new branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Confirm a choice that the last failure offered
    #[arg(long, value_name = "TOKEN")]
    confirm: Option<String>,
}

impl Send {
    fn request(self, invocation: &Invocation) -> Result<Request> {
        let Self { start_from_origin, .. } = self;
        let strategy = match (self.base, self.worktree) {
            (Some(base), _) => Some(Strategy::WorktreeFromRef { base, start_from_origin }),
            (_, Some(path)) => Some(Strategy::ExistingWorktree { path }),
            _ if self.checkout => Some(Strategy::CurrentCheckout),
            _ => (self.new_worktree || start_from_origin).then_some(Strategy::FreshWorktree),
        };
        Ok(Request {
            thread_id: self.thread.map(|id| invocation.thread(id)).transpose()?,
            draft: Some(Draft { strategy, branch: self.branch }),
            confirm: self.confirm,
            ..Request::new(&invocation.project)
        })
    }
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Answer> {
    let context = invocation.context();
    match command {
        Command::New(send) => {
            let request = send.request(invocation)?;
            ready(invocation, request.confirm.is_some(), true, |kickoff| kickoff.prepare(&request))
        }
        Command::Plan(send) => Answer::new(&invocation.kickoff.plan(&send.request(invocation)?)?, describe_plan),
        Command::Warm => match with_progress(invocation, |kickoff| kickoff.warm(&context)) {
            Warmed::Failed { error } => Err(error),
            warmed => Answer::new(&warmed, |warmed| match warmed {
                Warmed::Skipped { reason } => format!("No spare is needed. {reason}"),
                _ => "A spare is ready.".to_owned(),
            }),
        },
        Command::Approve { show, refuse } => {
            if !show {
                invocation.require_user("Approving or refusing what t3.json asks for")?;
            }
            let mut review = invocation.kickoff.review_project_file(&context)?;
            if !show && !review.items.is_empty() {
                let ids: Vec<_> = review.items.into_iter().map(|item| item.id).collect();
                let decision = if refuse { Decision::Refused } else { Decision::Approved };
                review = invocation.kickoff.decide_project_file(&ids, decision, &context)?;
            }
            Answer::new(&review, describe_review)
        }
        Command::Doctor => Answer::new(
            &with_progress(invocation, |kickoff| kickoff.inspect_connection(&context))?,
            describe_connection,
        ),
    }
}

/// Runs a call that ends in a workspace or in choices. `is_new` if the thread is named by `--thread`.
pub fn ready(
    invocation: &Invocation,
    confirming: bool,
    is_new: bool,
    call: impl FnOnce(&kickoff::Kickoff) -> Result<Workspace>,
) -> Result<Answer> {
    if confirming {
        invocation.require_user("Confirming a choice")?;
    }
    match with_progress(invocation, call) {
        Ok(workspace) => Answer::new(&workspace, describe_workspace),
        Err(error) if invocation.json => Err(error),
        Err(error) => Err(Error { message: describe_failure(&error, is_new), ..error }),
    }
}

fn describe_workspace(workspace: &Workspace) -> String {
    let mut text = format!("Ready: {}\nThread: {}", workspace.cwd.display(), workspace.thread_id);
    if let Some(branch) = &workspace.branch {
        text += &format!("\nBranch: {branch}");
    }
    if let (Some(base), Some(sha)) = (&workspace.base_ref, &workspace.sha) {
        text += &format!("\nCommit: {sha:.10} ({base}, {})\nSetup:  {}", workspace.freshness, workspace.setup);
    }
    if !workspace.isolated {
        text += "\nNot isolated: this checkout is shared.";
    }
    text + &workspace.salvage.as_ref().map_or_else(String::new, |folder| format!("\nSaved files: {}", folder.display()))
}

fn describe_failure(error: &Error, is_new: bool) -> String {
    let mut text = error.message.clone();
    for key in ["output", "log"] {
        if let Some(fact) = error.detail.get(key).and_then(|fact| fact.as_str()).filter(|fact| !fact.is_empty()) {
            text += &format!("\n{key}: {}", fact.replace('\n', "\n        "));
        }
    }
    for choice in &error.choices {
        text += &format!("\n\n{}", choice.label);
        if let (Some(sha), Some(age_ms)) = (&choice.sha, choice.age_ms) {
            text += &format!(" ({sha:.10}, {} old)", age(age_ms));
        }
        text += &format!(". {}", choice.consequence.as_deref().unwrap_or_default());
        text.truncate(text.trim_end().len());
        for command in choice.commands.iter().flatten() {
            text += &format!("\n  It runs: {}", one_line(command));
        }
        text += &format!("\n  $ {}", command_for(choice, error.thread_id.as_deref().filter(|_| is_new)));
    }
    text
}

/// This same command again, with what the choice adds.
fn command_for(choice: &Choice, thread_id: Option<&str>) -> String {
    let mut given = env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let mut words = Vec::from_iter(given.next());
    let inspecting = choice.kind == ChoiceKind::InspectConnection;
    while let Some(argument) = given.next() {
        let option = argument.split('=').next().unwrap_or_default();
        let takes_value = ["--state-dir", "--project", "--thread", "--confirm", "--base", "--branch", "--worktree"]
            .contains(&argument.as_str());
        let wanted = if inspecting {
            ["--state-dir", "--project"].contains(&option)
        } else {
            !["--thread", "--confirm"].contains(&option)
        };
        let value = takes_value.then(|| given.next()).flatten();
        if wanted {
            words.extend([argument].into_iter().chain(value));
        }
    }
    if inspecting {
        words.push("doctor".to_owned());
    } else {
        words.extend(thread_id.map(|id| format!("--thread={id}")));
        words.extend(choice.confirm.iter().map(|token| format!("--confirm={token}")));
    }
    // The quoting library would wrap any word with `=` in it.
    let plain = |word: &str| {
        !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_=/.".contains(letter))
    };
    let quoted =
        words.iter().map(|word| if plain(word) { word.into() } else { shlex::try_quote(word).unwrap_or_default() });
    quoted.collect::<Vec<_>>().join(" ")
}

fn describe_plan(plan: &Plan) -> String {
    let warnings = plan.warnings.iter().map(|warning| format!("\nWarning: {}", warning.message));
    let blockers = plan.blockers.iter().map(|blocker| format!("\nBlocked ({}): {}", blocker.code, blocker.message));
    format!("{}  ({}){}", plan.label, plan.source, warnings.chain(blockers).collect::<String>())
}

fn describe_review(review: &ProjectFileReview) -> String {
    let items = lines(&review.items, "asks for nothing that needs approval.", |item| {
        let decision = item.decision.map_or("undecided".to_owned(), |decision| decision.to_string());
        format!("\n{} ({decision}):\n  {}", item.kind, item.content.replace('\n', "\n  "))
    });
    match &review.sha {
        Some(sha) if review.items.is_empty() => format!("t3.json at {sha:.10} {items}"),
        Some(sha) => format!("t3.json at {sha:.10} asks for:\n{items}"),
        None => "No commit of the default branch has been fetched yet, so there is no t3.json to read.".to_owned(),
    }
}

fn describe_connection(connection: &Connection) -> String {
    let Connection { git_version, remote, url, transport, elapsed_ms, .. } = connection;
    let helper = connection.credential_helper.as_deref().unwrap_or("none");
    let probe = match &connection.probe {
        Probe::Reached { default_branch, sha } => {
            format!("reached in {elapsed_ms} ms; the default branch is {default_branch} at {sha:.10}")
        }
        Probe::Failed { error } => {
            let words = error.detail.get("git").and_then(|words| words.as_str()).unwrap_or_default();
            format!("{}: {error}\n{words}", error.code)
        }
    };
    format!(
        "git:               {git_version}\nRemote:            {remote}, {url} ({transport})\nCredential helper: {helper}\nProbe:             {probe}"
    )
}
