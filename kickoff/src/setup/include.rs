//! `.worktreeinclude`: the ignored files of the user's checkout that a new worktree gets too.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::mpsc,
};

use crate::{
    Error, ErrorCode, Result,
    files::{Patterns, Unreadable, exists, make_writable, walk},
    project::ProjectContext,
    read_text_file,
    store::private_file,
};

const NAME: &str = ".worktreeinclude";

/// Files to copy.
#[derive(Default)]
pub(crate) struct IncludedFiles {
    pub from: PathBuf,
    /// Relative, and sorted.
    pub paths: Vec<PathBuf>,
}

impl IncludedFiles {
    pub fn find(project: &ProjectContext) -> Result<Self> {
        let repo = project.repo()?;
        let Some(from) = repo.checkout.as_ref().filter(|checkout| checkout.join(NAME).is_file()) else {
            return Ok(Self::default());
        };
        let broken = |cause: Error| {
            let error =
                Error { code: ErrorCode::InvalidProjectFile, message: format!("{NAME} is broken. {cause}"), ..cause };
            error.with_path(&from.join(NAME))
        };
        let text = read_text_file(&from.join(NAME), 1 << 20).map_err(broken)?;
        // Beside other line ends a CR is part of a pattern, as in macOS's `Icon` rule.
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
        let patterns = Patterns::new(text.lines()).map_err(broken)?;
        let disposable = Patterns::new(&project.settings.disposable)?;
        let named: Vec<_> =
            text.lines().filter(|line| !line.starts_with(['#', '!'])).flat_map(|line| line.split('/')).collect();

        let (found, matching) = mpsc::channel();
        walk(from, Unreadable::PassOver, |folder, entry| {
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let path = folder.join(&name);
            if name == ".git" {
                return Ok(false);
            }
            if kind.is_dir() {
                // `.env` does not mean every `.env` that some package ships in `node_modules`.
                let meant = || patterns.matches(&path, true) || named.iter().any(|part| name == *part);
                return Ok(
                    !exists(&entry.path().join(".git")) && (!disposable.is_disposable(from, &path, true) || meant())
                );
            }
            if kind.is_file() && patterns.matches(&path, false) {
                let _ = found.send(path);
            }
            Ok(false)
        })?;
        let matching: Vec<_> = matching.try_iter().collect();
        let mut paths = if matching.is_empty() { matching } else { project.git.ignored_among(repo, &matching)? };
        paths.sort();
        Ok(Self { from: from.clone(), paths })
    }

    /// Copies one file, unless something is in its place or its way. Answers whether it did.
    pub fn copy(&self, path: &Path, worktree: &Path) -> Result<bool> {
        let failed = |cause: io::Error| {
            Error::new(ErrorCode::CheckoutFailed, format!("Could not copy {}: {cause}.", path.display()))
                .with_path(path)
        };
        let mut source = match File::open(self.from.join(path)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(false),
            source => source.map_err(failed)?,
        };
        let mut folder = PathBuf::new();
        for part in path.parent().into_iter().flatten() {
            folder.push(part);
            let inside = worktree.join(&folder);
            match inside.symlink_metadata() {
                Ok(found) if found.is_dir() && !exists(&inside.join(".git")) => {}
                Ok(_) => return Ok(false),
                Err(_) => create_folder_like(&self.from.join(&folder), &inside).map_err(failed)?,
            }
        }
        let target = worktree.join(path);
        let mut copy = match private_file().write(true).create_new(true).open(&target) {
            Err(_) if exists(&target) => return Ok(false),
            copy => copy.map_err(failed)?,
        };
        let copied =
            io::copy(&mut source, &mut copy).and_then(|_| copy.set_permissions(source.metadata()?.permissions()));
        copied.inspect_err(|_| drop(fs::remove_file(&target))).map(|()| true).map_err(failed)
    }
}

fn create_folder_like(model: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    fs::set_permissions(folder, model.metadata()?.permissions())?;
    make_writable(folder);
    Ok(())
}
