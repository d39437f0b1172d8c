//! Which value wins. Pure, so that a phone and an environment agree.

use super::{Draft, KeyDefinition, Scope, Source, keys, validate_branch};
use crate::{
    Error, Result,
    text::redact,
    wire::{Json, JsonObject, apply, input, record},
};

/// Values by scope. A layer that is passed with a call overrides the stored one key by key, and `null` hides a value.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct Layers {
    /// The project's values.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub project: Option<JsonObject>,
    /// The environment's values.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub environment: Option<JsonObject>,
    /// The device's values.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub device: Option<JsonObject>,
    /// The account's values.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub account: Option<JsonObject>,
}

impl Layers {
    /// Refuses the `project` and `environment` layers, which can name programs and so must not come from a client.
    pub fn validate_from_client(&self) -> Result<()> {
        match [Scope::Project, Scope::Environment].into_iter().find(|&scope| self.get(scope).is_some()) {
            None => Ok(()),
            Some(scope) => Err(Error::invalid(format!(
                "A client may send the `account` and `device` layers only. The `{scope}` layer can name programs."
            ))),
        }
    }

    /// Puts the values of `passed` over these. A `null` takes the value away.
    pub(super) fn overlay(&mut self, passed: &Self) {
        for scope in Scope::ALL {
            for (key, value) in passed.get(scope).into_iter().flatten() {
                let layer = self.slot(scope).get_or_insert_default();
                if value.is_null() {
                    layer.remove(key)
                } else {
                    layer.insert(key.clone(), value.clone())
                };
            }
        }
    }

    fn value(&self, scope: Scope, key: &str) -> Option<&Json> {
        self.get(scope)?.get(key)
    }

    fn get(&self, scope: Scope) -> Option<&JsonObject> {
        match scope {
            Scope::Project => self.project.as_ref(),
            Scope::Environment => self.environment.as_ref(),
            Scope::Device => self.device.as_ref(),
            Scope::Account => self.account.as_ref(),
        }
    }

    pub(super) fn slot(&mut self, scope: Scope) -> &mut Option<JsonObject> {
        match scope {
            Scope::Project => &mut self.project,
            Scope::Environment => &mut self.environment,
            Scope::Device => &mut self.device,
            Scope::Account => &mut self.account,
        }
    }
}

/// All that an environment resolves settings from.
#[apply(record!)]
#[derive(Default)]
#[serde(default)]
pub struct SettingsView {
    /// The stored values.
    pub layers: Layers,
    /// What `t3.json` gives, less what the user has not approved.
    pub project_file: JsonObject,
    /// The defaults that depend on the environment.
    pub defaults: JsonObject,
    /// The host's own keys.
    pub host_keys: Vec<KeyDefinition>,
}

/// A key's winning value, and where it came from.
#[apply(record!)]
pub struct Setting {
    /// Its name.
    pub key: String,
    /// The value, or `null` if there is none.
    pub value: Json,
    /// The layer that gave it.
    pub source: Source,
    /// The values that it hides, highest first.
    pub overrides: Vec<Overridden>,
    /// Where the key may be stored.
    pub scopes: Vec<Scope>,
}

/// A value that a higher layer hides.
#[apply(record!)]
pub struct Overridden {
    /// The layer that has it.
    pub source: Source,
    /// The value.
    pub value: Json,
}

impl SettingsView {
    /// Resolves every key, with the caller's own `layers` over the view's and `draft` above all.
    pub fn resolve(&self, layers: Option<&Layers>, draft: Option<&Draft>) -> Result<Vec<Setting>> {
        let keys = self.keys_for(layers)?;
        keys.iter().map(|key| self.winner(key, layers, draft)).collect()
    }

    /// Resolves one key.
    pub fn resolve_key(&self, key: &str, layers: Option<&Layers>, draft: Option<&Draft>) -> Result<Setting> {
        self.winner(keys::find(&self.keys_for(layers)?, key)?, layers, draft)
    }

    /// The keys, once `layers` is known to have no other. Stored layers may: a newer Kickoff wrote them.
    fn keys_for(&self, layers: Option<&Layers>) -> Result<Vec<keys::Key<'_>>> {
        let keys = keys::all(&self.host_keys);
        for scope in Scope::ALL {
            for name in layers.and_then(|layers| layers.get(scope)).into_iter().flat_map(JsonObject::keys) {
                keys::find(&keys, name)?.validate_scope(scope)?;
            }
        }
        Ok(keys)
    }

    fn winner(&self, key: &keys::Key, layers: Option<&Layers>, draft: Option<&Draft>) -> Result<Setting> {
        let mut found = Vec::new();
        if let Some(draft) = draft.filter(|_| key.name == "workspaceStrategy") {
            draft.branch.as_deref().map(validate_branch).transpose()?;
            if let Some(strategy) = &draft.strategy {
                strategy.validate()?;
                let value = serde_json::to_value(strategy).map_err(Error::invalid)?;
                found.push(Overridden { source: Source::Draft, value });
            }
        }
        let scoped = Scope::ALL.into_iter().filter(|scope| key.scopes.contains(scope)).map(|scope| {
            (
                scope.into(),
                layers.and_then(|layers| layers.value(scope, key.name)).or(self.layers.value(scope, key.name)),
            )
        });
        for (source, value) in scoped.chain([(Source::ProjectFile, self.project_file.get(key.name))]) {
            if let Some(value) = value.filter(|value| !value.is_null()) {
                key.validate(value, source)?;
                found.push(Overridden { source, value: value.clone() });
            }
        }
        let value = self.defaults.get(key.name).unwrap_or(&key.default).clone();
        found.push(Overridden { source: Source::Default, value });
        let Overridden { source, value } = found.remove(0);
        Ok(Setting { key: key.name.to_owned(), value, source, overrides: found, scopes: key.scopes.to_vec() })
    }

    /// Drops secret and unknown keys, and the credentials in URLs.
    pub(super) fn without_secrets(mut self) -> Self {
        let keys = keys::all(&self.host_keys);
        let clean = |layer: &mut JsonObject| {
            layer.retain(|name, _| keys::find(&keys, name).is_ok_and(|key| !key.secret));
            // A prompt is the user's own prose, and must reach the composer as it was written.
            layer.iter_mut().filter(|(name, _)| *name != "kickoffPrompt").for_each(|(_, value)| redact_all(value));
        };
        for scope in Scope::ALL {
            self.layers.slot(scope).iter_mut().for_each(clean);
        }
        clean(&mut self.project_file);
        for key in self.host_keys.iter_mut().filter(|key| key.secret == Some(true)) {
            key.default_value = Json::Null;
        }
        self
    }
}

fn redact_all(value: &mut Json) {
    match value {
        Json::String(text) => *text = redact(text).into_owned(),
        Json::Array(items) => items.iter_mut().for_each(redact_all),
        Json::Object(fields) => fields.values_mut().for_each(redact_all),
        _ => {}
    }
}
