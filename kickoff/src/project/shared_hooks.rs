//! Putting back the hooks that setup pointed into a worktree.
//!
//! All checkouts of a repository share its hooks. `pre-commit install` writes the path of the worktree's virtualenv
//! into one, so without this no commit would succeed anywhere once that worktree is gone.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::ProjectContext;
use crate::{
    Result,
    error::At,
    git::Registration,
    state::entries,
    store::{Store, Version},
};

/// A larger hook is a compiled program. It is neither recorded nor replaced.
const MOST_BYTES: u64 = 1 << 20;
/// How many versions that point into removed worktrees are remembered for each hook. A setup that was running at
/// the time of the removal may yet report one as the content that it found.
const MOST_REMOVED: usize = 8;

/// Stored in the repository, so that it serves every state directory and follows a move.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct History {
    version: Version,
    /// By path, which is relative to the git common directory if it is within it. Oldest first.
    hooks: BTreeMap<PathBuf, Vec<HookVersion>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct HookVersion {
    /// Absent if there was no such hook.
    content: Option<Content>,
    /// The worktree whose setup wrote it, and into which it points.
    worktree: Option<PathBuf>,
    #[serde(default)]
    removed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Content {
    File { hex: String, mode: u32 },
    Link { target: String },
    Unreadable,
}

/// A repository's hooks as they were at one moment.
pub(crate) struct SharedHooks {
    repository: PathBuf,
    folder: PathBuf,
    contents: BTreeMap<PathBuf, Content>,
}

fn history(repository: &Path) -> Store<History> {
    Store::new(repository.join("kickoff").join("hooks.json"))
}

impl SharedHooks {
    pub fn read(project: &ProjectContext) -> Result<Self> {
        Ok(Self::read_folders(&project.repo()?.common_dir, &project.git_config()?.hooks))
    }

    /// Some tools write to the `repository`'s default folder whatever `folder` is.
    fn read_folders(repository: &Path, folder: &Path) -> Self {
        let mut files =
            Vec::from_iter([folder, &repository.join("hooks")].map(entries).into_iter().flatten().flatten());
        files.retain(|file| file.extension().is_none_or(|extension| extension != "sample") && file.to_str().is_some());
        let contents = files.into_iter().filter_map(|file| Content::read(&file).map(|content| (file, content)));
        Self { repository: repository.to_owned(), folder: folder.to_owned(), contents: contents.collect() }
    }

    /// Records the hooks that a step of `worktree`'s setup has pointed into it since they were read.
    ///
    /// The setups of other worktrees may be writing the same hook meanwhile. Whichever ends first, the user's own
    /// content is recorded, and none of theirs is taken for it.
    pub fn record_changes(&self, worktree: &Path) -> Result<()> {
        let mut changed = Self::read_folders(&self.repository, &self.folder).contents;
        changed.retain(|file, now| self.contents.get(file) != Some(now));
        if changed.is_empty() {
            return Ok(());
        }
        let registrations =
            entries(&self.repository.join("worktrees"))?.into_iter().map(|git_dir| Registration { git_dir });
        let all = Vec::from_iter(registrations.filter(|one| one.owner().is_some()).filter_map(|one| one.checkout()));
        let target = |content: &Content| all.iter().find(|path| content.points_into(path));
        changed.retain(|_, now| now.points_into(worktree) || target(now).is_some());
        if changed.is_empty() {
            return Ok(());
        }
        history(&self.repository).update(|history| {
            for (file, now) in changed {
                let before = self.contents.get(&file).cloned();
                let versions =
                    history.hooks.entry(file.strip_prefix(&self.repository).unwrap_or(&file).to_owned()).or_default();
                let is_recorded = versions.iter().any(|known| known.content == before && known.worktree.is_some());
                match before.as_ref().and_then(target) {
                    _ if is_recorded => {}
                    Some(other) => versions.push(HookVersion::new(before, Some(other))),
                    None if versions.iter().any(|known| known.content == before) => {}
                    None => {
                        versions.retain(|known| known.worktree.is_some());
                        versions.push(HookVersion::new(before, None));
                    }
                }
                if now.points_into(worktree) {
                    versions.push(HookVersion::new(Some(now), Some(worktree)));
                }
            }
            Ok(())
        })
    }

    /// Gives each hook that is still as `worktree`'s setup wrote it its last content that points into no removed
    /// worktree.
    pub fn restore(repository: &Path, worktree: &Path) -> Result<()> {
        let is_its = |version: &HookVersion| version.worktree.as_deref() == Some(worktree) && !version.removed;
        if !history(repository).read()?.hooks.values().flatten().any(is_its) {
            return Ok(());
        }
        history(repository).update(|history| {
            for (file, versions) in &mut history.hooks {
                let file = repository.join(file);
                let now = Content::read(&file);
                let untouched = versions.iter().any(|version| is_its(version) && version.content == now);
                versions.iter_mut().filter(|version| is_its(version)).for_each(|version| version.removed = true);
                let usable =
                    |version: &&HookVersion| !version.removed && version.worktree.as_deref().is_none_or(Path::exists);
                if let Some(earlier) = versions.iter().rfind(usable).filter(|_| untouched) {
                    Content::write(earlier.content.as_ref(), &file).at(&file)?;
                }
                let surplus = versions.iter().filter(|version| version.removed).count().saturating_sub(MOST_REMOVED);
                versions.extract_if(.., |version| version.removed).take(surplus).for_each(drop);
            }
            Ok(())
        })
    }

    /// The hooks that name something in `worktree`.
    pub fn pointing_into(&self, worktree: &Path) -> impl Iterator<Item = &PathBuf> {
        self.contents.iter().filter(move |(_, content)| content.points_into(worktree)).map(|(file, _)| file)
    }
}

impl HookVersion {
    fn new(content: Option<Content>, worktree: Option<&Path>) -> Self {
        Self { content, worktree: worktree.map(Path::to_owned), removed: false }
    }
}

impl Content {
    fn read(file: &Path) -> Option<Self> {
        let found = file.symlink_metadata().ok()?;
        let content = if found.is_symlink() {
            fs::read_link(file).ok().and_then(|target| Some(Self::Link { target: target.to_str()?.to_owned() }))
        } else if found.is_file() && found.len() <= MOST_BYTES {
            #[cfg(unix)]
            let mode = std::os::unix::fs::MetadataExt::mode(&found) & 0o777;
            #[cfg(not(unix))]
            let mode = 0o755;
            fs::read(file).ok().map(|bytes| Self::File { hex: hex::encode(bytes), mode })
        } else {
            None
        };
        Some(content.unwrap_or(Self::Unreadable))
    }

    /// Goes by the folder's name as a whole part of a path, since the rest may be relative, quoted or spelt through a
    /// link.
    fn points_into(&self, worktree: &Path) -> bool {
        let text = match self {
            Self::File { hex, .. } => hex::decode(hex).unwrap_or_default(),
            Self::Link { target } => target.clone().into_bytes(),
            Self::Unreadable => return false,
        };
        let name = worktree.file_name().unwrap_or_default().as_encoded_bytes();
        memchr::memmem::find_iter(&text, name).any(|start| {
            let goes_on = |next: &u8| next.is_ascii_alphanumeric() || b"-_.".contains(next);
            matches!(text[..start].last(), Some(b'/' | b'\\')) && !text.get(start + name.len()).is_some_and(goes_on)
        })
    }

    /// Replaces the hook in one step, so that a commit in another checkout never runs half of one.
    fn write(content: Option<&Self>, file: &Path) -> io::Result<()> {
        let (mut draft, folder) = (tempfile::Builder::new(), file.with_file_name(""));
        match content {
            None => fs::remove_file(file),
            Some(Self::Unreadable) => Ok(()),
            Some(Self::Link { target }) => {
                #[cfg(unix)]
                use std::os::unix::fs::symlink;
                #[cfg(windows)]
                use std::os::windows::fs::symlink_file as symlink;
                Ok(draft.prefix(".kickoff").make_in(folder, |link| symlink(target, link))?.persist(file)?)
            }
            Some(Self::File { hex, mode }) => {
                let mut draft = draft.prefix(".kickoff").tempfile_in(folder)?;
                draft.write_all(&hex::decode(hex).map_err(io::Error::other)?)?;
                #[cfg(unix)]
                draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(*mode))?;
                #[cfg(not(unix))]
                let _ = mode;
                draft.as_file().sync_all()?;
                Ok(draft.into_temp_path().persist(file)?)
            }
        }
    }
}
