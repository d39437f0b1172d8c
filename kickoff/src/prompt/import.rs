//! Finding the kickoff prompt that another tool has, and making it the live text.

use std::{collections::HashSet, path::PathBuf};

use super::{AuditAction, AuditEntry, PromptState, PromptText, VersionSource, parse_file};
use crate::{
    Kickoff, Result,
    settings::Context,
    wire::{apply, input, record},
};

/// Where [`find_files`] looks.
#[apply(input!)]
#[derive(Default)]
#[serde(default)]
pub struct PromptPlaces {
    /// The user's home folder.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub home: Option<PathBuf>,
    /// `CLAUDE_CONFIG_DIR`, in place of `~/.claude`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub claude_dir: Option<PathBuf>,
    /// `CODEX_HOME`, in place of `~/.codex`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub codex_dir: Option<PathBuf>,
    /// A project's folder.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub project: Option<PathBuf>,
}

/// A kickoff prompt that another tool has.
#[apply(record!)]
pub struct PromptFile {
    /// Where it is.
    pub path: PathBuf,
    /// Whether it is the project's. Whoever can push writes such a file, so import it only if the user names it.
    pub in_project: bool,
}

/// The answer to an import.
#[apply(record!)]
pub struct PromptImport {
    /// What was read.
    #[serde(flatten)]
    pub imported: PromptText,
    /// The prompt now.
    pub prompt: PromptState,
}

/// The files called `kickoff` that exist, the user's own first.
pub fn find_files(places: &PromptPlaces) -> Vec<PromptFile> {
    const SKILL: &str = "skills/kickoff/SKILL.md";
    const COMMAND: &str = "commands/kickoff.md";
    const PROMPT: &str = "prompts/kickoff.prompt.md";
    let within = |root: &Option<PathBuf>, folder: &str| root.as_ref().map(|root| root.join(folder));
    let (home, project) = (&places.home, &places.project);
    let folders = [
        (false, places.claude_dir.clone().or(within(home, ".claude")), &[COMMAND, SKILL][..]),
        (false, places.codex_dir.clone().or(within(home, ".codex")), &["prompts/kickoff.md", SKILL]),
        (false, within(home, ".agents"), &[SKILL]),
        (false, within(home, ".config/Code/User"), &[PROMPT]),
        (false, within(home, "Library/Application Support/Code/User"), &[PROMPT]),
        (false, within(home, "AppData/Roaming/Code/User"), &[PROMPT]),
        (true, within(project, ".claude"), &[COMMAND, SKILL]),
        (true, within(project, ".agents"), &[SKILL]),
        (true, within(project, ".github"), &[PROMPT]),
    ];
    let mut seen = HashSet::new();
    folders
        .iter()
        .flat_map(|(in_project, folder, names)| {
            names.iter().filter_map(|name| Some(PromptFile { path: within(folder, name)?, in_project: *in_project }))
        })
        .filter(|file| file.path.is_file() && seen.insert(file.path.canonicalize().ok()))
        .collect()
}

impl Kickoff {
    /// Makes the prompt in a prompt file's `content` the live text. The text that it replaces stays in history.
    #[tracing::instrument(skip_all)]
    pub fn import_prompt(&self, content: &str, context: &Context) -> Result<PromptImport> {
        let imported = parse_file(content)?;
        let project = self.prompt_override(context)?;
        let prompt = self.update_prompt(|prompt| {
            let saved = prompt.save(imported.text.clone(), VersionSource::User);
            Ok(saved.then(|| AuditEntry::by_user(AuditAction::Imported, prompt)).into_iter().collect())
        })?;
        Ok(PromptImport { imported, prompt: prompt.into_state(project) })
    }
}
