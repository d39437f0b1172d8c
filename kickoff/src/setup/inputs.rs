//! What a step read, as access times show it, and which changes therefore make it run again.

use std::{
    collections::BTreeSet,
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

use super::{
    managers::is_manifest,
    watch::{Effect, Watch, Written, next_tick},
};
use crate::{Result, files::Patterns};

/// A step that read more files or folders than this is taken to have read them all.
const MOST_PATHS: usize = 5000;

/// A tracked or copied file that is no longer what it was when a step ran.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FileChange {
    pub path: PathBuf,
    /// If the file came or went: the topmost path that came or went with it.
    pub name: Option<PathBuf>,
}

impl From<&Written> for FileChange {
    fn from(Written { path, effect }: &Written) -> Self {
        Self { path: path.clone(), name: (*effect != Effect::Changed).then(|| path.clone()) }
    }
}

/// What a step was seen to read, by path within the worktree.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Inputs {
    /// Absent where reads cannot be observed.
    files: Option<BTreeSet<PathBuf>>,
    /// The folders whose names count.
    folders: BTreeSet<PathBuf>,
    /// It read too much to list.
    everything: bool,
}

/// A step's `warmInputs`, which may be written from the root or from the step's folder.
pub(crate) struct Declared<'a> {
    pub patterns: Patterns,
    pub folder: &'a Path,
}

impl Declared<'_> {
    fn matches(&self, path: &Path) -> bool {
        self.patterns.matches(path, false)
            || path.strip_prefix(self.folder).is_ok_and(|path| self.patterns.matches(path, false))
    }
}

impl Inputs {
    pub fn has_read(&self, path: &Path) -> bool {
        self.files.as_ref().is_some_and(|files| files.contains(path))
    }

    pub fn include(&self, change: &FileChange, declared: Option<&Declared>) -> bool {
        let was_read = self.everything || self.has_read(&change.path);
        match (declared, &self.files) {
            (Some(declared), _) => was_read || declared.matches(&change.path),
            (None, Some(files)) => was_read || self.saw_name(change, files),
            (None, None) => true,
        }
    }

    fn saw_name(&self, FileChange { path, name }: &FileChange, files: &BTreeSet<PathBuf>) -> bool {
        let Some(name) = name else { return false };
        let is_listed = |folder: Option<&Path>| folder.is_some_and(|folder| self.folders.contains(folder));
        // `packages/*/package.json` lists `packages`, and only tries to open the file in each folder there.
        let may_have_been_tried = || {
            is_listed(path.ancestors().nth(2))
                && (is_manifest(path) || files.iter().any(|read| read.file_name() == path.file_name()))
        };
        is_listed(name.parent()) || self.folders.iter().any(|folder| folder.starts_with(name)) || may_have_been_tried()
    }
}

/// The access times of a worktree's files and folders just before a step.
pub(crate) struct Reads {
    root: PathBuf,
    /// `None` where the file system records no reads.
    before: Option<Vec<(PathBuf, Option<SystemTime>)>>,
    /// Setting a file's access time also sets its change time, after which git's index no longer vouches for it.
    pub has_outdated_index: bool,
}

impl Reads {
    /// Makes sure that the next read of each watched path shows. The watch then starts anew, after those changes.
    pub fn begin(root: &Path, watch: &mut Watch) -> Result<Self> {
        let mut reads = Self { root: root.to_owned(), before: None, has_outdated_index: false };
        if records_reads(root).unwrap_or(false) {
            let paths = watch.files().chain(watch.folders().map(Path::to_owned));
            reads.before = paths.map(|path| reads.arm(path)).collect::<io::Result<_>>().ok();
            watch.started_ns = next_tick(root)?;
        }
        Ok(reads)
    }

