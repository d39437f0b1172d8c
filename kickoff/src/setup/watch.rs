//! Finding the files that a step wrote, by their change times.

use std::{
    collections::HashMap,
    ffi::OsString,
    io::Write,
    path::{Path, PathBuf},
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use crate::{
    Result,
    error::At,
    files::{Unreadable, changed_ns, walk},
};

/// The longest tick of a kernel's file clock is 16 ms.
const LONGEST_TICK: Duration = Duration::from_millis(40);

/// What a step did to a path.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    /// For a folder, this covers all that is in it.
    Made,
    Changed,
    Deleted,
}

/// A path within the worktree, and what a step did to it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Written {
    pub path: PathBuf,
    pub effect: Effect,
}

struct Name {
    is_folder: bool,
    is_still_there: AtomicBool,
}

/// The names in a worktree just before a step. No file is opened, and folders such as `node_modules` can be left out.
pub(crate) struct Watch {
    root: PathBuf,
    /// By folder. A folder that was not entered is no key.
    names: HashMap<OsString, HashMap<OsString, Name>>,
    /// Every later write has at least this change time.
    pub started_ns: i64,
}

impl Watch {
    pub fn begin(root: &Path, skips: impl Fn(&Path) -> bool + Sync) -> Result<Self> {
        let (found, all) = mpsc::channel();
        walk(root, Unreadable::PassOver, |folder, entry| {
            let (name, is_folder) = (entry.file_name(), entry.file_type()?.is_dir());
            let entered = (is_folder && name != ".git").then(|| folder.join(&name)).filter(|path| !skips(path));
            let enters = entered.is_some();
            let _ = found.send((folder.as_os_str().to_owned(), name, is_folder, entered));
            Ok(enters)
        })?;
        let mut names = HashMap::<OsString, HashMap<OsString, Name>>::from([Default::default()]);
        for (folder, name, is_folder, entered) in all.try_iter() {
            names.entry(folder).or_default().insert(name, Name { is_folder, is_still_there: AtomicBool::new(false) });
            if let Some(path) = entered {
                names.entry(path.into()).or_default();
            }
        }
        Ok(Self { root: root.to_owned(), names, started_ns: next_tick(root)? })
    }

    /// The folders that are watched, the root among them.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.names.keys().map(Path::new)
    }

    /// The files and links that are watched.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.entries().filter(|(path, name)| !name.is_folder && !path.ends_with(".git")).map(|(path, _)| path)
    }

    fn entries(&self) -> impl Iterator<Item = (PathBuf, &Name)> {
        self.names
            .iter()
            .flat_map(|(folder, names)| names.iter().map(move |(name, seen)| (Path::new(folder).join(name), seen)))
    }

    /// What has been written since [`Self::begin`], in order.
    pub fn finish(self) -> Result<Vec<Written>> {
        let (found, all) = mpsc::channel();
        walk(&self.root, Unreadable::Fail, |folder, entry| {
            let (name, is_folder) = (entry.file_name(), entry.file_type()?.is_dir());
            let report = |effect| drop(found.send(Written { path: folder.join(&name), effect }));
            let Some(before) = self.names.get(folder.as_os_str()).and_then(|names| names.get(&name)) else {
                report(Effect::Made);
                return Ok(false);
            };
            before.is_still_there.store(true, Ordering::Relaxed);
            if is_folder && before.is_folder {
                return Ok(self.names.contains_key(folder.join(&name).as_os_str()));
            }
            // A server that an earlier step left running may delete a file at any moment.
            if is_folder || entry.metadata().is_ok_and(|file| changed_ns(&file) >= self.started_ns) {
                report(Effect::Changed);
            }
            Ok(false)
        })?;
        let mut written: Vec<_> = all.try_iter().collect();
        for (folder, names) in &self.names {
            let gone = names.iter().filter(|(_, name)| !name.is_still_there.load(Ordering::Relaxed));
            written
                .extend(gone.map(|(name, _)| Written { path: Path::new(folder).join(name), effect: Effect::Deleted }));
        }
        written.sort_by(|one, other| one.path.cmp(&other.path));
        // What was in a deleted folder is covered by that folder.
        written.dedup_by(|inner, outer| outer.effect == Effect::Deleted && inner.path.starts_with(&outer.path));
        Ok(written)
    }
}

/// A change time that no earlier write in `folder`'s file system has, and that every later write has at least.
///
/// A file system that counts in whole seconds is not waited for. There, a recent write passes for a later one.
pub(crate) fn next_tick(folder: &Path) -> Result<i64> {
    let mut probe = tempfile::tempfile_in(folder).at(folder)?;
    let mut now = || probe.write_all(b".").and_then(|()| probe.metadata()).map(|file| changed_ns(&file)).at(folder);
    let (first, started) = (now()?, Instant::now());
    loop {
        let time = now()?;
        if time > first || first % 1_000_000_000 == 0 || started.elapsed() > LONGEST_TICK {
            return Ok(time);
        }
        thread::sleep(Duration::from_micros(200));
    }
}
