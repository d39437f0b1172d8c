//! Running setup, teardown and hooks, with a log.

use std::{collections::VecDeque, io::Write, path::PathBuf, process::Command, time::Duration};

use super::{plot::Plot, site::Site};
use crate::{
    Error, ErrorCode, Kickoff, Result,
    error::At,
    process::{Launcher, Limit, Process},
    protocol::{Stage, StageStatus},
    settings::SetupStep,
    stamp,
    store::{create_private_dir, private_file},
    text::redact,
};

/// How much of one script's output goes into the log. Its last lines always do.
const LOG_BYTES: usize = 4 << 20;
const LAST_LINES: usize = 20;

/// Names each step by what it runs, so that mending one step does not repeat the others.
pub(super) fn keyed(steps: &[SetupStep]) -> impl Iterator<Item = (String, &SetupStep)> {
    steps.iter().enumerate().map(|(index, step)| {
        let repeat = steps[..index].iter().filter(|earlier| earlier.command == step.command).count().to_string();
        (stamp::digest([&step.command, &repeat].into_iter().chain(step.warm_inputs.iter().flatten())), step)
    })
}

impl Kickoff {
    pub(super) fn log_path(&self, plot: &Plot) -> PathBuf {
        self.own_path("logs").join(format!("{}.log", plot.name))
    }
}

impl Site<'_> {
    /// Runs one step in the project's folder of `plot`. A spare has no thread.
    pub fn run_step(&self, launcher: &Launcher, step: &SetupStep, plot: &Plot, thread_id: Option<&str>) -> Result<()> {
        let folder = self.project.place.within(&plot.path);
        let mut process = launcher.process(&self.config.shell[0], &folder, self.script_limit(), ErrorCode::SetupFailed);
        let command = process.command.args(&self.config.shell[1..]);
        pass_script(command, &step.command);
        command.env("T3CODE_PROJECT_ROOT", &self.project.place.folder).env("T3CODE_WORKTREE_PATH", &plot.path);
        command.env_remove("T3CODE_THREAD_ID").envs(thread_id.map(|id| ("T3CODE_THREAD_ID", id)));
        self.run_script(process, &step.name, plot, Stage::SetupScript)
    }

    pub fn run_script(&self, mut process: Process, name: &str, plot: &Plot, stage: Stage) -> Result<()> {
        (process.name, process.limit, process.script) = (format!("The step `{name}`"), self.script_limit(), true);
        let path = self.kickoff.log_path(plot);
        create_private_dir(&path.with_file_name(""))?;
        let mut log = private_file().append(true).create(true).open(&path).at(&path)?;
        // A log that cannot be written is no reason to fail the script.
        let _ = writeln!(log, "== {}", redact(name));

        let (mut last, mut bytes) = (VecDeque::new(), 0);
        let exit = process.run(&mut |line| {
            let line = redact(line);
            bytes += line.len() + 1;
            if bytes <= LOG_BYTES {
                let _ = log.write_all(format!("{line}\n").as_bytes());
            }
            last.push_back(format!("{line:.500}"));
            last.drain(..last.len().saturating_sub(LAST_LINES));
            self.report(stage, StageStatus::Running, None, Some(line.into_owned()));
        });
        let last = Vec::from(last).join("\n");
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
        Limit::Total(Duration::from_millis(self.config.setup_timeout_ms))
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
