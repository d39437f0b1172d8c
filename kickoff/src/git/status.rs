//! What a checkout holds that its commit does not, whatever config and index flags would hide.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{
    Git, GitConfig, Repo, Sha,
    command::{Invocation, option},
    config::Entries,
    fields, path_bytes, path_from,
};
use crate::{Error, ErrorCode, Result, files::have_same_content, stamp};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Status {
    /// Files that differ from the index.
    pub edited: Vec<PathBuf>,
    /// Entries of the index that differ from HEAD.
    pub staged: Vec<PathBuf>,
    pub untracked: Vec<PathBuf>,
    /// Files, and folders that are ignored as a whole.
    pub ignored: Vec<PathBuf>,
}

/// A listing of an index: flag, mode, blob, stage and path of each entry.
pub(crate) struct Index(Vec<u8>);

impl Index {
    /// The flag and the rest of each entry.
    fn entries(&self) -> impl Iterator<Item = (u8, &[u8])> {
        fields(&self.0).filter_map(|entry| Some((entry[0], entry.get(2..)?)))
    }

    pub fn submodules(&self) -> impl Iterator<Item = PathBuf> {
        self.gitlinks().map(|(path, _)| path)
    }

    /// The path and commit of each submodule.
    pub(super) fn gitlinks(&self) -> impl Iterator<Item = (PathBuf, Sha)> {
        self.entries().filter_map(|(_, entry)| {
            let commit = entry.strip_prefix(b"160000 ")?.split(|&byte| byte == b' ').next()?;
            Some((entry_path(entry), Sha::parse(str::from_utf8(commit).ok()?)?))
        })
    }

    pub fn digest(&self) -> String {
        stamp::digest([&self.0])
    }
}

fn entry_path(entry: &[u8]) -> PathBuf {
    path_from(entry.splitn(2, |&byte| byte == b'\t').nth(1).unwrap_or_default())
}

impl Git {
    pub fn index(&self, tree: &Path) -> Result<Index> {
        let listing = self.in_tree(tree).args(["ls-files", "-z", "--stage", "-v"]);
        listing.succeed(ErrorCode::CheckoutFailed, "read the index").map(Index)
    }

    /// Submodules count only by their commit. Each has a status of its own.
    pub fn status(&self, repo: &Repo) -> Result<Status> {
        let options = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty", "--no-renames"];
        let status = self.showing_all_changes(repo)?.args(["status", "--porcelain=v2", "-z"]).args(options).run()?;
        // git only warns of a folder that it cannot read, and then passes over it.
        if status.stderr.contains("could not open directory") {
            return Err(status.failure(ErrorCode::CheckoutFailed, "read every folder"));
        }
        let listing = status.success(ErrorCode::CheckoutFailed, "read the status")?;
        // A file that was committed with CRLF looks edited although it is the blob, byte for byte.
        parse_status(&listing, |path, blob| repo.is_blob(&repo.root().join(path), blob))
            .ok_or_else(|| Error::new(ErrorCode::CheckoutFailed, "Could not understand git's status."))
    }

    /// The edits that `assume-unchanged` and `skip-worktree` hide, found through an index without those flags.
    pub fn hidden_edits(&self, repo: &Repo, index: &Index) -> Result<Vec<PathBuf>> {
        let present = |entry: &[u8]| repo.root().join(entry_path(entry)).symlink_metadata().is_ok();
        let flagged =
            index.entries().filter(|&(flag, entry)| flag == b'h' || (matches!(flag, b'S' | b's') && present(entry)));
        let flagged: Vec<_> = flagged.map(|(_, entry)| entry).collect();
        if flagged.is_empty() {
            return Ok(Vec::new());
        }
        let scratch = self.launcher.scratch.folder()?;
        let git = || -> Result<_> {
            let git = self.showing_all_changes(repo)?.env("GIT_INDEX_FILE", scratch.path().join("index"));
            Ok(git.config("core.sparseCheckout", "false").config("core.splitIndex", "false"))
        };
        let what = "look for hidden edits";
        git()?.args(["update-index", "-z", "--index-info"]).input(flagged).succeed(ErrorCode::CheckoutFailed, what)?;
        git()?.args(["update-index", "-q", "--refresh"]).succeed(ErrorCode::CheckoutFailed, what)?;
        let edited = git()?.args(["diff-files", "-z", "--name-only"]).succeed(ErrorCode::CheckoutFailed, what)?;
        Ok(fields(&edited).map(path_from).collect())
    }

