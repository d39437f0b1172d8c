//! What the user allows to be run for a commit.

use super::{ProjectSetup, Script};
use crate::{
    Error, ErrorCode, JsonObject, Result,
    git::Sha,
    project::ProjectContext,
    protocol::{ProjectFileItemKind, SetupOutcome, Warning, WarningKind},
    settings::Submodules,
    trust::{Approvable, ApprovalKey},
};

/// A frozen list, so that what runs is what was approved.
pub(crate) struct SetupPlan {
    pub script: Script,
    /// Approved patterns of files to copy, beside the user's own.
    pub include: Vec<String>,
    pub submodules: Submodules,
    /// What the workspace will say of setup, once the steps have run.
    pub outcome: SetupOutcome,
    /// A stranger's code that is not approved: no hook, submodule, copied file or step.
    pub untrusted: bool,
    /// The commands that stop a send until the user has decided on them. They are not among the steps.
    pub undecided: Option<ApprovalRequest>,
    /// Files that cannot be read, and suggestions that the user has yet to decide on.
    pub warnings: Vec<Warning>,
}

/// What an approval would cover.
#[derive(Debug, Clone)]
pub(crate) struct ApprovalRequest {
    pub keys: Vec<ApprovalKey>,
    pub sha: Sha,
    /// As they will run. They are shown and never stored, since they may hold credentials.
    pub commands: Vec<String>,
    pub message: String,
}

impl ApprovalRequest {
    pub fn error(&self) -> Error {
        Error::new(ErrorCode::SetupNotApproved, &self.message).with("sha", self.sha.as_str())
    }

    fn of(found: &ProjectSetup, sha: &Sha) -> Option<Self> {
        let scripts = [&found.setup, &found.teardown].into_iter().flatten();
        let asked = scripts.filter_map(|script| Some((script, script.approval.as_ref()?)));
        let asked: Vec<_> = asked.filter(|(_, approval)| approval.blocks && approval.is_undecided()).collect();
        let sentence = |(_, Approvable { item, .. }): &(_, &Approvable)| match item.suggested {
            true => {
                format!("The {} from {} has changed at {} since you approved it.", item.kind, item.source, sha.short())
            }
            false => format!("{} at {} asks to run a command that you have not approved.", item.source, sha.short()),
        };
        (!asked.is_empty()).then(|| Self {
            keys: asked.iter().map(|(_, approval)| approval.key.clone()).collect(),
            sha: sha.clone(),
            commands: asked.iter().flat_map(|(script, _)| script.commands()).collect(),
            message: asked.iter().map(sentence).collect::<Vec<_>>().join(" "),
        })
    }
}

impl SetupPlan {
    /// The plan for a commit that is no stranger's. With a broken `t3.json` it has no steps.
    pub fn new(project: &ProjectContext, sha: &Sha, found: &ProjectSetup) -> Result<Self> {
        let script = found.setup.as_ref().map_or_else(
            || Script { folder: project.location.subfolder.clone(), ..Script::default() },
            Script::allowed,
        );
        let is_withheld = found.broken.is_some() || script.approval.as_ref().is_some_and(|approval| approval.blocks);
        let outcome = match (script.steps.is_empty(), is_withheld) {
            (false, _) => SetupOutcome::Completed,
            (true, true) => SetupOutcome::Skipped,
            (true, false) => SetupOutcome::None,
        };
        let file_layer = found.submodules.map(|mode| ("submodules".to_owned(), serde_json::json!(mode)));
        let submodules = project.setting_with("submodules", JsonObject::from_iter(file_layer), None)?.value;
        let include = found.include.iter().filter(|include| include.is_approved());
        let suggested = found.items().filter(|it| it.item.suggested && it.is_undecided() && !it.blocks);
        Ok(Self {
            script,
            include: include.flat_map(|include| include.item.content.lines()).map(str::to_owned).collect(),
            submodules: serde_json::from_value(submodules).map_err(Error::invalid)?,
            outcome,
            untrusted: false,
            undecided: ApprovalRequest::of(found, sha),
            warnings: found.warnings.iter().cloned().chain(suggested.map(undecided_warning)).collect(),
        })
    }

    pub fn without_setup(self) -> Self {
        let outcome = if self.outcome == SetupOutcome::None { self.outcome } else { SetupOutcome::Skipped };
        Self { script: Script { steps: Vec::new(), ..self.script }, outcome, undecided: None, ..self }
    }
}

/// It names the source and not the content, because a workspace's warnings are stored.
fn undecided_warning(Approvable { item, .. }: &Approvable) -> Warning {
    let what = match item.kind {
        ProjectFileItemKind::Include => format!("copying ignored files ({})", item.source),
        kind => format!("a {kind} from {}", item.source),
    };
    Warning::new(
        WarningKind::UndecidedSuggestion,
        format!("Kickoff suggests {what}. It is left out until you approve it."),
    )
}

pub(crate) fn wants_submodules(project: &ProjectContext, sha: &Sha, mode: Submodules) -> Result<bool> {
    Ok(mode != Submodules::None && project.repo()?.has_path(sha, std::path::Path::new(".gitmodules"))?)
}
