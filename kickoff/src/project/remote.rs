//! Which remote a project starts from, and what it last said.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::ProjectContext;
use crate::{
    Error, ErrorCode, Result,
    files::path_id,
    git::{GitConfig, Sha},
    store::{Store, Version},
};

pub(crate) const REPOSITORIES_FOLDER: &str = "repositories";

/// What a repository's remotes have said.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RepositoryRecord {
    version: Version,
    repository: PathBuf,
    /// By remote.
    default_branches: BTreeMap<String, String>,
}

fn wanted_remote<'a>(project: &'a ProjectContext) -> &'a str {
    project.settings.remote.as_deref().unwrap_or("origin")
}

/// git is asked only if libgit2 does not find the wanted remote, which may be in config that libgit2 cannot see.
pub(crate) fn remote_names(project: &ProjectContext) -> Result<Vec<String>> {
    let remotes = project.repo()?.remotes();
    if remotes.iter().any(|remote| remote == wanted_remote(project)) {
        return Ok(remotes);
    }
    Ok(project.git_config().map_or(remotes, GitConfig::remotes))
}

/// The `remote` setting, else `origin`, else the only one.
pub(crate) fn remote_name(project: &ProjectContext) -> Result<String> {
    let repo = project.repo()?;
    let (remotes, wanted) = (remote_names(project)?, wanted_remote(project));
    let (code, message) = match &remotes[..] {
        _ if remotes.iter().any(|remote| remote == wanted) => return Ok(wanted.to_owned()),
        [] if !repo.has_commits() => (ErrorCode::NoCommits, "The repository has no commit yet.".to_owned()),
        _ if project.settings.remote.is_some() => {
            (ErrorCode::NoRemote, format!("The `remote` setting names `{wanted}`, which the repository does not have."))
        }
        [only] => return Ok(only.clone()),
        [] => (ErrorCode::NoRemote, "The repository has no remote to take the latest commit from.".to_owned()),
        _ => {
            let names = remotes.join(", ");
            (
                ErrorCode::AmbiguousRemote,
                format!("No remote is called `origin`. Choose one with the `remote` setting: {names}."),
            )
        }
    };
    Err(Error::new(code, message).with("remotes", remotes.join(",")))
}

/// The default branch as far as is known without asking. It is never what a fresh start goes by.
pub(crate) fn known_default_branch(project: &ProjectContext, remote: &str) -> Result<Option<String>> {
    if let Some(branch) = project.settings.default_branch.clone() {
        return Ok(Some(branch));
    }
    remotes_own_default(project, remote)
}

/// The default branch that the remote last named, whatever the `defaultBranch` setting says.
pub(crate) fn remotes_own_default(project: &ProjectContext, remote: &str) -> Result<Option<String>> {
    let (repo, prefix) = (project.repo()?, format!("refs/remotes/{remote}/"));
    let cloned = || Some(repo.symbolic_target(&format!("{prefix}HEAD"))?.strip_prefix(&prefix)?.to_owned());
    Ok(record_store(project)?.read()?.default_branches.remove(remote).or_else(cloned))
}

pub(crate) fn remember_default_branch(project: &ProjectContext, remote: &str, branch: &str) -> Result<()> {
    let repository = project.repo()?.common_dir.clone();
    record_store(project)?.update(|record| {
        record.repository = repository;
        record.default_branches.insert(remote.to_owned(), branch.to_owned());
        Ok(())
    })
}

fn record_store(project: &ProjectContext) -> Result<Store<RepositoryRecord>> {
    Ok(project.kickoff.store(REPOSITORIES_FOLDER, &path_id([&project.repo()?.common_dir])))
}

/// The commit whose `t3.json` counts before sending. A project without a remote has only its own HEAD.
pub(crate) fn known_default_commit(project: &ProjectContext) -> Result<Option<Sha>> {
    let Ok(repo) = project.repo() else { return Ok(None) };
    let Ok(remote) = remote_name(project) else { return Ok(repo.head().filter(|_| repo.remotes().is_empty())) };
    let branch = known_default_branch(project, &remote)?;
    Ok(branch.and_then(|branch| repo.commit_of(&repo.tracking_ref(&remote, &branch))))
}
