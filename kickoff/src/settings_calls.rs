//! The calls that read and write settings. They join the stored scopes with what a project's own files give.

#[cfg(feature = "workspace")]
use crate::trust::project_layers;
use crate::{
    Kickoff, Result,
    settings::{
        AccountSnapshot, Context, Layers, Scope, Setting, SettingChange, SettingWritten, SettingsView, StoredScopes,
        StoredSetting,
    },
};

impl Kickoff {
    pub(crate) fn settings_view(&self, context: &Context) -> Result<SettingsView> {
        StoredScopes(self).view(project_layers(self, context)?)
    }

    /// Every setting, with its source.
    pub fn settings(&self, context: &Context) -> Result<Vec<Setting>> {
        self.settings_view(context)?.resolve(context.layers.as_ref(), None)
    }

    /// One setting, with its source.
    pub fn setting(&self, key: &str, context: &Context) -> Result<Setting> {
        self.settings_view(context)?.resolve_key(key, context.layers.as_ref(), None)
    }

    /// Validates and durably stores one value.
    #[tracing::instrument(skip_all, fields(key = change.key, scope = %change.scope))]
    pub fn change_setting(&self, change: &SettingChange, context: &Context) -> Result<SettingWritten> {
        #[cfg(feature = "workspace")]
        if let ("workspaceRoot", Some(crate::Json::String(root)), Some(folder)) =
            (change.key.as_str(), &change.value, &context.project)
        {
            crate::project::validate_workspace_root(root, folder)?;
        }
        #[cfg(feature = "workspace")]
        if let (Scope::Project, Some(folder)) = (change.scope, &context.project) {
            crate::project::Project::open(self, folder)?.location.remember(self);
        }
        StoredScopes(self).change(change, project_layers(self, context)?, context)
    }

    /// What one scope holds, with the revisions that a write may expect.
    pub fn stored_settings(&self, scope: Scope, context: &Context) -> Result<Vec<StoredSetting>> {
        StoredScopes(self).values(scope, &project_layers(self, context)?)
    }

    /// A view without secrets, from which a client resolves the same answers.
    pub fn export_settings(&self, context: &Context) -> Result<SettingsView> {
        StoredScopes(self).export(project_layers(self, context)?, context)
    }

    /// What a client passes with its calls to an environment: its device's and account's values.
    ///
    /// Only Kickoff's own keys are among them, since an environment refuses a key that it does not know.
    pub fn client_layers(&self) -> Result<Layers> {
        StoredScopes(self).client_layers()
    }

    /// The account's settings, for another replica to merge.
    pub fn export_account(&self) -> Result<AccountSnapshot> {
        StoredScopes(self).export_account()
    }

    /// Merges another replica's account settings key by key: the later write wins, in any order of merging.
    pub fn merge_account(&self, theirs: &AccountSnapshot) -> Result<AccountSnapshot> {
        StoredScopes(self).merge_account(theirs)
    }
}

#[cfg(not(feature = "workspace"))]
fn project_layers(_: &Kickoff, context: &Context) -> Result<crate::settings::ProjectLayers> {
    match context.project {
        Some(_) => Err(crate::Error::invalid("Only an environment knows projects. Resolve the view that it exports.")),
        None => Ok(Default::default()),
    }
}
