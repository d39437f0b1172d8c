//! Ending a process together with all that it started.

use std::{
    collections::HashSet,
    ffi::OsString,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind};

const TAG_VARIABLE: &str = "KICKOFF_PROCESS_TAG";
/// How long git gets to remove its lock files after `SIGTERM`.
const TIME_TO_CLEAN_UP: Duration = Duration::from_millis(500);
/// How long to wait for a killed process, which may be in uninterruptible sleep.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Marks a process, and all that inherit its environment, for [`end_tagged`].
pub(super) fn set_tag(command: &mut Command, tag: Option<&str>) {
    command.envs(tag.map(|tag| (TAG_VARIABLE, tag)));
}

/// Ends the processes that a crashed call left running. Otherwise git's clean-up would delete a retry's files, and
/// setup would run twice at once.
pub(crate) fn end_tagged(tag: &str) {
    end(None, Some(tag));
}

/// Ends the process `leader`, the processes that have `tag`, and on Unix the descendants of both.
pub(super) fn end(leader: Option<u32>, tag: Option<&str>) {
    let variable = tag.map(|tag| OsString::from(format!("{TAG_VARIABLE}={tag}")));
    let environ = if tag.is_some() { UpdateKind::Always } else { UpdateKind::Never };
    let facts = ProcessRefreshKind::nothing().without_tasks().with_environ(environ);
    let (mut system, started) = (System::new(), Instant::now());
    let (mut members, mut signalled) = (HashSet::<Pid>::from_iter(leader.map(Pid::from_u32)), HashSet::new());
    loop {
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
        let living = || {
            let all = system.processes().values();
            all.filter(|process| {
                process.status() != ProcessStatus::Zombie && process.pid().as_u32() != std::process::id()
            })
        };
        if cfg!(windows) {
            // Windows reuses ids at once, so each round goes by the tag alone.
            members.clear();
        }
        while let Some(found) = living().find(|process| {
            // On Windows a parent id stays when the parent exits, and may then name an unrelated program.
            let is_child = cfg!(unix) && process.parent().is_some_and(|parent| members.contains(&parent));
            !members.contains(&process.pid())
                && (is_child || variable.as_ref().is_some_and(|variable| process.environ().contains(variable)))
        }) {
            members.insert(found.pid());
        }
        let left: Vec<_> = living().filter(|process| members.contains(&process.pid())).collect();
        if left.is_empty() || started.elapsed() > LONGEST_WAIT {
            return;
        }
        for process in left {
            let has_no_sigterm = signalled.insert(process.pid()) && process.kill_with(Signal::Term).is_none();
            if has_no_sigterm || started.elapsed() > TIME_TO_CLEAN_UP {
                process.kill();
            }
        }
        thread::sleep(Duration::from_millis(5));
    }
}
