//! Telling files apart by their bytes, in constant memory.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use sha2::{Digest, Sha256};

use crate::{Result, error::At};

pub(crate) fn content_digest(path: &Path) -> Result<String> {
    let (mut file, mut hash) = (BufReader::with_capacity(64 << 10, File::open(path).at(path)?), Sha256::new());
    loop {
        let chunk = file.fill_buf().at(path)?;
        if chunk.is_empty() {
            return Ok(hex::encode(&hash.finalize()[..16]));
        }
        hash.update(chunk);
        let length = chunk.len();
        file.consume(length);
    }
}

/// Whether both are plain files that can be read, with the same bytes.
pub(crate) fn have_same_content(one: &Path, other: &Path) -> bool {
    let size = |path: &Path| path.symlink_metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    size(one).is_some_and(|one| size(other) == Some(one))
        && content_digest(one).is_ok_and(|one| content_digest(other) == Ok(one))
}
