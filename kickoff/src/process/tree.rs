//! Starting a process apart from the terminal, and ending it with all that it started.

use std::{
    collections::HashSet,
    ffi::OsString,
    io,
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind};

use super::Launcher;
use crate::stamp;

const TAG_VARIABLE: &str = "KICKOFF_PROCESS_TAG";
/// How long git gets to remove its lock files after `SIGTERM`.
const GRACE: Duration = Duration::from_millis(500);
/// A process in uninterruptible sleep is not waited for past this.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Tree {
    leader: Pid,
    /// Finds a script's daemons, which have left its family. git's, such as an ssh master, serve others too.
    tag: Option<String>,
}

impl Tree {
    pub fn spawn(command: &mut Command, launcher: &Launcher, script: bool) -> io::Result<(Child, Self)> {
        let tag = launcher.tag.clone().or_else(|| script.then(|| stamp::random_hex(16)));
        command.envs(tag.iter().map(|tag| (TAG_VARIABLE, tag)));
        let child = platform::spawn(command, launcher.background)?;
        let tree = Self { leader: Pid::from_u32(child.id()), tag: tag.filter(|_| script) };
        Ok((child, tree))
    }

    pub fn guard(&self) -> Guard<'_> {
        Guard(Some(self))
    }
}

/// Ends a tree when dropped.
pub(super) struct Guard<'a>(Option<&'a Tree>);

impl Guard<'_> {
    pub fn dismiss(mut self) {
        self.0 = None;
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        if let Some(tree) = self.0 {
            end(Some(tree.leader), tree.tag.as_deref());
        }
    }
}

/// Ends the processes that a crashed call left running. git would clean up over a retry, and setup run twice.
pub(crate) fn end_tagged(tag: &str) {
    end(None, Some(tag));
}

fn end(leader: Option<Pid>, tag: Option<&str>) {
    let variable = tag.map(|tag| OsString::from(format!("{TAG_VARIABLE}={tag}")));
    let environ = if tag.is_some() { UpdateKind::Always } else { UpdateKind::Never };
    let facts = ProcessRefreshKind::nothing().without_tasks().with_environ(environ);
    let (mut system, started) = (System::new(), Instant::now());
    let (mut members, mut asked): (HashSet<Pid>, HashSet<Pid>) = (leader.into_iter().collect(), HashSet::new());
    loop {
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
        let living = || {
            let all = system.processes().values();
            all.filter(|process| {
                process.status() != ProcessStatus::Zombie && process.pid().as_u32() != std::process::id()
            })
        };
        while let Some(found) = living().find(|process| {
            !members.contains(&process.pid())
                && (process.parent().is_some_and(|parent| members.contains(&parent))
                    || variable.as_ref().is_some_and(|variable| process.environ().contains(variable)))
        }) {
            members.insert(found.pid());
        }
        let left: Vec<_> = living().filter(|process| members.contains(&process.pid())).collect();
        if left.is_empty() || started.elapsed() > PATIENCE {
            break;
        }
        for process in left {
            let unaskable = asked.insert(process.pid()) && process.kill_with(Signal::Term).is_none();
            if unaskable || started.elapsed() > GRACE {
                process.kill();
            }
        }
        thread::sleep(Duration::from_millis(5));
    }
    // The group has the orphans, which no family leads to.
    leader.into_iter().for_each(platform::kill_group);
}

#[cfg(unix)]
mod platform {
    use std::{fs::File, os::unix::process::CommandExt};

    use rustix::process;

    use super::{Child, Command, Pid, io};

    pub fn spawn(command: &mut Command, background: bool) -> io::Result<Child> {
        // ssh prompts on the controlling terminal whatever its stdin is, and only a new session has none. That takes
        // a `fork`, which is slow in a large host, so a host without a terminal just starts a process group.
        if File::open("/dev/tty").is_ok() {
            #[allow(unsafe_code, reason = "std has no stable `setsid`")]
            // SAFETY: `setsid` is async-signal-safe, and the closure neither allocates nor locks.
            unsafe {
                command.pre_exec(|| Ok(process::setsid().map(drop)?));
            }
        } else {
            command.process_group(0);
        }
        let child = command.spawn()?;
        if background {
            let _ = process::setpriority_pgrp(Some(process::Pid::from_child(&child)), 19);
        }
        Ok(child)
    }

    pub fn kill_group(leader: Pid) {
        if let Some(leader) = process::Pid::from_raw(leader.as_u32() as i32) {
            let _ = process::kill_process_group(leader, process::Signal::KILL);
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::os::windows::process::CommandExt;

    use super::{Child, Command, Pid, io};

    const IDLE_PRIORITY_CLASS: u32 = 0x40;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;

    pub fn spawn(command: &mut Command, background: bool) -> io::Result<Child> {
        let priority = if background { IDLE_PRIORITY_CLASS } else { 0 };
        command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW | priority).spawn()
    }

    /// Windows has no process groups to signal. It keeps a dead parent's id, so the family finds the orphans.
    pub fn kill_group(_leader: Pid) {}
}
