//! Ending a process group when the host dies, even by `SIGKILL`.

use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

/// Waits until its input is closed, which the kernel does when the host dies, and then ends the process group `$1`.
const SCRIPT: &str = r#"read -r _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1""#;

/// A shell that watches for as long as this lives.
pub(super) struct Watchdog(Child);

impl Watchdog {
    pub fn start(group_leader: &Child) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "kickoff-watchdog", &group_leader.id().to_string()]).current_dir("/");
        // In a group of its own, it survives a signal to the host's group.
        shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