    /// git with every setting turned off that could hide a change.
    fn showing_all_changes(&self, repo: &Repo) -> Result<Invocation<'_>> {
        self.check_owner(repo)?;
        let git = self.in_tree(repo.root()).env("LC_MESSAGES", "C");
        let git = git.config("core.untrackedCache", "false").config("core.ignoreStat", "false");
        let git = git.config("core.trustCtime", "true").config("core.checkStat", "default");
        // A repository that came from another system may say that case does not count where it does.
        let git = if repo.root().join(".GIT").exists() { git } else { git.config("core.ignoreCase", "false") };
        Ok(if keeps_modes(repo.root()) { git.config("core.fileMode", "true") } else { git })
    }

    /// The edits that a filter cleans away, such as a notebook's output: files that a checkout would not bring back.
    pub fn filtered_edits(&self, config: &GitConfig, repo: &Repo) -> Result<Vec<PathBuf>> {
        // A submodule has filters of its own, and a worktree may have.
        let has_own_config = repo.git_dir == repo.common_dir
            || config.entries.varies_by_worktree()
            || config.entries.is_true("extensions.worktreeconfig");
        let own_config = has_own_config.then(|| Entries::read(self.in_tree(repo.root()), None)).transpose()?;
        let mut files = self.filtered_files(own_config.as_ref().unwrap_or(&config.entries), repo.root())?;
        files.retain(|path| repo.root().join(path).symlink_metadata().is_ok_and(|file| file.is_file()));
        if files.is_empty() {
            return Ok(files);
        }
        let scratch = self.launcher.scratch.folder()?;
        let checkout = self
            .in_tree(repo.root())
            .args(["checkout-index", "-z", "--stdin"])
            .args([option("--prefix", scratch.path().join(""))]);
        // A file that it fails to write differs below.
        checkout.input(files.iter().map(|path| path_bytes(path))).run()?;
        files.retain(|path| !have_same_content(&scratch.path().join(path), &repo.root().join(path)));
        Ok(files)
    }

    /// What is staged in a git directory, as a patch on its HEAD.
    pub fn staged_patch(&self, git_dir: &Path) -> Result<Vec<u8>> {
        let diff = self.at(git_dir).args([option("--git-dir", git_dir)]);
        let diff = diff.args(["diff", "--cached", "--binary", "--no-color", "--no-ext-diff", "--no-textconv"]);
        let diff = diff.args(["--src-prefix=a/", "--dst-prefix=b/", "--unified=3", "--submodule=short"]);
        diff.succeed(ErrorCode::CheckoutFailed, "read what is staged")
    }

    /// Those of `paths` that git ignores and does not track.
    pub fn ignored_among(&self, repo: &Repo, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        // With the index, `check-ignore` reads all of it again for each path. `./` keeps a `:` from being magic.
        let input = paths.iter().map(|path| [b"./", &path_bytes(path)[..]].concat());
        let check = self.in_repo(repo).args(["check-ignore", "--no-index", "-z", "--stdin"]).input(input).run()?;
        if check.code == Some(1) {
            return Ok(Vec::new());
        }
        let what = "tell which files are ignored";
        let ignored = check.success(ErrorCode::CheckoutFailed, what)?;
        let mut ignored: HashSet<_> = fields(&ignored).map(|path| path.strip_prefix(b"./").unwrap_or(path)).collect();
        let tracked = self.in_repo(repo).args(["ls-files", "-z"]).succeed(ErrorCode::CheckoutFailed, what)?;
        for path in fields(&tracked) {
            ignored.remove(path);
        }
        Ok(ignored.into_iter().map(path_from).collect())
    }
}

