//! What some tests need beside Rust and git, and how a test says that it could not run.

use std::{env, fs::OpenOptions, io::Write, process::Command};

use crate::world::World;

/// Each need, with a script that succeeds where it is met.
const PROBES: [(&str, &str); 8] = [
    ("git 2.45", "git init -q --ref-format=reftable probe"),
    ("git-lfs", "git lfs version"),
    ("git-crypt", "command -v git-crypt"),
    ("sshd", "test -x /usr/sbin/sshd && command -v ssh-keygen"),
    ("script", "command -v script"),
    ("perl", "command -v perl"),
    ("zsh", "command -v zsh"),
    ("fish", "command -v fish"),
];

/// Ends the test unless this machine has all that it names.
macro_rules! needs {
    ($($need:literal),+) => {
        if !($(crate::needs::is_met($need))&&+) {
            return;
        }
    };
}
pub(crate) use needs;

/// Under `tests/run`, a need that is not met goes into its report. With nobody to report to, the test fails.
pub fn is_met(need: &str) -> bool {
    let (w, (_, probe)) = (World::empty(), PROBES.iter().find(|(name, _)| *name == need).expect("a known need"));
    if w.program("sh", &w.root).args(["-c", probe]).output().unwrap().status.success() {
        return true;
    }
    let report = env::var_os("KICKOFF_NOT_RUN");
    let report = report.unwrap_or_else(|| panic!("This test needs {need}. `tests/run rust` runs all the others."));
    let suite = env::var("KICKOFF_SUITE").unwrap_or_default();
    let line = format!("{suite}: {}: it needs {need}\n", std::thread::current().name().unwrap_or("a test"));
    OpenOptions::new().append(true).open(report).unwrap().write_all(line.as_bytes()).unwrap();
    false
}

/// Has `script` run a shell's `line` on a new terminal, and exit as it does.
pub fn on_terminal<'a>(script: &'a mut Command, line: &str) -> &'a mut Command {
    if cfg!(target_os = "linux") {
        script.args(["-qefc", line, "/dev/null"])
    } else {
        script.args(["-qF", "/dev/null", "sh", "-c", line])
    }
}
