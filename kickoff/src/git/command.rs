//! The one constructor of git processes.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use super::{Repo, failure, hooks::DeclaredHooks};
use crate::{
    CancelToken, Error, ErrorCode, Result,
    process::{LastLines, Launcher, Limit, Process},
};

/// Given as `-c`, so that it also reaches the gits that git starts, such as the fetch of a partial clone's objects.
const NO_BACKGROUND_WORK: [(&str, &str); 4] = [
    // Maintenance prunes other worktrees' registrations, and goes on running after git has exited.
    ("maintenance.auto", "false"),
    ("gc.auto", "0"),
    ("fetch.writeCommitGraph", "false"),
    // A file monitor is a daemon, and may hide edits. git 2.34 would take `false` for a program's name.
    ("core.fsmonitor", ""),
];

/// The user's git, with their settings for it.
#[derive(Debug, Clone)]
pub(crate) struct Git {
    pub binary: String,
    pub launcher: Launcher,
    pub network_silence: Duration,
    pub checkout_silence: Duration,
    pub declared_hooks: DeclaredHooks,
}

pub(super) struct Invocation<'a> {
    pub process: Process<'a>,
    /// The objects folder of the repository that it was given.
    pub objects: Option<PathBuf>,
}

pub(super) struct Output {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    /// The last lines, without progress and traces.
    pub stderr: String,
}

impl Git {
    /// For clean-up, which must run after a cancellation too.
    pub fn uncancellable(&self) -> Self {
        Self { launcher: Launcher { cancel: Default::default(), ..self.launcher.clone() }, ..self.clone() }
    }

    pub fn cancelled_by(&self, token: &CancelToken) -> Self {
        Self { launcher: Launcher { cancel: self.launcher.cancel.or(token), ..self.launcher.clone() }, ..self.clone() }
    }

    /// git in a folder with the user's config unchanged. Only for reading that config, and for running a hook.
    pub(super) fn as_configured(&self, folder: &Path) -> Invocation<'_> {
        let limit = Limit::Silence(self.checkout_silence);
        let mut process = self.launcher.process(&self.binary, folder, limit, ErrorCode::GitUnavailable);
        process.name = "git".to_owned();
        // `LANGUAGE` changes messages alone. `LC_ALL` would change what the user's filters do with text.
        process.command.env("LANGUAGE", "en");
        for name in ["LITERAL", "GLOB", "NOGLOB", "ICASE"] {
            process.command.env_remove(format!("GIT_{name}_PATHSPECS"));
        }
        Invocation { process, objects: None }
    }

    /// git in a folder, left to find its own repository.
    pub(super) fn at(&self, folder: &Path) -> Invocation<'_> {
        let git = self.as_configured(folder).env("GIT_OPTIONAL_LOCKS", "0");
        let git = NO_BACKGROUND_WORK.iter().fold(git, |git, (key, value)| git.config(key, value));
        // libgit2 cannot read a HEAD that is a link.
        let git = git.config("core.preferSymlinkRefs", "false");
        if cfg!(windows) { git.config("core.longpaths", "true") } else { git }
    }

    /// git in the user's repository.
    pub(super) fn in_repo(&self, repo: &Repo) -> Invocation<'_> {
        let git = self.at(&repo.root_as_given).selecting(repo);
        // A call may come from inside one of Kickoff's worktrees, whose files may be a stranger's.
        if repo.is_kickoff_worktree() { self.without_hooks(git, repo.root()) } else { git }
    }

    /// git in exactly this worktree, running no hook. If the worktree's `.git` has gone, git fails instead of finding
    /// an enclosing repository.
    pub(super) fn in_tree(&self, tree: &Path) -> Invocation<'_> {
        let places = [option("--git-dir", tree.join(".git")), option("--work-tree", tree)];
        self.without_hooks(self.at(tree).args(places), tree).without_disabled_filters(tree)
    }
}

/// `name=value` as one argument.
pub(super) fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    [name.as_ref(), value.as_ref()].join("=".as_ref())
}

