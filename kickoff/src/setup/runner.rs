//! Running setup, teardown and hooks, with a log.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use super::{OwnVariables, ProcessGroups, Script, other_tools::ToolValues, process_groups::MARK_VARIABLE, toolchain};
use crate::{
    Error, ErrorCode, Result,
    error::At,
    process::{LastLines, Launcher, Limit, Process},
    project::{ProjectContext, SharedHooks, known_default_branch, remote_name},
    protocol::{Stage, StageStatus},
    settings::PREFERRED_SHELL,
    stamp,
    store::{create_private_dir, private_file},
    text::redact,
};

/// How much of one script's output goes into the log. Its last lines always do.
const LOG_BYTES: usize = 4 << 20;
/// Starts the line with a step's name in the log.
pub(crate) const STEP_HEADING: &str = "== ";
const FALLBACK_SHELL: &[&str] = if cfg!(windows) { &["cmd", "/d", "/s", "/c"] } else { &["sh", "-c"] };
/// What shells exit with when they do not find a command.
const NOT_FOUND: i32 = if cfg!(windows) { 9009 } else { 127 };

/// Runs scripts in one worktree.
pub(crate) struct ScriptRunner<'a> {
    pub project: &'a ProjectContext<'a>,
    pub worktree: &'a Path,
    pub log: PathBuf,
    /// A spare has none.
    pub thread_id: Option<&'a str>,
    pub port: Option<u16>,
}

impl ScriptRunner<'_> {
    /// Runs one command of a script, and waits for it.
    pub fn run_step(&self, launcher: &Launcher, script: &Script, name: &str, command: &str) -> Result<()> {
        self.run_script(self.process(launcher, script, command), name, Stage::SetupScript)
    }

    /// Starts one command of a script, which goes on writing to the log after this call and its process have ended.
    pub fn start_step(&self, launcher: &Launcher, script: &Script, name: &str, command: &str) -> Result<()> {
        self.open_log(name)?;
        let (mut process, groups) = (self.process(launcher, script, command), self.process_groups());
        process.command.env(MARK_VARIABLE, groups.mark());
        groups.record(process.start_detached(&self.log).map_err(|error| error.with("step", name))?);
        Ok(())
    }

    /// Every hook and step that is waited for goes through here.
    pub fn run_script(&self, mut process: Process, name: &str, stage: Stage) -> Result<()> {
        (process.name, process.limit, process.script) = (format!("The step `{name}`"), self.script_limit(), true);
        let (mut log, groups) = (self.open_log(name)?, self.process_groups());
        process.command.env(MARK_VARIABLE, groups.mark());
        process.on_start = Some(Box::new(move |group| groups.record(group)));

        let hooks = SharedHooks::read(self.project);

        let (mut last, mut bytes) = (LastLines::default(), 0);
        let exit = process.run(&mut |line| {
            let line = redact(line);
            bytes += line.len() + 1;
            if bytes <= LOG_BYTES {
                let _ = log.write_all(format!("{line}\n").as_bytes());
            }
            last.push(&line);
            self.project.report(stage, StageStatus::Running, None, Some(line.into_owned()));
        });
        // Without this record, the removal only names a hook that points into the worktree.
        let _ = hooks.and_then(|before| before.record_changes(self.worktree));
        let last = last.to_string();
        if bytes > LOG_BYTES {
            let _ = writeln!(log, "[output left out]\n{last}");
        }
        let error = match exit {
            Ok(exit) if exit.status.success() => return Ok(()),
            Ok(exit) => self.failure(name, exit.status),
            Err(error) => error,
        };
        Err(error.with("step", name).with("output", last).with("log", self.log.to_string_lossy()))
    }

    fn failure(&self, name: &str, status: std::process::ExitStatus) -> Error {
        let failed = format!("The step `{name}` failed ({status}).");
        let error = if status.code() == Some(NOT_FOUND) {
            // A program that was started from a desktop often lacks the `PATH` of the user's terminal.
            let path = self.project.git.launcher.environment.get("PATH").unwrap_or_default().to_string_lossy();
            Error::new(ErrorCode::SetupFailed, format!("{failed} A command was not found. PATH is {path}."))
                .with("PATH", path)
        } else {
            Error::new(ErrorCode::SetupFailed, failed)
        };
        error.with("exitCode", status.code())
    }

    pub fn process_groups(&self) -> ProcessGroups {
        ProcessGroups::new(self.worktree, &self.log)
    }

    /// A digest of all that a command runs with, apart from the worktree's files and its thread.
    pub(super) fn toolchain(&self, script: &Script, command: &str) -> String {
        let variables = script.variables.iter().map(|(name, value)| (name.clone(), Some(value.clone())));
        let environment = self.project.git.launcher.environment.changed_by(&variables.collect());
        let (shell, checkout) = (self.shell(), self.project.location.at(&script.folder).folder);
        let place = format!("{shell:?} {checkout:?} {:?} {:?}", script.tool, script.variables);
        stamp::digest([place, toolchain::digest(shell[0], command, &environment)])
    }

    /// The `shell` setting. Its default gives way to a shell that every machine has.
    fn shell(&self) -> Vec<&str> {
        let shell: Vec<_> = self.project.settings.shell.iter().map(String::as_str).collect();
        let is_missing = || self.project.git.launcher.environment.find_program(shell[0]).is_none();
        if shell == PREFERRED_SHELL && is_missing() { FALLBACK_SHELL.to_vec() } else { shell }
    }

    fn process<'l>(&self, launcher: &'l Launcher, script: &Script, line: &str) -> Process<'l> {
        let (shell, location) = (self.shell(), self.project.location.at(&script.folder));
        let folder = location.within(self.worktree);
        let mut process = launcher.process(shell[0], &folder, self.script_limit(), ErrorCode::SetupFailed);
        let command = process.command.args(&shell[1..]).envs(&script.variables);
        pass_script(command, line);
        if let Some(tool) = script.tool {
            let remote = remote_name(self.project).ok();
            command.envs(tool.variables(ToolValues {
                checkout: &location.folder,
                worktree: &folder,
                name: &self.worktree.file_name().unwrap_or_default().to_string_lossy(),
                default_branch: remote.and_then(|remote| known_default_branch(self.project, &remote).ok()?),
                port: self.port,
            }));
        }
        let Self { worktree, thread_id, port, .. } = *self;
        for (name, value) in (OwnVariables { project_root: &location.folder, worktree, thread_id, port }).pairs() {
            command.env_remove(name).envs(value.map(|value| (name, value)));
        }
        process
    }

    fn open_log(&self, name: &str) -> Result<File> {
        create_private_dir(&self.log.with_file_name(""))?;
        let mut log = private_file().append(true).create(true).open(&self.log).at(&self.log)?;
        // A log that cannot be written is no reason to fail the script.
        let _ = writeln!(log, "{STEP_HEADING}{}", redact(name));
        Ok(log)
    }

    fn script_limit(&self) -> Limit {
        Limit::Total(Duration::from_millis(self.project.settings.setup_timeout_ms))
    }
}

fn pass_script(shell: &mut Command, script: &str) {
    // `cmd /s /c` takes the rest of its command line between one pair of quotes, and knows no escapes.
    #[cfg(windows)]
    if Path::new(shell.get_program()).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("cmd")) {
        std::os::windows::process::CommandExt::raw_arg(shell, format!("\"{script}\""));
        return;
    }
    shell.arg(script);
}
