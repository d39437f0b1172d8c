//! Prompt files as saved prompts.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use super::{MAX_LIBRARY_BYTES, SavedPrompt, validate_count};
use crate::{
    Error, Kickoff, Result,
    prompt::{MAX_PROMPT_BYTES, parse_file},
    read_text_file, stamp,
    wire::{apply, record},
};

const EXTENSIONS: [&str; 5] = ["md", "markdown", "mdc", "txt", "prompt"];
const SKILL_FILE: &str = "SKILL.md";

/// What importing prompt files did.
#[apply(record!)]
pub struct FilesImport {
    /// The new prompts.
    pub added: Vec<SavedPrompt>,
    /// How many files the library had already.
    pub known: u32,
    /// The files that hold no usable prompt.
    pub skipped: Vec<SkippedFile>,
}

/// A file that was not imported.
#[apply(record!)]
pub struct SkippedFile {
    /// Where it is.
    pub path: PathBuf,
    /// Why.
    pub reason: String,
}

impl FilesImport {
    /// Whether a file's name says that it holds one prompt.
    pub fn takes(path: &Path) -> bool {
        path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
    }
}

impl Kickoff {
    /// Adds a prompt file, or those in a folder and below it, each titled by its name.
    pub fn import_prompt_files(&self, path: &Path) -> Result<FilesImport> {
        let (mut texts, mut skipped, mut bytes) = (Vec::new(), Vec::new(), 0);
        let is_passed_over = |entry: &DirEntry| {
            entry.depth() > 0
                && entry.file_name().to_str().is_some_and(|name| name.starts_with('.') || name == "node_modules")
        };
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let mut walk = walk.filter_entry(|entry| !is_passed_over(entry));
        while let Some(entry) = walk.next() {
            let file = match entry {
                Err(cause) if cause.depth() == 0 => return Err(Error::invalid(format!("{cause}.")).with_path(path)),
                Err(cause) => {
                    skipped.push(SkippedFile::new(cause.path().unwrap_or(path), cause.to_string()));
                    continue;
                }
                // The other files of a skill are its references, not prompts.
                Ok(entry) if entry.file_type().is_dir() && entry.path().join(SKILL_FILE).is_file() => {
                    walk.skip_current_dir();
                    entry.path().join(SKILL_FILE)
                }
                Ok(entry) if entry.file_type().is_file() && FilesImport::takes(entry.path()) => entry.into_path(),
                Ok(_) => continue,
            };
            match read_text_file(&file, MAX_PROMPT_BYTES).and_then(|content| parse_file(&content)) {
                Ok(prompt) => {
                    bytes += prompt.text.len() as u64;
                    texts.push((title(&file), prompt.text));
                }
                Err(error) if file == path => return Err(error.with_path(path)),
                Err(error) => skipped.push(SkippedFile::new(&file, error.message)),
            }
            validate_count(texts.len())?;
            if bytes > MAX_LIBRARY_BYTES {
                return Err(Error::invalid(format!("The files hold more than {MAX_LIBRARY_BYTES} bytes.")));
            }
        }
        let count = texts.len();
        let added = self.add_once(texts)?;
        Ok(FilesImport { known: (count - added.len()) as u32, added, skipped })
    }

    /// Adds each title and content that the library does not have, and has not had and edited since.
    pub(super) fn add_once(&self, texts: Vec<(String, String)>) -> Result<Vec<SavedPrompt>> {
        self.update_library(|library| {
            let mut known: HashSet<_> = library.entries.rows().map(|row| row.seen().digest).collect();
            let mut added = Vec::new();
            for (title, content) in texts {
                let mut prompt = SavedPrompt { id: String::new(), title, content };
                // An id made from the text, so that two replicas that import one folder merge to one list.
                prompt.id = prompt.revision();
                let was_deleted = library.entries.entry(&prompt.id).map(|entry| entry.deleted);
                if !known.insert(prompt.id.clone()) || was_deleted == Some(false) {
                    continue;
                }
                if was_deleted == Some(true) {
                    prompt.id = stamp::random_hex(8);
                }
                library.entries.add(&prompt);
                added.push(prompt);
            }
            Ok(added)
        })
    }
}

impl SkippedFile {
    fn new(path: &Path, reason: String) -> Self {
        // JSON cannot hold a path that is not Unicode.
        Self { path: path.to_string_lossy().into_owned().into(), reason }
    }
}

/// `review` for `review.md`, `review.prompt.md` and `review/SKILL.md`.
fn title(file: &Path) -> String {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let folder = file.parent().filter(|_| file.ends_with(SKILL_FILE)).and_then(Path::file_name);
    let name = folder.or(file.file_stem()).unwrap_or_default().to_string_lossy();
    name.strip_suffix(".prompt").unwrap_or(&name).to_owned()
}
