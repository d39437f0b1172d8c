//! Finding a project's setup and teardown for one commit: the user's, `t3.json`'s, or a suggestion.

use super::{
    Script,
    suggestions::{Suggestions, suggest},
};
use crate::{
    Error, ErrorCode, Result,
    git::Sha,
    project::{CommitFolder, IfMissing, PROJECT_FILE, ProjectContext, ProjectFile},
    protocol::{Decision, ProjectFileItemKind, Warning, WarningKind},
    settings::Submodules,
    trust::{Approvable, ItemSource, file_items},
};

/// All that could be set up, approved or not.
#[derive(Debug, Default)]
pub(crate) struct ProjectSetup {
    pub(super) setup: Option<Script>,
    pub(super) teardown: Option<Script>,
    pub(super) include: Option<Approvable>,
    /// What the nearest `t3.json` says about submodules.
    pub(super) submodules: Option<Submodules>,
    /// What else the `t3.json` of the project's own folder asks for.
    other_items: Vec<Approvable>,
    /// Why a `t3.json` that might give the setup cannot be read.
    pub broken: Option<Error>,
    pub warnings: Vec<Warning>,
}

impl ProjectSetup {
    /// Looks in the project's folder and then above it, up to the nearest folder with any setup.
    pub fn read(project: &ProjectContext, commit: &Sha, if_missing: IfMissing) -> Result<Self> {
        let (start, mut found) = (CommitFolder::of(project, commit, if_missing), Self::default());
        for folder in start.upwards() {
            found.add_folder(&folder)?;
            if found.setup.is_some() || found.broken.is_some() {
                return Ok(found);
            }
        }
        let Suggestions { setup, teardown, include, warnings } = Suggestions::find(start)?;
        Ok(Self { setup, teardown: found.teardown.or(teardown), include, warnings, ..found })
    }

    fn add_folder(&mut self, folder: &CommitFolder) -> Result<()> {
        let script = |steps| Script { steps, folder: folder.path.to_owned(), ..Script::default() };
        self.setup = folder.project.own_steps("setup", folder.path)?.map(script);
        if self.teardown.is_none() {
            self.teardown = folder.project.own_steps("teardown", folder.path)?.map(script);
        }
        let file = match ProjectFile::read(folder) {
            Err(error) if error.code == ErrorCode::InvalidProjectFile && self.setup.is_some() => {
                let message = format!("{} Your own setup runs, and nothing of that file applies.", error.message);
                self.warnings.push(Warning::new(WarningKind::UnreadableFile, message));
                return Ok(());
            }
            Err(error) if error.code == ErrorCode::InvalidProjectFile => {
                self.broken = Some(error);
                return Ok(());
            }
            file => file?,
        };
        self.submodules = self.submodules.or(file.submodules);
        for approvable in file_items(folder, &file)? {
            if approvable.item.kind == ProjectFileItemKind::Setup && self.setup.is_none() {
                self.setup = Some(Script { approval: Some(approvable), ..script(Vec::from_iter(file.setup.clone())) });
            } else if folder.path == folder.project.location.subfolder {
                self.other_items.push(approvable);
            }
        }
        if let (None, Some(step)) = (&self.teardown, file.teardown) {
            let files = &folder.display(PROJECT_FILE);
            let source = ItemSource { folder: folder.path, files, suggested_by: Some(PROJECT_FILE) };
            self.teardown = Some(suggest(folder, &source, ProjectFileItemKind::Teardown, script(vec![step]))?);
        }
        Ok(())
    }

    /// All that needs the user's approval.
    pub fn items(&self) -> impl Iterator<Item = &Approvable> {
        let [setup, teardown] = [&self.setup, &self.teardown].map(|script| script.as_ref()?.approval.as_ref());
        setup.into_iter().chain(&self.include).chain(teardown).chain(&self.other_items)
    }

    /// Treats the commands that would stop a send as approved, and stores nothing.
    pub fn assume_approved(&mut self) {
        let approvals =
            [&mut self.setup, &mut self.teardown].into_iter().filter_map(|it| it.as_mut()?.approval.as_mut());
        for approval in approvals.filter(|approval| approval.blocks && approval.is_undecided()) {
            approval.item.decision = Some(Decision::Approved);
        }
    }
}

/// The teardown that may run in a worktree that was made at `commit`.
pub(crate) fn teardown_script(project: &ProjectContext, commit: Option<&Sha>) -> Result<Script> {
    // A commit may be gone, or a partial clone offline. Then the user's own teardown is all that is known.
    if let Some(found) = commit.and_then(|commit| ProjectSetup::read(project, commit, IfMissing::Fail).ok())
        && (found.broken.is_none() || found.teardown.is_some())
    {
        return Ok(found.teardown.map(|script| script.allowed()).unwrap_or_default());
    }
    for folder in project.location.subfolder.ancestors() {
        let teardown = project.own_steps("teardown", folder)?;
        if teardown.is_some() || project.own_steps("setup", folder)?.is_some() {
            return Ok(Script { steps: teardown.unwrap_or_default(), folder: folder.to_owned(), ..Script::default() });
        }
    }
    Ok(Script::default())
}
