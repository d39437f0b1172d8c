//! The record of what preparation made, changed or copied in a worktree. None of that is anybody's work.

use std::{
    collections::BTreeMap,
    fs::{self, Metadata},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use serde::{Deserialize, Serialize};

use super::watch::{Watch, Written, next_tick};
use crate::{
    Result,
    files::{Unreadable, changed_ns, content_digest, exists, have_same_content, modified_ns, walk},
    git::{Git, Repo},
    stamp,
};

/// Paths past this many are not recorded, so removal treats them as somebody's work.
const MOST_PATHS: usize = 5000;
/// So many files of one step are also known by their bytes, if they are no larger than [`MOST_DIGEST_BYTES`].
const MOST_DIGESTS: usize = 100;
const MOST_DIGEST_BYTES: u64 = 2 << 20;

/// What preparation wrote, by path within the worktree.
///
/// A folder that a step made is one entry with a time, however many files it has: whatever is in it and has not
/// changed since that time is preparation's. So recording `node_modules` costs nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PreparedFiles {
    paths: BTreeMap<PathBuf, Entry>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    /// Preparation's last write was before this change time.
    before_ns: i64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deleted: bool,
    /// For a folder: its inode, which tells it from an older folder that was moved to its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<u64>,
    /// For a small file or a link. A program that saves the same bytes again has not changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    digest: Option<String>,
    /// For a copy: the file that it was copied from.
    #[serde(skip_serializing_if = "Option::is_none")]
    original: Option<PathBuf>,
}

impl PreparedFiles {
    /// Whether preparation made, changed, deleted or copied `path`, and it is unchanged since. For a folder this must
    /// hold for all that is in it, and for a copy the original must still exist. Any doubt means no.
    pub fn is_unchanged(&self, root: &Path, path: &Path) -> bool {
        // git ends a folder's name with a slash, which would lead through a link.
        let path: PathBuf = path.components().collect();
        let Ok(file) = root.join(&path).symlink_metadata() else {
            return self.entry_over(&path).is_some_and(|(_, entry)| entry.deleted);
        };
        match self.entry_over(&path) {
            Some((top, entry)) => entry.covers(root, top, &path, &file),
            None => file.is_dir() && self.has_only_unchanged(root, &path),
        }
    }

    /// For a folder that no step made, such as one that holds copies.
    fn has_only_unchanged(&self, root: &Path, folder: &Path) -> bool {
        self.paths.range(folder.to_owned()..).next().is_some_and(|(inner, _)| inner.starts_with(folder))
            && fs::read_dir(root.join(folder)).is_ok_and(|mut listing| {
                listing.all(|entry| entry.is_ok_and(|entry| self.is_unchanged(root, &folder.join(entry.file_name()))))
            })
    }

