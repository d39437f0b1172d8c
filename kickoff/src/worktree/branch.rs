//! The branch of a thread's worktree.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    SavedBranch,
    saved_branch::{free_name, save_replaced_commits},
};
use crate::{
    Error, ErrorCode, Result,
    git::{Git, Registration, Repo, Sha},
    project::{BranchName, ProjectContext},
    stamp,
    state::entries,
    trust::BRANCH_NOTE,
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ThreadBranch {
    /// As last seen: hosts rename it. A spare that was set aside has none.
    #[serde(rename = "branch")]
    pub name: Option<BranchName>,
    /// The first entry of its reflog, which follows a rename and proves that Kickoff made the branch.
    #[serde(rename = "branchNote")]
    pub creation_note: String,
    /// The branch that Kickoff made, once gc has begun to take it off the branch list.
    #[serde(rename = "savedBranch")]
    pub saved: Option<SavedBranch>,
}

impl ThreadBranch {
    /// A branch that is yet to be created.
    pub fn planned(name: BranchName) -> Self {
        Self { name: Some(name), creation_note: format!("{BRANCH_NOTE} ({})", stamp::random_hex(8)), saved: None }
    }

    /// A branch that Kickoff did not create, and so never deletes.
    pub fn existing(name: Option<BranchName>) -> Self {
        Self { name, ..Self::default() }
    }

    /// Takes the name of the branch that a git directory has checked out now, and answers with it.
    pub fn refresh(&mut self, git_dir: &Path) -> Option<String> {
        let live = Repo::branch_at(git_dir)?;
        self.name = Some(BranchName::new(&live));
        Some(live)
    }

    /// The commit at which Kickoff created the branch that has this name now. `None` if it is another branch.
    pub fn created_at(&self, repo: &Repo, name: &BranchName) -> Option<Sha> {
        let first = repo.reflog(&name.to_ref()).ok()?.into_iter().next()?;
        (first.note == self.creation_note && !first.note.is_empty()).then_some(first.to)
    }

    /// Its present name and commit, for when no worktree's HEAD names it any more.
    pub fn find(&self, repo: &Repo) -> Result<(BranchName, Sha)> {
        let with_tip = |name: BranchName| name.tip(repo).map(|tip| (name, tip));
        if let Some(found) = self.name.clone().and_then(with_tip) {
            return Ok(found);
        }
        let all = repo.refs_under("refs/heads/")?;
        let renamed =
            all.iter().filter_map(|name| BranchName::from_ref(name)).find(|name| self.created_at(repo, name).is_some());
        renamed.and_then(with_tip).ok_or_else(|| self.deleted())
    }

    fn deleted(&self) -> Error {
        let name = self.name.as_ref().map_or("", BranchName::as_str);
        let message = format!(
            "The thread's branch `{name}` has been deleted. Create it again to go on, or remove and forget the thread."
        );
        Error::new(ErrorCode::RefNotFound, message).with("ref", name)
    }

    /// Where gc has put it, if it is off the branch list. Its name may be another branch's by now.
    pub fn off_list(&self, repo: &Repo) -> Option<&SavedBranch> {
        let name = self.name.as_ref()?;
        self.saved.as_ref().filter(|saved| saved.name == name.as_str() && self.created_at(repo, name).is_none())
    }

    /// Its present name and commit, if it is on the branch list.
    pub fn listed(&self, repo: &Repo) -> Option<(BranchName, Sha)> {
        self.off_list(repo).is_none().then(|| self.find(repo).ok()).flatten()
    }

    /// Puts it back on the branch list, if gc took it off. The caller stores the change.
    pub fn restore(&mut self, project: &ProjectContext) -> Result<()> {
        if let Some(saved) = self.off_list(project.repo()?) {
            self.name = Some(saved.put_back(project, &self.creation_note)?.ok_or_else(|| self.deleted())?);
            self.saved = None;
        }
        Ok(())
    }

    /// Creates it again at `start`, if somebody has deleted it and the repository has that commit.
    pub fn recreate_if_deleted(&mut self, project: &ProjectContext, start: &Sha) -> Result<()> {
        let repo = project.repo()?;
        self.restore(project)?;
        if let Some(name) = self.name.as_ref().filter(|_| self.find(repo).is_err() && repo.has_commit(start)) {
            let name = free_name(project, name.as_str());
            *self = Self::planned(name.clone());
            project.git.create_ref(repo, &name.to_ref(), start, &self.creation_note)?;
        }
        Ok(())
    }

    /// Deletes it, if Kickoff made it and it has not moved since.
    pub fn delete_if_unused(&self, git: &Git, repo: &Repo) -> Result<()> {
        let Some(name) = &self.name else { return Ok(()) };
        match name.tip(repo).filter(|tip| self.created_at(repo, name).as_ref() == Some(tip)) {
            Some(tip) => {
                // Somebody may have committed, and gone back.
                save_replaced_commits(git, repo, &name.to_ref(), &tip, tip.short())?;
                git.delete_ref(repo, &name.to_ref(), &tip).map(|()| drop(git.delete_branch_config(repo, name.as_str())))
            }
            None => Ok(()),
        }
    }
}

/// Refuses a name that a branch has, or that git could not keep beside one: `a` and `a/b` exclude each other.
pub(crate) fn check_branch_is_free(project: &ProjectContext, name: &str) -> Result<()> {
    let repo = project.repo()?;
    // The user's HEAD may be on a branch that has no commit yet, and creating that would move it.
    let is_current = repo.checkout.is_some() && repo.branch().is_some_and(|current| current == name);
    if is_current || repo.branch_is_blocked(name) || project.git.has_refs_under(repo, &format!("refs/heads/{name}/")) {
        return Err(
            Error::new(ErrorCode::BranchExists, format!("The branch name `{name}` is taken.")).with("branch", name)
        );
    }
    Ok(())
}

/// The git directories that have the branch checked out, or are rebasing or bisecting it.
pub(crate) fn users_of_branch(repo: &Repo, name: &BranchName) -> Result<Vec<PathBuf>> {
    let names_it = |file: &Path| {
        fs::read_to_string(file).is_ok_and(|text| [name.as_str(), &name.to_ref()].contains(&text.trim_end()))
    };
    let mut git_dirs = [vec![repo.common_dir.clone()], entries(&repo.common_dir.join("worktrees"))?].concat();
    git_dirs.retain(|git_dir| {
        Repo::branch_at(git_dir).as_deref() == Some(name.as_str())
            || ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"]
                .iter()
                .any(|file| names_it(&git_dir.join(file)))
    });
    Ok(git_dirs)
}

/// The checkout that uses the branch. git lets only one have a branch.
pub(crate) fn checkout_of_branch(repo: &Repo, name: &BranchName) -> Result<Option<PathBuf>> {
    let checkout = |git_dir: PathBuf| match git_dir == repo.common_dir {
        // A bare repository's HEAD checks nothing out.
        true => Repo::open(&git_dir).map(|main| main.checkout).transpose(),
        false => Some(Ok(Registration { git_dir: git_dir.clone() }.checkout().unwrap_or(git_dir))),
    };
    users_of_branch(repo, name)?.into_iter().find_map(checkout).transpose()
}

/// Refuses an existing branch that another checkout is on.
pub(crate) fn check_branch_is_unused(repo: &Repo, name: &BranchName) -> Result<()> {
    let Some(path) = checkout_of_branch(repo, name)? else { return Ok(()) };
    let message = format!(
        "The branch `{name}` is checked out in {}. Work in that checkout, or start a new branch from it.",
        path.display()
    );
    Err(Error::new(ErrorCode::BranchExists, message).with("branch", name.as_str()).with_path(&path))
}
