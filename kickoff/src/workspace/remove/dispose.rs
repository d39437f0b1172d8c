//! Carrying out a removal: rename first, delete after, in steps that the next call can finish.

use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{KeepReason, KeepReasonKind, Removed, content::Findings, reasons::kept};
use crate::{
    Result,
    error::At,
    git::Repo,
    stamp,
    store::{create_private_dir, private_file},
    workspace::{
        files::{Patterns, Unreadable, changed_ns, delete_folder, exists, modified_ns, unprotect, walk},
        record::{Phase, Thread, Tree},
        site::Site,
    },
};

/// In a salvage folder: what was saved of git's own, beside the files.
const GIT_FOLDER: &str = ".kickoff-git";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::workspace) struct Removal {
    /// Both are beside the worktree, so that moving there is one rename.
    trash: PathBuf,
    salvage: PathBuf,
    save: Vec<Name>,
    submodule_repositories: bool,
    saved_refs: Vec<String>,
    examined_ns: i64,
}

/// A path in JSON, even if it is not Unicode.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Name {
    Text(String),
    Raw(OsString),
}

impl Name {
    fn path(&self) -> &Path {
        match self {
            Self::Text(text) => text.as_ref(),
            Self::Raw(raw) => raw.as_ref(),
        }
    }
}

impl Thread<'_> {
    pub(super) fn dispose(&self, site: &Site, mut tree: Tree, findings: Findings) -> Result<Removed> {
        self.kickoff.control.cancel.check()?;
        let (path, name) = (tree.plot.path.clone(), format!("{}-{}", tree.plot.name, stamp::now_ms()));
        let mut removal = Removal {
            trash: path.with_file_name(format!(".removing-{name}")),
            salvage: path.with_file_name(".salvage").join(&name),
            save: findings
                .save
                .into_iter()
                .map(|path| path.into_os_string().into_string().map_or_else(Name::Raw, Name::Text))
                .collect(),
            submodule_repositories: findings.submodule_repositories,
            saved_refs: Vec::new(),
            examined_ns: findings.began_ns,
        };
        if let Some(repo) = site.repo().ok().filter(|repo| tree.plot.is_registered(&repo.common_dir)) {
            let git_dir = tree.plot.registration(&repo.common_dir).git_dir;
            tree.branch = Repo::branch_at(&git_dir).or(tree.branch);
            for commit in &findings.commits {
                let saved = format!("refs/kickoff/salvage/{name}/{}", commit.short());
                site.git.create_ref(repo, &saved, commit, "kickoff: saved from a removed worktree")?;
                removal.saved_refs.push(saved);
            }
            if findings.staged {
                removal.write("staged.patch", &site.git.staged_patch(&git_dir)?)?;
            }
        }
        tree.removal = Some(removal.clone());
        self.save_tree(&tree)?;
        // Nothing was examined of a directory that was gone, so whatever is there now is somebody else's.
        if let Some(Err(cause)) = (removal.examined_ns != 0).then(|| fs::rename(&path, &removal.trash)) {
            self.save_tree(&Tree { removal: None, ..tree })?;
            return Err(kept(&[KeepReason::new(
                KeepReasonKind::CheckFailed,
                format!("It could not be moved: {cause}."),
            )]));
        }
        self.carry_out(site, tree, &removal)
    }

    /// Finishes a removal that was cut short, or forgets one that had not moved anything. The caller occupies the thread.
    pub(in crate::workspace) fn finish_removal(&self, site: &Site) -> Result<Option<Removed>> {
        let Some(mut tree) = self.store.read()?.tree else { return Ok(None) };
        let Some(removal) = tree.removal.take() else { return Ok(None) };
        let unmoved =
            site.project.place.repository.as_ref().is_some_and(|repository| tree.plot.points_home(repository));
        if unmoved && !exists(&removal.trash) {
            return self.save_tree(&tree).map(|_| None);
        }
        self.carry_out(site, tree, &removal).map(Some)
    }

    fn carry_out(&self, site: &Site, tree: Tree, removal: &Removal) -> Result<Removed> {
        for name in &removal.save {
            removal.rescue(name.path()).at(&removal.trash.join(name.path()))?;
        }
        if let Some(repository) =
            site.project.place.repository.as_ref().filter(|repository| tree.plot.is_registered(repository))
        {
            let registration = tree.plot.registration(repository);
            if removal.submodule_repositories {
                removal.copy_repositories(&registration.git_dir.join("modules"))?;
            }
            registration.remove()?;
        }
        removal.sweep(&Patterns::new(&site.config.disposable)?)?;
        let _ = fs::remove_file(self.kickoff.log_path(&tree.plot));

        let salvage = Some(removal.salvage.clone()).filter(|folder| folder.exists());
        let (path, branch) = (tree.plot.path.clone(), tree.branch.clone());
        self.change(|record| {
            record.salvage.extend(salvage.clone());
            record.tree = Some(Tree { phase: Phase::Removed, removal: None, ..tree });
        })?;
        Ok(Removed { thread_id: self.id.clone(), path, branch, salvage, saved_refs: removal.saved_refs.clone() })
    }
}

