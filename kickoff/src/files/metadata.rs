//! Telling from a file's metadata whether it has changed.

use std::{fs::Metadata, io};

/// When a file's content or attributes last changed, in nanoseconds. On Unix no program can set this.
pub(crate) fn changed_ns(file: &Metadata) -> i64 {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        file.ctime().saturating_mul(1_000_000_000).saturating_add(file.ctime_nsec())
    }
    #[cfg(not(unix))]
    modified_ns(file).max(since_epoch(file.created()))
}

pub(crate) fn modified_ns(file: &Metadata) -> i64 {
    since_epoch(file.modified())
}

fn since_epoch(time: io::Result<std::time::SystemTime>) -> i64 {
    time.ok()
        .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
        .map_or(0, |since| since.as_nanos() as i64)
}

/// A number that any change to a file changes.
pub(crate) fn metadata_hash(file: &Metadata, seed: u64) -> u64 {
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
