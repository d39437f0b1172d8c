//! What a person is told about a workspace that is ready.

use std::time::Duration;

use kickoff::protocol::{ColdReason, Freshness, SetupOutcome, Warning, WarningKind, Workspace};

use crate::{choices::kickoff_command, time::elapsed};

/// `took` is the time that a start took.
pub fn describe_workspace(workspace: &Workspace, took: Option<Duration>) -> String {
    let resumed = if workspace.resumed { " (resumed)" } else { "" };
    let mut lines =
        vec![format!("Ready:  {}", workspace.cwd.display()), format!("Thread: {}{resumed}", workspace.thread_id)];
    lines.extend(workspace.branch.iter().map(|branch| format!("Branch: {branch}")));
    // The commit and the start of a resumed workspace are old news.
    if let (Some(base), Some(sha), false) = (&workspace.base_ref, &workspace.sha, workspace.resumed) {
        let freshness = match workspace.freshness {
            Freshness::LastKnown => "last known".to_owned(),
            other => other.to_string(),
        };
        lines.push(format!("Commit: {sha:.10} ({base}, {freshness})"));
        lines.extend(took.map(|took| format!("Start:  {}, {}", elapsed(took), warm_or_cold(workspace))));
    }
    if workspace.isolated && (!workspace.resumed || workspace.setup == SetupOutcome::Skipped) {
        lines.push(format!("Setup:  {}", workspace.setup));
    }
    lines.extend(workspace.env.get("KICKOFF_PORT").map(|port| format!("Ports:  ten from {port} (KICKOFF_PORT)")));
    if !workspace.isolated {
        lines.push("Not isolated: this checkout is shared.".to_owned());
    }
    lines.extend(workspace.salvage.iter().map(|folder| format!("Saved files: {}", folder.display())));
    lines.extend(describe_warnings(&workspace.warnings));
    lines.join("\n")
}

fn warm_or_cold(workspace: &Workspace) -> &'static str {
    match workspace.cold_reason {
        _ if workspace.warm => "warm",
        Some(ColdReason::NoSpare) => "cold: there was no spare",
        Some(ColdReason::SpareTouched) => "cold: something had changed the spare's files",
        Some(ColdReason::SpareExpired) => "cold: the spare was too old",
        Some(ColdReason::SpareDiffers) => "cold: the spare was made with other settings, attributes or submodules",
        Some(ColdReason::WarmingFailed) => "cold: making the spare failed",
        _ => "cold",
    }
}

pub fn describe_warnings(warnings: &[Warning]) -> Vec<String> {
    let mut lines: Vec<_> =
        warnings.iter().map(|it| format!("Warning: {}", it.message.replace('\n', "\n  "))).collect();
    if warnings.iter().any(|warning| warning.kind == WarningKind::UndecidedSuggestion) {
        lines.push(format!("To see and approve what Kickoff suggests: {}", kickoff_command(&["approve"])));
    }
    lines
}
