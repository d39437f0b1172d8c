//! A worktree's entry in the repository: `worktrees/NAME` in the common directory.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::{
    Git, Repo, Sha,
    command::{option, retry_on_worktree_race},
    git_crypt, path_from,
};
use crate::{ErrorCode, Result, error::At, files::real_path};

/// The file that says whose worktree it is. It moves with the repository and goes with the registration.
const OWNER_FILE: &str = "kickoff-owner";

#[derive(Debug, Clone)]
pub(crate) struct Registration {
    pub git_dir: PathBuf,
}

/// Reads the path in one of git's pointer files, which may be relative to the file.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = fs::read(file).ok()?;
    let target = file.with_file_name("").join(path_from(bytes.strip_prefix(prefix.as_bytes())?.trim_ascii_end()));
    // The target may be gone, so only the folders that exist can be made canonical.
    target.ancestors().find_map(|known| Some(real_path(known).ok()?.join(target.strip_prefix(known).ok()?)))
}

impl Registration {
    pub fn new(common_dir: &Path, name: &str) -> Self {
        Self { git_dir: common_dir.join("worktrees").join(name) }
    }

    /// The git directory that a checkout's `.git` is or names, whether or not that exists.
    pub fn git_dir_of(checkout: &Path) -> Option<PathBuf> {
        let dot_git = checkout.join(".git");
        if dot_git.is_dir() { Some(dot_git) } else { pointer(&dot_git, "gitdir: ") }
    }

    pub fn exists(&self) -> bool {
        self.git_dir.exists()
    }

    /// The path of the files, as git has recorded it.
    pub fn checkout(&self) -> Option<PathBuf> {
        Some(pointer(&self.git_dir.join("gitdir"), "")?.parent()?.to_owned())
    }

    pub fn owner(&self) -> Option<String> {
        fs::read_to_string(self.git_dir.join(OWNER_FILE)).ok().filter(|owner| !owner.is_empty())
    }

    pub fn set_owner(&self, owner: &str) -> Result<()> {
        let file = self.git_dir.join(OWNER_FILE);
        // All owners have the same length, so the file need not be truncated and is never empty.
        let opened = fs::OpenOptions::new().write(true).create(true).truncate(false).open(&file);
        opened.and_then(|mut opened| io::Write::write_all(&mut opened, owner.as_bytes())).at(&file)
    }

    /// The lock file, if `git worktree lock` protects the worktree or a git is writing to it.
    pub fn lock(&self) -> Option<PathBuf> {
        ["locked", "index.lock", "HEAD.lock"].into_iter().map(|name| self.git_dir.join(name)).find(|lock| lock.exists())
    }

    /// Drops this registration alone. git's commands for that prune the whole repository, or refuse one that a
    /// killed git left half made.
    pub fn remove(&self) -> Result<()> {
        let gone = |outcome: io::Result<()>| match outcome {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome.at(&self.git_dir),
        };
        // git ignores a registration without this file, so it never reads one that is partly deleted.
        gone(fs::remove_file(self.git_dir.join("gitdir")))?;
        gone(fs::remove_dir_all(&self.git_dir))
    }
}

impl Git {
    /// Registers an empty worktree, detached at `sha` or else on `branch`, which nothing may have checked out.
    pub fn register(&self, repo: &Repo, path: &Path, sha: &Sha, branch: Option<&str>) -> Result<()> {
        let add = || {
            let add = self.in_repo(repo).env("LC_ALL", "C").args(["worktree", "add", "--quiet", "--no-checkout"]);
            add.args(branch.is_none().then_some("--detach"))
                .args(["--"])
                .args([path])
                .args([branch.unwrap_or(sha.as_str())])
                .run()
        };
        retry_on_worktree_race(add)?.success(ErrorCode::CheckoutFailed, "add the worktree")?;
        let git_dir = Registration::git_dir_of(path).ok_or(io::Error::from(io::ErrorKind::NotFound)).at(path)?;
        let registration = Registration { git_dir };
        self.override_main_checkouts_config(repo, &registration, path)?;
        git_crypt::copy_keys(repo, &registration)
    }

    /// With `extensions.worktreeConfig`, git applies the shared `core.bare` and `core.worktree` to every worktree. A
    /// new one would be bare, or would have the files of the main one.
    fn override_main_checkouts_config(&self, repo: &Repo, registration: &Registration, path: &Path) -> Result<()> {
        let shared = |key: &str| repo.shared_config_value(key);
        let is_true = |key: &str| shared(key).is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(false));
        if !is_true("extensions.worktreeConfig") {
            return Ok(());
        }
        let bare = is_true("core.bare").then_some(("core.bare", "false".as_ref()));
        let files = shared("core.worktree").map(|_| ("core.worktree", path.as_os_str()));
        for (key, value) in bare.into_iter().chain(files) {
            let file = option("--file", registration.git_dir.join("config.worktree"));
            let set = self.in_repo(repo).args(["config".as_ref(), file.as_os_str(), key.as_ref(), value]);
            set.succeed(ErrorCode::CheckoutFailed, "write the worktree's config")?;
        }
        Ok(())
    }

    /// Makes a registration and its files point at each other again.
    pub fn repair(&self, repo: &Repo, path: &Path) -> Result<()> {
        let repair = self.in_repo(repo).args(["worktree", "repair", "--"]).args([path]);
        repair.succeed(ErrorCode::CheckoutFailed, "repair the worktree").map(drop)
    }
}
