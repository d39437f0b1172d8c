//! A child's output, in a nameless file.
//!
//! With a pipe, a server that setup leaves running would either hold the call open or die of `SIGPIPE`.

use std::{
    fs::File,
    io::{self, Read, Seek},
    path::Path,
};

use tempfile::NamedTempFile;

/// Output that has been read is dropped once there is this much of it.
const KEEP_BYTES: u64 = 8 << 20;
/// A longer line is handed over in pieces.
const LINE_BYTES: usize = 64 << 10;

pub(super) struct Spool {
    writer: File,
    reader: File,
    seen: u64,
    partial: Vec<u8>,
}

impl Spool {
    pub fn new() -> io::Result<Self> {
        let file = tempfile::Builder::new().prefix("kickoff-").append(true).tempfile()?;
        Ok(Self { reader: file.reopen()?, writer: file.into_file(), seen: 0, partial: Vec::new() })
    }

    pub fn writer(&self) -> io::Result<File> {
        self.writer.try_clone()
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

    /// Hands over the new lines, and with `last` an unfinished one too. Answers whether there was new output.
    pub fn lines(&mut self, last: bool, on_line: &mut dyn FnMut(&str)) -> io::Result<bool> {
        let size = self.reader.metadata()?.len();
        // `echo > /dev/stderr` opens the file anew and empties it.
        if size < self.seen {
            self.rewind()?;
        }
        let news = size > self.seen;
        // Of a flood, only the end is of use, and reading it all would put off the next look at the clock.
        if size - self.seen > KEEP_BYTES {
            self.seen = self.reader.seek(io::SeekFrom::Start(size - KEEP_BYTES))?;
        }
        self.seen += (&self.reader).take(size - self.seen).read_to_end(&mut self.partial)? as u64;

        let ends_line = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let whole = self.partial.iter().rposition(ends_line).map_or(0, |end| end + 1);
        let end = if last || self.partial.len() - whole > LINE_BYTES { self.partial.len() } else { whole };
        for line in self.partial[..end].split(ends_line).flat_map(|line| line.chunks(LINE_BYTES)) {
            on_line(&String::from_utf8_lossy(line));
        }
        self.partial.drain(..end);

        if !last && self.seen > KEEP_BYTES && self.reader.set_len(0).is_ok() {
            self.rewind()?;
        }
        Ok(news)
    }

    fn rewind(&mut self) -> io::Result<()> {
        self.seen = 0;
        self.reader.rewind()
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