    fn entry_over<'a>(&self, path: &'a Path) -> Option<(&'a Path, &Entry)> {
        path.ancestors().find_map(|top| Some((top, self.paths.get(top)?)))
    }

    /// The paths that differ from the worktree's commit, ignored or not, and are not as preparation left them.
    pub fn changes_by_others(&self, git: &Git, root: &Path) -> Result<Vec<PathBuf>> {
        let (repo, index) = (Repo::open(root)?, git.index(root)?);
        let status = git.status(&repo)?;
        let hidden = git.hidden_edits(&repo, &index)?;
        let mut paths = [status.edited, status.untracked, status.ignored, hidden].concat();
        paths.retain(|path| !self.is_unchanged(root, path));
        paths.extend(status.staged);
        for submodule in index.submodules().filter(|path| exists(&root.join(path).join(".git"))) {
            let inner = Self::default().changes_by_others(git, &root.join(&submodule))?;
            paths.extend(inner.iter().map(|path| submodule.join(path)).filter(|path| !self.is_unchanged(root, path)));
        }
        Ok(paths)
    }

    /// Records files that were just copied from the same paths under `from`.
    pub fn record_copies(&mut self, root: &Path, from: &Path, paths: &[PathBuf]) -> Result<()> {
        if !paths.is_empty() {
            let before_ns = next_tick(root)?;
            for (count, path) in paths.iter().enumerate() {
                let original = Some(from.join(path)).filter(|original| original.to_str().is_some());
                if original.is_some() {
                    self.insert(path, Entry { original, ..Entry::of(&root.join(path), before_ns, count) });
                }
            }
        }
        Ok(())
    }

    /// Starts to watch a step. `others` are the paths that somebody else has changed, which never become preparation's.
    pub fn watch(&self, root: &Path, others: &OtherPaths) -> Result<Watch> {
        Watch::begin(root, |folder| {
            self.paths.get(folder).is_some_and(|entry| entry.folder.is_some()) || others.contains(folder)
        })
    }

    /// Records what a step wrote. `checkout` is the user's, from which a step may have copied files.
    pub fn record_step(
        &mut self,
        root: &Path,
        checkout: &Path,
        written: &[Written],
        others: &OtherPaths,
    ) -> Result<()> {
        let before_ns = next_tick(root)?;
        // The step may have written in the folders of earlier steps, or made them anew.
        for (path, entry) in &mut self.paths {
            if entry.folder.is_some() && !others.overlaps(path) {
                *entry = Entry::of(&root.join(path), before_ns, MOST_DIGESTS);
            }
        }
        for (count, Written { path, .. }) in written.iter().filter(|it| !others.overlaps(&it.path)).enumerate() {
            let (file, original) = (root.join(path), checkout.join(path));
            let entry = Entry::of(&file, before_ns, count);
            let is_copy = entry.digest.is_some() && original.to_str().is_some() && have_same_content(&file, &original);
            let earlier = self.paths.get(path).and_then(|earlier| earlier.original.clone());
            let original = earlier.or(is_copy.then_some(original)).filter(|_| !entry.deleted && entry.folder.is_none());
            self.insert(path, Entry { original, ..entry });
        }
        Ok(())
    }

    /// Drops a path, and all that is under it, from the record.
    pub fn forget(&mut self, path: &Path) {
        let inner = self.paths.range(path.to_owned()..).map(|(inner, _)| inner);
        for inner in inner.take_while(|inner| inner.starts_with(path)).cloned().collect::<Vec<_>>() {
            self.paths.remove(&inner);
        }
    }

    fn insert(&mut self, path: &Path, entry: Entry) {
        self.forget(path);
        // JSON cannot name the others.
        if path.to_str().is_some() && self.paths.len() < MOST_PATHS {
            self.paths.insert(path.to_owned(), entry);
        }
    }
}

/// The paths of a worktree that somebody has changed since preparation last worked in it.
#[derive(Debug, Default)]
pub(crate) struct OtherPaths(std::collections::BTreeSet<PathBuf>);

impl FromIterator<PathBuf> for OtherPaths {
    fn from_iter<I: IntoIterator<Item = PathBuf>>(paths: I) -> Self {
        Self(paths.into_iter().collect())
    }
}

impl OtherPaths {
    fn contains(&self, path: &Path) -> bool {
        self.0.contains(path)
    }

    /// Whether `path` is one of them, is in one, or holds one.
    fn overlaps(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.contains(above))
            || self.0.range(path.to_owned()..).next().is_some_and(|inner| inner.starts_with(path))
    }
}

impl Entry {
    /// Describes what is at `path` now. `count` files of the same step came before it.
    fn of(path: &Path, before_ns: i64, count: usize) -> Self {
        let Ok(file) = path.symlink_metadata() else { return Self { before_ns, deleted: true, ..Self::default() } };
        let digest = if count < MOST_DIGESTS { digest(path, &file) } else { None };
        Self { before_ns, folder: file.is_dir().then(|| inode(&file)), digest, ..Self::default() }
    }

