//! Prompt files as saved prompts.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::{
    LibraryFile, MAX_LIBRARY_BYTES, MAX_PROMPT_BYTES, SavedPrompt,
    entry::{SeenRow, short_digest},
    parse_file, validate_count,
};
use crate::{
    Error, Kickoff, Result, read_text_file,
    wire::{apply, record},
};

const EXTENSIONS: [&str; 5] = ["md", "markdown", "mdc", "txt", "prompt"];
const SKILL_FILE: &str = "SKILL.md";

/// What importing prompt files did.
#[apply(record!)]
pub struct FilesImport {
    /// The new prompts.
    pub added: Vec<SavedPrompt>,
    /// The prompts whose files have changed since they were imported.
    #[serde(default)]
    pub updated: Vec<SavedPrompt>,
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

/// What a file held when it was last imported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct ImportedFile {
    title: String,
    row: SeenRow,
}

/// A prompt file that has been read.
struct FoundFile {
    path: String,
    title: String,
    content: String,
}

impl FilesImport {
    /// Whether a file's name says that it holds one prompt.
    pub fn takes(path: &Path) -> bool {
        path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
    }
}

impl Kickoff {
    /// Adds a prompt file, or those in a folder and below it, each titled by its path within the folder.
    ///
    /// A file that has changed since it was last imported is an edit of its prompt. If the user has edited that prompt
    /// too, both texts stay.
    #[tracing::instrument(skip_all)]
    pub fn import_prompt_files(&self, path: &Path) -> Result<FilesImport> {
        let unreadable = |cause: std::io::Error| {
            Error::invalid(format!("Could not read {}: {cause}.", path.display())).with_path(path).caused_by(cause)
        };
        let root = dunce::canonicalize(path).map_err(unreadable)?;
        let (mut files, mut skipped, mut bytes) = (Vec::new(), Vec::new(), 0);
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
                    let within = file.strip_prefix(path).unwrap_or(&file);
                    let absolute = PathBuf::from_iter(root.components().chain(within.components()));
                    let title = title(&std::path::absolute(&file).map_err(unreadable)?, within);
                    files.push(FoundFile { path: absolute.to_string_lossy().into(), title, content: prompt.text });
                }
                Err(error) if file == path => return Err(error.with_path(path)),
                Err(error) => skipped.push(SkippedFile::new(&file, error.message)),
            }
            validate_count(files.len())?;
            if bytes > MAX_LIBRARY_BYTES {
                return Err(Error::invalid(format!("The files hold more than {MAX_LIBRARY_BYTES} bytes.")));
            }
        }
        self.update_library(|library| Ok(FilesImport { skipped, ..library.import_files(files) }))
    }
}

impl LibraryFile {
    fn import_files(&mut self, files: Vec<FoundFile>) -> FilesImport {
        let listed: HashSet<_> = self.entries.rows().map(|row| row.id.into_owned()).collect();
        self.files.retain(|_, imported| listed.contains(&imported.row.id));
        let mut unlinked = Unlinked::new(self);

        let mut report = FilesImport { added: Vec::new(), updated: Vec::new(), known: 0, skipped: Vec::new() };
        for file in files {
            let before = self.files.remove(&file.path).or_else(|| unlinked.take(&file));
            let FoundFile { path, title, content } = file;
            let imported = match before {
                None => {
                    let row = self.entries.add_shared(&title, &content);
                    report.added.push(SavedPrompt { id: row.id.clone(), title: title.clone(), content });
                    ImportedFile { title, row }
                }
                Some(before) if before.row.digest == short_digest([&*before.title, &content]) => {
                    report.known += 1;
                    before
                }
                Some(ImportedFile { title, row }) => {
                    let prompt = SavedPrompt { id: row.id.clone(), title: title.clone(), content };
                    let row = self.entries.rewrite(&row, &prompt);
                    report.updated.push(prompt);
                    ImportedFile { title, row }
                }
            };
            self.files.insert(path, imported);
        }
        self.files.retain(|path, imported| !unlinked.is_stale_link(path, imported));
        report
    }
}

/// The prompts that a file may stand for when its path is new here: its folder moved, or another replica imported it.
struct Unlinked {
    /// Every row by its digest, and every first text that came from a file.
    by_digest: HashMap<String, SeenRow>,
    /// The texts that came from files, less those whose file is still in its place.
    by_title: HashMap<String, Vec<SeenRow>>,
    /// The recorded paths that hold no file any more.
    missing: HashSet<String>,
    taken: HashSet<String>,
}

impl Unlinked {
    fn new(library: &LibraryFile) -> Self {
        let missing = HashSet::from_iter(library.files.keys().filter(|path| !Path::new(path).exists()).cloned());
        let (mut by_digest, mut by_title) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for ImportedFile { title, row } in missing.iter().map(|path| &library.files[path]) {
            by_title.entry(title.clone()).or_default().push(row.clone());
        }
        let linked: HashSet<_> = library.files.values().map(|imported| &imported.row.id).collect();
        for row in library.entries.rows() {
            let seen = row.seen();
            // A prompt that came from a file has the digest of its first text as its id, and as its first revision.
            if seen.id == seen.digest && !linked.contains(&seen.id) {
                by_title.entry(row.title().into_owned()).or_default().push(seen.clone());
            } else if row.entry.replaced.contains(&seen.id) {
                let first = SeenRow { revisions: vec![seen.id.clone()], digest: seen.id.clone(), ..seen.clone() };
                by_digest.entry(seen.id.clone()).or_insert(first);
            }
            by_digest.insert(seen.digest.clone(), seen);
        }
        Self { by_digest, by_title, missing, taken: HashSet::new() }
    }

    fn take(&mut self, FoundFile { title, content, .. }: &FoundFile) -> Option<ImportedFile> {
        let same_text = self.by_digest.get(&short_digest([title.as_str(), content]));
        // The file may have been imported by itself before, with no folder in its title.
        let name = title.rsplit('/').next().unwrap_or(title);
        let digest = short_digest([name, content]);
        let mut named = self.by_title.get(name).into_iter().flatten().filter(|row| !self.taken.contains(&row.id));
        let same_title = self.by_title.get(title).filter(|rows| rows.len() == 1).and_then(|rows| rows.first());
        let row = (same_text.or_else(|| named.find(|row| row.digest == digest)))
            .or(same_title.filter(|row| !self.taken.contains(&row.id)))?
            .clone();
        self.taken.insert(row.id.clone());
        Some(ImportedFile { title: title.clone(), row })
    }

    /// Whether a recorded file has gone, and another has taken over its prompt.
    fn is_stale_link(&self, path: &str, imported: &ImportedFile) -> bool {
        self.missing.contains(path) && self.taken.contains(&imported.row.id)
    }
}

impl SkippedFile {
    fn new(path: &Path, reason: String) -> Self {
        // JSON cannot hold a path that is not Unicode.
        Self { path: path.to_string_lossy().into_owned().into(), reason }
    }
}

/// `front/review` for `front/review.md`, `front/review.prompt.md` and `front/review/SKILL.md` within the imported folder.
fn title(file: &Path, within: &Path) -> String {
    let is_skill = file.ends_with(SKILL_FILE);
    let named = |path: &Path| if is_skill { path.with_file_name("") } else { path.with_extension("") };
    let parts = Vec::from_iter(named(within).iter().map(|part| part.to_string_lossy().into_owned()));
    let title = match parts.is_empty() {
        true => named(file).file_name().unwrap_or_default().to_string_lossy().into_owned(),
        false => parts.join("/"),
    };
    title.strip_suffix(".prompt").unwrap_or(&title).to_owned()
}
