//! Knowing that nothing in a large folder has changed, without walking it again. Only Linux can tell that for sure.
//!
//! inotify queues an event before the call that caused it returns, so an empty queue is proof. Each file has a watch
//! of its own: a folder's watch misses a write through a hard link in another folder, such as a package store.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, Metadata},
    io,
    mem::MaybeUninit,
    os::{fd::OwnedFd, unix::fs::MetadataExt},
    path::{Path, PathBuf},
    sync::{
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::{Unreadable, metadata_hash, walk};

/// The file systems that no other machine writes to: ext4, XFS, Btrfs, F2FS, bcachefs, ZFS, tmpfs and overlayfs.
const LOCAL_FILE_SYSTEMS: [u32; 8] =
    [0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010, 0xca45_1a4e, 0x2fc1_2fc1, 0x0102_1994, 0x794c_7630];

const FOLDER_EVENTS: WatchFlags = WatchFlags::CREATE
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::MOVE_SELF)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::DONT_FOLLOW);
/// Opening counts because a write to a mapped file causes no event.
const FILE_EVENTS: WatchFlags =
    WatchFlags::MODIFY.union(WatchFlags::ATTRIB).union(WatchFlags::OPEN).union(WatchFlags::DONT_FOLLOW);

/// Watches on one folder and all that is in it. Dropping this takes milliseconds.
pub(crate) struct TreeWatch {
    events: OwnedFd,
    root: PathBuf,
    root_inode: (u64, u64),
    watches: usize,
    /// By watch: a file's path within the root, and its [`metadata_hash`] when the watch began.
    files: HashMap<i32, (Box<Path>, u64)>,
    /// The files that have had an event. Most were only read, so their metadata decides.
    suspects: HashSet<i32>,
    /// A folder had an event, or events were lost.
    in_doubt: bool,
}

impl TreeWatch {
    /// How many watches Kickoff may use in all. The user's editors and dev servers draw on the same limit.
    pub fn allowance() -> usize {
        let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").unwrap_or_default();
        limit.trim().parse::<usize>().unwrap_or(0) / 2
    }

    /// `None` if it would take more than `most` watches, if they could miss a change, or once `stop` says so.
    pub fn start(root: &Path, most: usize, stop: impl Fn() -> bool + Sync) -> Option<Self> {
        let root_inode = inode(&root.symlink_metadata().ok()?);
        LOCAL_FILE_SYSTEMS.contains(&(rustix::fs::statfs(root).ok()?.f_type as u32)).then_some(())?;
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        inotify::add_watch(&events, root, FOLDER_EVENTS).ok()?;

        let (watches, (found, files)) = (AtomicUsize::new(1), mpsc::channel());
        // A folder is watched before it is listed, and a file before it is looked at, so no change falls in between.
        walk(root, Unreadable::Fail, |folder, entry| {
            let is_folder = entry.file_type()?.is_dir();
            if watches.fetch_add(1, Ordering::Relaxed) >= most || stop() {
                return Err(io::ErrorKind::QuotaExceeded.into());
            }
            let watch = inotify::add_watch(&events, entry.path(), if is_folder { FOLDER_EVENTS } else { FILE_EVENTS })?;
            let metadata = entry.metadata()?;
            if !is_folder {
                let _ = found.send((watch, (folder.join(entry.file_name()).into(), metadata_hash(&metadata, 0))));
            } else if metadata.dev() != root_inode.0 {
                return Err(io::ErrorKind::CrossesDevices.into());
            }
            Ok(true)
        })
        .ok()?;
        Some(Self {
            events,
            root: root.to_owned(),
            root_inode,
            watches: watches.into_inner(),
            files: files.try_iter().collect(),
            suspects: HashSet::new(),
            in_doubt: false,
        })
    }

    pub fn watches(&self) -> usize {
        self.watches
    }

    /// Empties the kernel's queue, which has a limit. Answers whether the watch is still of use.
    pub fn read_events(&mut self) -> bool {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        while !self.in_doubt {
            match reader.next() {
                Ok(event) if self.files.contains_key(&event.wd()) && !event.events().contains(ReadFlags::IGNORED) => {
                    self.suspects.insert(event.wd());
                }
                // The file has a watch of its own, which decides.
                Ok(event) if event.events() == ReadFlags::ATTRIB && event.file_name().is_some() => {}
                Err(rustix::io::Errno::AGAIN) => break,
                _ => self.in_doubt = true,
            }
        }
        // Beyond this, a walk on all cores is as quick as looking at the suspects one by one.
        self.in_doubt |= self.suspects.len() > 1000.max(self.watches / 4);
        !self.in_doubt
    }

    /// Whether every name, and every file's [`metadata_hash`], is surely as it was when the watch began.
    pub fn is_unchanged(&mut self) -> bool {
        let is_same = |(path, hash): &(Box<Path>, u64), root: &Path| {
            root.join(path).symlink_metadata().is_ok_and(|now| metadata_hash(&now, 0) == *hash)
        };
        self.read_events()
            && self.root.symlink_metadata().is_ok_and(|root| inode(&root) == self.root_inode)
            && self.suspects.iter().all(|watch| self.files.get(watch).is_some_and(|file| is_same(file, &self.root)))
    }
}

fn inode(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// Whether the watch still vouches for `tree` after `script` has run in it.
    fn vouches_after(script: &str) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let (tree, run) = (folder.path().join("above/tree"), |folder: &Path, script: &str| {
            assert!(Command::new("sh").args(["-ec", script]).current_dir(folder).status().unwrap().success());
        });
        run(folder.path(), "mkdir -p above/tree/a/b above/tree/empty; cd above/tree; echo 1 >a/b/file");
        run(&tree, "ln -s a link; echo 1 >../stored; ln ../stored linked; sleep 0.02");
        let mut watch = TreeWatch::start(&tree, 100, || false).expect("a local file system");
        assert!(watch.is_unchanged());
        run(&tree, script);
        watch.is_unchanged()
    }

    #[test]
    fn every_kind_of_change_is_noticed() {
        for script in [
            "echo 2 >a/b/file",
            "touch -r a/b/file ../time; echo 2 >a/b/file; touch -r ../time a/b/file",
            "chmod +x a/b/file",
            "touch empty/new",
            "mkdir empty/new",
            "rm a/b/file",
            "rmdir empty",
            "chmod 500 empty",
            "mv a/b a/c",
            "mv a/b/file ..",
            "ln -sfn empty link",
            "echo 2 >../stored",
            "ln a/b/file ../outside; echo 2 >../outside; rm ../outside",
            "cd ../..; mv above away; cp -a away above",
        ] {
            assert!(!vouches_after(script), "{script}");
        }
    }

    #[test]
    fn reading_and_linking_from_a_store_are_no_change() {
        assert!(vouches_after("cat a/b/file linked >/dev/null; ls -R >/dev/null; ln ../stored ../another"));
    }

    #[test]
    fn a_folder_beyond_the_allowance_is_not_watched() {
        let folder = tempfile::tempdir().unwrap();
        ["a", "b", "c"].iter().for_each(|name| fs::write(folder.path().join(name), "").unwrap());
        assert!(TreeWatch::start(folder.path(), 3, || false).is_none());
        assert_eq!(TreeWatch::start(folder.path(), 4, || false).unwrap().watches(), 4);
    }
}
