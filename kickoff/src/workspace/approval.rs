//! What the user has allowed a repository to ask for.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    project_file::{Mode, ProjectFile},
    site::Site,
};
use crate::{
    Error, ErrorCode, JsonObject, Kickoff, Result,
    git::Sha,
    protocol::Strategy,
    settings::Context,
    stamp,
    store::{Store, Version},
    wire::{apply, display_as_json_name, names, record},
};

pub(super) const FOLDER: &str = "approvals";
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
pub(super) struct Approvals {
    version: Version,
    approved: Vec<String>,
    refused: Vec<String>,
    /// Strangers' commits that Kickoff has put a branch on. That branch must not vouch for them.
    pub strangers: Vec<Sha>,
    #[serde(flatten)]
    unknown: JsonObject,
}

impl Approvals {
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

impl Site<'_> {
    pub fn approvals(&self) -> Store<Approvals> {
        self.kickoff.store(FOLDER, &self.project.place.id())
    }

    pub fn decide(&self, ids: &[String], decision: Decision) -> Result<()> {
        self.approvals().update(|approvals| {
            approvals.decide(ids, decision);
            Ok(())
        })
    }

    /// The commit whose `t3.json` counts before sending. A project without a remote has only its own HEAD.
    pub fn known_commit(&self) -> Result<Option<Sha>> {
        let Ok(repo) = self.repo() else { return Ok(None) };
        match self.remote() {
            Ok(remote) => {
                Ok(self.known_default(&remote)?.and_then(|branch| repo.commit_of(&repo.tracking_ref(&remote, &branch))))
            }
            Err(_) => Ok(repo.head().filter(|_| repo.remotes().is_empty())),
        }
    }

    /// The layer of [`Self::known_commit`]. A broken file gives none here: the remote may have mended it by now.
    pub fn known_file_layer(&self) -> Result<JsonObject> {
        match self.known_commit()?.and_then(|commit| self.project_file(&commit).ok()) {
            Some(file) => Ok(self.approvals().read()?.layer(&file)),
            None => Ok(JsonObject::new()),
        }
    }

    fn review(&self) -> Result<ProjectFileReview> {
        self.repo()?;
        let commit = self.known_commit()?;
        let file = commit.as_ref().map(|commit| self.fetched_project_file(commit)).transpose()?.unwrap_or_default();
        Ok(ProjectFileReview {
            sha: commit.map(|commit| commit.to_string()),
            items: self.approvals().read()?.items(&file),
        })
    }
}

impl Kickoff {
    /// What the project's `t3.json` asks for, in the default commit that was fetched last.
    pub fn review_project_file(&self, context: &Context) -> Result<ProjectFileReview> {
        self.site_of(context)?.review()
    }

    /// Approves or refuses items of a review. `Conflict` if the file no longer has one of them.
    pub fn decide_project_file(
        &self,
        ids: &[String],
        decision: Decision,
        context: &Context,
    ) -> Result<ProjectFileReview> {
        let site = self.site_of(context)?;
        let items = site.review()?.items;
        if !ids.iter().all(|id| items.iter().any(|item| item.id == *id)) {
            return Err(Error::new(ErrorCode::Conflict, "t3.json has changed since it was read. Nothing was decided."));
        }
        site.decide(ids, decision)?;
        site.review()
    }
}
