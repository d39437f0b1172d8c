//! Work that nobody should wait for, in a process that outlives this one.

use std::{
    env, io,
    process::{Command, Stdio},
    thread,
};

use kickoff::{Result, settings::Context};

use crate::{invocation::Invocation, output::Answer, progress::with_progress, shell};

/// The hidden subcommand that [`in_background`] starts.
pub fn run(invocation: &Invocation) -> Result<Answer> {
    // The project's folder may have been a worktree that was just removed.
    let context = if invocation.project.is_dir() { invocation.context() } else { Context::default() };
    Answer::new(&with_progress(invocation, "tidying up", |kickoff| kickoff.upkeep(&context))?, |_| String::new())
}

/// Replaces a spare that was used, and deletes the files of removed worktrees.
pub fn in_background(invocation: &Invocation) {
    start(invocation, "upkeep");
}

/// Makes the spare for the project's next thread, even if it never had one.
pub fn warm_in_background(invocation: &Invocation) {
    start(invocation, "warm");
}

/// A program that asked for JSON must find nothing running afterwards. If this fails, a later call does the work.
fn start(invocation: &Invocation, subcommand: &str) {
    if !invocation.json {
        let _ = spawn(invocation, subcommand);
    }
}

fn spawn(invocation: &Invocation, subcommand: &str) -> io::Result<()> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("--json").arg("--state-dir").arg(&invocation.state_dir).arg("--project").arg(&invocation.project);
    command.arg(subcommand).env_remove("T3CODE_THREAD_ID").env_remove(shell::CD_FILE);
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