/// Whether the file system keeps the executable bit, whatever `core.fileMode` says.
#[cfg(unix)]
fn keeps_modes(folder: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    let Ok(probe) = tempfile::tempfile_in(folder) else { return false };
    [0o700, 0o600].into_iter().all(|mode| {
        let set = probe.set_permissions(PermissionsExt::from_mode(mode)).and_then(|()| probe.metadata());
        set.is_ok_and(|probe| probe.permissions().mode() & 0o700 == mode)
    })
}

#[cfg(not(unix))]
fn keeps_modes(_folder: &Path) -> bool {
    false
}

/// `None` for anything unforeseen, which must not pass for a clean tree.
fn parse_status(listing: &[u8], is_blob: impl Fn(&Path, &Sha) -> bool) -> Option<Status> {
    let mut status = Status::default();
    for entry in fields(listing) {
        let columns = |count| entry.splitn(count, |&byte| byte == b' ').collect::<Vec<_>>();
        match entry[0] {
            b'#' => {}
            b'?' => status.untracked.push(path_from(entry.get(2..)?)),
            b'!' => status.ignored.push(path_from(entry.get(2..)?)),
            b'u' => status.edited.push(path_from(columns(11).get(10)?)),
            b'1' => {
                let [_, &[staged, edited], _, _, index_mode, file_mode, _, blob, path] = columns(9)[..] else {
                    return None;
                };
                let (path, blob) = (path_from(path), Sha::parse(str::from_utf8(blob).ok()?)?);
                let plain_file = index_mode == file_mode && file_mode.starts_with(b"100");
                if edited != b'.' && !(edited == b'M' && plain_file && is_blob(&path, &blob)) {
                    status.edited.push(path.clone());
                }
                if staged != b'.' {
                    status.staged.push(path);
                }
            }
            _ => return None,
        }
    }
    Some(status)
}

#[cfg(any(test, fuzzing))]
pub(super) fn fuzz(listing: &[u8]) {
    parse_status(listing, |path, _| path.has_root());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> String {
        let id = "a".repeat(40);
        format!(
            "# stash 1\x001 .M N... 100644 100644 100644 {id} {id} a b\x001 MM N... 100644 100644 100644 {id} {id} crlf\0\
             u UU N... 100644 100644 100644 100644 {id} {id} {id} both\0? new\nline\0! out/\0"
        )
    }

    #[test]
    fn status_is_sorted_by_kind() {
        let status = parse_status(sample().as_bytes(), |path, _| path == "crlf").unwrap();
        let paths = |names: &[&str]| names.iter().map(PathBuf::from).collect::<Vec<_>>();
        let (edited, staged) = (paths(&["a b", "both"]), paths(&["crlf"]));
        assert_eq!(status, Status { edited, staged, untracked: paths(&["new\nline"]), ignored: paths(&["out"]) });
    }

    #[test]
    fn an_entry_that_is_cut_short_or_of_an_unknown_kind_never_passes_for_clean() {
        let id = "a".repeat(40);
        let edited = format!("1 .M N... 100644 100644 100644 {id} {id} file");
        let unmerged = format!("u UU N... 100644 100644 100644 100644 {id} {id} {id} file");
        for entry in [edited, unmerged, "? file".to_owned()] {
            for end in 1..=entry.len() {
                assert_ne!(parse_status(&entry.as_bytes()[..end], |_, _| false), Some(Status::default()), "{end}");
            }
        }
        let renamed = format!("2 R. N... 100644 100644 100644 {id} {id} R100 new\0old");
        assert_eq!(parse_status(renamed.as_bytes(), |_, _| false), None);
    }
}
