//! A project with its settings resolved: what every operation on it starts from.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use super::{Project, ProjectLocation, ProjectSettings, workspace_root::root_outside};
use crate::{
    Error, JsonObject, Kickoff, Result,
    git::{Git, GitConfig, Repo},
    protocol::{Draft, Progress, Stage, StageStatus},
    settings::{Context, Layers, Setting, SettingsView, SetupStep, StoredScopes},
};

pub(crate) struct ProjectContext<'a> {
    pub kickoff: &'a Kickoff,
    pub location: ProjectLocation,
    /// Without `t3.json`, which differs from commit to commit.
    pub settings: ProjectSettings,
    pub git: Git,
    repo: Result<Repo>,
    view: SettingsView,
    layers: Option<&'a Layers>,
    git_config: OnceLock<Result<GitConfig>>,
}

impl<'a> ProjectContext<'a> {
    pub fn new(kickoff: &'a Kickoff, project: Project, layers: Option<&'a Layers>) -> Result<Self> {
        let Project { location, repo } = project;
        let view = StoredScopes(kickoff).view(location.layers())?;
        let settings = ProjectSettings::resolve(&view, layers)?;
        let git = Git {
            binary: settings.git_binary.clone(),
            launcher: kickoff.launcher(&settings.env),
            network_silence: Duration::from_millis(settings.network_silence_ms),
            checkout_silence: Duration::from_millis(settings.checkout_silence_ms),
            declared_hooks: Default::default(),
        };
        Ok(Self { kickoff, location, settings, git, repo, view, layers, git_config: OnceLock::new() })
    }

    /// For a call that must name a project.
    pub fn of(kickoff: &'a Kickoff, context: &'a Context) -> Result<Self> {
        let folder = context.project.as_ref().ok_or_else(|| Error::invalid("This call needs a project."))?;
        Self::new(kickoff, Project::open(kickoff, folder)?, context.layers.as_ref())
    }

    /// For the project that a record names.
    pub fn reopen(kickoff: &'a Kickoff, location: &ProjectLocation, layers: Option<&'a Layers>) -> Result<Self> {
        Self::new(kickoff, Project::reopen(kickoff, location), layers)
    }

    /// The same project and layers, as a call would name them.
    pub fn to_context(&self) -> Context {
        Context { project: Some(self.location.folder.clone()), layers: self.layers.cloned() }
    }

    pub fn repo(&self) -> Result<&Repo> {
        self.repo.as_ref().map_err(Error::clone)
    }

    /// git's own config. Asking for it is also what checks git's version.
    pub fn git_config(&self) -> Result<&GitConfig> {
        self.git_config.get_or_init(|| self.git.config(self.repo()?)).as_ref().map_err(Error::clone)
    }

    /// A git whose processes a retry can find by `tag`.
    pub fn git_tagged(&self, tag: &str) -> Git {
        let mut git = self.git.clone();
        git.launcher.tag = Some(tag.to_owned());
        git
    }

    /// The user's own `setup` or `teardown` for the project's folder, or for a `folder` above it.
    pub fn own_steps(&self, key: &str, folder: &Path) -> Result<Option<Vec<SetupStep>>> {
        let setting = if folder == self.location.subfolder {
            self.view.resolve_key(key, self.layers, None)?
        } else {
            StoredScopes(self.kickoff).view(self.location.at(folder).layers())?.resolve_key(key, None, None)?
        };
        (!setting.value.is_null()).then(|| SetupStep::list(key, &setting.value)).transpose()
    }

    /// One setting, with a commit's `t3.json` beneath it and a draft above it.
    pub fn setting_with(&self, key: &str, project_file: JsonObject, draft: Option<&Draft>) -> Result<Setting> {
        SettingsView { project_file, ..self.view.clone() }.resolve_key(key, self.layers, draft)
    }

    /// The folder for new worktrees, which may not exist yet.
    pub fn workspace_root(&self) -> Result<PathBuf> {
        root_outside(&self.settings.workspace_root, self.repo().ok())
    }

    pub fn report(&self, stage: Stage, status: StageStatus, percent: Option<u32>, line: Option<String>) {
        if let Some(listener) = &self.kickoff.control.on_progress {
            listener(Progress { stage, status, percent, line });
        }
    }

    /// Reports a stage around `work`, which is given a way to report percentages.
    pub fn stage<T>(&self, stage: Stage, work: impl FnOnce(&mut dyn FnMut(u32)) -> Result<T>) -> Result<T> {
        self.report(stage, StageStatus::Running, None, None);
        let mut last = None;
        let outcome = work(&mut |percent| {
            if last.replace(percent) != Some(percent) {
                self.report(stage, StageStatus::Running, Some(percent), None);
            }
        });
        match outcome {
            Ok(_) => self.report(stage, StageStatus::Done, Some(100), None),
            Err(_) => self.report(stage, StageStatus::Failed, None, None),
        }
        outcome.map_err(|error| error.with("stage", stage.to_string()))
    }

    pub fn skip(&self, stage: Stage) {
        self.report(stage, StageStatus::Skipped, None, None);
    }
}
