//! What may be run for a commit, by the user's word.

use super::{Job, branch::BRANCH_NOTE, finish::wants_submodules};
use crate::{
    Error, ErrorCode, Result,
    git::Sha,
    protocol::SetupOutcome,
    settings::{SetupStep, Submodules},
    stamp,
    text::redact,
    workspace::{
        approval::{Approvals, Decision, ProjectFileItemKind},
        project_file::ProjectFile,
        site::Site,
        source::Base,
    },
};

/// A frozen list, so that what runs is what was approved.
pub(in crate::workspace) struct Recipe {
    pub steps: Vec<SetupStep>,
    pub submodules: Submodules,
    /// What the workspace will say of setup, once the steps have run.
    pub outcome: SetupOutcome,
    /// A stranger's code that is not approved: no hook, submodule, copied file or step.
    pub untrusted: bool,
    /// The file's command, if the user has yet to decide on it. It is not among the steps.
    pub undecided: Option<Question>,
}

/// What an approval would cover.
#[derive(Debug, Clone)]
pub(in crate::workspace) struct Question {
    pub id: String,
    pub sha: Sha,
    pub commands: Vec<String>,
    message: String,
}

impl Question {
    pub fn error(&self) -> Error {
        Error::new(ErrorCode::SetupNotApproved, &self.message).with("sha", self.sha.as_str())
    }
}

impl Recipe {
    /// The recipe for a commit that is no stranger's.
    pub fn new(site: &Site, sha: &Sha, file: &ProjectFile, approvals: &Approvals) -> Result<Self> {
        let config = site.config_over(approvals.layer(file))?;
        let asked = approvals.items(file).into_iter().find(|item| item.kind == ProjectFileItemKind::Setup);
        let withheld = asked.filter(|_| config.setup.is_none());
        let steps = config.setup.unwrap_or_default();
        let outcome = match (&withheld, steps.is_empty()) {
            (Some(_), _) => SetupOutcome::Skipped,
            (None, true) => SetupOutcome::None,
            (None, false) => SetupOutcome::Completed,
        };
        let undecided = withheld.filter(|item| item.decision.is_none()).map(|item| Question {
            message: format!("t3.json at {} asks to run a command that you have not approved.", sha.short()),
            id: item.id,
            sha: sha.clone(),
            commands: vec![redact(&item.content).into_owned()],
        });
        Ok(Self { steps, submodules: config.submodules, outcome, untrusted: false, undecided })
    }

    fn without_setup(self) -> Self {
        let outcome = if self.outcome == SetupOutcome::None { self.outcome } else { SetupOutcome::Skipped };
        Self { steps: Vec::new(), outcome, undecided: None, ..self }
    }
}

/// What the approval of a stranger's commit is stored under.
fn commit_id(sha: &Sha) -> String {
    stamp::digest(["commit", sha.as_str()])
}

