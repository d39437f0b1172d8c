//! A child on Windows: a Job Object of its own, with its output in nameless files.
//!
//! An anonymous pipe cannot be read there without waiting, and a daemon that inherits one would keep its reader waiting.

use std::{
    fs::{File, OpenOptions},
    io::{self, Read, Seek, SeekFrom, Write},
    mem,
    os::windows::process::CommandExt,
    path::Path,
    process::{Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use process_wrap::std::{ChildWrapper, CommandWrap, CreationFlags, JobObject};

use super::{BATCH_BYTES, CHECK_INTERVAL, Captured, Process};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const CREATION_FLAGS: u32 = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;

/// A running child. Dropping it before its exit ends it, with all that it started.
pub(super) struct Child {
    job: Box<dyn ChildWrapper>,
    exited: bool,
    /// `None` for a script, whose stdout goes to `log`.
    stdout: Option<File>,
    log: File,
}

/// A reader and a writer of a nameless file, each with its own position.
///
/// The writer is not in append mode. Such a handle lacks `FILE_WRITE_DATA`, so Git's MSYS programs (sh, ssh) take it
/// for read-only and fail to print.
fn output_file() -> io::Result<(File, File)> {
    let file = tempfile::NamedTempFile::with_prefix("kickoff-")?;
    Ok((file.reopen()?, file.into_file()))
}

impl Child {
    /// The job holds the child's daemons too, so no tag is needed to find them.
    pub fn spawn(process: &mut Process, _daemon_tag: Option<String>) -> io::Result<Self> {
        let command = &mut process.command;
        command.stdin(process.stdin.take().unwrap_or_else(Stdio::null));
        if !process.input.is_empty() {
            let mut input = tempfile::tempfile()?;
            input.write_all(&process.input)?;
            input.rewind()?;
            command.stdin(input);
        }
        let (log, log_writer) = output_file()?;
        let (stdout, stdout_writer) = match process.script {
            true => (None, log_writer.try_clone()?),
            false => output_file().map(|(reader, writer)| (Some(reader), writer))?,
        };
        command.stdout(stdout_writer).stderr(log_writer);

        // An error names the program and the folder, so the process keeps those.
        let mut description = Command::new(command.get_program());
        description.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
        let mut wrapped = CommandWrap::from(mem::replace(command, description));
        // The child is suspended until it is in the job, so that nothing it starts is outside.
        let job = wrapped.wrap(CreationFlags(CREATION_FLAGS)).wrap(JobObject).spawn()?;
        Ok(Self { job, exited: false, stdout, log })
    }

    pub fn id(&self) -> u32 {
        self.job.id()
    }

    /// Waits for the exit, for [`CHECK_INTERVAL`] at most, and reads the new output.
    pub fn wait_briefly(&mut self, captured: &mut Captured) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        let status = loop {
            // The job's own `try_wait` would also wait for the daemons that the child started.
            match self.job.inner_mut().try_wait()? {
                None if started.elapsed() < CHECK_INTERVAL => thread::sleep(Duration::from_millis(1)),
                status => break status,
            }
        };
        self.exited = status.is_some();
        // If the child writes faster than its lines are handled, only the newest are read.
        let (size, position) = (self.log.metadata()?.len(), self.log.stream_position()?);
        let start = self.log.seek(SeekFrom::Start(position.min(size).max(size.saturating_sub(BATCH_BYTES as u64))))?;
        (&self.log).take(size - start).read_to_end(&mut captured.log)?;
        if let Some(stdout) = &mut self.stdout {
            stdout.read_to_end(&mut captured.stdout)?;
        }
        Ok(status)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // The caller may delete the worktree next, which fails while any of the processes still has a file open.
        if !self.exited && self.job.start_kill().is_ok() {
            let _ = self.job.wait();
        }
    }
}

/// Not in append mode, for the reason given at [`output_file`].
pub(super) fn open_at_end(mut options: OpenOptions, path: &Path) -> io::Result<File> {
    let mut file = options.write(true).create(true).truncate(false).open(path)?;
    file.seek(SeekFrom::End(0)).map(|_| file)
}

/// The output is dropped: nothing that outlives the host could take the credentials out of it.
pub(super) fn spawn_detached(command: &mut Command, _log: File) -> io::Result<u32> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).creation_flags(CREATION_FLAGS);
    command.spawn().map(|child| child.id())
}
