//! Walking a large folder on all cores.
//!
//! The general walkers look each file up by its whole path. This one asks the open folder, which a send can feel.

use std::{
    fs::{self, DirEntry},
    io,
    path::Path,
    sync::OnceLock,
    thread,
};

use crate::{Error, ErrorCode, Result, error::At};

/// Visits everything under `root` on all cores, never through a link. `visit` is given each entry and its folder
/// relative to `root`, and answers whether to enter it.
pub(crate) fn walk(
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
pub(crate) enum Unreadable {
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
        // A program that runs there may have deleted the folder since it was listed.
        let read =
            read.or_else(|cause| if relative != Path::new("") && !super::exists(&path) { Ok(()) } else { Err(cause) });
        if let (Err(error), Unreadable::Fail) = (read.at(&path), self.unreadable) {
            let _ = self.failure.set(error);
        }
    }
}
