//! Finding the programs that run in a folder.

use std::path::{Path, PathBuf};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::wire::{apply, record};

/// A program whose current folder or executable is in a worktree.
#[apply(record!)]
pub struct Program {
    /// Its process id.
    pub pid: u32,
    /// The name of its executable. Its arguments may be secret.
    pub name: String,
}

/// The user's processes at one moment, apart from this one.
pub(crate) struct Programs(Vec<Process>);

struct Process {
    program: Program,
    places: Vec<PathBuf>,
    /// It started this process, directly or not, as the user's shell does.
    is_caller: bool,
}

impl Programs {
    pub fn now() -> Self {
        let facts =
            ProcessRefreshKind::nothing().without_tasks().with_cwd(UpdateKind::Always).with_exe(UpdateKind::Always);
        let mut system = System::new();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
        let own = Pid::from_u32(std::process::id());
        // Windows reuses the ids of parents that have exited, so the chain can be a loop.
        let callers: Vec<_> = std::iter::successors(Some(own), |pid| system.process(*pid)?.parent()).take(64).collect();
        let living =
            system.processes().values().filter(|found| found.status() != ProcessStatus::Zombie && found.pid() != own);
        let mut processes = Vec::from_iter(living.map(|found| Process {
            program: Program { pid: found.pid().as_u32(), name: found.name().to_string_lossy().into_owned() },
            places: [found.cwd(), found.exe()].into_iter().flatten().map(Path::to_owned).collect(),
            is_caller: callers.contains(&found.pid()),
        }));
        processes.sort_by_key(|process| process.program.pid);
        Self(processes)
    }

    /// Leaves out the programs that started this one. The shell in which someone asks is not news to them.
    pub fn without_callers(mut self) -> Self {
        self.0.retain(|process| !process.is_caller);
        self
    }

    pub fn within(&self, folder: &Path) -> Vec<Program> {
        let inside = self.0.iter().filter(|process| process.places.iter().any(|place| place.starts_with(folder)));
        inside.map(|process| process.program.clone()).collect()
    }
}

impl std::fmt::Display for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} (process {})", self.name.escape_debug(), self.pid)
    }
}