    /// Whether `file`, at `path`, is as preparation left it. This entry is for `top`, which is `path` or above it.
    fn covers(&self, root: &Path, top: &Path, path: &Path, file: &Metadata) -> bool {
        let is_old = |file: &Metadata| !was_written_since(file, self.before_ns);
        let Some(folder) = self.folder else {
            let same_bytes = || self.digest.is_some() && digest(&root.join(path), file) == self.digest;
            // A new hard link to an old file keeps that file's times.
            let same_times = || changed_ns(file) < self.before_ns;
            return top == path
                && !self.deleted
                && !file.is_dir()
                && self.original.as_ref().is_none_or(|original| original.exists())
                && (same_times() || same_bytes());
        };
        // What is moved in keeps its old times, but the folder that receives it does not. Where a rename sets the
        // change time of what is moved, the top folder need not be old for the paths under it to count.
        let is_old_folder = |above: &Path| match root.join(above).symlink_metadata() {
            Ok(found) if above == top => {
                let moves_show = cfg!(unix) && (path != top) && (file.is_dir() || changed_ns(file) < self.before_ns);
                found.is_dir() && inode(&found) == folder && (moves_show || is_old(&found))
            }
            found => found.is_ok_and(|found| is_old(&found)),
        };
        path.ancestors().take_while(|above| above.starts_with(top)).all(is_old_folder)
            && !(file.is_dir() && has_writes_since(&root.join(path), self.before_ns))
    }
}

/// Whether anything in a folder was written at `time_ns` or later. A folder that cannot be read may have been.
pub(crate) fn has_writes_since(folder: &Path, time_ns: i64) -> bool {
    let found = AtomicBool::new(folder.symlink_metadata().map_or(true, |top| was_written_since(&top, time_ns)));
    let walked = walk(folder, Unreadable::Fail, |_, entry| {
        if !found.load(Ordering::Relaxed) && was_written_since(&entry.metadata()?, time_ns) {
            found.store(true, Ordering::Relaxed);
        }
        Ok(!found.load(Ordering::Relaxed))
    });
    walked.is_err() || found.into_inner()
}

fn was_written_since(file: &Metadata, time_ns: i64) -> bool {
    #[cfg(unix)]
    let is_shared = !file.is_dir() && std::os::unix::fs::MetadataExt::nlink(file) > 1;
    #[cfg(not(unix))]
    let is_shared = false;
    // pnpm and uv link files from a store, and each new link elsewhere sets the change time here.
    time_ns <= if is_shared { modified_ns(file) } else { changed_ns(file) }
}

fn digest(path: &Path, file: &Metadata) -> Option<String> {
    if file.is_symlink() {
        return Some(stamp::digest([b"link", fs::read_link(path).ok()?.as_os_str().as_encoded_bytes()]));
    }
    #[cfg(unix)]
    let mode = std::os::unix::fs::MetadataExt::mode(file);
    #[cfg(not(unix))]
    let mode = 0u32;
    let content = (file.is_file() && file.len() <= MOST_DIGEST_BYTES).then(|| content_digest(path))?.ok()?;
    Some(stamp::digest([mode.to_string(), content]))
}

