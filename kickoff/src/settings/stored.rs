//! The settings that Kickoff stores: one file for each scope.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Context, Layers, Scope, Setting, SettingsView, Source, keys};
use crate::{
    Error, ErrorCode, Kickoff, Result, stamp,
    store::{Store, Version},
    wire::{Json, JsonObject, apply, fixed_record, input, record},
};

/// A write to one key in one scope.
#[apply(input!)]
pub struct SettingChange {
    /// The key.
    pub key: String,
    /// Where to store it.
    pub scope: Scope,
    /// The new value. None unsets the key.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub value: Option<Json>,
    /// Fail with `Conflict` unless the key is at this revision in this scope. A key never written is at 0.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub expected_revision: Option<i64>,
}

impl SettingChange {
    /// Stores `value`.
    pub fn set(key: impl Into<String>, value: impl Into<Json>, scope: Scope) -> Self {
        Self { value: Some(value.into()), ..Self::unset(key, scope) }
    }

    /// Removes the scope's value.
    pub fn unset(key: impl Into<String>, scope: Scope) -> Self {
        Self { key: key.into(), scope, value: None, expected_revision: None }
    }
}

/// The answer to a write, which is durable by now.
#[apply(record!)]
pub struct SettingWritten {
    /// The key.
    pub key: String,
    /// The scope that was written.
    pub scope: Scope,
    /// What the scope holds now; `null` if unset.
    pub value: Json,
    /// The key's new revision in that scope.
    pub revision: i64,
    /// Whether a higher scope hides the value.
    pub masked: bool,
    /// The key as it now resolves.
    pub resolved: Setting,
}

/// What one scope holds for one key.
#[apply(fixed_record!)]
pub struct StoredSetting {
    /// The key.
    pub key: String,
    /// The value; `null` once it has been unset.
    pub value: Json,
    /// When it was written. It rises with every write, whatever the clock does.
    pub revision: i64,
}

/// One replica's account settings, for another to merge.
#[apply(fixed_record!)]
pub struct AccountSnapshot {
    /// Every key that was ever written.
    pub settings: Vec<StoredSetting>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ScopeFile {
    version: Version,
    values: JsonObject,
    /// An unset key keeps its revision, so that an older replica cannot bring it back.
    revisions: BTreeMap<String, i64>,
}

impl ScopeFile {
    fn get(&self, key: &str) -> StoredSetting {
        let value = self.values.get(key).cloned().unwrap_or_default();
        StoredSetting { key: key.to_owned(), value, revision: self.revisions.get(key).copied().unwrap_or(0) }
    }

    fn put(&mut self, StoredSetting { key, value, revision }: StoredSetting) {
        self.revisions.insert(key.clone(), revision);
        match value {
            Json::Null => self.values.remove(&key),
            value => self.values.insert(key, value),
        };
    }

    fn all(&self) -> Vec<StoredSetting> {
        let keys: std::collections::BTreeSet<_> = self.values.keys().chain(self.revisions.keys()).collect();
        keys.into_iter().map(|key| self.get(key)).collect()
    }
}

/// A subfolder never works in the current checkout because a folder above does. Setup and teardown come together, from
/// the nearest folder that has any setup, which may be a `t3.json`'s.
const NOT_INHERITED: [&str; 3] = ["workspaceStrategy", "setup", "teardown"];

/// What the settings need to know of a project.
#[derive(Default)]
pub(crate) struct ProjectLayers {
    /// Names its files in the state directory.
    pub id: Option<String>,
    /// The same for the folders above it, nearest first.
    pub parents: Vec<String>,
    /// The `setup` and `teardown` of a folder above, where they apply.
    pub steps_from_above: JsonObject,
    pub project_file: JsonObject,
}

/// The stored scopes of one state directory.
pub(crate) struct StoredScopes<'a>(pub &'a Kickoff);

