//! The one constructor of git processes.

use std::{
    collections::VecDeque,
    ffi::{OsStr, OsString},
    path::Path,
    thread,
    time::Duration,
};

use super::Repo;
use crate::{
    CancelToken, Error, ErrorCode, Result,
    process::{Launcher, Limit, Process},
    text::redact,
};

const OLDEST_VERSION: (u32, u32) = (2, 34);
/// How many of git's last lines an error keeps.
const LAST_LINES: usize = 12;

/// The user's git, with their settings for it.
#[derive(Debug, Clone)]
pub(crate) struct Git {
    pub binary: String,
    pub launcher: Launcher,
    pub network_silence: Duration,
    pub checkout_silence: Duration,
}

pub(super) struct Invocation<'a> {
    pub process: Process<'a>,
}

pub(super) struct Output {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    /// The end of stderr, without progress and traces.
    pub words: String,
}

impl Git {
    /// For clean-up, which must run after a cancellation too.
    pub fn uncancellable(&self) -> Self {
        Self { launcher: Launcher { cancel: Default::default(), ..self.launcher.clone() }, ..self.clone() }
    }

    pub fn cancelled_by(&self, token: &CancelToken) -> Self {
        Self { launcher: Launcher { cancel: self.launcher.cancel.or(token), ..self.launcher.clone() }, ..self.clone() }
    }

    /// git's version, if it is one that Kickoff works with.
    pub fn version(&self) -> Result<String> {
        let output = self.at(Path::new("/")).args(["--version"]).run()?;
        let answer = String::from_utf8_lossy(&output.stdout);
        let version = answer.trim().trim_start_matches("git version ");
        let mut numbers = version.split('.').map(str::parse::<u32>);
        let message = match (output.code, numbers.next(), numbers.next()) {
            (Some(0), Some(Ok(major)), Some(Ok(minor))) if (major, minor) >= OLDEST_VERSION => {
                return Ok(version.into());
            }
            (Some(0), Some(Ok(_)), _) => format!("git {version} is too old: Kickoff needs 2.34 or newer."),
            _ => format!("`{}` does not answer as git does.", self.binary),
        };
        Err(Error::new(ErrorCode::GitUnavailable, message).with("git", output.words))
    }

    /// git in a folder, left to find its own repository.
    pub(super) fn at(&self, folder: &Path) -> Invocation<'_> {
        let limit = Limit::Silence(self.checkout_silence);
        let mut process = self.launcher.process(&self.binary, folder, limit, ErrorCode::GitUnavailable);
        process.name = "git".to_owned();
        // `LANGUAGE` changes messages alone. `LC_ALL` would change what the user's filters do with text.
        process.command.env("LANGUAGE", "en").env("GIT_OPTIONAL_LOCKS", "0");
        for name in ["LITERAL", "GLOB", "NOGLOB", "ICASE"] {
            process.command.env_remove(format!("GIT_{name}_PATHSPECS"));
        }
        let invocation = Invocation { process };
        if cfg!(windows) { invocation.config("core.longpaths", "true") } else { invocation }
    }

    /// git in the user's repository.
    pub(super) fn in_repo(&self, repo: &Repo) -> Invocation<'_> {
        match &repo.checkout {
            Some(checkout) => self.at(checkout),
            // `safe.bareRepository` may forbid finding a bare repository.
            None => self.at(&repo.git_dir).args([option("--git-dir", &repo.git_dir)]),
        }
    }

    /// git in exactly this worktree. If its `.git` has gone, git must fail rather than find an enclosing repository.
    pub(super) fn in_tree(&self, tree: &Path) -> Invocation<'_> {
        let places = [option("--git-dir", tree.join(".git")), option("--work-tree", tree)];
        // A file monitor can lie about edits, and its daemon would outlive the call.
        self.at(tree).args(places).config("core.fsmonitor", "")
    }
}

pub(super) fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    [name.as_ref(), value.as_ref()].join("=".as_ref())
}

impl Invocation<'_> {
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.process.command.args(args);
        self
    }

    pub fn config(self, key: &str, value: impl AsRef<OsStr>) -> Self {
        self.args(["-c".into(), option(key, value)])
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.process.command.env(name, value);
        self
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

    /// Runs, and sorts stderr into percentages, packet traces and git's words.
    pub fn watch(self, on_percent: &mut dyn FnMut(u32), on_packet: &mut dyn FnMut(&str)) -> Result<Output> {
        let mut words = VecDeque::new();
        let exit = self.process.run(&mut |line| {
            if let Some(packet) = line.strip_prefix("packet:") {
                on_packet(packet);
            } else if let Some((title, percent)) = progress(line) {
                if matches!(title, "Receiving objects" | "Updating files") {
                    on_percent(percent);
                }
            } else {
                // Before it is cut short, while a long token still has its `@`.
                words.push_back(format!("{:.500}", redact(line.trim_end())));
                words.drain(..words.len().saturating_sub(LAST_LINES));
            }
        })?;
        Ok(Output { code: exit.status.code(), stdout: exit.stdout, words: Vec::from(words).join("\n") })
    }

    /// Runs, and answers with stdout. A failure is a `code` that says `what` could not be done.
    pub fn succeed(self, code: ErrorCode, what: &str) -> Result<Vec<u8>> {
        self.run()?.success(code, what)
    }
}

impl Output {
    pub fn success(self, code: ErrorCode, what: &str) -> Result<Vec<u8>> {
        if self.code == Some(0) { Ok(self.stdout) } else { Err(self.failure(code, what)) }
    }

    pub fn failure(&self, code: ErrorCode, what: &str) -> Error {
        let is_cause = |line: &&str| {
            !["warning:", "hint:", "remote: Enum", "remote: Total", "Cloning into", "Submodule '"]
                .iter()
                .any(|noise| line.starts_with(noise))
        };
        let cause = self.words.lines().find(is_cause).unwrap_or("git gave no reason");
        let cause = cause.trim_start_matches("fatal: ").trim_start_matches("error: ").trim_end_matches('.');
        Error::new(code, format!("Could not {what}: {cause}.")).with("git", self.words.as_str())
    }
}

/// Runs git again if it tripped over a worktree that another git was just registering or dropping.
pub(super) fn despite_registrations(mut run: impl FnMut() -> Result<Output>) -> Result<Output> {
    for pause_ms in [5, 20, 50, 100, 200, 400, 800] {
        let output = run()?;
        let tripped =
            ["bad object worktrees/", "/commondir", "bad ref for worktrees/", "could not create directory of"];
        if output.code == Some(0) || !tripped.iter().any(|sign| output.words.contains(sign)) {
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
    fn progress_lines_are_told_from_words() {
        assert_eq!(progress("Updating files:  45% (9/20)"), Some(("Updating files", 45)));
        assert_eq!(progress("remote: Counting objects: 100% (3/3), done."), Some(("remote: Counting objects", 100)));
        assert_eq!(progress("fatal: disk at 99% (of quota)"), None);
    }
}