impl Removal {
    /// Moves one path from the trash to salvage, if it is still there.
    fn rescue(&self, path: &Path) -> io::Result<()> {
        let (from, mut to) = (self.trash.join(path), self.salvage.join(path));
        // A path that leads through a link is not in the worktree.
        let through_link = path.ancestors().skip(1).any(|folder| self.trash.join(folder).is_symlink());
        if through_link || !exists(&from) {
            return Ok(());
        }
        while exists(&to) {
            to.add_extension("later");
        }
        create_private_dir(&to.with_file_name("")).map_err(io::Error::other)?;
        fs::rename(&from, &to).or_else(|_| {
            unprotect(&from.with_file_name(""));
            if from.is_dir() && !from.is_symlink() {
                unprotect(&from);
            }
            fs::rename(&from, &to)
        })
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.salvage.join(GIT_FOLDER).join(name);
        create_private_dir(&path.with_file_name(""))?;
        let file = private_file().write(true).create_new(true).open(&path);
        file.and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all())).at(&path)
    }

    /// Copied, since the repository may be on another disk. Each copy is bare, or git would look for its old files.
    fn copy_repositories(&self, modules: &Path) -> Result<()> {
        let target = self.salvage.join(GIT_FOLDER).join("modules");
        create_private_dir(&target)?;
        walk(modules, Unreadable::Fail, |folder, entry| {
            let copy = target.join(folder).join(entry.file_name());
            if entry.file_type()?.is_dir() {
                return fs::create_dir_all(copy).map(|()| true);
            }
            let mut file = fs::File::create(&copy)?;
            io::copy(&mut fs::File::open(entry.path())?, &mut file)?;
            file.sync_all()?;
            if entry.file_name() == "config" && modules.join(folder).join("HEAD").is_file() {
                Repo::make_bare(&copy).map_err(io::Error::other)?;
            }
            Ok(false)
        })
    }

    /// Deletes the trash, but for what somebody wrote between the examination and the rename.
    fn sweep(&self, disposable: &Patterns) -> Result<()> {
        if !exists(&self.trash) {
            return Ok(());
        }
        walk(&self.trash, Unreadable::Fail, |folder, entry| {
            let (path, found) = (folder.join(entry.file_name()), entry.metadata()?);
            let late = changed_ns(&found) >= self.examined_ns;
            if found.is_dir() {
                if disposable.is_disposable(&self.trash, &path, true) {
                    return Ok(false);
                }
                // A folder that was moved in has old files in it, and was not modified when it was changed.
                if !(late && modified_ns(&found) < self.examined_ns && !found.permissions().readonly()) {
                    return Ok(true);
                }
            }
            if late && !disposable.matches(&path, false) {
                self.rescue(&path)?;
            } else {
                // On all cores here. What this cannot delete is tried again below.
                let _ = fs::remove_file(entry.path());
            }
            Ok(false)
        })?;
        delete_folder(&self.trash)
    }
}
