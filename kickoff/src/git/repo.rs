//! Reading a repository in process.

use std::{
    fs,
    path::{Component, Path, PathBuf},
    sync::{Mutex, MutexGuard, Once, PoisonError},
};

use git2::{FileMode, ObjectType, Oid, Repository, RepositoryOpenFlags};

use super::{Sha, path_bytes, path_from};
use crate::{Error, ErrorCode, Result, error::At};

/// A longer chain of links is taken for a loop.
const MOST_LINKS: usize = 8;

pub(crate) struct Repo {
    inner: Mutex<Repository>,
    /// Canonical. It is what identifies the repository.
    pub common_dir: PathBuf,
    pub git_dir: PathBuf,
    /// The canonical root of the files. A bare repository has none.
    pub checkout: Option<PathBuf>,
}

/// A path that differs between two commits.
pub(crate) struct Change {
    pub path: PathBuf,
    pub submodule: bool,
}

/// One move of a ref.
pub(crate) struct Move {
    pub from: Sha,
    pub to: Sha,
    pub note: String,
}

fn sha(oid: Oid) -> Sha {
    Sha(oid.to_string())
}

fn unreadable(cause: git2::Error) -> Error {
    Error::new(ErrorCode::CheckoutFailed, format!("Could not read the repository: {}.", cause.message()))
}

impl Repo {
    /// The repository that `folder` is in.
    pub fn discover(folder: &Path) -> Result<Self> {
        Self::open_with(folder, RepositoryOpenFlags::empty())
    }

