//! Making a submodule's repository from one that another checkout on this machine has.
//!
//! The copy has hard links to the objects and no alternates, so it stays whole when its source is pruned or deleted.
//! `git submodule update` then finds the repository in place, and asks the server only if the commit is missing.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::Submodule;
use crate::{
    ErrorCode, Result,
    error::At,
    git::{Git, Registration, Repo, command::option},
    stamp,
    state::entries,
};

/// How many other repositories of one submodule are searched for its commit.
const MOST_SOURCES: usize = 16;

/// The other checkouts of the repository.
pub(super) struct LocalSources {
    users_checkout: Option<PathBuf>,
    git_dirs: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Copied {
    Nothing,
    /// git will have to fetch only what is new.
    OlderHistory,
    WithCommit,
}

impl LocalSources {
    pub fn new(repo: &Repo, own_git_dir: &Path) -> Result<Self> {
        let mut git_dirs = vec![repo.common_dir.clone()];
        git_dirs.extend(entries(&repo.common_dir.join("worktrees"))?.into_iter().filter(|other| other != own_git_dir));
        Ok(Self { users_checkout: repo.checkout.clone(), git_dirs })
    }

    /// Creates the repository `git_dir` for a submodule that has none yet, if there is a source for it.
    pub fn copy(&self, git: &Git, submodule: &Submodule, git_dir: &Path) -> Result<Copied> {
        if git_dir.exists() || !entries(&submodule.folder())?.is_empty() {
            return Ok(Copied::Nothing);
        }
        let Some((source, copied)) = self.best_for(submodule) else { return Ok(Copied::Nothing) };
        // Under another name until it is complete, so that git never finds half a repository.
        let unfinished = git_dir.with_file_name(format!(".kickoff-{}", stamp::random_hex(4)));
        let outcome = clone(git, &source, submodule, copied, &unfinished)
            .and_then(|()| fs::rename(&unfinished, git_dir).at(git_dir));
        if outcome.is_err() {
            // The source may have been removed or repacked meanwhile. git can still clone from the server.
            let _ = fs::remove_dir_all(&unfinished);
            git.launcher.cancel.check()?;
            return Ok(Copied::Nothing);
        }
        Ok(copied)
    }

    fn best_for(&self, submodule: &Submodule) -> Option<(Repo, Copied)> {
        let in_checkout = self.users_checkout.as_ref().map(|checkout| checkout.join(&submodule.path_in_worktree));
        let candidates = in_checkout.and_then(|folder| Registration::git_dir_of(&folder)).into_iter();
        let candidates = candidates.chain(self.git_dirs.iter().map(|git_dir| git_dir.join(&submodule.git_dir)));
        let sources = candidates.filter(|path| path.exists()).filter_map(|path| Repo::open_git_dir(&path).ok());
        let mut older = None;
        for source in sources.filter(|source| !source.has_other_owner).take(MOST_SOURCES) {
            if source.has_commit(&submodule.commit) {
                return Some((source, Copied::WithCommit));
            }
            let is_shallow = source.git_dir.join("shallow").exists();
            if older.is_none() && !is_shallow && submodule.url.is_some() && origin_url(&source) == submodule.url {
                older = Some((source, Copied::OlderHistory));
            }
        }
        older
    }
}

fn origin_url(repo: &Repo) -> Option<String> {
    repo.shared_config_value("remote.origin.url")
}

/// Makes `target` look like a clone from the submodule's server: none of the source's branches, stashes or config.
fn clone(git: &Git, source: &Repo, submodule: &Submodule, copied: Copied, target: &Path) -> Result<()> {
    let (code, what) = (ErrorCode::CheckoutFailed, "copy a submodule's repository");
    let source_url = origin_url(source);
    let url = submodule.url.clone().or(source_url.clone()).ok_or(io::Error::other("it has no URL")).at(target)?;
    let mut upload_pack = "git -c transfer.hideRefs=refs -c 'transfer.hideRefs=!refs/tags'".to_owned();
    // The branches of another server, such as the user's fork, must not pass for this one's.
    let is_same_server = source_url.as_ref() == Some(&url);
    if is_same_server {
        upload_pack += " -c 'transfer.hideRefs=!refs/remotes/origin'";
    }
    let local = || git.without_hooks(git.at(&submodule.parent), &submodule.parent);
    // `--mirror` keeps the names of refs. `--dissociate` copies what the source only borrows.
    let clone = local().config("protocol.file.allow", "always").config("clone.defaultRemoteName", "origin").args([
        "clone",
        "--quiet",
        "--mirror",
        "--dissociate",
    ]);
    let clone = clone.args([format!("--upload-pack={upload_pack} upload-pack")]);
    clone.args(["--"]).args([&source.common_dir, target]).succeed(code, what)?;

    let mut values = vec![
        ("core.bare", Some("false".to_owned())),
        ("core.logAllRefUpdates", Some("true".to_owned())),
        ("remote.origin.mirror", None),
        ("remote.origin.tagOpt", None),
        ("remote.origin.url", Some(url)),
        ("remote.origin.fetch", Some("+refs/heads/*:refs/remotes/origin/*".to_owned())),
    ];
    values.extend(
        ["remote.origin.promisor", "remote.origin.partialCloneFilter"]
            .map(|key| (key, source.shared_config_value(key))),
    );
    Repo::edit_config(&target.join("config"), &values)?;

    let in_copy = || local().args([option("--git-dir", target)]);
    let default_branch = source.symbolic_target("refs/remotes/origin/HEAD").filter(|_| is_same_server);
    if let Some(branch) = &default_branch {
        // The clone made a plain ref of it, which no fetch would move.
        in_copy().args(["symbolic-ref", "refs/remotes/origin/HEAD", branch]).succeed(code, what)?;
    }
    // git fetches unless a ref reaches the commit. Removal reads this reflog entry as where the clone began.
    let head = match copied {
        Copied::WithCommit => Some(submodule.commit.clone()),
        _ => default_branch.and_then(|branch| source.commit_of(&branch)).or_else(|| source.head()),
    };
    let head = head.ok_or(io::Error::other("it has no commit")).at(target)?;
    let detach = ["update-ref", "--no-deref", "-m", "clone: from another checkout", "HEAD", head.as_str()];
    in_copy().args(detach).succeed(code, what)?;
    link_lfs_objects(&source.common_dir, target).at(target)
}

fn link_lfs_objects(source: &Path, target: &Path) -> io::Result<()> {
    let (from, to) = (source.join("lfs/objects"), target.join("lfs/objects"));
    for entry in WalkDir::new(&from).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let link = to.join(entry.path().strip_prefix(&from).map_err(io::Error::other)?);
        fs::create_dir_all(link.with_file_name(""))?;
        // git-lfs downloads an object that could not be linked.
        let _ = fs::hard_link(entry.path(), link);
    }
    Ok(())
}

/// Undoes a copy, and what git has checked out from it.
pub(super) fn discard(submodule: &Submodule, git_dir: &Path) -> Result<()> {
    let folder = submodule.folder();
    fs::remove_dir_all(git_dir).at(git_dir)?;
    fs::remove_dir_all(&folder).and_then(|()| fs::create_dir(&folder)).at(&folder)
}
