//! Child processes that cannot prompt, hang or outlive a cancellation.

mod lines;
mod spool;
mod tree;

use std::{
    collections::BTreeMap,
    io::{self, Seek, Write},
    path::Path,
    process::{Command, ExitStatus, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use self::{lines::Lines, spool::Spool, tree::Tree};
pub(crate) use self::{spool::Pulse, tree::end_tagged};
use crate::{Error, ErrorCode, Result, control::Cancel, error::At};

/// Variables that name a repository or index. A host that was started by a git hook has inherited them.
const REPOSITORY_VARIABLES: [&str; 16] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REFERENCE_BACKEND",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// How often a running child is looked at. Its exit is noticed at once.
const TICK: Duration = Duration::from_millis(15);

/// What all the processes of one call have in common.
#[derive(Debug, Clone, Default)]
pub(crate) struct Launcher {
    pub variables: BTreeMap<String, String>,
    pub cancel: Cancel,
    /// Marks the processes, so that [`end_tagged`] finds them after a crash.
    pub tag: Option<String>,
    /// Yield the processor to whatever a person is waiting for.
    pub background: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Limit {
    /// For git, which is healthy for as long as it talks.
    Silence(Duration),
    /// For scripts, which may be quiet for long.
    Total(Duration),
}

/// One process to run.
pub(crate) struct Process<'a> {
    launcher: &'a Launcher,
    pub command: Command,
    /// What errors call it.
    pub name: String,
    pub limit: Limit,
    /// The code for a program that cannot be started.
    pub missing: ErrorCode,
    pub input: Vec<u8>,
    /// Takes the place of `input`.
    pub stdin: Option<Stdio>,
    /// A script's output is one stream of lines, and what it leaves running is part of it.
    pub script: bool,
    pub pulse: Option<&'a Pulse>,
}

pub(crate) struct Exit {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
}

impl Launcher {
    pub fn process(&self, program: &str, folder: &Path, limit: Limit, missing: ErrorCode) -> Process<'_> {
        let mut command = Command::new(program);
        command.current_dir(folder).envs(&self.variables).env("GIT_TERMINAL_PROMPT", "0").env("PWD", folder);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        let name = program.to_owned();
        Process {
            launcher: self,
            command,
            name,
            limit,
            missing,
            input: Vec::new(),
            stdin: None,
            script: false,
            pulse: None,
        }
    }
}

impl Process<'_> {
    /// Runs to the exit, and gives `on_line` each line of stderr, or of all output for a script.
    pub fn run(mut self, on_line: &mut dyn FnMut(&str)) -> Result<Exit> {
        self.launcher.cancel.check()?;
        let temp = std::env::temp_dir();
        let (mut lines, mut data) = self.connect().at(&temp)?;
        let (mut child, tree) = Tree::spawn(&mut self.command, self.launcher, self.script).map_err(|cause| {
            let program = self.command.get_program().to_string_lossy();
            Error::new(self.missing, format!("Could not start `{program}`: {cause}."))
        })?;

        // The command keeps its ends open, which would hide the end of the output.
        self.command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());

        let status = thread::scope(|scope| {
            let (exited, exit) = mpsc::channel();
            scope.spawn(move || exited.send(child.wait()));
            // Ends the tree on every way out but an exit, a panicking listener too. The scope waits for that.
            let guard = tree.guard();
            let (started, mut heard, mut spoke) = (Instant::now(), Instant::now(), false);
            loop {
                let exited = exit.recv_timeout(if spoke && self.script { TICK / 50 } else { TICK }).ok();
                spoke = lines.read(exited.is_some(), on_line).at(&temp)?;
                if let Some(status) = exited {
                    guard.dismiss();
                    return status.at(&temp);
                }
                if spoke | data.as_mut().is_some_and(Spool::grew) | self.pulse.is_some_and(Pulse::beat) {
                    heard = Instant::now();
                }
                self.launcher.cancel.check()?;
                self.check_limit(started, heard)?;
            }
        })?;
        Ok(Exit { status, stdout: data.map(Spool::into_bytes).transpose().at(&temp)?.unwrap_or_default() })
    }

    fn connect(&mut self) -> io::Result<(Lines, Option<Spool>)> {
        if self.input.is_empty() {
            self.command.stdin(self.stdin.take().unwrap_or_else(Stdio::null));
        } else {
            let mut input = tempfile::tempfile()?;
            input.write_all(&self.input)?;
            input.rewind()?;
            self.command.stdin(input);
        }
        let (lines, stderr, merged) = Lines::open(self.script)?;
        let data = merged.is_none().then(Spool::new).transpose()?;
        let stdout = data.as_ref().map(Spool::writer).transpose()?.or(merged);
        self.command.stderr(stderr).stdout(stdout.unwrap_or_else(Stdio::null));
        Ok((lines, data))
    }

    fn check_limit(&self, started: Instant, heard: Instant) -> Result<()> {
        let (how, limit) = match self.limit {
            Limit::Silence(limit) if heard.elapsed() > limit => ("was silent for", limit),
            Limit::Total(limit) if started.elapsed() > limit => ("was still running after", limit),
            _ => return Ok(()),
        };
        let message = format!("{} {how} {limit:?} and was stopped.", self.name);
        Err(Error::new(ErrorCode::TimedOut, message).with("limitMs", limit.as_millis() as u64))
    }
}
