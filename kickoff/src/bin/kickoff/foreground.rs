//! Running a program so that, to the shell and the terminal, it seems to have been started directly.

use std::{
    io,
    process::{Command, ExitStatus},
};

use crate::signals::{self, OnSignal};

/// Waits for the program, which shares this process's terminal and process group.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    signals::during(OnSignal::Wait, || system::run(command))
}

pub use system::{end_by_same_signal, exit_code};

#[cfg(unix)]
mod system {
    use std::{fs::File, os::unix::process::ExitStatusExt};

    use libc::{SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2};
    use rustix::process::{Pid, Signal, WaitOptions, getpgrp, kill_process, waitpid};
    use signal_hook::{
        iterator::{SignalsInfo, exfiltrator::WithRawSiginfo},
        low_level::emulate_default_handler,
    };

    use super::{Command, ExitStatus, io, signals};

    pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
        let others = [SIGQUIT, SIGTSTP, SIGCONT, SIGUSR1, SIGUSR2, SIGCHLD];
        let mut signals = SignalsInfo::<WithRawSiginfo>::new(signals::requests_to_stop().into_iter().chain(others))?;
        #[allow(clippy::zombie_processes, reason = "`waitpid` below waits for it")]
        let child = Pid::from_child(&command.spawn()?);
        loop {
            match waitpid(Some(child), WaitOptions::NOHANG | WaitOptions::UNTRACED)? {
                // The shell takes the terminal back only when its own child stops.
                Some((_, status)) if status.stopped() && is_in_foreground() => emulate_default_handler(SIGTSTP)?,
                Some((_, status)) if !status.stopped() => return Ok(ExitStatus::from_raw(status.as_raw())),
                _ => {}
            }
            for signal in signals.wait().filter(|signal| signal.si_signo != SIGCHLD && !is_from_keyboard(signal)) {
                // It may have just ended.
                let _ = Signal::from_named_raw(signal.si_signo).map(|signal| kill_process(child, signal));
            }
        }
    }

    /// The terminal sends these to the program too, and many agents take a second Ctrl-C as "quit".
    fn is_from_keyboard(signal: &libc::siginfo_t) -> bool {
        // Only Linux says for certain that a process sent it.
        let is_from_process = cfg!(target_os = "linux") && signal.si_code <= 0;
        matches!(signal.si_signo, SIGINT | SIGQUIT | SIGTSTP) && !is_from_process && is_in_foreground()
    }

    fn is_in_foreground() -> bool {
        File::open("/dev/tty").is_ok_and(|terminal| rustix::termios::tcgetpgrp(terminal) == Ok(getpgrp()))
    }

    /// As a shell reports it.
    pub fn exit_code(status: ExitStatus) -> i32 {
        status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
    }

    /// A shell script stops at Ctrl-C only if its child died of it. Signals that would dump core are not repeated.
    pub fn end_by_same_signal(status: ExitStatus) {
        if let Some(signal @ (SIGHUP | SIGINT | SIGKILL | SIGPIPE | SIGTERM)) = status.signal() {
            let _ = emulate_default_handler(signal);
        }
    }
}

#[cfg(windows)]
mod system {
    use super::{Command, ExitStatus, io};

    /// The console sends Ctrl-C to the program itself.
    pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
        command.status()
    }

    pub fn exit_code(status: ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }

    pub fn end_by_same_signal(_: ExitStatus) {}
}