impl Invocation<'_> {
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.process.command.args(args);
        self
    }

    pub fn config(self, key: &str, value: impl AsRef<OsStr>) -> Self {
        if !key.contains('=') {
            return self.args(["-c".into(), option(key, value)]);
        }
        // `-c` ends the key at its first `=`, which may be part of a hook's or a submodule's name.
        let variable = format!("KICKOFF_GIT_CONFIG_{}", self.process.command.get_args().len());
        self.env(&variable, value).args([format!("--config-env={key}={variable}")])
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.process.command.env(name, value);
        self
    }

    /// Names a bare repository, since `safe.bareRepository` may forbid finding it. git does not check the owner of a
    /// repository that is named, so another user's is left for git to find.
    pub fn selecting(mut self, repo: &Repo) -> Self {
        self.objects = Some(repo.common_dir.join("objects"));
        let is_named = repo.checkout.is_none() && !repo.has_other_owner;
        self.args(is_named.then(|| option("--git-dir", &repo.root_as_given)))
    }

    /// Gives `items` on stdin, each ended by a NUL.
    pub fn input(mut self, items: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        for item in items {
            self.process.input.extend(item.as_ref());
            self.process.input.push(0);
        }
        self
    }

    pub fn run(self) -> Result<Output> {
        self.watch(&mut |_| {}, &mut |_| {})
    }

    /// Runs, and sorts the lines of stderr into percentages, packet traces and messages.
    pub fn watch(self, on_percent: &mut dyn FnMut(u32), on_packet: &mut dyn FnMut(&str)) -> Result<Output> {
        let mut messages = LastLines::default();
        let exit = self.process.run(&mut |line| {
            if let Some(packet) = line.strip_prefix("packet:") {
                on_packet(packet);
            } else if let Some((title, percent)) = progress(line) {
                if matches!(title, "Receiving objects" | "Updating files") {
                    on_percent(percent);
                }
                // An error starts in the middle of the line when it interrupts a progress meter.
                if let Some(start) = ["fatal: ", "error: "].iter().find_map(|prefix| line.find(prefix)) {
                    messages.push(&line[start..]);
                }
            } else {
                messages.push(line);
            }
        })?;
        Ok(Output { code: exit.status.code(), stdout: exit.stdout, stderr: messages.to_string() })
    }

    /// Runs, and returns stdout. A failure is a `code` that says `what` could not be done.
    pub fn succeed(self, code: ErrorCode, what: &str) -> Result<Vec<u8>> {
        self.run()?.success(code, what)
    }
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    pub fn success(self, code: ErrorCode, what: &str) -> Result<Vec<u8>> {
        if self.succeeded() { Ok(self.stdout) } else { Err(self.failure(code, what)) }
    }

    /// An error that says `what` could not be done, and why. A full disk is `StorageFailed` whatever `code` is.
    pub fn failure(&self, code: ErrorCode, what: &str) -> Error {
        let (code, advice) = match failure::has_storage_fault(&self.stderr) {
            true => (ErrorCode::StorageFailed, " Check that the disk has room and can be written to."),
            false => (code, ""),
        };
        let unexplained = if self.code.is_some() { "git gave no reason" } else { "git was killed" };
        let cause = failure::cause(&self.stderr).unwrap_or(unexplained);
        Error::new(code, format!("Could not {what}: {cause}.{advice}")).with("git", self.stderr.as_str())
    }
}

/// Runs git again if it failed on a worktree that another git was adding or removing at that moment.
pub(super) fn retry_on_worktree_race(mut run: impl FnMut() -> Result<Output>) -> Result<Output> {
    let signs = ["bad object worktrees/", "/commondir", "bad ref for worktrees/", "could not create directory of"];
    for pause_ms in [5, 20, 50, 100, 200, 400, 800] {
        let output = run()?;
        let lost_race =
            signs.iter().any(|sign| output.stderr.contains(sign)) && !failure::has_storage_fault(&output.stderr);
        if output.succeeded() || !lost_race {
            return Ok(output);
        }
        thread::sleep(Duration::from_millis(pause_ms));
    }
    run()
}

/// Reads `Updating files:  45% (9/20)`.
fn progress(line: &str) -> Option<(&str, u32)> {
    let (title, percent) = line.split_once("% (")?.0.rsplit_once(':')?;
    Some((title, percent.trim().parse().ok().filter(|&percent| percent <= 100)?))
}

#[cfg(test)]
mod tests {
    use super::progress;

    #[test]
    fn progress_lines_are_told_from_messages() {
        assert_eq!(progress("Updating files:  45% (9/20)"), Some(("Updating files", 45)));
        assert_eq!(progress("remote: Counting objects: 100% (3/3), done."), Some(("remote: Counting objects", 100)));
        assert_eq!(progress("fatal: disk at 99% (of quota)"), None);
    }
}
