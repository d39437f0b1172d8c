//! Settings in layers: which keys exist, which value wins, and where it is stored.

pub(crate) mod draft;
mod keys;
mod resolve;
mod stored;
mod typed;

use std::path::PathBuf;

#[cfg(feature = "workspace")]
pub(crate) use self::keys::PREFERRED_SHELL;
pub(crate) use self::{
    draft::{Draft, Strategy, validate_branch},
    keys::validate_host_keys,
    stored::{ProjectLayers, ScopeFile, StoredScopes},
};
pub use self::{
    keys::{KeyDefinition, SetupStep, Submodules},
    resolve::{Layers, Overridden, Setting, SettingsView},
    stored::{AccountSnapshot, SettingChange, SettingWritten, StoredSetting},
};
use crate::wire::{apply, display_as_json_name, fixed_names, input, names};

/// A place where a setting can be stored.
#[apply(fixed_names!)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    /// One project on this environment.
    Project,
    /// The machine that holds the repositories.
    Environment,
    /// One client.
    Device,
    /// The user, on every replica. No other scope syncs.
    Account,
}

/// Where a value came from. Earlier sources win.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// This one draft.
    Draft,
    /// The project's settings.
    Project,
    /// The environment's settings.
    Environment,
    /// The device's settings.
    Device,
    /// The account's settings.
    Account,
    /// The checked-in `t3.json`.
    ProjectFile,
    /// Nobody set it.
    Default,
}
display_as_json_name!(Scope, Source);

impl Scope {
    /// Highest first.
    const ALL: [Self; 4] = [Self::Project, Self::Environment, Self::Device, Self::Account];
}

impl From<Scope> for Source {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Project => Self::Project,
            Scope::Environment => Self::Environment,
            Scope::Device => Self::Device,
            Scope::Account => Self::Account,
        }
    }
}

/// Whose settings a call goes by.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct Context {
    /// The project's folder, if the call is about one.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub project: Option<PathBuf>,
    /// Settings that the host or client stores itself.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub layers: Option<Layers>,
}

impl Context {
    /// The stored settings, as they apply to `project`.
    pub fn project(project: impl Into<PathBuf>) -> Self {
        Self { project: Some(project.into()), layers: None }
    }
}
