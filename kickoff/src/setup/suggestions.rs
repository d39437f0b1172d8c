//! Setup for a project that has none, from other tools' files and from lockfiles.

use std::fs;

use super::{Script, include::INCLUDE_FILE, lockfiles, other_tools};
use crate::{
    ErrorCode, Result,
    files::Patterns,
    project::CommitFolder,
    protocol::{ProjectFileItemKind, Warning, WarningKind},
    settings::SetupStep,
    trust::{Approvable, Approvals, ItemSource},
};

/// Files, and not a virtualenv of that name.
const ENV_FILES: &str = ".env\n.env.*\n!.env/\n!.env.*/";

#[derive(Debug, Default)]
pub(super) struct Suggestions {
    pub setup: Option<Script>,
    pub teardown: Option<Script>,
    pub include: Option<Approvable>,
    pub warnings: Vec<Warning>,
}

impl Suggestions {
    /// Those of the project's folder, or of the nearest above it that has any setup to suggest.
    pub fn find(start: CommitFolder) -> Result<Self> {
        let mut found = Self::default();
        for folder in start.upwards() {
            if found.add_other_tools(&folder)? || found.add_lockfiles(&folder)? {
                return Ok(found);
            }
        }
        // A project without a lockfile may still need its secrets.
        for folder in start.upwards() {
            if has_untracked_env_file(&folder)? {
                found.add_env_files(&folder)?;
                break;
            }
        }
        Ok(found)
    }

    /// Answers whether one of the files gives a setup.
    fn add_other_tools(&mut self, folder: &CommitFolder) -> Result<bool> {
        for (name, tool) in other_tools::FILES {
            let file = match tool.read(folder, name) {
                Err(error) if error.code == ErrorCode::InvalidProjectFile => {
                    self.warn(format!("{} Kickoff suggests nothing from it.", error.message));
                    continue;
                }
                file => file?.unwrap_or_default(),
            };
            let source = ItemSource { folder: folder.path, files: &folder.display(name), suggested_by: Some(name) };
            let script = |kind: ProjectFileItemKind, command: &str| {
                let steps = vec![SetupStep::new(kind.to_string(), command)];
                let script = Script { steps, tool: Some(tool), variables: file.variables.clone(), ..Script::default() };
                (!command.is_empty()).then(|| suggest(folder, &source, kind, script)).transpose()
            };
            if self.teardown.is_none() {
                self.teardown = script(ProjectFileItemKind::Teardown, &file.teardown)?;
            }
            self.setup = script(ProjectFileItemKind::Setup, &file.setup)?;
            if self.setup.is_some() {
                match Patterns::new(&file.include) {
                    Ok(_) if file.include.is_empty() => {}
                    Ok(_) => self.add_include(folder, &source, file.include.join("\n"))?,
                    Err(error) => self.warn(format!("{} names files to copy. {}", source.files, error.message)),
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Answers whether there are any.
    fn add_lockfiles(&mut self, folder: &CommitFolder) -> Result<bool> {
        let mut broken = Vec::new();
        let lockfiles = lockfiles::find(folder, &mut broken)?;
        for error in broken {
            self.warn(format!("{} Kickoff cannot tell which package manager it names.", error.message));
        }
        if lockfiles.is_empty() {
            return Ok(false);
        }
        let steps = lockfiles.iter().map(|lockfile| SetupStep::new(lockfile.manager, lockfile.install)).collect();
        let mut script = Script { steps, ..Script::default() };
        // Bundler has no option for this that all of its versions take.
        if lockfiles.iter().any(|lockfile| lockfile.manager == "bundle") {
            script.variables.insert("BUNDLE_FROZEN".to_owned(), "true".to_owned());
        }
        let files = lockfiles.iter().map(|lockfile| folder.display(lockfile.name)).collect::<Vec<_>>().join(", ");
        // One source, so that a move to another package manager is a change in its command.
        let source = ItemSource { folder: folder.path, files: &files, suggested_by: Some("lockfiles") };
        self.setup = Some(suggest(folder, &source, ProjectFileItemKind::Setup, script)?);
        self.add_env_files(folder).map(|()| true)
    }

    fn add_env_files(&mut self, folder: &CommitFolder) -> Result<()> {
        let source = ItemSource { folder: folder.path, files: "the checkout's .env files", suggested_by: Some(".env") };
        self.add_include(folder, &source, ENV_FILES.to_owned())
    }

    /// A `.worktreeinclude` already says what the project wants copied.
    fn add_include(&mut self, folder: &CommitFolder, source: &ItemSource, patterns: String) -> Result<()> {
        if folder.project.repo()?.checkout.as_ref().is_some_and(|checkout| !checkout.join(INCLUDE_FILE).is_file()) {
            self.include = Some(Approvals::look_up(folder.project, source, ProjectFileItemKind::Include, patterns)?);
        }
        Ok(())
    }

    fn warn(&mut self, message: String) {
        self.warnings.push(Warning::new(WarningKind::UnreadableFile, message));
    }
}

/// Places a script in `folder`, with the user's decision on it.
pub(super) fn suggest(
    folder: &CommitFolder,
    source: &ItemSource,
    kind: ProjectFileItemKind,
    script: Script,
) -> Result<Script> {
    let approval = Approvals::look_up(folder.project, source, kind, script.commands().join("\n"))?;
    Ok(Script { folder: folder.path.to_owned(), approval: Some(approval), ..script })
}

/// Whether the user's checkout has a `.env` file in this folder that the commit lacks.
pub(super) fn has_untracked_env_file(folder: &CommitFolder) -> Result<bool> {
    let listing = folder.project.repo()?.checkout.as_ref().and_then(|root| fs::read_dir(root.join(folder.path)).ok());
    for entry in listing.into_iter().flatten().flatten() {
        let Ok(name) = entry.file_name().into_string() else { continue };
        if (name == ".env" || name.starts_with(".env.")) && entry.path().is_file() && !folder.has(&name)? {
            return Ok(true);
        }
    }
    Ok(false)
}
