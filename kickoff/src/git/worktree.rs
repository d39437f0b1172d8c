//! Writing a worktree's files.

use std::{
    collections::HashSet,
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use super::{
    Change, Git, GitConfig, Registration, Repo, Sha, command::Invocation, config::Entries, fields, path_bytes,
    path_from,
};
use crate::{ErrorCode, Result, error::At};

/// Whether there are few changes, and their order cannot matter: no path is inside another, or differs from another
/// only in case.
fn are_few_and_independent(changes: &[Change]) -> bool {
    let plain = |change: &Change| {
        change
            .path
            .to_str()
            .filter(|path| path.is_ascii() && !change.submodule)
            .map(|path| PathBuf::from(path.to_ascii_lowercase()))
    };
    changes.len() <= 100 && {
        let paths: HashSet<_> = changes.iter().filter_map(plain).collect();
        paths.len() == changes.len()
            && paths.iter().all(|path| path.ancestors().skip(1).all(|folder| !paths.contains(folder)))
    }
}

impl Git {
    /// Fills an empty worktree, as `git worktree add` does before it runs the hook.
    pub fn check_out(&self, config: &GitConfig, tree: &Path, sha: &Sha, on_percent: &mut dyn FnMut(u32)) -> Result<()> {
        let mut git = self.writing(config, tree)?;
        // A parallel checkout writes filtered files first, when a filter's script in the tree is not there yet.
        if config.has_unpredictable_filters() && !config.filters_that_run_files_of(&Repo::open(tree)?, sha).is_empty() {
            git = git.config("checkout.workers", config.get("checkout.workers").unwrap_or("1"));
        }
        let checkout = git.args(["read-tree", "--reset", "-u", "-v", "--no-recurse-submodules", sha.as_str()]);
        checkout.watch(on_percent, &mut |_| {})?.success(ErrorCode::CheckoutFailed, "check out the files").map(drop)
    }

    /// Turns a checkout of `from` into one of `to`, writing only the `changes`. Nobody may have touched those files.
    pub fn advance(&self, config: &GitConfig, tree: &Path, [from, to]: [&Sha; 2], changes: &[Change]) -> Result<()> {
        if changes.is_empty() {
            return self.filter_again(config, tree);
        }
        let git = self.writing(config, tree)?;
        // A merge of the two trees is always right. Naming a few files takes a third of its time on a large index.
        // `git restore` ignores sparse patterns, and fetches a partial clone's blobs one by one.
        let can_restore = !config.is_partial_clone() && !config.entries.is_true("core.sparsecheckout");
        let advance = if can_restore && are_few_and_independent(changes) {
            let git = git.config("core.preloadIndex", "false");
            git.args(["--literal-pathspecs", "restore", "--staged", "--worktree", "--no-recurse-submodules"])
                .args(["--source", to.as_str(), "--pathspec-from-file=-", "--pathspec-file-nul"])
                .input(changes.iter().map(|change| path_bytes(&change.path)))
        } else {
            git.args(["read-tree", "-m", "-u", "-v", "--no-recurse-submodules", from.as_str(), to.as_str()])
        };
        advance.succeed(ErrorCode::CheckoutFailed, "update the files")?;
        self.filter_again(config, tree)
    }

    /// Writes the files of the user's own filters anew: a key may have been unlocked or a script edited since.
    fn filter_again(&self, config: &GitConfig, tree: &Path) -> Result<()> {
        // Those outside a sparse checkout are not there to remove.
        let removed = self
            .filtered_files(&config.entries, tree)?
            .into_iter()
            .filter(|path| fs::remove_file(tree.join(path)).is_ok());
        let removed: Vec<_> = removed.map(|path| path_bytes(&path)).collect();
        if !removed.is_empty() {
            let checkout = self.writing(config, tree)?.args(["checkout-index", "-u", "-z", "--stdin"]).input(removed);
            checkout.succeed(ErrorCode::CheckoutFailed, "check out the filtered files")?;
        }
        Ok(())
    }

    /// The tracked files that go through a filter of the user's own.
    pub(super) fn filtered_files(&self, config: &Entries, tree: &Path) -> Result<Vec<PathBuf>> {
        if !config.has_unpredictable_filters() {
            return Ok(Vec::new());
        }
        // By exclusion, since a pathspec cannot spell a name such as `nb.strip`.
        let patterns = ["!filter", "-filter", "filter=lfs"].map(|other| format!(":(exclude,attr:{other})"));
        let listing = self.in_tree(tree).args(["ls-files", "-z", "--"]).args(patterns);
        Ok(fields(&listing.succeed(ErrorCode::CheckoutFailed, "list the filtered files")?).map(path_from).collect())
    }

    fn writing(&self, config: &GitConfig, tree: &Path) -> Result<Invocation<'_>> {
        let git = self.in_tree(tree).config("checkout.workers", config.get("checkout.workers").unwrap_or("0"));
        let git = git.env("GIT_PROGRESS_DELAY", "0").env("GIT_LFS_FORCE_PROGRESS", "1");
        if config.is_partial_clone() { git.watching_downloads() } else { Ok(git) }
    }

    /// Writes the tracked files again that are missing at or under `paths`.
    pub fn restore_deleted(&self, config: &GitConfig, tree: &Path, paths: &[PathBuf]) -> Result<()> {
        let what = "restore the files that setup changed";
        let deleted =
            self.in_tree(tree).args(["ls-files", "-z", "--deleted"]).succeed(ErrorCode::CheckoutFailed, what)?;
        let wanted = fields(&deleted).filter(|file| paths.iter().any(|path| path_from(file).starts_with(path)));
        let restore = self.writing(config, tree)?.args(["checkout-index", "-u", "-z", "--stdin"]).input(wanted);
        restore.succeed(ErrorCode::CheckoutFailed, what).map(drop)
    }

    /// Dates the chosen tracked files now, as a new checkout would.
    pub fn touch(&self, tree: &Path, is_chosen: impl Fn(&Path) -> bool) -> Result<()> {
        let tracked =
            self.in_tree(tree).args(["ls-files", "-z"]).succeed(ErrorCode::CheckoutFailed, "list the files")?;
        for file in fields(&tracked).map(path_from).filter(|path| is_chosen(path)).map(|path| tree.join(path)) {
            if file.symlink_metadata().is_ok_and(|found| found.is_file()) {
                File::options().write(true).open(&file).and_then(|it| it.set_modified(SystemTime::now())).at(&file)?;
            }
        }
        self.refresh_index(tree)
    }

    /// Has the index vouch again for files whose times have changed, so that no later command must read them.
    pub fn refresh_index(&self, tree: &Path) -> Result<()> {
        let refresh = self.in_tree(tree).args(["update-index", "-q", "--unmerged", "--refresh"]);
        refresh.succeed(ErrorCode::CheckoutFailed, "refresh the index").map(drop)
    }

    /// Points a worktree's HEAD at a branch, and touches no file.
    pub fn attach(&self, config: &GitConfig, tree: &Path, branch: &str) -> Result<()> {
        let attach = ["symbolic-ref", "-m", "kickoff: start", "HEAD", &format!("refs/heads/{branch}")];
        self.writing(config, tree)?.args(attach).succeed(ErrorCode::CheckoutFailed, "switch to the branch").map(drop)
    }

    /// Points a worktree's HEAD at a commit, and touches no file.
    pub fn detach(&self, config: &GitConfig, tree: &Path, sha: &Sha) -> Result<()> {
        let detach = ["update-ref", "--no-deref", "HEAD", sha.as_str()];
        self.writing(config, tree)?.args(detach).succeed(ErrorCode::CheckoutFailed, "move HEAD").map(drop)
    }

    /// Gives a worktree the index of its HEAD, and touches no file.
    pub fn rebuild_index(&self, config: &GitConfig, tree: &Path) -> Result<()> {
        let reset = self.writing(config, tree)?.args(["reset", "--quiet", "--mixed", "--no-recurse-submodules"]);
        reset.succeed(ErrorCode::CheckoutFailed, "rebuild the index").map(drop)
    }

    /// Has git fetch what a partial clone lacks of one file.
    pub fn fetch_missing(&self, repo: &Repo, commit: &Sha, path: &Path) -> Result<()> {
        let mut show = self.in_repo(repo).args(["cat-file", "--batch-check"]);
        show.process.input = [commit.as_str().as_bytes(), b":", &path_bytes(path), b"\n"].concat();
        show.process.limit = crate::process::Limit::Silence(self.network_silence);
        show.succeed(ErrorCode::RemoteUnreachable, &format!("fetch {}", path.display())).map(drop)
    }
}

/// git reads a file again, whatever the index says, if the file is not older than the index ("racily clean").
impl Registration {
    /// Saves git that work by dating the index ahead. Only for a worktree that Kickoff checks for edits in another way.
    pub fn trust_index(&self) -> Result<()> {
        self.date_index(SystemTime::now() + Duration::from_secs(1))
    }

    /// Undoes [`Self::trust_index`], before anybody else edits files.
    pub fn release_index(&self) -> Result<()> {
        let index = self.git_dir.join("index");
        let (dated, now) = (fs::metadata(&index).and_then(|index| index.modified()).at(&index)?, SystemTime::now());
        if dated > now { self.date_index(now) } else { Ok(()) }
    }

    /// Has git read every file again.
    pub fn distrust_index(&self) -> Result<()> {
        self.date_index(SystemTime::UNIX_EPOCH + Duration::from_secs(1))
    }

    fn date_index(&self, time: SystemTime) -> Result<()> {
        let index = self.git_dir.join("index");
        File::options().write(true).open(&index).and_then(|index| index.set_modified(time)).at(&index)
    }
}
