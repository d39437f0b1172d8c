//! What the user has allowed a repository to ask for.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    Result,
    git::Sha,
    project::ProjectContext,
    protocol::{Decision, ProjectFileItem, ProjectFileItemKind},
    stamp,
    store::{Store, Version},
};

pub(crate) const APPROVALS_FOLDER: &str = "approvals";
/// The oldest decisions beyond this many are asked again.
const REMEMBERED: usize = 1000;

/// The decisions for one folder of a repository. Of the content they hold only digests.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Approvals {
    version: Version,
    approved: Vec<String>,
    refused: Vec<String>,
    /// The sources of suggestions whose latest decision was an approval.
    approved_sources: Vec<String>,
    /// The strangers' commits that version 0.1 put a branch on. The repository itself lists later ones.
    pub strangers: Vec<Sha>,
}

/// Says where and under which id a decision is stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ApprovalKey {
    /// From the repository's root.
    pub folder: PathBuf,
    pub id: String,
    /// For a suggested command: a name for its source that stays when the command changes.
    pub source: Option<String>,
}

/// An item as the user sees it, and how it is decided.
#[derive(Debug, Clone)]
pub(crate) struct Approvable {
    pub item: ProjectFileItem,
    pub key: ApprovalKey,
    /// Whether a send stops while it is undecided.
    pub blocks: bool,
}

impl Approvable {
    pub fn is_approved(&self) -> bool {
        self.item.decision == Some(Decision::Approved)
    }

    pub fn is_undecided(&self) -> bool {
        self.item.decision.is_none()
    }
}

/// Where an item comes from.
pub(crate) struct ItemSource<'a> {
    pub folder: &'a Path,
    /// Its files, as a person calls them.
    pub files: &'a str,
    /// For a suggestion: a name that stays when the content changes.
    pub suggested_by: Option<&'a str>,
}

impl Approvals {
    /// Those of the project's own folder.
    pub fn store(project: &ProjectContext) -> Store<Self> {
        Self::store_at(project, &project.location.subfolder)
    }

    fn store_at(project: &ProjectContext, folder: &Path) -> Store<Self> {
        project.kickoff.store(APPROVALS_FOLDER, &project.location.at(folder).id())
    }

    pub fn of(project: &ProjectContext) -> Result<Self> {
        Self::store(project).read()
    }

    /// Looks up the user's decision on some content.
    pub fn look_up(
        project: &ProjectContext,
        source: &ItemSource,
        kind: ProjectFileItemKind,
        content: String,
    ) -> Result<Approvable> {
        let approvals = Self::store_at(project, source.folder).read()?;
        let id = stamp::digest([kind.to_string().as_str(), &content].into_iter().chain(source.suggested_by));
        let is_command = matches!(kind, ProjectFileItemKind::Setup | ProjectFileItemKind::Teardown);
        let lasting = source.suggested_by.filter(|_| is_command).map(|name| format!("{kind} {name}"));
        let blocks = is_command && lasting.as_ref().is_none_or(|name| approvals.approved_sources.contains(name));
        let item = ProjectFileItem {
            id: id.clone(),
            kind,
            content,
            source: source.files.to_owned(),
            suggested: source.suggested_by.is_some(),
            decision: approvals.decision(&id),
        };
        Ok(Approvable { item, key: ApprovalKey { folder: source.folder.to_owned(), id, source: lasting }, blocks })
    }

    /// Durably stores the user's decision on some items.
    pub fn record(project: &ProjectContext, keys: &[ApprovalKey], decision: Decision) -> Result<()> {
        project.location.remember(project.kickoff);
        for keys in keys.chunk_by(|one, other| one.folder == other.folder) {
            Self::store_at(project, &keys[0].folder).update(|approvals| {
                keys.iter().for_each(|key| approvals.decide(key, decision));
                Ok(())
            })?;
        }
        Ok(())
    }

    pub fn decision(&self, id: &str) -> Option<Decision> {
        let has = |ids: &[String]| ids.iter().any(|known| known == id);
        has(&self.refused).then_some(Decision::Refused).or(has(&self.approved).then_some(Decision::Approved))
    }

    fn decide(&mut self, key: &ApprovalKey, decision: Decision) {
        self.approved.retain(|id| *id != key.id);
        self.refused.retain(|id| *id != key.id);
        self.approved_sources.retain(|source| Some(source) != key.source.as_ref());
        self.approved_sources.extend(key.source.clone().filter(|_| decision == Decision::Approved));
        let list = if decision == Decision::Approved { &mut self.approved } else { &mut self.refused };
        list.push(key.id.clone());
        list.drain(..list.len().saturating_sub(REMEMBERED));
    }
}
