//! Checking out submodules, from the objects on this machine before the network.
//!
//! `git submodule update --init --recursive` clones each one from its server again for every new worktree, and fails
//! on a gitlink that `.gitmodules` does not list. So this goes level by level, and has git update one submodule a time.

mod local_copy;

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError, mpsc},
    thread,
};

use self::local_copy::{Copied, LocalSources};
use super::{Git, GitConfig, Repo, Sha, command::Invocation, config::Entries, path_bytes, path_from};
use crate::{CancelToken, Error, ErrorCode, Result, settings::Submodules};

/// How many submodules are updated at once. sshd starts to refuse connections when ten are signing in.
const DEFAULT_JOBS: usize = 8;
/// The key in an error's `detail` for the paths of the submodules that failed, one on each line.
const FAILED_DETAIL: &str = "submodules";

/// A gitlink that `.gitmodules` lists.
struct Submodule {
    name: String,
    commit: Sha,
    /// The checkout that has the gitlink.
    parent: PathBuf,
    path_in_parent: PathBuf,
    path_in_worktree: PathBuf,
    /// Where git keeps its repository, relative to the worktree's git directory.
    git_dir: PathBuf,
    url: Option<String>,
    /// Config that takes the place of what `git submodule init` would have written.
    config: Vec<(String, String)>,
}

impl Submodule {
    fn folder(&self) -> PathBuf {
        self.parent.join(&self.path_in_parent)
    }

    fn label(&self) -> String {
        String::from_utf8_lossy(&path_bytes(&self.path_in_worktree)).into_owned()
    }

    fn pathspec(&self) -> PathBuf {
        path_from(&[b":(literal)", &path_bytes(&self.path_in_parent)[..]].concat())
    }
}

/// The submodules that an error of [`Git::update_submodules`] is about. None if it is about all of them.
pub(crate) fn failed_submodules(error: &Error) -> Vec<String> {
    let paths = error.detail.get(FAILED_DETAIL).and_then(|paths| paths.as_str());
    paths.unwrap_or_default().lines().map(str::to_owned).collect()
}

/// One update of one worktree's submodules.
struct Update<'a> {
    git: Git,
    tree: &'a Path,
    git_dir: PathBuf,
    sources: LocalSources,
    jobs: usize,
    /// Stops the other jobs after a failure that would repeat in each.
    stop: CancelToken,
}

impl Git {
    /// Checks out each submodule of `tree` but those whose paths are in `left_out`. One that fails stops no other.
    pub fn update_submodules(
        &self,
        repo: &Repo,
        config: &GitConfig,
        tree: &Path,
        depth: Submodules,
        left_out: &[String],
        on_percent: &mut dyn FnMut(u32),
    ) -> Result<()> {
        let jobs = config.get("submodule.fetchjobs").and_then(|jobs| jobs.parse().ok()).filter(|&jobs| jobs > 0);
        let (git_dir, stop) = (Repo::open(tree)?.git_dir, CancelToken::default());
        let update = Update {
            git: self.cancelled_by(&stop),
            tree,
            sources: LocalSources::new(repo, &git_dir)?,
            git_dir,
            jobs: jobs.unwrap_or(DEFAULT_JOBS),
            stop,
        };
        let (mut level, mut failures) = (update.list(None)?, Vec::new());
        // The number of nested submodules is not known beforehand, so only the top level counts as progress.
        let mut on_percent = Some(on_percent);
        while !level.is_empty() {
            level.retain(|submodule| !left_out.contains(&submodule.label()));
            let (mut next, mut done, on_percent) = (Vec::new(), 0, &mut on_percent.take());
            update.in_parallel(&level, depth, |submodule, outcome| {
                match outcome {
                    Ok(nested) => next.extend(nested),
                    Err(error) => failures.push((submodule.label(), error)),
                }
                done += 1;
                on_percent.iter_mut().for_each(|report| report((100 * done / level.len()) as u32));
            });
            self.launcher.cancel.check()?;
            if let Some(index) = failures.iter().position(|(_, error)| stops_all(error)) {
                return Err(failures.swap_remove(index).1);
            }
            level = next;
        }
        combine(failures)
    }
}

