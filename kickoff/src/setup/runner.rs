//! Running setup, teardown and hooks, with a log.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use crate::{
    Error, ErrorCode, Result,
    error::At,
    process::{LastLines, Launcher, Limit, Process},
    project::ProjectContext,
    protocol::{Stage, StageStatus},
    settings::SetupStep,
    store::{create_private_dir, private_file},
    text::redact,
};

/// How much of one script's output goes into the log. Its last lines always do.
const LOG_BYTES: usize = 4 << 20;

/// Runs scripts in one worktree.
pub(crate) struct ScriptRunner<'a> {
    pub project: &'a ProjectContext<'a>,
    pub worktree: &'a Path,
    pub log: PathBuf,
}

impl ScriptRunner<'_> {
    /// Runs one step in the project's folder of the worktree. A spare has no thread.
    pub fn run_step(&self, launcher: &Launcher, step: &SetupStep, thread_id: Option<&str>) -> Result<()> {
        let folder = self.project.location.within(self.worktree);
        let mut process =
            launcher.process(&self.project.settings.shell[0], &folder, self.script_limit(), ErrorCode::SetupFailed);
        let command = process.command.args(&self.project.settings.shell[1..]);
        pass_script(command, &step.command);
        command.env("T3CODE_PROJECT_ROOT", &self.project.location.folder).env("T3CODE_WORKTREE_PATH", self.worktree);
        command.env_remove("T3CODE_THREAD_ID").envs(thread_id.map(|id| ("T3CODE_THREAD_ID", id)));
        self.run_script(process, &step.name, Stage::SetupScript)
    }

    pub fn run_script(&self, mut process: Process, name: &str, stage: Stage) -> Result<()> {
        (process.name, process.limit, process.script) = (format!("The step `{name}`"), self.script_limit(), true);
        let path = &self.log;
        create_private_dir(&path.with_file_name(""))?;
        let mut log = private_file().append(true).create(true).open(path).at(path)?;
        // A log that cannot be written is no reason to fail the script.
        let _ = writeln!(log, "== {}", redact(name));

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
        let last = last.to_string();
        if bytes > LOG_BYTES {
            let _ = writeln!(log, "[output left out]\n{last}");
        }
        let error = match exit {
            Ok(exit) if exit.status.success() => return Ok(()),
            Ok(exit) => Error::new(ErrorCode::SetupFailed, format!("The step `{name}` failed ({}).", exit.status))
                .with("exitCode", exit.status.code()),
            Err(error) => error,
        };
        Err(error.with("step", name).with("output", last).with("log", path.to_string_lossy()))
    }

    fn script_limit(&self) -> Limit {
        Limit::Total(Duration::from_millis(self.project.settings.setup_timeout_ms))
    }
}

fn pass_script(shell: &mut Command, script: &str) {
    // `cmd /s /c` takes the rest of its command line between one pair of quotes, and knows no escapes.
    #[cfg(windows)]
    if std::path::Path::new(shell.get_program()).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("cmd")) {
        std::os::windows::process::CommandExt::raw_arg(shell, format!("\"{script}\""));
        return;
    }
    shell.arg(script);
}
