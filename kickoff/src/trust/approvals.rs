//! What the user has allowed a repository to ask for.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    JsonObject, Result,
    git::Sha,
    project::{Mode, ProjectContext, ProjectFile},
    protocol::Strategy,
    stamp,
    store::{Store, Version},
    wire::{apply, display_as_json_name, names, record},
};

pub(crate) const APPROVALS_FOLDER: &str = "approvals";
/// The oldest decisions beyond this many are asked again.
const REMEMBERED: usize = 1000;

/// What a project's `t3.json` asks for.
#[apply(record!)]
pub struct ProjectFileReview {
    /// The commit that was read: the last fetched one of the default branch.
    pub sha: Option<String>,
    /// The parts that apply only once approved.
    pub items: Vec<ProjectFileItem>,
}

/// One part of `t3.json` that needs the user's approval.
#[apply(record!)]
pub struct ProjectFileItem {
    /// Names this exact content, so that a decision covers only what was read.
    pub id: String,
    /// Which part it is.
    pub kind: ProjectFileItemKind,
    /// The command, the prompt, or `local`.
    pub content: String,
    /// What the user has said, if anything.
    pub decision: Option<Decision>,
}

/// The kinds of [`ProjectFileItem`].
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum ProjectFileItemKind {
    /// The setup command.
    Setup,
    /// The project's kickoff prompt.
    KickoffPrompt,
    /// Threads working in the current checkout by default.
    LocalDefault,
}

/// The user's word on a [`ProjectFileItem`].
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum Decision {
    /// It applies.
    Approved,
    /// It does not apply, and is not asked about again.
    Refused,
}
display_as_json_name!(ProjectFileItemKind, Decision);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Approvals {
    version: Version,
    approved: Vec<String>,
    refused: Vec<String>,
    /// Strangers' commits that Kickoff has put a branch on. That branch must not vouch for them.
    pub strangers: Vec<Sha>,
    #[serde(flatten)]
    unknown: JsonObject,
}

impl Approvals {
    pub fn store(project: &ProjectContext) -> Store<Self> {
        project.kickoff.store(APPROVALS_FOLDER, &project.location.id())
    }

    pub fn of(project: &ProjectContext) -> Result<Self> {
        Self::store(project).read()
    }

    /// Durably stores the user's decision on some items.
    pub fn record(project: &ProjectContext, ids: &[String], decision: Decision) -> Result<()> {
        project.location.remember(project.kickoff);
        Self::store(project).update(|approvals| {
            approvals.decide(ids, decision);
            Ok(())
        })
    }

    pub fn decision(&self, id: &str) -> Option<Decision> {
        let has = |ids: &[String]| ids.iter().any(|known| known == id);
        has(&self.refused).then_some(Decision::Refused).or(has(&self.approved).then_some(Decision::Approved))
    }

    pub fn decide(&mut self, ids: &[String], decision: Decision) {
        self.approved.retain(|id| !ids.contains(id));
        self.refused.retain(|id| !ids.contains(id));
        let list = if decision == Decision::Approved { &mut self.approved } else { &mut self.refused };
        list.extend_from_slice(ids);
        list.drain(..list.len().saturating_sub(REMEMBERED));
    }

    pub fn items(&self, file: &ProjectFile) -> Vec<ProjectFileItem> {
        use ProjectFileItemKind::{KickoffPrompt, LocalDefault, Setup};
        let parts = [
            file.setup.as_ref().map(|step| (Setup, step.command.as_str())),
            file.prompt.as_deref().map(|prompt| (KickoffPrompt, prompt)),
            (file.mode == Some(Mode::Local)).then_some((LocalDefault, "local")),
        ];
        let item = |(kind, content): (ProjectFileItemKind, &str)| {
            let id = stamp::digest([&kind.to_string(), content]);
            ProjectFileItem { decision: self.decision(&id), id, kind, content: content.to_owned() }
        };
        parts.into_iter().flatten().map(item).collect()
    }

    /// The file as a layer of settings, less what is not approved.
    pub fn layer(&self, file: &ProjectFile) -> JsonObject {
        let harmless = [
            file.submodules.map(|mode| ("submodules", json!(mode))),
            (file.mode == Some(Mode::Worktree)).then(|| ("workspaceStrategy", json!(Strategy::FreshWorktree))),
        ];
        let approved = self.items(file).into_iter().filter(|item| item.decision == Some(Decision::Approved));
        let approved = approved.map(|item| match item.kind {
            ProjectFileItemKind::Setup => ("setup", json!([file.setup])),
            ProjectFileItemKind::KickoffPrompt => ("kickoffPrompt", json!(file.prompt)),
            ProjectFileItemKind::LocalDefault => ("workspaceStrategy", json!(Strategy::CurrentCheckout)),
        });
        harmless.into_iter().flatten().chain(approved).map(|(key, value)| (key.to_owned(), value)).collect()
    }
}