/// Waiting for each of many silent servers in turn would take minutes.
fn stops_all(error: &Error) -> bool {
    matches!(error.code, ErrorCode::TimedOut | ErrorCode::StorageFailed)
}

/// One error that gives the first cause, and names all the submodules that failed.
fn combine(mut failures: Vec<(String, Error)>) -> Result<()> {
    failures.sort_by(|one, other| one.0.cmp(&other.0));
    let (paths, errors): (Vec<_>, Vec<_>) = failures.into_iter().unzip();
    let Some(mut error) = errors.into_iter().next() else { return Ok(()) };
    if let [_, others @ ..] = &paths[..]
        && !others.is_empty()
    {
        let more = if others.len() > 3 { format!(" and {} more", others.len() - 3) } else { String::new() };
        error.message += &format!(" These failed too: {}{more}.", others[..others.len().min(3)].join(", "));
    }
    Err(error.with(FAILED_DETAIL, paths.join("\n")))
}

impl Update<'_> {
    /// Updates the submodules, and gives `on_done` those nested in each, on the calling thread.
    fn in_parallel(
        &self,
        submodules: &[Submodule],
        depth: Submodules,
        mut on_done: impl FnMut(&Submodule, Result<Vec<Submodule>>),
    ) {
        let queue = Mutex::new(submodules.iter());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let (done, outcomes) = mpsc::channel();
        thread::scope(|scope| {
            for _ in 0..self.jobs.min(submodules.len()) {
                let done = done.clone();
                scope.spawn(move || {
                    while let Some(submodule) = next() {
                        let outcome = self.check_out(submodule).and_then(|()| {
                            let has_nested = submodule.folder().join(".gitmodules").exists();
                            let goes_on = has_nested && depth == Submodules::Recursive;
                            if goes_on { self.list(Some(submodule)) } else { Ok(Vec::new()) }
                        });
                        if outcome.as_ref().is_err_and(stops_all) {
                            self.stop.cancel();
                        }
                        let _ = done.send((submodule, outcome));
                    }
                });
            }
            drop(done);
            outcomes.iter().for_each(|(submodule, outcome)| on_done(submodule, outcome));
        });
    }

    /// The submodules of `owner`, or of the worktree itself, registered with git and ready to update.
    fn list(&self, owner: Option<&Submodule>) -> Result<Vec<Submodule>> {
        let parent = owner.map_or_else(|| self.tree.to_owned(), Submodule::folder);
        let (parent_path, parent_git_dir) =
            owner.map(|owner| (owner.path_in_worktree.clone(), owner.git_dir.clone())).unwrap_or_default();
        // A sparse checkout may have the file in its index only.
        let source = if parent.join(".gitmodules").exists() { "--file=.gitmodules" } else { "--blob=:.gitmodules" };
        let listed = Entries::read(self.git.in_tree(&parent), Some(source))?;
        let names = Vec::from_iter(listed.each("submodule", "path").filter(|(name, _)| is_safe_name(name)));
        let mut submodules = Vec::new();
        for (path, commit) in self.git.index(&parent)?.gitlinks() {
            if let Some((name, _)) = names.iter().rfind(|(_, listed)| path == Path::new(listed)) {
                submodules.push(Submodule {
                    name: (*name).to_owned(),
                    commit,
                    parent: parent.clone(),
                    path_in_worktree: parent_path.join(&path),
                    path_in_parent: path,
                    git_dir: parent_git_dir.join("modules").join(name),
                    url: None,
                    config: Vec::new(),
                });
            }
        }
        if submodules.is_empty() {
            return Ok(submodules);
        }

        let read_config = || Entries::read(self.git.as_configured(&parent), None);
        let mut config = read_config()?;
        // With this extension, `init` writes each repository's place into the config that all worktrees share. The
        // user's checkout would then keep its submodules in this worktree's registration, and lose them with it.
        let has_path_config = config.is_true("extensions.submodulepathconfig");
        let is_registered = !has_path_config && self.register(&parent, &submodules, &mut config, read_config)?;
        submodules.retain_mut(|submodule| {
            let key = |name: &str| format!("submodule.{}.{name}", submodule.name);
            let (url, update, git_dir) = (key("url"), key("update"), key("gitdir"));
            submodule.url = config.get(&url).map(str::to_owned);
            if !is_registered && config.get("submodule.active").is_none() {
                submodule.config.push(("submodule.active".to_owned(), ".".to_owned()));
            }
            if has_path_config {
                submodule.git_dir = parent_git_dir.join("modules").join(submodule.name.replace('/', "%2f"));
                submodule.config.push((git_dir, self.git_dir.join(&submodule.git_dir).to_string_lossy().into_owned()));
            }
            // `update = none` often marks a private submodule. One that is left without a URL is not active.
            config.get(&update).or(listed.get(&update)) != Some("none") && (submodule.url.is_some() || !is_registered)
        });
        Ok(submodules)
    }

    /// Runs `git submodule init` unless it has nothing to write, and reads `config` again. Returns whether that was
    /// possible: a sandbox or another start may hold the config's lock.
    fn register(
        &self,
        parent: &Path,
        submodules: &[Submodule],
        config: &mut Entries,
        read_config: impl Fn() -> Result<Entries>,
    ) -> Result<bool> {
        let key = |submodule: &Submodule, name: &str| format!("submodule.{}.{name}", submodule.name);
        if submodules.iter().all(|one| config.get(&key(one, "url")).is_some() && config.is_true(&key(one, "active"))) {
            return Ok(true);
        }
        if Repo::open(parent)?.common_dir.join("config.lock").exists() {
            return Ok(false);
        }
        // Without paths, git registers only those that `submodule.active` selects.
        let paths = submodules.iter().filter(|_| config.get("submodule.active").is_none()).map(Submodule::pathspec);
        let init = self.git.at(parent).args(["submodule", "init", "--"]).args(paths).run()?;
        if init.stderr.contains("could not lock config file") {
            return Ok(false);
        }
        init.success(ErrorCode::CheckoutFailed, "register the submodules")?;
        *config = read_config()?;
        Ok(true)
    }

    fn check_out(&self, submodule: &Submodule) -> Result<()> {
        let git_dir = self.git_dir.join(&submodule.git_dir);
        let copied = self.sources.copy(&self.git, submodule, &git_dir)?;
        let outcome = self.run_update(submodule);
        if copied == Copied::WithCommit && outcome.as_ref().is_err_and(|error| error.code == ErrorCode::CheckoutFailed)
        {
            // An interrupted fetch may have left the commit there without its files.
            local_copy::discard(submodule, &git_dir)?;
            return self.run_update(submodule);
        }
        outcome
    }

    fn run_update(&self, submodule: &Submodule) -> Result<()> {
        let git = self.git.at(&submodule.parent).env("GIT_LFS_FORCE_PROGRESS", "1").watching_downloads()?;
        let git = submodule.config.iter().fold(git, |git: Invocation, (key, value)| git.config(key, value));
        let mut update = git.args(["submodule", "update", "--progress", "--"]).args([submodule.pathspec()]);
        update.process.name = format!("The remote of the submodule `{}`", submodule.label());
        update.succeed(ErrorCode::CheckoutFailed, &format!("check out the submodule `{}`", submodule.label())).map(drop)
    }
}

/// Whether a name stays within the `modules` folder. git ignores a submodule with any other.
fn is_safe_name(name: &str) -> bool {
    let is_relative = Path::new(name)
        .components()
        .all(|part| matches!(part, std::path::Component::Normal(_) | std::path::Component::CurDir));
    is_relative && !name.is_empty() && name.split(['/', '\\']).all(|part| part != "..")
}
