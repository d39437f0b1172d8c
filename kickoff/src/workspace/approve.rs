//! Reviewing and deciding on what a project's files ask for.

use crate::{
    Error, ErrorCode, Kickoff, Result,
    project::{ProjectContext, ProjectFile, known_default_commit},
    settings::Context,
    trust::{Approvals, Decision, ProjectFileReview},
};

impl Kickoff {
    /// What the project's `t3.json` asks for, in the default commit that was fetched last.
    #[tracing::instrument(skip_all)]
    pub fn review_project_file(&self, context: &Context) -> Result<ProjectFileReview> {
        review(&ProjectContext::of(self, context)?)
    }

    /// Approves or refuses items of a review. `Conflict` if the file no longer has one of them.
    #[tracing::instrument(skip_all, fields(%decision))]
    pub fn decide_project_file(
        &self,
        ids: &[String],
        decision: Decision,
        context: &Context,
    ) -> Result<ProjectFileReview> {
        let project = ProjectContext::of(self, context)?;
        let items = review(&project)?.items;
        if !ids.iter().all(|id| items.iter().any(|item| item.id == *id)) {
            return Err(Error::new(ErrorCode::Conflict, "t3.json has changed since it was read. Nothing was decided."));
        }
        Approvals::record(&project, ids, decision)?;
        review(&project)
    }
}

fn review(project: &ProjectContext) -> Result<ProjectFileReview> {
    project.repo()?;
    let commit = known_default_commit(project)?;
    let file = commit.as_ref().map(|commit| ProjectFile::fetch_and_read(project, commit)).transpose()?;
    let items = Approvals::of(project)?.items(&file.unwrap_or_default());
    Ok(ProjectFileReview { sha: commit.map(|commit| commit.to_string()), items })
}