impl Job<'_> {
    pub(super) fn recipe(&self, base: &Base) -> Result<Recipe> {
        let (site, sha) = (self.site, &base.sha);
        let (file, passed_over) = match site.fetched_project_file(sha) {
            Err(error) if error.code == ErrorCode::InvalidProjectFile && self.grants.skip_setup => {
                (ProjectFile::default(), true)
            }
            file => (file?, false),
        };
        if !site.repo()?.has_path(sha, &site.project.place.subfolder)? {
            let folder = site.project.place.subfolder.display();
            let message = format!("The project's folder `{folder}` is not in {} ({}).", base.name, sha.short());
            return Err(Error::new(ErrorCode::CheckoutFailed, message));
        }
        let mut approvals = site.approvals().read()?;
        let mut recipe = Recipe::new(site, sha, &file, &approvals)?;
        if site.is_strangers(base, &approvals)? {
            // Approval of the commit covers its command, for that commit alone.
            if let Some(question) = recipe.undecided {
                approvals.decide(&[question.id], Decision::Approved);
                recipe = Recipe::new(site, sha, &file, &approvals)?;
            }
            let id = commit_id(sha);
            if approvals.decision(&id) != Some(Decision::Approved) {
                recipe = self.for_stranger(recipe, id, base)?;
            }
        }
        match recipe.undecided.clone() {
            _ if passed_over => Ok(Recipe { outcome: SetupOutcome::Skipped, ..recipe.without_setup() }),
            _ if self.grants.skip_setup => Ok(recipe.without_setup()),
            Some(question) => Err(self.question.get_or_init(|| question).error()),
            None => Ok(recipe),
        }
    }

    fn for_stranger(&self, recipe: Recipe, id: String, base: &Base) -> Result<Recipe> {
        let (site, sha) = (self.site, &base.sha);
        site.approvals().update(|approvals| {
            if !approvals.strangers.contains(sha) {
                approvals.strangers.push(sha.clone());
            }
            Ok(())
        })?;
        let copies = self.included()?.paths.len();
        let exposure = [
            site.git_config()?.has_post_checkout().then(|| "run your post-checkout hook".to_owned()),
            wants_submodules(site, sha, recipe.submodules)?.then(|| "fetch its submodules".to_owned()),
            (copies > 0).then(|| format!("copy in {copies} of your ignored files")),
            (!recipe.steps.is_empty()).then(|| "run setup".to_owned()),
        ];
        let exposure = exposure.into_iter().flatten().collect::<Vec<_>>().join(", ");
        if exposure.is_empty() {
            return Ok(Recipe { untrusted: true, ..recipe });
        }
        let message = format!(
            "No branch or tag of yours or the remote's has {} ({}), so it is a stranger's code. Kickoff would {exposure}.",
            base.name,
            sha.short()
        );
        let commands = recipe.steps.iter().map(|step| redact(&step.command).into_owned()).collect();
        let undecided = Some(Question { id, sha: sha.clone(), commands, message });
        Ok(Recipe { untrusted: true, outcome: SetupOutcome::Skipped, undecided, ..recipe })
    }
}

impl Site<'_> {
    /// Whether no local branch, tag or branch of the remote reaches the commit.
    pub(in crate::workspace) fn is_strangers(&self, base: &Base, approvals: &Approvals) -> Result<bool> {
        if base.vouched {
            return Ok(false);
        }
        let repo = self.repo()?;
        // A branch that Kickoff put on a stranger's commit vouches neither for that nor, until it is approved, for
        // the commits before it and those that the agent added.
        let is_doubtful = |start: &Sha| {
            approvals.strangers.contains(start)
                && (*start == base.sha || approvals.decision(&commit_id(start)) != Some(Decision::Approved))
        };
        let vouches = |name: &String| {
            approvals.strangers.is_empty()
                || repo.reflog(name).is_ok_and(|log| {
                    !log.first().is_some_and(|first| first.note.starts_with(BRANCH_NOTE) && is_doubtful(&first.to))
                })
        };
        // The usual case, which needs no walk over every ref.
        let named =
            ["refs/heads/", "refs/tags/"].map(|prefix| format!("{prefix}{}", base.name.trim_start_matches(prefix)));
        let current = repo.branch().map(|branch| format!("refs/heads/{branch}"));
        if named
            .into_iter()
            .chain(current)
            .any(|name| repo.commit_of(&name).as_ref() == Some(&base.sha) && vouches(&name))
        {
            return Ok(false);
        }
        let mut tips = repo.tips(&["refs/tags/"])?;
        tips.extend(
            repo.refs_under("refs/heads/")?.into_iter().filter(vouches).filter_map(|name| repo.target_of(&name)),
        );
        if let Ok(remote) = self.remote() {
            tips.extend(repo.remote_branches(&remote)?.iter().filter_map(|name| repo.target_of(name)));
        }
        Ok(!repo.reaches(&tips, &base.sha)?)
    }
}
