//! How a thread's commits stand to the project's default branch.

use crate::{
    ErrorCode, Result,
    git::{Landing, Repo, Sha},
    project::{BranchName, ProjectContext, known_default_branch, known_default_commit, remote_name},
};

/// A project's default branch, as it was last fetched.
pub(crate) struct DefaultBranch<'a> {
    repo: &'a Repo,
    name: Option<String>,
    commit: Option<Sha>,
}

impl<'a> DefaultBranch<'a> {
    /// In a repository without a remote it is the `defaultBranch` setting, else the main checkout's branch.
    pub fn of(project: &'a ProjectContext) -> Result<Self> {
        let repo = project.repo()?;
        let (name, commit) = match remote_name(project) {
            Err(error) if error.code == ErrorCode::NoRemote && project.settings.remote.is_none() => {
                let name = project.settings.default_branch.clone().or_else(|| Repo::branch_at(&repo.common_dir));
                (name.clone(), name.and_then(|name| BranchName::new(&name).tip(repo)))
            }
            Err(_) => (None, None),
            Ok(remote) => (known_default_branch(project, &remote)?, known_default_commit(project)?),
        };
        Ok(Self { repo, name, commit })
    }

    /// Whether a local branch has its name. A thread's branch can be renamed to that.
    pub fn is_named(&self, branch: &BranchName) -> bool {
        self.name.as_deref() == Some(branch.as_str())
    }

    /// `branch` is the branch that is at `tip`, if any. `None` if no default branch is known.
    pub fn landing(&self, tip: &Sha, branch: Option<&str>) -> Result<Option<Landing>> {
        if branch.is_some() && branch == self.name.as_deref() {
            // A checkout of the default branch itself has no work that could land.
            let ahead = |default| self.repo.count_beyond(tip, std::slice::from_ref(default), usize::MAX);
            return Ok(self.commit.as_ref().map(ahead).transpose()?.map(|ahead| Landing { ahead, landed: false }));
        }
        let log = branch.map_or(Ok(Vec::new()), |name| self.repo.reflog(&BranchName::new(name).to_ref()))?;
        self.commit.as_ref().map(|default| self.repo.landing(tip, default, &log)).transpose()
    }

    /// Whether the default branch has all the commits of `tip`, or all that they change.
    pub fn has_work_of(&self, tip: &Sha) -> Result<bool> {
        let Some(default) = &self.commit else { return Ok(false) };
        Ok(self.repo.reaches(std::slice::from_ref(default), tip)? || self.repo.landing(tip, default, &[])?.landed)
    }
}
