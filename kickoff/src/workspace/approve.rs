//! Reviewing and deciding on what a project's files ask for.

use crate::{
    Error, ErrorCode, Kickoff, Result,
    git::Sha,
    project::{IfMissing, ProjectContext, known_default_commit},
    protocol::{Decision, ProjectFileReview},
    settings::Context,
    setup::ProjectSetup,
    trust::Approvals,
};

impl Kickoff {
    /// What the project's `t3.json` asks for and what Kickoff suggests, in the default commit that was fetched last.
    #[tracing::instrument(skip_all)]
    pub fn review_project_file(&self, context: &Context) -> Result<ProjectFileReview> {
        review(&ProjectContext::of(self, context)?)
    }

    /// Approves or refuses items of a review. `Conflict` if the project no longer has one of them.
    #[tracing::instrument(skip_all, fields(%decision))]
    pub fn decide_project_file(
        &self,
        ids: &[String],
        decision: Decision,
        context: &Context,
    ) -> Result<ProjectFileReview> {
        let project = ProjectContext::of(self, context)?;
        let (_, found) = read(&project)?;
        let keys = ids.iter().map(|id| found.items().find(|it| it.item.id == *id).map(|it| it.key.clone()));
        let Some(keys) = keys.collect::<Option<Vec<_>>>() else {
            let message = "The project's files have changed since they were reviewed. Nothing was decided.";
            return Err(Error::new(ErrorCode::Conflict, message));
        };
        Approvals::record(&project, &keys, decision)?;
        review(&project)
    }
}

fn read(project: &ProjectContext) -> Result<(Option<Sha>, ProjectSetup)> {
    project.repo()?;
    let commit = known_default_commit(project)?;
    let found = commit.as_ref().map(|commit| ProjectSetup::read(project, commit, IfMissing::Fetch)).transpose()?;
    let found = found.unwrap_or_default();
    found.broken.clone().map_or(Ok((commit, found)), Err)
}

fn review(project: &ProjectContext) -> Result<ProjectFileReview> {
    let (commit, found) = read(project)?;
    let items = found.items().map(|approvable| approvable.item.clone()).collect();
    Ok(ProjectFileReview { sha: commit.map(|commit| commit.to_string()), items, warnings: found.warnings })
}
