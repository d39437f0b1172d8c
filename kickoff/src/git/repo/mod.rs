//! Reading a repository in process.

mod history;
mod landing;
mod open;
mod trees;
mod walk;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use git2::{ObjectType, Oid, Repository};

pub(crate) use self::{landing::Landing, trees::Change};
use super::{Registration, Sha};
use crate::{Error, ErrorCode, Result, state::entries};

pub(crate) struct Repo {
    inner: Mutex<Repository>,
    /// Canonical. It is what identifies the repository.
    pub common_dir: PathBuf,
    pub git_dir: PathBuf,
    /// The canonical root of the files. A bare repository has none.
    pub checkout: Option<PathBuf>,
    /// [`Self::root`] through the links that the user named, which `includeIf "gitdir:"` may depend on.
    pub(super) root_as_given: PathBuf,
    /// libgit2 refused it for its owner, so git must be asked whether it is safe.
    pub(super) has_other_owner: bool,
    /// The folder that libgit2 has opened in place of `git_dir`, if it could not open that.
    _stand_in: Option<tempfile::TempDir>,
}

fn sha(oid: Oid) -> Sha {
    Sha(oid.to_string())
}

fn unreadable(cause: git2::Error) -> Error {
    Error::new(ErrorCode::CheckoutFailed, format!("Could not read the repository: {}.", cause.message()))
}