fn inode(_folder: &Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(_folder);
    #[cfg(not(unix))]
    0
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    struct Tree {
        root: tempfile::TempDir,
        checkout: tempfile::TempDir,
        prepared: PreparedFiles,
    }

    impl Tree {
        fn new(script: &str) -> Self {
            let [root, checkout] = [(); 2].map(|()| tempfile::tempdir().unwrap());
            let tree = Self { root, checkout, prepared: PreparedFiles::default() };
            tree.sh(script);
            tree
        }

        fn sh(&self, script: &str) {
            let mut shell = std::process::Command::new("sh");
            shell.args(["-ec", script]).current_dir(&self.root).env("CHECKOUT", self.checkout.path());
            assert!(shell.status().unwrap().success(), "{script}");
        }

        fn step(&mut self, script: &str, others: &[&str]) {
            let others = others.iter().map(PathBuf::from).collect();
            let watch = self.prepared.watch(self.root.path(), &others).unwrap();
            self.sh(script);
            let written = watch.finish().unwrap();
            self.prepared.record_step(self.root.path(), self.checkout.path(), &written, &others).unwrap();
        }

        fn unchanged<'a>(&self, paths: &'a str) -> Vec<&'a str> {
            paths.split(' ').filter(|path| self.prepared.is_unchanged(self.root.path(), path.as_ref())).collect()
        }
    }

    #[test]
    fn what_steps_made_changed_or_deleted_counts_and_a_folder_is_one_entry() {
        let mut tree = Tree::new("mkdir src old; echo 1 >lock; touch src/a old/b");
        tree.step("echo 2 >lock; rm -r old; mkdir -p deps/a/b; touch deps/a/b/c src/made; ln -s / link", &[]);
        tree.step("touch deps/a/later", &[]);
        let paths = "lock old/b deps/ deps/a/b/c deps/a/later src/made link/";
        assert_eq!(tree.unchanged(paths).join(" "), paths);
        assert_eq!(tree.unchanged("src src/a absent"), [""; 0]);
        assert_eq!(tree.prepared.paths.len(), 5);
    }

    #[test]
    fn every_later_change_shows() {
        for (change, path) in [
            ("echo 3 >lock", "lock"),
            ("chmod +x lock", "lock"),
            ("rm lock", "lock"),
            ("ln -f $CHECKOUT/older/file lock", "lock"),
            ("ln -sfn /tmp link", "link"),
            ("echo y >deps/a/file; touch -r $CHECKOUT/older/file deps/a/file", "deps"),
            ("echo mine >>deps/a/linked", "deps"),
            ("touch deps/a/new", "deps"),
            ("ln $CHECKOUT/older/file deps/old", "deps/old"),
            ("mv $CHECKOUT/older deps/", "deps/older/file"),
            ("rm -r deps; mv $CHECKOUT/older deps", "deps/file"),
            ("echo mine >gone", "gone"),
        ] {
            let mut tree = Tree::new("echo 1 >lock; touch gone; mkdir $CHECKOUT/older; echo x >$CHECKOUT/older/file");
            let step = "echo 2 >lock; rm gone; ln -s / link; mkdir -p deps/a; echo x >deps/a/file";
            tree.step(&format!("{step}; touch $CHECKOUT/store; ln $CHECKOUT/store deps/a/linked"), &[]);
            tree.sh(change);
            assert_eq!(tree.unchanged(path), [""; 0], "{change}");
        }
    }

    #[test]
    fn saving_the_same_bytes_or_linking_from_elsewhere_is_no_change() {
        let mut tree = Tree::new("touch $CHECKOUT/store");
        tree.step("echo 2 >lock; mkdir -p deps build/clone; ln $CHECKOUT/store deps/file; touch build/clone/a", &[]);
        tree.sh("echo 2 >lock; ln $CHECKOUT/store $CHECKOUT/another; touch build/mine");
        assert_eq!(tree.unchanged("lock deps build build/mine build/clone"), ["lock", "deps", "build/clone"]);
    }

    #[test]
    fn a_step_never_takes_over_what_somebody_changed() {
        let mut tree = Tree::new("touch edited");
        tree.step("mkdir deps; touch deps/a", &[]);
        tree.sh("echo mine >edited; echo mine >deps/mine");
        tree.step("echo step >>edited; touch new", &["edited", "deps/mine"]);
        assert_eq!(tree.unchanged("edited deps deps/mine new"), ["new"]);
    }

    #[test]
    fn a_copy_counts_only_while_its_original_exists() {
        let mut tree = Tree::new("cd $CHECKOUT; mkdir keys; echo 1 >keys/a; echo 2 >.env; cp -r keys $OLDPWD");
        tree.prepared.record_copies(tree.root.path(), tree.checkout.path(), &["keys/a".into()]).unwrap();
        tree.step("cp $CHECKOUT/.env .; echo more >>keys/a", &[]);
        assert_eq!(tree.unchanged("keys/ .env"), ["keys/", ".env"]);
        tree.sh("rm $CHECKOUT/keys/a $CHECKOUT/.env");
        assert_eq!(tree.unchanged("keys/ .env"), [""; 0]);
    }
}
