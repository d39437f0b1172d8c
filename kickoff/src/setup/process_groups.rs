//! The process groups of a worktree's steps, so that what they left running can be ended.

use std::{
    ffi::OsString,
    fs,
    io::Write,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind};

use crate::{stamp, store::private_file};

/// Each step's processes inherit this variable, with a value that names the worktree.
pub(super) const MARK_VARIABLE: &str = "KICKOFF_SETUP_OF";
/// How long a server gets to stop by itself, and how long a killed one is waited for.
const GRACE: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(5);

/// A file with one line for each step that has begun: its group's id, and the time in seconds.
///
/// It is written as a step starts, so it has the step of a call that was killed too. A reboot ends the processes, so
/// it is not synced.
pub(crate) struct ProcessGroups {
    file: PathBuf,
    worktree: PathBuf,
}

impl ProcessGroups {
    /// `log` is the worktree's log, beside which the file stands.
    pub fn new(worktree: &Path, log: &Path) -> Self {
        Self { file: log.with_extension("groups"), worktree: worktree.to_owned() }
    }

    pub(super) fn mark(&self) -> String {
        stamp::digest([self.file.file_name().unwrap_or_default().as_encoded_bytes()])
    }

    pub(super) fn record(&self, group: u32) {
        let line = format!("{group} {}\n", stamp::now_ms() / 1000);
        let _ =
            private_file().append(true).create(true).open(&self.file).map(|mut file| file.write_all(line.as_bytes()));
    }

    /// The ids of the processes that are still in one of the groups.
    pub fn members(&self) -> Vec<u32> {
        let mut system = System::new();
        let groups = self.living_groups(&mut system);
        self.members_in(&system, &groups).map(|process| process.pid().as_u32()).collect()
    }

    /// Ends what is still in the groups, and forgets them. A program that has left its group is not ended.
    pub fn end(&self) {
        let (mut system, started) = (System::new(), Instant::now());
        let groups = self.living_groups(&mut system);
        for process in self.members_in(&system, &groups) {
            process.kill_with(Signal::Term).unwrap_or_else(|| process.kill());
        }
        while self.members_in(&system, &groups).next().is_some() && started.elapsed() < PATIENCE {
            thread::sleep(Duration::from_millis(5));
            refresh(&mut system);
            if started.elapsed() > GRACE {
                for process in self.members_in(&system, &groups) {
                    process.kill();
                }
            }
        }
        let _ = fs::remove_file(&self.file);
    }

    /// The system gives a group's id to another once the group is empty. So a member must prove that it is setup's.
    fn living_groups(&self, system: &mut System) -> Vec<u32> {
        let text = fs::read_to_string(&self.file).unwrap_or_default();
        let parse = |(group, time): (&str, &str)| Some((group.parse::<u32>().ok()?, time.parse::<u64>().ok()?));
        let mut recorded: Vec<_> = text.lines().filter_map(|line| parse(line.split_once(' ')?)).collect();
        recorded.retain(|(group, _)| may_have_members(*group));
        if !recorded.is_empty() {
            refresh(system);
        }
        let is_setups = |process: &Process, began: u64| {
            // Some servers overwrite their variables, to show a title.
            let works_here = process.cwd().is_some_and(|folder| folder.starts_with(&self.worktree));
            self.has_mark(process)
                || (works_here && (began.saturating_sub(5)..began + 3600).contains(&process.start_time()))
        };
        recorded.retain(|(group, began)| self.members_in(system, &[*group]).any(|process| is_setups(process, *began)));
        recorded.into_iter().map(|(group, _)| group).collect()
    }

    fn has_mark(&self, process: &Process) -> bool {
        process.environ().contains(&OsString::from(format!("{MARK_VARIABLE}={}", self.mark())))
    }

    fn members_in<'s>(&'s self, system: &'s System, groups: &'s [u32]) -> impl Iterator<Item = &'s Process> {
        system.processes().values().filter(move |process| {
            let is_member = match group_of(process) {
                Some(group) => groups.contains(&group),
                // Windows has no such groups. There, all that the steps started counts.
                None => cfg!(windows) && !groups.is_empty() && self.has_mark(process),
            };
            is_member && process.status() != ProcessStatus::Zombie && process.pid().as_u32() != std::process::id()
        })
    }
}

fn refresh(system: &mut System) {
    let facts = ProcessRefreshKind::nothing().without_tasks();
    let facts = facts.with_environ(UpdateKind::OnlyIfNotSet).with_cwd(UpdateKind::OnlyIfNotSet);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
}

#[cfg(unix)]
fn group_of(process: &Process) -> Option<u32> {
    // rustix cannot represent the group 0, which kernel threads have.
    let pid = nix::unistd::Pid::from_raw(process.pid().as_u32().try_into().ok()?);
    nix::unistd::getpgid(Some(pid)).ok()?.as_raw().try_into().ok()
}

/// Saves the look at every process, in the usual case that all steps have ended.
#[cfg(unix)]
fn may_have_members(group: u32) -> bool {
    let group = i32::try_from(group).ok().filter(|group| *group > 1).and_then(rustix::process::Pid::from_raw);
    group.is_some_and(|group| rustix::process::test_kill_process_group(group).is_ok())
}

#[cfg(not(unix))]
fn group_of(_process: &Process) -> Option<u32> {
    None
}

#[cfg(not(unix))]
fn may_have_members(_group: u32) -> bool {
    true
}