    /// The repository whose checkout or git directory is exactly `path`.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, RepositoryOpenFlags::NO_SEARCH)
    }

    /// A git directory, whatever has become of its files.
    pub fn open_git_dir(path: &Path) -> Result<Self> {
        Self::open_with(path, RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::BARE)
    }

    fn open_with(path: &Path, flags: RepositoryOpenFlags) -> Result<Self> {
        static EXTENSIONS: Once = Once::new();
        #[allow(unsafe_code, reason = "libgit2 has no other way to open older partial clones")]
        // SAFETY: libgit2 reads the list only while it opens a repository, and `Once` orders this before every open.
        EXTENSIONS.call_once(|| drop(unsafe { git2::opts::set_extensions(&["partialclone"]) }));

        let inner = Repository::open_ext(path, flags, std::iter::empty::<&Path>()).map_err(|cause| {
            let message = match cause.code() {
                git2::ErrorCode::NotFound => format!("{} is not in a git repository.", path.display()),
                _ => format!("Could not open the repository at {}: {}.", path.display(), cause.message()),
            };
            Error::new(ErrorCode::NotARepository, message).with_path(path)
        })?;
        let canonical = |path: &Path| dunce::canonicalize(path).at(path);
        Ok(Self {
            common_dir: canonical(inner.commondir())?,
            git_dir: canonical(inner.path())?,
            checkout: inner.workdir().and_then(|checkout| canonical(checkout).ok()),
            inner: Mutex::new(inner),
        })
    }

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

    pub fn remotes(&self) -> Vec<String> {
        let names = self.inner().remotes();
        names.iter().flatten().filter_map(|name| Some(name.ok()?.to_owned())).collect()
    }

    pub fn remote_url(&self, remote: &str) -> Option<String> {
        Some(self.inner().find_remote(remote).ok()?.url().ok()?.to_owned())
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

    pub fn has_refs_under(&self, prefix: &str) -> bool {
        self.refs_under(prefix).is_ok_and(|names| !names.is_empty())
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
        Some(self.inner().find_reference(name).ok()?.symbolic_target().ok()??.to_owned())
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
        match fs::read_to_string(git_dir.join("HEAD")).ok()?.trim_end().strip_prefix("ref: refs/heads/")? {
            // What stands in the file when the refs are in a reftable.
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

    pub fn committed_at_ms(&self, commit: &Sha) -> Option<i64> {
        Some(self.inner().find_commit(self.oid(commit).ok()?).ok()?.time().seconds().saturating_mul(1000))
    }

    /// How many commits `tip` reaches and `others` do not, counting no further than `most`.
    pub fn count_beyond(&self, tip: &Sha, others: &[Sha], most: usize) -> Result<usize> {
        if others.contains(tip) {
            return Ok(0);
        }
        let inner = self.inner();
        let count = inner.revwalk().and_then(|mut walk| {
            walk.push(self.oid(tip)?)?;
            // What is no commit, or is not here, reaches nothing.
            others.iter().for_each(|other| drop(self.oid(other).and_then(|other| walk.hide(other))));
            walk.take(most).try_fold(0, |count, commit| commit.map(|_| count + 1))
        });
        count.map_err(unreadable)
    }

    /// Whether `commit` is one of `tips` or an ancestor of one.
    pub fn reaches(&self, tips: &[Sha], commit: &Sha) -> Result<bool> {
        Ok(self.count_beyond(commit, tips, 1)? == 0)
    }

    /// What the refs under these prefixes hold.
    pub fn tips(&self, prefixes: &[&str]) -> Result<Vec<Sha>> {
        let (inner, mut tips) = (self.inner(), Vec::new());
        for prefix in prefixes {
            for found in inner.references_glob(&format!("{prefix}*")).map_err(unreadable)? {
                tips.extend(found.map_err(unreadable)?.target().map(sha));
            }
        }
        tips.sort();
        tips.dedup();
        Ok(tips)
    }

    /// A ref's moves, oldest first.
    pub fn reflog(&self, name: &str) -> Result<Vec<Move>> {
        // libgit2 creates a log that is missing.
        let logged = [&self.git_dir, &self.common_dir].into_iter().any(|dir| dir.join("logs").join(name).exists());
        if !logged && !self.common_dir.join("reftable").exists() {
            return Ok(Vec::new());
        }
        let inner = self.inner();
        let log = inner.reflog(name).map_err(unreadable)?;
        let moves = log.iter().rev().map(|entry| Move {
            from: sha(entry.id_old()),
            to: sha(entry.id_new()),
            note: String::from_utf8_lossy(entry.message_bytes().unwrap_or_default()).into_owned(),
        });
        Ok(moves.collect())
    }

    fn entry(&self, commit: &Sha, path: &Path) -> Result<Option<(Oid, i32)>> {
        let inner = self.inner();
        let root = self.oid(commit).and_then(|commit| inner.find_commit(commit)).map_err(unreadable)?;
        let mut found = (root.tree_id(), i32::from(FileMode::Tree));
        // Part by part, to tell a path that is absent from a tree that a partial clone has not fetched.
        for part in path {
            if found.1 != i32::from(FileMode::Tree) {
                return Ok(None);
            }
            match inner.find_tree(found.0).map_err(unreadable)?.get_name_bytes(part.as_encoded_bytes()) {
                Some(entry) => found = (entry.id(), entry.filemode()),
                None => return Ok(None),
            }
        }
        Ok(Some(found))
    }

    pub fn has_path(&self, commit: &Sha, path: &Path) -> Result<bool> {
        Ok(self.entry(commit, path)?.is_some())
    }

    /// The first `most` bytes and one more of a file in a commit. Links are followed while they stay within it.
    ///
    /// An error names the path that could not be read, which a partial clone may not have fetched.
    pub fn read_file(&self, commit: &Sha, path: &Path, most: usize) -> Result<Option<Vec<u8>>> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let (bytes, is_link) = match self.read_blob(commit, &path, most) {
                Ok(Some(found)) => found,
                Ok(None) => break,
                Err(error) => return Err(error.with_path(&path)),
            };
            if !is_link {
                return Ok(Some(bytes));
            }
            path.pop();
            for part in path_from(&bytes).components() {
                match part {
                    Component::Normal(name) => path.push(name),
                    Component::CurDir => {}
                    Component::ParentDir if path.pop() => {}
                    _ => return Ok(None),
                }
            }
        }
        Ok(None)
    }

    /// The bytes of a file or link, and whether it is a link.
    fn read_blob(&self, commit: &Sha, path: &Path, most: usize) -> Result<Option<(Vec<u8>, bool)>> {
        let is_file = |(_, mode): &(Oid, i32)| ![FileMode::Tree, FileMode::Commit].map(i32::from).contains(mode);
        let Some((id, mode)) = self.entry(commit, path)?.filter(is_file) else { return Ok(None) };
        let inner = self.inner();
        let (size, _) = inner.odb().and_then(|objects| objects.read_header(id)).map_err(unreadable)?;
        if size > most {
            return Ok(Some((vec![b' '; most + 1], false)));
        }
        Ok(Some((inner.find_blob(id).map_err(unreadable)?.content().to_vec(), mode == i32::from(FileMode::Link))))
    }

    /// Every file that differs between two commits.
    pub fn changes(&self, from: &Sha, to: &Sha) -> Result<Vec<Change>> {
        let (inner, mut changes) = (self.inner(), Vec::new());
        let root = |commit: &Sha| Ok(Some(inner.find_commit(self.oid(commit)?)?.tree_id()));
        let compared = root(from).and_then(|from| compare(&inner, Path::new(""), [from, root(to)?], &mut changes));
        compared.map(|()| changes).map_err(unreadable)
    }

    /// Edits the config of a copied git directory, so that git no longer looks for the files that it once had.
    pub fn make_bare(config: &Path) -> Result<()> {
        let mut config = git2::Config::open(config).map_err(unreadable)?;
        let _ = config.remove("core.worktree");
        config.set_bool("core.bare", true).map_err(unreadable)
    }

    /// Whether a file has exactly the bytes of a blob, with no filter between them.
    pub fn is_blob(&self, file: &Path, blob: &Sha) -> bool {
        let format = self.inner().object_format();
        Oid::hash_file_ext(ObjectType::Blob, file, format).is_ok_and(|found| sha(found) == *blob)
    }
}

/// Descends only into subtrees that differ. libgit2's own diff reads every tree of both commits.
fn compare(
    repo: &Repository,
    folder: &Path,
    trees: [Option<Oid>; 2],
    changes: &mut Vec<Change>,
) -> Result<(), git2::Error> {
    let mut entries = std::collections::BTreeMap::<Vec<u8>, [Option<(Oid, i32)>; 2]>::new();
    for (side, tree) in trees.into_iter().enumerate() {
        for entry in tree.map(|tree| repo.find_tree(tree)).transpose()?.iter().flatten() {
            entries.entry(entry.name_bytes().to_vec()).or_default()[side] = Some((entry.id(), entry.filemode()));
        }
    }
    for (name, sides) in entries.into_iter().filter(|(_, [old, new])| old != new) {
        let path = folder.join(path_from(&name));
        let subtrees = sides.map(|side| side.filter(|(_, mode)| *mode == i32::from(FileMode::Tree)).map(|(id, _)| id));
        if subtrees != [None, None] {
            if path_bytes(&path).len() > 4096 {
                return Err(git2::Error::from_str("a path is too long"));
            }
            compare(repo, &path, subtrees, changes)?;
        }
        let modes = || sides.iter().flatten().map(|(_, mode)| *mode);
        if modes().any(|mode| mode != i32::from(FileMode::Tree)) {
            changes.push(Change { path, submodule: modes().any(|mode| mode == i32::from(FileMode::Commit)) });
        }
    }
    Ok(())
}
