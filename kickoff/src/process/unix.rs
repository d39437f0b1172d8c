//! A child on Unix: a process group of its own, connected by pipes. Pipes work on a full disk and leave no files.

use std::{
    fs::{File, OpenOptions},
    io::{self, Cursor, PipeReader, PipeWriter, Read, Write},
    mem,
    os::unix::process::CommandExt,
    path::Path,
    process::{self, Command, ExitStatus, Stdio},
    thread,
    time::Duration,
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::{Errno, ioctl_fionbio},
    process::{Pid, Signal, kill_process_group, setsid},
};

use super::{BATCH_BYTES, CHECK_INTERVAL, Captured, Process, tree, watchdog::Watchdog};

/// A running child. Dropping it before its exit ends it, with all that it started.
pub(super) struct Child {
    process: process::Child,
    daemon_tag: Option<String>,
    exited: bool,
    input: Option<Input>,
    /// `None` for a script, whose stdout goes to `log`.
    stdout: Option<OutputPipe>,
    log: OutputPipe,
    /// How long to sleep next, once the child has closed its output and is about to exit.
    pause: Duration,
    watchdog: Option<Watchdog>,
}

struct Input {
    writer: PipeWriter,
    /// Kept open, so that writing to a child that has exited raises no `SIGPIPE` in the host.
    _reader: PipeReader,
    bytes: Cursor<Vec<u8>>,
}

/// The reading end of a pipe. `None` once every writer has closed it.
pub(super) struct OutputPipe(Option<PipeReader>);

impl OutputPipe {
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        ioctl_fionbio(&reader, true)?;
        Ok((Self(Some(reader)), writer))
    }

    /// Adds what has arrived, without waiting.
    pub fn read_new(&mut self, into: &mut Vec<u8>) -> io::Result<()> {
        let Some(reader) = &self.0 else { return Ok(()) };
        match reader.take(BATCH_BYTES as u64).read_to_end(into) {
            Ok(length) if length < BATCH_BYTES => self.0 = None,
            Err(cause) if cause.kind() != io::ErrorKind::WouldBlock => return Err(cause),
            _ => {}
        }
        Ok(())
    }
}

impl Child {
    pub fn spawn(process: &mut Process, daemon_tag: Option<String>) -> io::Result<Self> {
        let (command, ends_with_host) = (&mut process.command, process.launcher.ends_with_host);
        let mut input = None;
        command.stdin(process.stdin.take().unwrap_or_else(Stdio::null));
        if !process.input.is_empty() {
            let (reader, writer) = io::pipe()?;
            ioctl_fionbio(&writer, true)?;
            command.stdin(reader.try_clone()?);
            input = Some(Input { writer, _reader: reader, bytes: Cursor::new(mem::take(&mut process.input)) });
        }
        let (log, log_writer) = OutputPipe::new()?;
        let (stdout, stdout_writer) = match process.script {
            true => (None, log_writer.try_clone()?),
            false => OutputPipe::new().map(|(pipe, writer)| (Some(pipe), writer))?,
        };
        let process = spawn_group(command.stdout(stdout_writer).stderr(log_writer))?;
        let pause = Duration::from_micros(20);
        let mut child = Self { process, daemon_tag, exited: false, input, stdout, log, pause, watchdog: None };
        child.watchdog = ends_with_host.then(|| Watchdog::start(&child.process)).transpose()?;
        Ok(child)
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Waits for output or for the exit, for [`CHECK_INTERVAL`] at most. It never waits for the pipes to close, since
    /// a daemon that the child started may keep them open.
    pub fn wait_briefly(&mut self, captured: &mut Captured) -> io::Result<Option<ExitStatus>> {
        self.write_input()?;
        let readers = self.stdout.iter().chain([&self.log]).filter_map(|pipe| pipe.0.as_ref());
        let mut pipes = Vec::from_iter(readers.map(|reader| PollFd::new(reader, PollFlags::IN)));
        let output_is_open = !pipes.is_empty();
        pipes.extend(self.input.as_ref().map(|input| PollFd::new(&input.writer, PollFlags::OUT)));
        if output_is_open {
            match poll(&mut pipes, Timespec::try_from(CHECK_INTERVAL).ok().as_ref()) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(cause) => return Err(cause.into()),
            }
        } else {
            thread::sleep(self.pause);
            self.pause = (self.pause * 3 / 2).min(CHECK_INTERVAL);
        }
        // In this order, all that the child wrote before its exit is read.
        let status = self.process.try_wait()?;
        self.exited = status.is_some();
        self.log.read_new(&mut captured.log)?;
        if let Some(stdout) = &mut self.stdout {
            stdout.read_new(&mut captured.stdout)?;
        }
        Ok(status)
    }

