//! Work that nobody should wait for, in a process that outlives this one.

use std::{
    env, io,
    process::{Command, Stdio},
    thread,
};

use crate::{invocation::Invocation, shell};

/// Makes the spare for the project's next thread.
pub fn warm_in_background(invocation: &Invocation) {
    // A program that asked for JSON must find nothing running afterwards. A failure costs only speed.
    if !invocation.json {
        let _ = spawn(invocation, &["warm"]);
    }
}

fn spawn(invocation: &Invocation, arguments: &[&str]) -> io::Result<()> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("--json").arg("--state-dir").arg(&invocation.state_dir).arg("--project").arg(&invocation.project);
    command.args(arguments).env_remove("T3CODE_THREAD_ID").env_remove(shell::CD_FILE);
    // A program that runs in a worktree keeps gc from removing it.
    command.current_dir(&invocation.state_dir);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Out of reach of Ctrl-C, and of the terminal's closing.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x0200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW,
        );
    }
    let mut child = command.spawn()?;
    thread::spawn(move || child.wait());
    Ok(())
}
