//! The settings that apply before sending, with the approved parts of the last fetched `t3.json`.

use super::file_items::file_layer;
use crate::{
    Error, JsonObject, Kickoff, Result,
    project::{
        BranchName, CommitFolder, IfMissing, Project, ProjectContext, ProjectFile, known_default_commit, remote_name,
    },
    protocol::{Draft, Strategy},
    settings::{Context, ProjectLayers, Source},
};

/// The layer that the last fetched default commit gives. A broken file gives none: the remote may have fixed it by now.
fn known_file_layer(project: &ProjectContext) -> Result<JsonObject> {
    let Some(commit) = known_default_commit(project)? else { return Ok(JsonObject::new()) };
    let folder = CommitFolder::of(project, &commit, IfMissing::Fail);
    ProjectFile::read(&folder).map_or_else(|_| Ok(JsonObject::new()), |file| file_layer(&folder, &file))
}

/// What the settings need to know of the project that a call names.
pub(crate) fn project_layers(kickoff: &Kickoff, context: &Context) -> Result<ProjectLayers> {
    let Some(project) = context.project.as_deref().map(|folder| Project::open(kickoff, folder)).transpose()? else {
        return Ok(ProjectLayers::default());
    };
    let layers = project.location.layers();
    // A bad setting must not stand in the way of the call that corrects it.
    let project = ProjectContext::new(kickoff, project, context.layers.as_ref());
    let Ok(project) = project else { return Ok(layers) };
    Ok(ProjectLayers {
        project_file: known_file_layer(&project)?,
        steps_from_above: steps_from_above(&project),
        ..layers
    })
}

/// The user's `setup` and `teardown` that a subfolder takes from above: none from beyond the nearest folder with any setup.
fn steps_from_above(project: &ProjectContext) -> JsonObject {
    let (own, mut found) = (project.location.subfolder.as_path(), JsonObject::new());
    let commit = own.parent().and_then(|_| known_default_commit(project).ok()?);
    for path in own.ancestors() {
        let steps = |key| project.own_steps(key, path).ok().flatten();
        for key in ["setup", "teardown"].into_iter().filter(|_| path != own) {
            if let Some(steps) = steps(key) {
                found.entry(key).or_insert_with(|| serde_json::json!(steps));
            }
        }
        let file = |commit| {
            ProjectFile::read(&CommitFolder::of(project, commit, IfMissing::Fail).upwards().find(|it| it.path == path)?)
                .ok()
        };
        if steps("setup").is_some() || commit.as_ref().and_then(file).is_some_and(|file| file.setup.is_some()) {
            break;
        }
    }
    found
}

/// Where a draft would work, and which layer says so.
pub(crate) fn resolve_strategy(project: &ProjectContext, draft: Option<&Draft>) -> Result<(Strategy, Source)> {
    let mut setting = project.setting_with("workspaceStrategy", JsonObject::new(), draft)?;
    if setting.source == Source::Default {
        setting = project.setting_with("workspaceStrategy", known_file_layer(project)?, draft)?;
    }
    let mut strategy: Strategy = serde_json::from_value(setting.value).map_err(Error::invalid)?;
    if let (Strategy::ExistingBranch { branch }, Ok(repo), Ok(remote)) =
        (&mut strategy, project.repo(), remote_name(project))
        && let Some(short) = branch.strip_prefix(&format!("{remote}/"))
        && BranchName::new(&*branch).tip(repo).is_none()
    {
        // People call the remote's branch `x` by the name `origin/x`.
        *branch = short.to_owned();
    }
    if !strategy.is_isolated() && draft.is_some_and(|draft| draft.branch.is_some()) {
        return Err(Error::invalid("Only a new worktree gets a branch. Kickoff leaves a shared checkout as it is."));
    }
    if matches!(strategy, Strategy::ExistingBranch { .. }) && draft.is_some_and(|draft| draft.branch.is_some()) {
        return Err(Error::invalid("A thread that goes on with an existing branch cannot also name a new one."));
    }
    Ok((strategy, setting.source))
}
