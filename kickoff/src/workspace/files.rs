//! Walking, matching and deleting many files.

use std::{
    fs::{self, DirEntry, Metadata},
    io::{self, Read},
    path::Path,
    sync::OnceLock,
    thread,
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{Error, ErrorCode, Result, error::At};

/// Visits everything under `root` on all cores, never through a link. `visit` is given each entry and its folder
/// relative to `root`, and answers whether to enter it.
pub(super) fn walk(
    root: &Path,
    unreadable: Unreadable,
    visit: impl Fn(&Path, &DirEntry) -> io::Result<bool> + Sync,
) -> Result<()> {
    let walk = Walk { root, unreadable, visit: &visit, failure: OnceLock::new() };
    let threads = thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
    let pool = rayon_core::ThreadPoolBuilder::new().num_threads(threads);
    pool.build_scoped(rayon_core::ThreadBuilder::run, |pool| pool.scope(|scope| walk.folder(scope, Path::new(""))))
        .map_err(|cause| Error::new(ErrorCode::Internal, format!("Could not start a thread: {cause}.")))?;
    walk.failure.into_inner().map_or(Ok(()), Err)
}

/// What a walk does about a folder that it cannot read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unreadable {
    Fail,
    PassOver,
}

struct Walk<'a> {
    root: &'a Path,
    unreadable: Unreadable,
    visit: &'a (dyn Fn(&Path, &DirEntry) -> io::Result<bool> + Sync),
    failure: OnceLock<Error>,
}

impl<'a> Walk<'a> {
    fn folder(&'a self, scope: &rayon_core::Scope<'a>, relative: &Path) {
        let path = self.root.join(relative);
        let read = fs::read_dir(&path).and_then(|mut listing| {
            listing.try_for_each(|entry| {
                let entry = entry?;
                if (self.visit)(relative, &entry)? && entry.file_type()?.is_dir() {
                    let inner = relative.join(entry.file_name());
                    scope.spawn(move |scope| self.folder(scope, &inner));
                }
                Ok(())
            })
        });
        if let (Err(error), Unreadable::Fail) = (read.at(&path), self.unreadable) {
            let _ = self.failure.set(error);
        }
    }
}

/// Matching compiles all patterns into one automaton, which has a size limit of its own.
const MAX_PATTERN_LINES: usize = 5000;

/// Patterns in gitignore syntax.
pub(super) struct Patterns(Gitignore);

impl Patterns {
    /// The error has the number of the line at fault.
    pub fn new(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut builder = GitignoreBuilder::new(".");
        for (index, line) in lines.into_iter().enumerate() {
            if index == MAX_PATTERN_LINES {
                return Err(Error::invalid(format!("There may be {MAX_PATTERN_LINES} lines of patterns at most.")));
            }
            let invalid =
                |cause| Error::invalid(format!("Pattern {} is not valid: {cause}.", index + 1)).with("line", index + 1);
            // The library reads braces as alternatives, and git does not.
            builder.add_line(None, &line.as_ref().replace('{', "[{]").replace('}', "[}]")).map_err(invalid)?;
        }
        builder.build().map(Self).map_err(|cause| Error::invalid(format!("The patterns are not valid: {cause}.")))
    }

    /// Whether a relative path, or a folder above it, matches.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        self.0.matched_path_or_any_parents(path, is_folder).is_ignore()
    }

    /// Whether a path under `root` matches or is a tagged cache folder (<https://bford.info/cachedir/>).
    pub fn is_disposable(&self, root: &Path, path: &Path, is_folder: bool) -> bool {
        const SIGNATURE: &[u8; 43] = b"Signature: 8a477f597d28d172789f06886806bc55";
        let tagged = || {
            let (tag, mut start) = (root.join(path).join("CACHEDIR.TAG"), [0; SIGNATURE.len()]);
            tag.is_file()
                && fs::File::open(tag).and_then(|mut tag| tag.read_exact(&mut start)).is_ok()
                && start == *SIGNATURE
        };
        self.matches(path, is_folder) || (is_folder && tagged())
    }
}

/// When a file's content or attributes last changed, in nanoseconds. On Unix no program can set this.
pub(super) fn changed_ns(file: &Metadata) -> i64 {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        file.ctime().saturating_mul(1_000_000_000).saturating_add(file.ctime_nsec())
    }
    #[cfg(not(unix))]
    modified_ns(file).max(since_epoch(file.created()))
}

pub(super) fn modified_ns(file: &Metadata) -> i64 {
    since_epoch(file.modified())
}

fn since_epoch(time: io::Result<std::time::SystemTime>) -> i64 {
    time.ok()
        .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
        .map_or(0, |since| since.as_nanos() as i64)
}

/// A number that any change to a file changes.
pub(super) fn fingerprint(file: &Metadata, seed: u64) -> u64 {
    #[cfg(unix)]
    let (inode, mode, links) = {
        use std::os::unix::fs::MetadataExt;
        (file.ino(), file.mode(), file.nlink())
    };
    #[cfg(not(unix))]
    let (inode, mode, links) = (0, u32::from(file.permissions().readonly()), 1);
    // pnpm and uv link files from a store, and each new link elsewhere changes the file's ctime here.
    let changed = if links > 1 { 0 } else { changed_ns(file) };
    let facts = [inode, mode.into(), file.len(), modified_ns(file) as u64, changed as u64].map(u64::to_le_bytes);
    xxhash_rust::xxh3::xxh3_64_with_seed(facts.as_flattened(), seed)
}

pub(super) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Lets the owner change a folder. Go and some other tools leave theirs read-only.
pub(super) fn unprotect(folder: &Path) {
    let Ok(mut permissions) = folder.symlink_metadata().map(|folder| folder.permissions()) else { return };
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        permissions.set_mode(permissions.mode() | 0o700);
    }
    #[cfg(not(unix))]
    #[allow(clippy::permissions_set_readonly_false, reason = "the warning is about Unix")]
    permissions.set_readonly(false);
    let _ = fs::set_permissions(folder, permissions);
}

/// Deletes a folder, if it is there, and never follows a link.
pub(super) fn delete_folder(folder: &Path) -> Result<()> {
    if fs::remove_dir_all(folder).is_ok() || !exists(folder) {
        return Ok(());
    }
    unprotect(folder);
    walk(folder, Unreadable::PassOver, |_, entry| {
        if entry.file_type()?.is_dir() {
            unprotect(&entry.path());
        }
        Ok(true)
    })?;
    fs::remove_dir_all(folder).at(folder)
}