    fn write_input(&mut self) -> io::Result<()> {
        while let Some(Input { writer, bytes, .. }) = &mut self.input {
            match writer.write(io::BufRead::fill_buf(bytes)?) {
                Ok(0) => self.input = None,
                Ok(length) => io::BufRead::consume(bytes, length),
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => break,
                Err(cause) => return Err(cause),
            }
        }
        Ok(())
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.exited {
            end_group(&self.process, self.daemon_tag.as_deref());
            let _ = self.process.wait();
        } else if let Some(reader) = self.log.0.take().filter(|_| self.stdout.is_none()) {
            // A server that the script left running would die of `SIGPIPE`, so `cat` reads for as long as it lives.
            let _ = ioctl_fionbio(&reader, false);
            let mut discard = Command::new("/bin/sh");
            discard.args(["-c", "exec 3<&0; cat <&3 &"]).current_dir("/").process_group(0);
            let _ = discard.stdin(reader).stdout(Stdio::null()).stderr(Stdio::null()).status();
        }
    }
}

/// Starts a process as the leader of a new process group, without a terminal.
pub(super) fn spawn_group(command: &mut Command) -> io::Result<process::Child> {
    // ssh prompts on the controlling terminal whatever its stdin is, and only a new session has none. That takes a
    // `fork`, which is slow in a large host, so a host without a terminal just starts a process group.
    if File::open("/dev/tty").is_ok() {
        #[allow(unsafe_code, reason = "std has no stable `setsid`")]
        // SAFETY: `setsid` is async-signal-safe, and the closure neither allocates nor locks.
        unsafe {
            command.pre_exec(|| Ok(setsid().map(drop)?));
        }
    } else {
        command.process_group(0);
    }
    let child = command.spawn();
    // The command holds the child's ends of the pipes, which would hide the end of the output.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    child
}

/// Ends a child that has not been waited for, with its descendants and the processes that have `daemon_tag`.
pub(super) fn end_group(leader: &process::Child, daemon_tag: Option<&str>) {
    tree::end(Some(leader.id()), daemon_tag);
    // Processes whose parent has exited are no descendants any more, but they are still in the group.
    let _ = kill_process_group(Pid::from_child(leader), Signal::KILL);
}

pub(super) fn open_at_end(mut options: OpenOptions, path: &Path) -> io::Result<File> {
    options.append(true).create(true).open(path)
}

/// Starts a command, and copies its output to the log when no Kickoff is there to do so. Like the log of any step, that
/// gets the first 4 MiB, without the credentials in URLs.
const START_AND_LOG: &str = r#""$@" 2>&1 | {
    PATH=$PATH:/usr/bin:/bin left=4194304
    while IFS= read -r line || [ -n "$line" ]; do
        left=$((left - ${#line} - 1))
        [ "$left" -ge 0 ] || exec cat >/dev/null
        case $line in
            *://*) printf '%s\n' "$line" | sed -e 's|://[^ ]*@|://***@|g' -e 's|\(://[^ ?]*\)?[^ ]*|\1?***|g' ;;
            *) printf '%s\n' "$line" ;;
        esac
    done
} &"#;

/// A shell starts the command and exits, so that the host is left with no child to wait for.
pub(super) fn spawn_detached(command: &mut Command, log: File) -> io::Result<u32> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", START_AND_LOG, "sh"]).arg(command.get_program()).args(command.get_args());
    shell.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    let mut shell = spawn_group(shell.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log))?;
    shell.wait().map(|_| shell.id())
}