impl StoredScopes<'_> {
    /// Validates and durably stores one value.
    pub fn change(&self, change: &SettingChange, project: ProjectLayers, context: &Context) -> Result<SettingWritten> {
        let SettingChange { key, scope, expected_revision, .. } = change.clone();
        let value = change.value.clone().unwrap_or_default();
        let keys = keys::all(&self.0.host_keys);
        let definition = keys::find(&keys, &key)?;
        definition.validate_scope(scope)?;
        if !value.is_null() {
            definition.validate(&value, scope)?;
        }
        let store = self.scope_store(scope, project.id.as_deref())?;

        // Resolved first, so that a write is never both stored and reported as failed.
        let (parents, mut view) = (project.parents.clone(), self.view(project)?);
        let layer = view.layers.slot(scope).get_or_insert_default();
        layer.insert(key.clone(), value.clone());
        if scope == Scope::Project {
            self.inherit(layer, &parents)?;
        }
        let resolved = view.resolve_key(&key, context.layers.as_ref(), None)?;

        let revision = store.update(|file| {
            let current = file.get(&key).revision;
            if expected_revision.is_some_and(|expected| expected != current) {
                let message = format!("`{key}` has changed in the {scope} scope since it was read.");
                return Err(Error::new(ErrorCode::Conflict, message).with("revision", current));
            }
            let revision = stamp::after(current);
            file.put(StoredSetting { key: key.clone(), value: value.clone(), revision });
            Ok(revision)
        })?;
        Ok(SettingWritten { key, scope, value, revision, masked: resolved.source < Source::from(scope), resolved })
    }

    /// What one scope holds, with the revisions that a write may expect.
    pub fn values(&self, scope: Scope, project: &ProjectLayers) -> Result<Vec<StoredSetting>> {
        Ok(self.scope_store(scope, project.id.as_deref())?.read()?.all())
    }

    /// A view without secrets, from which a client resolves the same answers.
    pub fn export(&self, project: ProjectLayers, context: &Context) -> Result<SettingsView> {
        let mut view = self.view(project)?;
        view.resolve(context.layers.as_ref(), None)?;
        context.layers.iter().for_each(|passed| view.layers.overlay(passed));
        Ok(view.without_secrets())
    }

    /// What a client passes with its calls to an environment: its device's and account's values.
    pub fn client_layers(&self) -> Result<Layers> {
        let keys = keys::all(&[]);
        let layer = |scope| {
            let mut values = self.scope_store(scope, None)?.read()?.values;
            values.retain(|name, _| keys.iter().any(|key| key.name == name && key.scopes.contains(&scope)));
            Ok::<_, Error>(Some(values))
        };
        Ok(Layers { device: layer(Scope::Device)?, account: layer(Scope::Account)?, ..Layers::default() })
    }

    /// The account's settings, for another replica to merge.
    pub fn export_account(&self) -> Result<AccountSnapshot> {
        Ok(AccountSnapshot { settings: self.scope_store(Scope::Account, None)?.read()?.all() })
    }

    /// Merges another replica's account settings key by key: the later write wins, in any order of merging.
    pub fn merge_account(&self, theirs: &AccountSnapshot) -> Result<AccountSnapshot> {
        let keys = keys::all(&self.0.host_keys);
        for setting in &theirs.settings {
            keys::validate_size(&setting.value)?;
            // A key that only the other replica knows is carried along.
            if let Ok(key) = keys::find(&keys, &setting.key) {
                key.validate_scope(Scope::Account)?;
                if !setting.value.is_null() {
                    key.validate(&setting.value, Scope::Account)?;
                }
            }
        }
        self.scope_store(Scope::Account, None)?.update(|file| {
            let rank =
                |setting: &StoredSetting| (setting.revision, !setting.value.is_null(), setting.value.to_string());
            for setting in &theirs.settings {
                if rank(setting) > rank(&file.get(&setting.key)) {
                    file.put(setting.clone());
                }
            }
            Ok(AccountSnapshot { settings: file.all() })
        })
    }

    pub fn view(&self, project: ProjectLayers) -> Result<SettingsView> {
        let root = self.0.home.join("worktrees").to_string_lossy().into();
        let mut view = SettingsView {
            project_file: project.project_file,
            defaults: JsonObject::from_iter([("workspaceRoot".to_owned(), root)]),
            host_keys: self.0.host_keys.to_vec(),
            ..SettingsView::default()
        };
        for scope in Scope::ALL.into_iter().filter(|&scope| scope != Scope::Project || project.id.is_some()) {
            *view.layers.slot(scope) = Some(self.scope_store(scope, project.id.as_deref())?.read()?.values);
        }
        if let Some(own) = &mut view.layers.project {
            self.inherit(own, &project.parents)?;
            for (key, steps) in project.steps_from_above {
                own.entry(key).or_insert(steps);
            }
        }
        Ok(view)
    }

    /// Gives a subfolder each value that it does not set from the nearest folder above that does.
    fn inherit(&self, own: &mut JsonObject, parents: &[String]) -> Result<()> {
        for parent in parents {
            for (key, value) in self.scope_store(Scope::Project, Some(parent))?.read()?.values {
                if !NOT_INHERITED.contains(&key.as_str()) && own.get(&key).is_none_or(Json::is_null) {
                    own.insert(key, value);
                }
            }
        }
        Ok(())
    }

    fn scope_store(&self, scope: Scope, project: Option<&str>) -> Result<Store<ScopeFile>> {
        let name = match (scope, project) {
            (Scope::Project, Some(id)) => format!("project-{id}"),
            (Scope::Project, None) => return Err(Error::invalid("The project scope needs a project.")),
            _ => scope.to_string(),
        };
        Ok(self.0.store("settings", &name))
    }
}
