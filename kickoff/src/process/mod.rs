//! Child processes that cannot prompt, hang or outlive a cancellation.

mod environment;
mod last_lines;
mod lines;
#[cfg(unix)]
mod running;
mod scratch;
mod tree;
#[cfg(unix)]
mod unix;
#[cfg(unix)]
mod watchdog;
#[cfg(windows)]
mod windows;

use std::{
    io,
    path::Path,
    process::{Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

#[cfg(unix)]
pub(crate) use self::running::Running;
#[cfg(unix)]
use self::unix as platform;
#[cfg(windows)]
use self::windows as platform;
pub(crate) use self::{
    environment::Environment,
    last_lines::LastLines,
    scratch::{Scratch, ScratchFolder},
    tree::end_tagged,
};
use crate::{Error, ErrorCode, Result, control::Cancel, error::At, stamp, store::private_file};

/// The longest time between two checks of the time limit and of cancellation.
const CHECK_INTERVAL: Duration = Duration::from_millis(15);
/// About the most output that is read between two such checks.
const BATCH_BYTES: usize = 2 << 20;

/// What all the processes of one call have in common.
#[derive(Debug, Clone)]
pub(crate) struct Launcher {
    pub environment: Environment,
    pub scratch: Scratch,
    pub cancel: Cancel,
    /// Marks the processes, so that [`end_tagged`] finds them after a crash.
    pub tag: Option<String>,
    /// Ends the processes if the host dies, at the cost of one more process for each. Unix only.
    #[cfg_attr(windows, allow(dead_code))]
    pub ends_with_host: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Limit {
    /// For git, which reports progress for as long as it works.
    Silence(Duration),
    /// For scripts, which may print nothing for a long time.
    Total(Duration),
}

/// One process to run.
pub(crate) struct Process<'a> {
    pub launcher: &'a Launcher,
    pub command: Command,
    /// What errors call it.
    pub name: String,
    pub limit: Limit,
    /// The error code for a program that cannot be started.
    pub missing: ErrorCode,
    pub input: Vec<u8>,
    /// Takes the place of `input`.
    pub stdin: Option<Stdio>,
    /// A script's stdout and stderr are one stream of lines, and cancelling also ends the daemons that it started.
    pub script: bool,
    /// Tells whether a silent process has made progress since the last time that it was asked.
    pub made_progress: Option<Box<dyn FnMut() -> bool + Send + 'a>>,
    /// Is told the id of the process, which on Unix is also that of its process group.
    pub on_start: Option<Box<dyn FnOnce(u32) + Send + 'a>>,
}

pub(crate) struct Exit {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
}

/// The bytes that a child has written.
#[derive(Default)]
struct Captured {
    stdout: Vec<u8>,
    /// stderr, and for a script stdout too. Whole lines are taken out as they arrive.
    log: Vec<u8>,
}

impl Launcher {
    pub fn process(&self, program: &str, folder: &Path, limit: Limit, missing: ErrorCode) -> Process<'_> {
        // Given a bare name and its own `PATH`, std starts a child with `fork`, which is slow in a large host.
        let mut command = Command::new(self.environment.find_program(program).unwrap_or_else(|| program.into()));
        command.env_clear().envs(self.environment.variables());
        command.current_dir(folder).env("PWD", folder).env("GIT_TERMINAL_PROMPT", "0");
        Process {
            launcher: self,
            command,
            name: program.to_owned(),
            limit,
            missing,
            input: Vec::new(),
            stdin: None,
            script: false,
            made_progress: None,
            on_start: None,
        }
    }
}

impl Process<'_> {
    /// Runs until the process exits, and gives `on_line` each line of stderr, or of all output for a script.
    pub fn run(mut self, on_line: &mut dyn FnMut(&str)) -> Result<Exit> {
        self.launcher.cancel.check()?;
        let tag = self.launcher.tag.clone().or_else(|| self.script.then(|| stamp::random_hex(16)));
        tree::set_tag(&mut self.command, tag.as_deref());
        // The daemons that git starts, such as an ssh master connection, serve other programs too.
        let daemon_tag = tag.filter(|_| self.script);
        // Dropping `child` before its exit ends it with all that it started, also if `on_line` panics.
        let mut child = platform::Child::spawn(&mut self, daemon_tag).map_err(|cause| self.not_started(&cause))?;
        if let Some(on_start) = self.on_start.take() {
            on_start(child.id());
        }

        let (mut captured, started, mut last_progress) = (Captured::default(), Instant::now(), Instant::now());
        loop {
            let before = captured.stdout.len() + captured.log.len();
            let status = child.wait_briefly(&mut captured).map_err(|cause| {
                Error::new(ErrorCode::StorageFailed, format!("Could not read the output of {}: {cause}.", self.name))
            })?;
            let wrote = captured.stdout.len() + captured.log.len() > before;
            lines::take_whole(&mut captured.log, on_line);
            if let Some(status) = status {
                lines::split(&captured.log, on_line);
                return Ok(Exit { status, stdout: captured.stdout });
            }
            if self.made_progress.as_mut().is_some_and(|check| check()) || wrote {
                last_progress = Instant::now();
            }
            self.launcher.cancel.check()?;
            self.check_limit(started, last_progress)?;
        }
    }

    /// Starts the process with its output added to `log`, and returns its id. It may outlive the host.
    pub fn start_detached(mut self, log: &Path) -> Result<u32> {
        self.launcher.cancel.check()?;
        tree::set_tag(&mut self.command, self.launcher.tag.as_deref());
        let log = platform::open_at_end(private_file(), log).at(log)?;
        platform::spawn_detached(&mut self.command, log).map_err(|cause| self.not_started(&cause))
    }

    fn not_started(&self, cause: &io::Error) -> Error {
        let program = Path::new(self.command.get_program());
        let folder = self.command.get_current_dir().filter(|folder| !folder.is_dir());
        let message = match (cause.kind(), folder) {
            (io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded, _) => {
                return Error::new(ErrorCode::StorageFailed, format!("Could not start {}: {cause}.", self.name));
            }
            (_, Some(folder)) => {
                let code = if self.script { self.missing } else { ErrorCode::NotARepository };
                return Error::new(code, format!("There is no folder {}.", folder.display())).with_path(folder);
            }
            (io::ErrorKind::NotFound, _) if program.components().count() == 1 => {
                let path = self.launcher.environment.get("PATH").unwrap_or_default().to_string_lossy();
                let message = format!("`{}` was not found. PATH is {path}.", program.display());
                return Error::new(self.missing, message).with("PATH", path);
            }
            _ => format!("Could not start `{}`: {cause}.", program.display()),
        };
        Error::new(self.missing, message)
    }

    fn check_limit(&self, started: Instant, last_progress: Instant) -> Result<()> {
        let (how, limit) = match self.limit {
            Limit::Silence(limit) if last_progress.elapsed() > limit => ("was silent for", limit),
            Limit::Total(limit) if started.elapsed() > limit => ("was still running after", limit),
            _ => return Ok(()),
        };
        let message = format!("{} {how} {limit:?} and was stopped.", self.name);
        Err(Error::new(ErrorCode::TimedOut, message).with("limitMs", limit.as_millis() as u64))
    }
}
