//! The files of commits.

use std::path::{Component, Path, PathBuf};

use git2::{FileMode, Oid, Repository};

use super::{Repo, unreadable};
use crate::{
    Result,
    git::{Sha, path_bytes, path_from},
};

/// A longer chain of links is taken for a loop.
const MOST_LINKS: usize = 8;

/// A path that differs between two commits.
pub(crate) struct Change {
    pub path: PathBuf,
    pub submodule: bool,
}

impl Repo {
    pub(super) fn entry(&self, commit: &Sha, path: &Path) -> Result<Option<(Oid, i32)>> {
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
