//! Carrying out a removal: rename first, delete after, in steps that the next call can finish.

use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{Inspection, KeepReason, KeepReasonKind, WorktreeLocation, kept};
use crate::{
    Result,
    error::At,
    files::{Patterns, Unreadable, changed_ns, delete_folder, exists, make_writable, modified_ns, walk},
    git::Repo,
    project::ProjectContext,
    stamp,
    store::{create_private_dir, private_file},
};

/// In a salvage folder: what was saved of git's own, beside the files.
const GIT_FOLDER: &str = ".kickoff-git";

/// A removal that has been decided. The thread's record keeps it until the last file is deleted.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Removal {
    /// Both are beside the worktree, so that moving there is one rename.
    trash: PathBuf,
    salvage: PathBuf,
    save: Vec<Name>,
    submodule_repositories: bool,
    pub saved_refs: Vec<String>,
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

impl Removal {
    /// Saves the commits and staged changes that the inspection found, and lists the files to save. It moves nothing.
    pub fn plan(project: &ProjectContext, location: &WorktreeLocation, inspection: Inspection) -> Result<Self> {
        let name = format!("{}-{}", location.name, stamp::now_ms());
        let save = inspection
            .save
            .into_iter()
            .map(|path| path.into_os_string().into_string().map_or_else(Name::Raw, Name::Text));
        let mut removal = Self {
            trash: location.path.with_file_name(format!(".removing-{name}")),
            salvage: location.path.with_file_name(".salvage").join(&name),
            save: save.collect(),
            submodule_repositories: inspection.submodule_repositories,
            saved_refs: Vec::new(),
            examined_ns: inspection.began_ns,
        };
        if let Some(repo) = project.repo().ok().filter(|repo| location.is_registered(&repo.common_dir)) {
            for commit in &inspection.commits {
                let saved = format!("refs/kickoff/salvage/{name}/{}", commit.short());
                project.git.create_ref(repo, &saved, commit, "kickoff: saved from a removed worktree")?;
                removal.saved_refs.push(saved);
            }
            if inspection.staged {
                removal.write(
                    "staged.patch",
                    &project.git.staged_patch(&location.registration(&repo.common_dir).git_dir)?,
                )?;
            }
        }
        Ok(removal)
    }

    /// Renames the worktree out of the way. Until this has succeeded, the removal can be dropped.
    pub fn move_to_trash(&self, location: &WorktreeLocation) -> Result<()> {
        // Nothing was inspected of a directory that was gone, so whatever is there now is somebody else's.
        if self.examined_ns == 0 {
            return Ok(());
        }
        fs::rename(&location.path, &self.trash).map_err(|cause| {
            kept(&[KeepReason::new(KeepReasonKind::CheckFailed, format!("It could not be moved: {cause}."))])
        })
    }

    /// Whether the worktree is no longer in its place.
    pub fn has_moved(&self, project: &ProjectContext, location: &WorktreeLocation) -> bool {
        exists(&self.trash)
            || !project
                .location
                .repository
                .as_ref()
                .is_some_and(|repository| location.links_to_registration(repository))
    }

    /// Saves the listed files, and deletes the rest and the registration. Answers with the salvage folder, if there is one.
    pub fn finish(&self, project: &ProjectContext, location: &WorktreeLocation) -> Result<Option<PathBuf>> {
        for name in &self.save {
            self.move_to_salvage(name.path()).at(&self.trash.join(name.path()))?;
        }
        if let Some(repository) =
            project.location.repository.as_ref().filter(|repository| location.is_registered(repository))
        {
            let registration = location.registration(repository);
            if self.submodule_repositories {
                self.copy_repositories(&registration.git_dir.join("modules"))?;
            }
            registration.remove()?;
        }
        self.delete_trash(&Patterns::new(&project.settings.disposable)?)?;
        let _ = fs::remove_file(location.log_path(project.kickoff));
        Ok(Some(self.salvage.clone()).filter(|folder| folder.exists()))
    }

    /// Moves one path from the trash to salvage, if it is still there.
    fn move_to_salvage(&self, path: &Path) -> io::Result<()> {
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
            make_writable(&from.with_file_name(""));
            if from.is_dir() && !from.is_symlink() {
                make_writable(&from);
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

    /// Deletes the trash, but for what somebody wrote between the inspection and the rename.
    fn delete_trash(&self, disposable: &Patterns) -> Result<()> {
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
                self.move_to_salvage(&path)?;
            } else {
                // On all cores here. What this cannot delete is tried again below.
                let _ = fs::remove_file(entry.path());
            }
            Ok(false)
        })?;
        delete_folder(&self.trash)
    }
}