impl Repo {
    fn inner(&self) -> MutexGuard<'_, Repository> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn oid(&self, sha: &Sha) -> Result<Oid, git2::Error> {
        Oid::from_bytes(&hex::decode(&sha.0).unwrap_or_default())
    }

    /// Where git runs for this repository.
    pub fn root(&self) -> &Path {
        self.checkout.as_deref().unwrap_or(&self.git_dir)
    }

    /// The root of the main worktree, or the git directory if that has no files.
    pub(super) fn main_root(&self) -> &Path {
        self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git")).unwrap_or(&self.common_dir)
    }

    pub(super) fn is_kickoff_worktree(&self) -> bool {
        self.git_dir != self.common_dir && Registration { git_dir: self.git_dir.clone() }.owner().is_some()
    }

    /// A value from the repository's own `config` file, which all its worktrees share.
    pub(super) fn shared_config_value(&self, key: &str) -> Option<String> {
        self.inner().config().ok()?.open_level(git2::ConfigLevel::Local).ok()?.get_string(key).ok()
    }

    pub fn remotes(&self) -> Vec<String> {
        let names = self.inner().remotes();
        names.iter().flatten().filter_map(|name| Some(name.ok()?.to_owned())).collect()
    }

    /// The ref that tracks a remote's branch. Never a local branch, which is where a mirror's refspec leads.
    pub fn tracking_ref(&self, remote: &str, branch: &str) -> String {
        let (inner, source) = (self.inner(), format!("refs/heads/{branch}"));
        let mapped = inner.find_remote(remote).ok().and_then(|remote| {
            let specs = remote
                .refspecs()
                .filter(|spec| spec.direction() == git2::Direction::Fetch && spec.src_matches(&source));
            let names = specs.filter_map(|spec| String::from_utf8(spec.transform(&source).ok()?.to_vec()).ok());
            names.into_iter().find(|name| name.starts_with("refs/remotes/"))
        });
        mapped.unwrap_or_else(|| format!("refs/remotes/{remote}/{branch}"))
    }

    /// The refs that track the remote's branches. A refspec may put pull requests among them, which are none.
    pub fn remote_branches(&self, remote: &str) -> Result<Vec<String>> {
        let mut names = self.refs_under(&format!("refs/remotes/{remote}/"))?;
        if let Ok(remote) = self.inner().find_remote(remote) {
            for spec in remote.refspecs().filter(|spec| !spec.src_bytes().starts_with(b"refs/heads/")) {
                names.retain(|name| spec.direction() != git2::Direction::Fetch || !spec.dst_matches(name));
            }
        }
        Ok(names)
    }

    pub fn refs_under(&self, prefix: &str) -> Result<Vec<String>> {
        let inner = self.inner();
        let mut refs = inner.references_glob(&format!("{prefix}*")).map_err(unreadable)?;
        Ok(refs.names().flatten().map(str::to_owned).collect())
    }

    /// The lock files of the refs in one folder whose names start with `prefix`.
    pub fn ref_locks_under(&self, prefix: &str) -> Result<Vec<PathBuf>> {
        let (folder, start) = prefix.rsplit_once('/').unwrap_or_default();
        let mut files = entries(&self.common_dir.join(folder))?;
        files.retain(|file| {
            file.file_name()
                .and_then(|name| name.to_str())
                .is_some_and(|name| name.starts_with(start) && name.ends_with(".lock"))
        });
        Ok(files)
    }

    /// The commit that a full ref name leads to.
    pub fn commit_of(&self, name: &str) -> Option<Sha> {
        Some(sha(self.inner().find_reference(name).ok()?.peel_to_commit().ok()?.id()))
    }

    /// The object that a full ref name holds, which may be a tag.
    pub fn target_of(&self, name: &str) -> Option<Sha> {
        self.inner().refname_to_id(name).ok().map(sha)
    }

    pub fn symbolic_target(&self, name: &str) -> Option<String> {
        let folder = if name.starts_with("refs/") { &self.common_dir } else { &self.git_dir };
        open::linked_ref(&folder.join(name))
            .or_else(|| Some(self.inner().find_reference(name).ok()?.symbolic_target().ok()??.to_owned()))
    }

    pub fn head(&self) -> Option<Sha> {
        self.commit_of("HEAD")
    }

    /// The branch that is checked out, even if it has no commit yet.
    pub fn branch(&self) -> Option<String> {
        Some(self.symbolic_target("HEAD")?.strip_prefix("refs/heads/")?.to_owned())
    }

    /// [`Self::branch`] of a git directory. Opening a repository costs too much to do a thousand times for a list.
    pub fn branch_at(git_dir: &Path) -> Option<String> {
        let head = git_dir.join("HEAD");
        let in_file = || Some(fs::read_to_string(&head).ok()?.trim_end().strip_prefix("ref: ")?.to_owned());
        match open::linked_ref(&head).or_else(in_file)?.strip_prefix("refs/heads/")? {
            // The file has this placeholder when the refs are in a reftable.
            ".invalid" => Self::open_git_dir(git_dir).ok()?.branch(),
            name => Some(name.to_owned()),
        }
    }

    pub fn has_commits(&self) -> bool {
        self.head().is_some() || self.inner().references().is_ok_and(|mut refs| refs.next().is_some())
    }

    /// Whether it is a clone of a remote that was empty, and has had no commit since.
    pub fn is_empty_clone(&self) -> bool {
        let has_upstream =
            |branch: String| self.inner().branch_upstream_remote(&format!("refs/heads/{branch}")).is_ok();
        !self.has_commits() && self.branch().is_some_and(has_upstream)
    }

    /// The commit that a revision such as `1a2b3c` or `main~2` names.
    pub fn revision(&self, text: &str) -> Result<Option<Sha>> {
        match self.inner().revparse_single(text).and_then(|object| object.peel_to_commit()) {
            Ok(commit) => Ok(Some(sha(commit.id()))),
            Err(cause) if cause.code() == git2::ErrorCode::Ambiguous => {
                Err(Error::new(ErrorCode::AmbiguousRef, format!("Several objects start with `{text}`.")))
            }
            Err(_) => Ok(None),
        }
    }

    /// Whether a branch has this name, or one that is a folder of it, which git cannot have beside it.
    pub fn branch_is_blocked(&self, name: &str) -> bool {
        let mut ends = name.match_indices('/').map(|(end, _)| end).chain([name.len()]);
        ends.any(|end| self.inner().find_reference(&format!("refs/heads/{}", &name[..end])).is_ok())
    }

    /// Edits the config of a copied git directory, so that git no longer looks for the files that it once had.
    pub fn make_bare(config: &Path) -> Result<()> {
        Self::edit_config(config, &[("core.worktree", None), ("core.bare", Some("true".to_owned()))])
    }

    /// Undoes [`Self::make_bare`]. `git submodule update` then says where the files are.
    pub fn make_not_bare(config: &Path) -> Result<()> {
        Self::edit_config(config, &[("core.bare", Some("false".to_owned()))])
    }

    /// Sets keys in a config file that no other program is using. `None` removes a key.
    pub(super) fn edit_config(file: &Path, values: &[(&str, Option<String>)]) -> Result<()> {
        let mut config = git2::Config::open(file).map_err(unreadable)?;
        for (key, value) in values {
            match value.as_ref().map(|value| config.set_str(key, value)).unwrap_or_else(|| config.remove(key)) {
                Err(cause) if cause.code() != git2::ErrorCode::NotFound => return Err(unreadable(cause)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether a file has exactly the bytes of a blob, with no filter between them.
    pub fn is_blob(&self, file: &Path, blob: &Sha) -> bool {
        let format = self.inner().object_format();
        Oid::hash_file_ext(ObjectType::Blob, file, format).is_ok_and(|found| sha(found) == *blob)
    }
}
