//! Prompt files of other tools: Claude commands and skills, Codex prompts, and `.prompt.md`.

use std::{collections::HashSet, path::PathBuf, sync::LazyLock};

use regex_lite::Regex;

use super::{
    AuditAction, AuditEntry, MAX_PROMPT_BYTES, PromptState, VersionSource, reveal, validate_size, validate_text,
};
use crate::{
    Kickoff, Result,
    settings::Context,
    wire::{apply, input, record},
};

const MAX_PLACEHOLDERS: usize = 100;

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

/// The prompt in a prompt file.
#[apply(record!)]
pub struct PromptText {
    /// The file without its front matter and a closing `$ARGUMENTS`.
    pub text: String,
    /// What the other tool would have filled in or run. It stays in the text as it is.
    pub placeholders: Vec<String>,
    /// Whether the text has characters that a reader does not see.
    pub has_hidden_characters: bool,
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

/// Takes the prompt out of a prompt file's content. Nothing is run, included or filled in.
pub fn parse_file(content: &str) -> Result<PromptText> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"\$(?:[A-Z][A-Z0-9_]*(?:\[\d+\])?|[0-9]+)",
            r"\$\{[^${}\n]+\}",
            r"\{\{[^{}\n]+\}\}",
            r"!`[^`\n]+`",
            r"```!",
            r"\B@[\w~./-]*[./][\w-]+",
        ];
        Regex::new(&forms.join("|")).expect("a valid pattern")
    });
    validate_size("The prompt file", content, MAX_PROMPT_BYTES)?;
    let text = body(content);
    validate_text("The prompt in the file", &text, MAX_PROMPT_BYTES)?;
    let mut seen = HashSet::new();
    let lines = text.lines().filter(|line| line.contains(['$', '{', '`', '@']));
    let found = lines.flat_map(|line| PLACEHOLDER.find_iter(line)).map(|found| found.as_str());
    let placeholders = found.filter(|&found| seen.insert(found)).take(MAX_PLACEHOLDERS).map(String::from).collect();
    Ok(PromptText { placeholders, has_hidden_characters: reveal(&text) != text, text })
}

fn body(content: &str) -> String {
    let content = content.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let text = without_front_matter(&content).trim_end();
    let text = text.strip_suffix("$ARGUMENTS").filter(|rest| !rest.ends_with(['\\', '$'])).unwrap_or(text).trim_end();
    // The first line keeps its indent.
    let indent = &text[..text.len() - text.trim_start().len()];
    text[indent.rfind('\n').map_or(0, |end| end + 1)..].to_owned()
}

/// Goes by the fences alone, since what stands between them is often not valid YAML.
fn without_front_matter(content: &str) -> &str {
    let is_key = |line: &str| line.split_once(':').is_some_and(|(key, _)| !key.trim_end().contains(' '));
    let mut rest = content.trim_start();
    let mut lines = rest.split_inclusive('\n');
    let Some(fence) = lines.next().filter(|line| line.trim_end() == "---") else { return content };
    rest = &rest[fence.len()..];
    let (mut has_key, mut has_gap) = (false, false);
    for line in lines {
        rest = &rest[line.len()..];
        if line.trim_end() == "---" {
            // Paragraphs with no key among them are prose between two rules.
            return if has_gap && !has_key { content } else { rest };
        }
        has_key |= is_key(line);
        has_gap |= line.trim().is_empty();
    }
    content
}

impl Kickoff {
    /// Makes the prompt in a prompt file's `content` the live text. The text that it replaces stays in history.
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
