//! What the user allows to be run for a commit.

use crate::{
    Error, ErrorCode, Result,
    git::Sha,
    project::{ProjectContext, ProjectFile},
    protocol::SetupOutcome,
    settings::{SetupStep, Submodules},
    text::redact,
    trust::{Approvals, ProjectFileItemKind},
};

/// A frozen list, so that what runs is what was approved.
pub(crate) struct SetupPlan {
    pub steps: Vec<SetupStep>,
    pub submodules: Submodules,
    /// What the workspace will say of setup, once the steps have run.
    pub outcome: SetupOutcome,
    /// A stranger's code that is not approved: no hook, submodule, copied file or step.
    pub untrusted: bool,
    /// The file's command, if the user has yet to decide on it. It is not among the steps.
    pub undecided: Option<ApprovalRequest>,
}

/// What an approval would cover.
#[derive(Debug, Clone)]
pub(crate) struct ApprovalRequest {
    pub id: String,
    pub sha: Sha,
    pub commands: Vec<String>,
    pub message: String,
}

impl ApprovalRequest {
    pub fn error(&self) -> Error {
        Error::new(ErrorCode::SetupNotApproved, &self.message).with("sha", self.sha.as_str())
    }
}

impl SetupPlan {
    /// The setup plan for a commit that is no stranger's.
    pub fn new(project: &ProjectContext, sha: &Sha, file: &ProjectFile, approvals: &Approvals) -> Result<Self> {
        let config = project.settings_with(approvals.layer(file))?;
        let asked = approvals.items(file).into_iter().find(|item| item.kind == ProjectFileItemKind::Setup);
        let withheld = asked.filter(|_| config.setup.is_none());
        let steps = config.setup.unwrap_or_default();
        let outcome = match (&withheld, steps.is_empty()) {
            (Some(_), _) => SetupOutcome::Skipped,
            (None, true) => SetupOutcome::None,
            (None, false) => SetupOutcome::Completed,
        };
        let undecided = withheld.filter(|item| item.decision.is_none()).map(|item| ApprovalRequest {
            message: format!("t3.json at {} asks to run a command that you have not approved.", sha.short()),
            id: item.id,
            sha: sha.clone(),
            commands: vec![redact(&item.content).into_owned()],
        });
        Ok(Self { steps, submodules: config.submodules, outcome, untrusted: false, undecided })
    }

    pub fn without_setup(self) -> Self {
        let outcome = if self.outcome == SetupOutcome::None { self.outcome } else { SetupOutcome::Skipped };
        Self { steps: Vec::new(), outcome, undecided: None, ..self }
    }
}

pub(crate) fn wants_submodules(project: &ProjectContext, sha: &Sha, mode: Submodules) -> Result<bool> {
    Ok(mode != Submodules::None && project.repo()?.has_path(sha, std::path::Path::new(".gitmodules"))?)
}
