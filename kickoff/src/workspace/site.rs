//! A project with its settings resolved: what every operation on it starts from.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use serde::Deserialize;

use super::project::Project;
use crate::{
    Error, ErrorCode, JsonObject, Kickoff, Result,
    git::{Git, GitConfig, Repo},
    process::Launcher,
    protocol::{Draft, Progress, Stage, StageStatus, Strategy},
    settings::{Context, Layers, ProjectLayers, SettingsView, SetupStep, Source, Submodules},
};

/// The settings that workspaces go by.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Config {
    pub branch_prefix: String,
    workspace_root: String,
    pub remote: Option<String>,
    pub default_branch: Option<String>,
    pub setup: Option<Vec<SetupStep>>,
    pub teardown: Option<Vec<SetupStep>>,
    pub submodules: Submodules,
    git_binary: String,
    pub shell: Vec<String>,
    pub env: BTreeMap<String, String>,
    network_silence_ms: u64,
    checkout_silence_ms: u64,
    pub setup_timeout_ms: u64,
    pub spare_count: usize,
    pub spare_max_age_ms: i64,
    pub retention_ms: u64,
    pub disposable: Vec<String>,
}

impl Config {
    fn resolve(view: &SettingsView, layers: Option<&Layers>) -> Result<Self> {
        let values = view.resolve(layers, None)?.into_iter().map(|setting| (setting.key, setting.value));
        serde_json::from_value(values.collect::<JsonObject>().into()).map_err(Error::invalid)
    }
}

pub(super) struct Site<'a> {
    pub kickoff: &'a Kickoff,
    pub project: Project,
    /// Without `t3.json`, which differs from commit to commit.
    pub config: Config,
    pub git: Git,
    view: SettingsView,
    layers: Option<&'a Layers>,
    git_config: OnceLock<Result<GitConfig>>,
}

impl Kickoff {
    pub(super) fn site<'a>(&'a self, project: Project, layers: Option<&'a Layers>) -> Result<Site<'a>> {
        let view = self.view(ProjectLayers { id: Some(project.place.id()), ..ProjectLayers::default() })?;
        let config = Config::resolve(&view, layers)?;
        let git = Git {
            binary: config.git_binary.clone(),
            launcher: Launcher {
                variables: config.env.clone(),
                cancel: self.control.cancel.clone(),
                ..Launcher::default()
            },
            network_silence: Duration::from_millis(config.network_silence_ms),
            checkout_silence: Duration::from_millis(config.checkout_silence_ms),
        };
        Ok(Site { kickoff: self, project, config, git, view, layers, git_config: OnceLock::new() })
    }

    /// The site of a call that must name a project.
    pub(super) fn site_of<'a>(&'a self, context: &'a Context) -> Result<Site<'a>> {
        let project = context.project.as_ref().ok_or_else(|| Error::invalid("This call needs a project."))?;
        self.site(Project::open(project)?, context.layers.as_ref())
    }

    pub(crate) fn project_layers(&self, context: &Context) -> Result<ProjectLayers> {
        let Some(project) = context.project.as_deref().map(Project::open).transpose()? else {
            return Ok(ProjectLayers::default());
        };
        let id = Some(project.place.id());
        // A bad setting must not stand in the way of the call that mends it.
        let site = self.site(project, context.layers.as_ref());
        let project_file = site.map_or_else(|_| Ok(JsonObject::new()), |site| site.known_file_layer())?;
        Ok(ProjectLayers { id, project_file })
    }
}

impl Site<'_> {
    pub fn repo(&self) -> Result<&Repo> {
        self.project.repo()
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

    /// The settings with one commit's `t3.json` beneath them.
    pub fn config_over(&self, project_file: JsonObject) -> Result<Config> {
        Config::resolve(&SettingsView { project_file, ..self.view.clone() }, self.layers)
    }

    /// Where a draft would work, and which layer says so.
    pub fn strategy(&self, draft: Option<&Draft>) -> Result<(Strategy, Source)> {
        let view = SettingsView { project_file: self.known_file_layer()?, ..self.view.clone() };
        let setting = view.resolve_key("workspaceStrategy", self.layers, draft)?;
        let strategy: Strategy = serde_json::from_value(setting.value).map_err(Error::invalid)?;
        if !strategy.is_isolated() && draft.is_some_and(|draft| draft.branch.is_some()) {
            return Err(Error::invalid(
                "Only a new worktree gets a branch. Kickoff leaves a shared checkout as it is.",
            ));
        }
        Ok((strategy, setting.source))
    }

    /// The folder for new worktrees, which may not exist yet.
    pub fn workspace_root(&self) -> Result<PathBuf> {
        root_outside(&self.config.workspace_root, &self.project)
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

/// Refuses a `workspaceRoot` inside `project`, if that is a repository: the command's project may be any folder.
pub(crate) fn validate_root(root: &str, project: &Path) -> Result<()> {
    root_outside(root, &Project::open(project)?).map(drop)
}

fn root_outside(setting: &str, project: &Project) -> Result<PathBuf> {
    let given = match Path::new(setting).strip_prefix("~") {
        Ok(rest) => std::env::home_dir().ok_or_else(|| Error::invalid("`~` has no meaning here."))?.join(rest),
        Err(_) => std::path::absolute(setting).map_err(Error::invalid)?,
    };
    // Part by part, since the end may not exist yet while a link or `..` before it leads into the project.
    let mut root = PathBuf::new();
    for part in given.components() {
        if part == Component::ParentDir {
            root.pop();
        } else {
            root.push(part);
            if let Some(real) = dunce::canonicalize(&root).ok().filter(|_| root.has_root()) {
                root = real;
            }
        }
    }
    let Ok(repo) = project.repo() else { return Ok(root) };
    let main_checkout = repo.common_dir.parent().filter(|_| repo.common_dir.ends_with(".git"));
    match [Some(repo.root()), Some(&repo.common_dir), main_checkout]
        .into_iter()
        .flatten()
        .find(|own| root.starts_with(own))
    {
        None => Ok(root),
        Some(own) => {
            let (root, own) = (root.display(), own.display());
            let message = format!(
                "Worktrees would go in {root}, inside the project at {own}. Set `workspaceRoot` to a folder outside it."
            );
            Err(Error::new(ErrorCode::InvalidInput, message).with("key", "workspaceRoot"))
        }
    }
}
