//! Taking a finished branch off the branch list, and putting it back.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::{check_branch_is_free, removal::save_commits, unsaved_commits::commits_in_reflog};
use crate::{
    Result,
    git::{Git, Repo, Sha},
    project::{BranchName, ProjectContext},
    text::redact,
};

/// A branch that gc took off the branch list.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SavedBranch {
    pub name: String,
    /// The ref under `refs/kickoff/` that has its tip.
    pub saved_ref: String,
    /// Whether it had commits of its own. Its reflog, which may be all that says so, went with it.
    pub landed: bool,
    /// Its `branch.NAME.*` entries, such as its upstream.
    config: BTreeMap<String, String>,
}

/// A repository's branches by the first entry of their reflog, which follows a rename.
pub(crate) fn branches_by_creation_note(repo: &Repo) -> Result<HashMap<String, BranchName>> {
    let with_note = |name: &String| {
        let log = repo.reflog(name).ok()?;
        // `git branch --copy` copies the reflog too, and the copy is the user's.
        let is_copy = log.iter().any(|entry| entry.note.starts_with("Branch: copied"));
        Some((
            log.into_iter().next().filter(|first| !is_copy && !first.note.is_empty())?.note,
            BranchName::from_ref(name)?,
        ))
    };
    Ok(repo.refs_under("refs/heads/")?.iter().filter_map(with_note).collect())
}

/// Gives refs to the commits that only the reflog of `branch` has, before that branch is deleted.
pub(super) fn save_replaced_commits(
    git: &Git,
    repo: &Repo,
    branch: &str,
    tip: &Sha,
    folder: &str,
) -> Result<Vec<String>> {
    let mut replaced = repo.unreached_heads(&commits_in_reflog(repo, branch)?, std::slice::from_ref(tip))?;
    if !replaced.is_empty() {
        replaced = repo.unreached_heads(&replaced, &repo.tips(&["refs/"])?)?;
    }
    save_commits(git, repo, folder, &replaced)
}

impl SavedBranch {
    /// Says where the branch will be kept. Store this before [`Self::take_off_list`]. `owner` is the worktree's.
    pub fn plan(project: &ProjectContext, name: &BranchName, owner: &str) -> Result<Self> {
        let mut config = project.git.branch_config(project.repo()?, name.as_str())?;
        // An upstream may be a URL with a password in it.
        config.retain(|_, value| redact(value) == value.as_str());
        let saved_ref = format!("refs/kickoff/branches/{owner:.8}/{name}");
        Ok(Self { name: name.to_string(), saved_ref, config, ..Self::default() })
    }

    /// Deletes the branch, if it is still at `tip`. That stays, and so do the commits that only its reflog has,
    /// whose new refs it answers with.
    pub fn take_off_list(&self, project: &ProjectContext, tip: &Sha, worktree_name: &str) -> Result<Vec<String>> {
        let (repo, branch) = (project.repo()?, BranchName::new(&self.name).to_ref());
        let mut saved_refs = save_replaced_commits(&project.git, repo, &branch, tip, worktree_name)?;
        // A crash can leave both names.
        let earlier = Vec::from_iter(repo.commit_of(&self.saved_ref).filter(|earlier| earlier != tip));
        saved_refs.extend(save_commits(&project.git, repo, worktree_name, &earlier)?);
        self.drop_ref(project)?;
        project.git.move_ref(repo, [&branch, &self.saved_ref], tip, "kickoff: taken off the branch list")?;
        // A later branch of this name would get its upstream. There may be no section, or the config may be locked.
        let _ = project.git.delete_branch_config(repo, &self.name);
        Ok(saved_refs)
    }

    pub fn drop_ref(&self, project: &ProjectContext) -> Result<()> {
        let repo = project.repo()?;
        repo.commit_of(&self.saved_ref).map_or(Ok(()), |tip| project.git.delete_ref(repo, &self.saved_ref, &tip))
    }

    /// Puts the branch back under a name that is free. `None` if somebody has deleted the saved ref.
    pub(super) fn put_back(&self, project: &ProjectContext, creation_note: &str) -> Result<Option<BranchName>> {
        let repo = project.repo()?;
        let name = match repo.commit_of(&self.saved_ref) {
            Some(tip) => {
                let name = free_name(project, &self.name);
                project.git.move_ref(repo, [&self.saved_ref, &name.to_ref()], &tip, creation_note)?;
                Some(name)
            }
            // An earlier try may have been killed after it had put the branch back under another name.
            None => branches_by_creation_note(repo)?.remove(creation_note),
        };
        for (name, (key, value)) in name.iter().flat_map(|name| self.config.iter().map(move |entry| (name, entry))) {
            // The config may be locked, which is no reason not to resume.
            let _ = project.git.set_branch_config(repo, name.as_str(), key, value);
        }
        Ok(name)
    }
}

/// `wanted`, or that with a number if another branch has taken it.
pub(super) fn free_name(project: &ProjectContext, wanted: &str) -> BranchName {
    // A branch called `a` rules out all of `a/…`.
    let numbered =
        (2..1000).flat_map(|number| [format!("{wanted}-{number}"), format!("{}-{number}", wanted.replace('/', "-"))]);
    let free = [wanted.to_owned()].into_iter().chain(numbered).find(|name| check_branch_is_free(project, name).is_ok());
    BranchName::new(free.as_deref().unwrap_or(wanted))
}
