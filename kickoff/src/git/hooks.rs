//! Running the `post-checkout` hooks of a new worktree, and no other hook in it.
//!
//! A hook runs in the worktree. So a relative `core.hooksPath`, a declared command such as `./tools/hook`, or a hook
//! manager that reads its config there would run code from a commit that the user may not have approved.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use super::{Git, GitConfig, Repo, Sha, command::Invocation, config::Entries, fields, path_from};
use crate::{ErrorCode, Result, process::Process};

/// A hooks path that cannot hold a hook. It is absolute, or git-lfs would create it in the worktree.
const NO_HOOKS: &str = if cfg!(windows) { "//./NUL" } else { "/dev/null" };

/// The hooks that git's plumbing, `reset` and `restore` can run.
const EVENTS: [&str; 4] = ["post-checkout", "post-index-change", "pre-auto-gc", "reference-transaction"];

/// Unsets what git adds to an alias's environment and not to a hook's.
const ALIAS_START: &str = "!unset GIT_DIR GIT_WORK_TREE;";

/// The names of the hooks that are declared in config. They are read once, and shared by the clones of a [`Git`].
#[derive(Debug, Clone, Default)]
pub(crate) struct DeclaredHooks(Arc<OnceLock<Vec<String>>>);

impl DeclaredHooks {
    pub(super) fn remember(&self, config: &Entries) -> &[String] {
        self.0.get_or_init(|| config.each("hook", "event").map(|(name, _)| name.to_owned()).collect())
    }
}

#[derive(Debug)]
pub(super) enum Hook {
    /// The shell command of a hook that is declared in config.
    Declared(String),
    File(PathBuf),
}

impl Git {
    /// Keeps `git`, which runs in `tree`, from running any hook or finding any program in that tree.
    pub(super) fn without_hooks<'a>(&'a self, git: Invocation<'a>, tree: &Path) -> Invocation<'a> {
        // git 2.54 can only switch declared hooks off by name. Later versions can by event, which also covers a hook
        // that is declared for this worktree alone.
        let names = self.declared_hooks.0.get().map(Vec::as_slice).or_else(|| {
            let config = Entries::read(self.as_configured(tree), None).ok()?;
            Some(self.declared_hooks.remember(&config))
        });
        let switches = names.unwrap_or_default().iter().map(String::as_str).chain(EVENTS);
        let git = switches.fold(git, |git, name| git.config(&format!("hook.{name}.enabled"), "false"));
        let git = git.config("core.hooksPath", NO_HOOKS);
        match self.launcher.environment.absolute_path_entries() {
            Some(path) => git.env("PATH", path),
            None => git,
        }
    }

    /// The folder in which `git worktree add` would look for hooks.
    pub(super) fn hooks_folder(&self, repo: &Repo, config: &Entries) -> Result<PathBuf> {
        if config.get("core.hookspath").is_none() {
            return Ok(repo.common_dir.join("hooks"));
        }
        // git expands `~user`, `%(prefix)` and `:(optional)`.
        let folder = self.as_configured(&repo.root_as_given).selecting(repo).args(["rev-parse", "--git-path", "hooks"]);
        let folder = folder.succeed(ErrorCode::NotARepository, "read `core.hooksPath`")?;
        let start = if repo.is_kickoff_worktree() { repo.main_root() } else { repo.root() };
        Ok(start.join(path_from(folder.strip_suffix(b"\n").unwrap_or(&folder))))
    }

    /// The `post-checkout` hooks that `git worktree add` would run, in order.
    pub(super) fn find_post_checkout(&self, repo: &Repo, config: &GitConfig) -> Result<Vec<Hook>> {
        let mut hooks = Vec::new();
        let is_declared = config.entries.each("hook", "event").any(|(_, event)| event == "post-checkout");
        if is_declared && config.version.is_at_least(2, 54) {
            let git = self.as_configured(&repo.root_as_given).selecting(repo);
            let list = git.args(["hook", "list", "-z", "post-checkout"]).run()?;
            // The status is 1 if there is none.
            if list.code != Some(1) {
                let list = list.success(ErrorCode::CheckoutFailed, "list the `post-checkout` hooks")?;
                // The lines for the hooks folder and for disabled hooks are no hook's name, and so have no command.
                let keys = fields(&list).map(|name| format!("hook.{}.command", String::from_utf8_lossy(name)));
                hooks.extend(keys.filter_map(|key| Some(Hook::Declared(config.get(&key)?.to_owned()))));
            }
        }
        let names = ["post-checkout"].into_iter().chain(cfg!(windows).then_some("post-checkout.exe"));
        hooks.extend(names.map(|name| config.hooks.join(name)).find(|file| is_executable(file)).map(Hook::File));
        Ok(hooks)
    }

    /// The processes that run the `post-checkout` hooks as for a new worktree.
    ///
    /// `git hook run` is missing from 2.34, and gives the hook a `GIT_DIR`, which `git worktree add` does not. An
    /// alias gets git's own shell and `PATH` on every platform.
    pub fn post_checkout(&self, config: &GitConfig, tree: &Path, sha: &Sha) -> Vec<Process<'_>> {
        let no_commit = "0".repeat(sha.as_str().len());
        let process = |hook: &Hook| {
            let (command, file) = match hook {
                Hook::Declared(command) => (command.as_str(), None),
                Hook::File(file) => ("exec", Some(file)),
            };
            let git = self.as_configured(tree).config("alias.kickoff-hook", format!("{ALIAS_START} {command}"));
            git.args(["kickoff-hook"]).args(file).args([&no_commit, sha.as_str(), "1"]).process
        };
        config.post_checkout.iter().map(process).collect()
    }
}

fn is_executable(file: &Path) -> bool {
    let found = fs::metadata(file).ok().filter(fs::Metadata::is_file);
    #[cfg(unix)]
    let found = found.filter(|file| std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0);
    found.is_some()
}
