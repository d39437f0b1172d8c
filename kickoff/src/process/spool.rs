//! Files that a child writes to. Unlike a pipe, a file needs no reader, and a daemon that inherits it holds nobody up.

use std::{
    fs::File,
    io::{self, Read, Seek},
    path::Path,
    process::Stdio,
};

use tempfile::NamedTempFile;

use super::lines::BATCH_BYTES;

/// A nameless file.
pub(super) struct Spool {
    writer: File,
    reader: File,
    seen: u64,
}

impl Spool {
    pub fn new() -> io::Result<Self> {
        let file = tempfile::Builder::new().prefix("kickoff-").append(true).tempfile()?;
        Ok(Self { reader: file.reopen()?, writer: file.into_file(), seen: 0 })
    }

    pub fn writer(&self) -> io::Result<Stdio> {
        self.writer.try_clone().map(Stdio::from)
    }

    /// Whether more was written since the last time that this was asked.
    pub fn grew(&mut self) -> bool {
        let size = self.reader.metadata().map_or(self.seen, |file| file.len());
        std::mem::replace(&mut self.seen, size) != size
    }

    pub fn into_bytes(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader.read_to_end(&mut bytes).map(|_| bytes)
    }

    /// Reads on. Of a flood it reads only the end.
    pub fn read_new(&mut self, into: &mut Vec<u8>) -> io::Result<()> {
        let size = self.reader.metadata()?.len();
        let start = self.seen.min(size).max(size.saturating_sub(BATCH_BYTES as u64));
        if size > start {
            self.reader.seek(io::SeekFrom::Start(start))?;
            (&self.reader).take(size - start).read_to_end(into)?;
        }
        self.seen = size;
        Ok(())
    }
}

/// A file that a child appends to as a sign of life. What it writes is thrown away.
pub(crate) struct Pulse(NamedTempFile);

impl Pulse {
    pub fn new() -> io::Result<Self> {
        NamedTempFile::with_prefix("kickoff-").map(Self)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub(super) fn beat(&self) -> bool {
        let file = self.0.as_file();
        file.metadata().is_ok_and(|file| file.len() > 0) && file.set_len(0).is_ok()
    }
}
