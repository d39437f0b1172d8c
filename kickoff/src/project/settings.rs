//! A project's resolved settings, as typed values.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{
    Error, JsonObject, Result,
    settings::{Layers, SettingsView},
};

/// The settings that workspaces go by.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProjectSettings {
    pub branch_prefix: String,
    pub workspace_root: String,
    pub remote: Option<String>,
    pub default_branch: Option<String>,
    pub include: Option<Vec<String>>,
    pub git_binary: String,
    pub shell: Vec<String>,
    pub env: BTreeMap<String, Option<String>>,
    pub network_silence_ms: u64,
    pub checkout_silence_ms: u64,
    pub setup_timeout_ms: u64,
    pub spare_count: usize,
    pub spare_max_age_ms: i64,
    pub fetch_ahead: bool,
    pub draft_idle_ms: u64,
    pub retention_ms: u64,
    pub disposable: Vec<String>,
}

impl ProjectSettings {
    pub(super) fn resolve(view: &SettingsView, layers: Option<&Layers>) -> Result<Self> {
        let values = view.resolve(layers, None)?.into_iter().map(|setting| (setting.key, setting.value));
        serde_json::from_value(values.collect::<JsonObject>().into()).map_err(Error::invalid)
    }
}