    fn arm(&mut self, path: PathBuf) -> io::Result<(PathBuf, Option<SystemTime>)> {
        let full = self.root.join(&path);
        let file = full.symlink_metadata()?;
        if file.is_symlink() {
            // Not every system records that a link was followed, so every link counts as read.
            return Ok((path, None));
        }
        if will_record_read(&file)? {
            return Ok((path, Some(file.accessed()?)));
        }
        self.has_outdated_index |= !file.is_dir();
        set_accessed_long_ago(&full)?;
        Ok((path, Some(full.symlink_metadata()?.accessed()?)))
    }

    /// What was read since [`Self::begin`] by a `command` that ran in `folder`. Nothing else may have listed a folder.
    pub fn finish(self, command: &str, folder: &Path) -> Inputs {
        let Some(before) = self.before else { return Inputs::default() };
        let (mut files, mut folders) = (BTreeSet::new(), BTreeSet::new());
        for (path, accessed) in before {
            match self.root.join(&path).symlink_metadata() {
                Ok(file) if file.accessed().ok() == accessed => {}
                Ok(file) if file.is_dir() => drop(folders.insert(path)),
                Ok(file) if file.is_symlink() => drop(files.insert(path)),
                _ => {
                    folders.extend(path.parent().map(Path::to_owned));
                    files.insert(path);
                }
            }
        }
        // A test for a file leaves no trace. Programs test for their config where they run, and above it.
        if !folders.is_empty() || command.split_whitespace().any(|word| ["test", "[", "[["].contains(&word)) {
            folders.extend(folder.ancestors().map(Path::to_owned));
        }
        // JSON cannot name every path.
        if files.len().max(folders.len()) > MOST_PATHS || files.iter().chain(&folders).any(|it| it.to_str().is_none()) {
            return Inputs { everything: true, ..Inputs::default() };
        }
        Inputs { files: Some(files), folders, everything: false }
    }
}

/// Linux (`relatime`) and APFS record only the first read after a write. A file that git just wrote is ready for that.
fn will_record_read(file: &Metadata) -> io::Result<bool> {
    let (accessed, modified) = (file.accessed()?, file.modified()?);
    // With times in whole seconds, a read in the same second would look like none.
    let is_precise = crate::files::modified_ns(file) % 1_000_000_000 != 0;
    Ok(is_precise && (accessed < modified || (accessed == modified && cfg!(target_os = "linux"))))
}

/// Tries it out, since `noatime`, `nodiratime` and Windows record nothing.
fn records_reads(root: &Path) -> io::Result<bool> {
    let folder = tempfile::Builder::new().prefix(".kickoff-").tempdir_in(root)?;
    let file = folder.path().join("probe");
    fs::write(&file, "probe")?;
    let shows = |path: &Path, read: &dyn Fn() -> io::Result<()>| {
        set_accessed_long_ago(path)?;
        let before = path.metadata()?.accessed()?;
        read()?;
        io::Result::Ok(path.metadata()?.accessed()? != before)
    };
    Ok(shows(&file, &|| fs::read(&file).map(drop))?
        && shows(folder.path(), &|| fs::read_dir(&folder)?.try_for_each(|entry| entry.map(drop)))?)
}

#[cfg(unix)]
fn set_accessed_long_ago(path: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT, utimensat};
    let times = Timestamps {
        last_access: Timespec { tv_sec: 1_000_000_000, tv_nsec: 0 },
        last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
    };
    Ok(utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

/// NTFS may put off recording a read for an hour.
#[cfg(not(unix))]
fn set_accessed_long_ago(_path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(path: &str) -> FileChange {
        FileChange { path: path.into(), name: None }
    }

    #[test]
    fn where_reads_cannot_be_observed_declared_inputs_alone_count_and_without_them_every_file_does() {
        let declared = Declared { patterns: Patterns::new(["/lock"]).unwrap(), folder: Path::new("app") };
        let counts = |path, declared| Inputs::default().include(&edit(path), declared);
        assert!(counts("lock", Some(&declared)) && counts("app/lock", Some(&declared)));
        assert!(!counts("src/a", Some(&declared)));
        assert!(counts("src/a", None));
    }
}
