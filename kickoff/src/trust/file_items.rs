//! The parts of a `t3.json` that apply only once approved.

use serde_json::json;

use super::{Approvable, Approvals, ItemSource};
use crate::{
    JsonObject, Result,
    project::{CommitFolder, Mode, PROJECT_FILE, ProjectFile},
    protocol::{ProjectFileItemKind, Strategy},
};

pub(crate) fn file_items(folder: &CommitFolder, file: &ProjectFile) -> Result<Vec<Approvable>> {
    use ProjectFileItemKind::{KickoffPrompt, LocalDefault, Setup};
    let parts = [
        file.setup.as_ref().map(|step| (Setup, step.command.as_str())),
        file.prompt.as_deref().map(|prompt| (KickoffPrompt, prompt)),
        (file.mode == Some(Mode::Local)).then_some((LocalDefault, "local")),
    ];
    let source = ItemSource { folder: folder.path, files: &folder.display(PROJECT_FILE), suggested_by: None };
    let look_up = |(kind, content): (_, &str)| Approvals::look_up(folder.project, &source, kind, content.to_owned());
    parts.into_iter().flatten().map(look_up).collect()
}

/// The file as a layer of settings, less what is not approved.
pub(crate) fn file_layer(folder: &CommitFolder, file: &ProjectFile) -> Result<JsonObject> {
    let harmless = [
        file.submodules.map(|mode| ("submodules", json!(mode))),
        (file.mode == Some(Mode::Worktree)).then(|| ("workspaceStrategy", json!(Strategy::FreshWorktree))),
    ];
    let approved = file_items(folder, file)?.into_iter().filter(Approvable::is_approved);
    let approved = approved.map(|approved| match approved.item.kind {
        ProjectFileItemKind::Setup => ("setup", json!([file.setup])),
        ProjectFileItemKind::KickoffPrompt => ("kickoffPrompt", json!(file.prompt)),
        _ => ("workspaceStrategy", json!(Strategy::CurrentCheckout)),
    });
    Ok(harmless.into_iter().flatten().chain(approved).map(|(key, value)| (key.to_owned(), value)).collect())
}
