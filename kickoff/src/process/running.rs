//! A child that runs on after the function that started it has returned.

use std::{
    io,
    process::{Child, Command, Stdio},
};

use super::{
    LastLines, Process, lines,
    unix::{OutputPipe, end_group, spawn_group},
    watchdog::Watchdog,
};
use crate::Result;

/// A process that ends, with all that it started, when this is dropped or the host dies.
pub(crate) struct Running {
    child: Child,
    stderr: OutputPipe,
    unfinished_line: Vec<u8>,
    messages: LastLines,
    watchdog: Option<Watchdog>,
}

impl Process<'_> {
    /// Starts the process and returns. Its time limit and its launcher's cancellation do not apply after that.
    pub fn start(mut self, stdin: Stdio, stdout: Stdio) -> Result<Running> {
        self.launcher.cancel.check()?;
        Running::start(self.command.stdin(stdin).stdout(stdout)).map_err(|cause| self.not_started(&cause))
    }
}

impl Running {
    fn start(command: &mut Command) -> io::Result<Self> {
        let (stderr, writer) = OutputPipe::new()?;
        let child = spawn_group(command.stderr(writer))?;
        let mut running =
            Self { child, stderr, unfinished_line: Vec::new(), messages: LastLines::default(), watchdog: None };
        running.watchdog = Some(Watchdog::start(&running.child)?);
        Ok(running)
    }

    /// The last lines of its stderr. Ask now and then, or a talkative process blocks on the full pipe.
    pub fn messages(&mut self) -> &LastLines {
        let _ = self.stderr.read_new(&mut self.unfinished_line);
        lines::take_whole(&mut self.unfinished_line, &mut |line| self.messages.push(line));
        &self.messages
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        end_group(&self.child, None);
        // The watchdog goes first: once the child has been waited for, its id can be another process's.
        self.watchdog = None;
        let _ = self.child.wait();
    }
}
