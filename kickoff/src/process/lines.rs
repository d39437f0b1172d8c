//! A child's output, line by line as it comes.

use std::{io, process::Stdio};

use super::spool::Spool;

/// A longer line is handed over in pieces.
const LINE_BYTES: usize = 64 << 10;
/// One look reads about this much at most, so that a flood cannot put off the next look at the clock.
pub(super) const BATCH_BYTES: usize = 2 << 20;

pub(super) struct Lines {
    feed: Feed,
    partial: Vec<u8>,
}

enum Feed {
    File(Spool),
    /// For scripts, in which `echo > /dev/stderr` would empty a file.
    #[cfg(unix)]
    Pipe(pipe::Pipe),
}

impl Lines {
    /// With `merged`, the second end is for stdout.
    pub fn open(merged: bool) -> io::Result<(Self, Stdio, Option<Stdio>)> {
        #[cfg(unix)]
        if merged {
            let (reader, writer) = io::pipe()?;
            let lines = Self { feed: Feed::Pipe(pipe::Pipe(Some(reader))), partial: Vec::new() };
            return Ok((lines, writer.try_clone()?.into(), Some(writer.into())));
        }
        let spool = Spool::new()?;
        let (first, second) = (spool.writer()?, merged.then(|| spool.writer()).transpose()?);
        Ok((Self { feed: Feed::File(spool), partial: Vec::new() }, first, second))
    }

    /// Hands over the new lines, and with `last` an unfinished one too. Answers whether there was new output.
    pub fn read(&mut self, last: bool, on_line: &mut dyn FnMut(&str)) -> io::Result<bool> {
        let before = self.partial.len();
        match &mut self.feed {
            Feed::File(spool) => spool.read_new(&mut self.partial)?,
            #[cfg(unix)]
            Feed::Pipe(pipe) => pipe.read_new(&mut self.partial)?,
        }
        let news = self.partial.len() > before;
        let ends_line = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let whole = self.partial.iter().rposition(ends_line).map_or(0, |end| end + 1);
        let end = if last || self.partial.len() - whole > LINE_BYTES { self.partial.len() } else { whole };
        for line in self.partial[..end].split(ends_line).flat_map(|line| line.chunks(LINE_BYTES)) {
            on_line(&String::from_utf8_lossy(line));
        }
        self.partial.drain(..end);
        Ok(news)
    }
}

#[cfg(unix)]
mod pipe {
    use std::{
        io::{self, PipeReader, Read},
        os::unix::process::CommandExt,
        process::{Command, Stdio},
    };

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    /// `None` once every writer has closed it.
    pub(super) struct Pipe(pub Option<PipeReader>);

    impl Pipe {
        pub fn read_new(&mut self, into: &mut Vec<u8>) -> io::Result<()> {
            let (mut chunk, most) = ([0; 16 << 10], into.len() + super::BATCH_BYTES);
            while let Some(reader) = self.0.as_mut().filter(|_| into.len() < most) {
                match poll(&mut [PollFd::new(reader, PollFlags::IN)], Some(&Timespec::default())) {
                    Ok(0) => break,
                    Ok(_) => match reader.read(&mut chunk)? {
                        0 => self.0 = None,
                        length => into.extend(&chunk[..length]),
                    },
                    Err(rustix::io::Errno::INTR) => {}
                    Err(cause) => return Err(cause.into()),
                }
            }
            Ok(())
        }
    }

    impl Drop for Pipe {
        /// A server that the script left running would die of `SIGPIPE`, so a `cat` reads on for as long as it lives.
        fn drop(&mut self) {
            if let Some(reader) = self.0.take() {
                let mut drain = Command::new("/bin/sh");
                drain.args(["-c", "exec 3<&0; cat <&3 &"]).current_dir("/").process_group(0);
                let _ = drain.stdin(reader).stdout(Stdio::null()).stderr(Stdio::null()).status();
            }
        }
    }
}
