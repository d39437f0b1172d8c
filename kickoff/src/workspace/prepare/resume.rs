//! Bringing back the workspace that a thread already has.

use super::{Job, choices::Grants, find_branch, nothing_started, undo_building};
use crate::{
    Error, ErrorCode, Kickoff, Result,
    git::Repo,
    process::end_tagged,
    protocol::{Freshness, Stage, Strategy, Workspace},
    settings::Context,
    workspace::{
        locate::Standing,
        plot::Plot,
        record::{Intent, Phase, Thread, Tree},
        site::Site,
        source::Base,
    },
};

impl Kickoff {
    /// Verifies a thread's workspace before a turn, and undoes a release.
    ///
    /// A worktree that is gone is recreated from its branch and set up again, which can fail with choices as
    /// [`prepare`](Self::prepare) does: `confirm` takes their token. The context's project matters only if the
    /// repository has moved.
    pub fn resume(&self, thread_id: &str, confirm: Option<&str>, context: &Context) -> Result<Workspace> {
        let resumed = self.with_thread(thread_id, |thread| {
            let _busy = thread.occupy()?;
            thread.bring_back(context, confirm, None)
        });
        resumed.map_err(|error| nothing_started(error, thread_id))
    }
}

impl Thread<'_> {
    /// `asked` is the request of a repeated `prepare`, which must be the one that the thread began with.
    pub(super) fn bring_back(
        &self,
        context: &Context,
        confirm: Option<&str>,
        asked: Option<(&Site, &Intent)>,
    ) -> Result<Workspace> {
        let site = self.site(context)?;
        let record = self.store.read()?;
        let intent = record.intent.clone().ok_or_else(|| self.unknown())?;
        if let Some((asked_site, asked)) = asked {
            let (own, other) = (&record.project, &asked_site.project.place);
            let same_place =
                own.id() == other.id() && (intent.strategy != Strategy::CurrentCheckout || own.folder == other.folder);
            if !same_place || !intent.agrees(asked) {
                let message =
                    format!("The thread {:?} already has a workspace that was asked for differently.", self.id);
                return Err(Error::new(ErrorCode::Conflict, message).with("kind", record.kind().to_string()));
            }
        }
        let mut grants = Grants::redeem(&record, confirm, true)?;
        grants.skip_setup |= record.tree.as_ref().is_some_and(|tree| tree.untrusted);
        Job::new(&site, self, intent, grants).conclude(|job| {
            undo_building(self, context.layers.as_ref())?;
            self.finish_removal(&site)?;
            job.bring_back()
        })
    }
}

impl Job<'_> {
    fn bring_back(&self) -> Result<Workspace> {
        let record = self.thread.store.read()?;
        let mut tree = match (&record.visit, record.tree) {
            (Some(visit), _) => return self.revisit(visit),
            (None, Some(tree)) => tree,
            // It was killed before it had a tree.
            (None, None) => return self.start(),
        };
        let repo = self.site.repo()?;
        match self.thread.locate(self.site, &mut tree, true)? {
            Standing::Present if tree.phase == Phase::Ready => {
                let branch = Repo::branch_at(&tree.plot.registration(&repo.common_dir).git_dir);
                tree.branch = branch.clone().or(tree.branch);
                if !self.site.project.place.within(&tree.plot.path).is_dir() {
                    return Err(gone(&self.site.project.place.within(&tree.plot.path)));
                }
                Ok(Workspace { branch, ..self.report(|record| record.tree = Some(tree))? })
            }
            Standing::Present => {
                end_tagged(&tree.step_tag());
                let recipe = self.recipe(&Base {
                    vouched: !tree.untrusted,
                    ..tree.base.clone().ok_or_else(|| self.thread.unknown())?
                })?;
                self.finish(tree, &recipe)
            }
            Standing::Gone => {
                // Its registration may hold the only trace of commits or staged work.
                self.thread.clear_remains(self.site, &mut tree)?;
                self.rebuild(tree)
            }
            Standing::Unregistered | Standing::Foreign => {
                let message = format!(
                    "{} is no longer the worktree that Kickoff made. Move it away, and resume.",
                    tree.plot.path.display()
                );
                Err(Error::new(ErrorCode::Conflict, message).with_path(&tree.plot.path))
            }
        }
    }

    fn revisit(&self, checkout: &std::path::Path) -> Result<Workspace> {
        let place = &self.site.project.place;
        let _entered = self.thread.enter(checkout)?;
        // The project's own folder need not be a checkout at all.
        let own_folder = place.folder == checkout && checkout.is_dir();
        if !own_folder && !place.checkout_at(checkout).is_ok_and(|found| found == checkout) {
            return Err(gone(checkout));
        }
        self.report(|_| {})
    }

    /// Recreates a removed tree from its branch, where it was if that is free: agents remember their paths.
    fn rebuild(&self, old: Tree) -> Result<Workspace> {
        let (site, repo) = (self.site, self.site.repo()?);
        let config = site.git_config()?;
        let (branch, sha) = find_branch(repo, &old)?;
        let base = match old.base.clone() {
            Some(base) if base.sha == sha => base,
            other => Base { sha, freshness: Freshness::Local, ..other.ok_or_else(|| self.thread.unknown())? },
        };
        site.skip(Stage::Fetch);
        let recipe = self.recipe(&Base { vouched: !old.untrusted, ..base.clone() })?;
        let plot = if old.plot.is_free(&repo.common_dir) { old.plot.clone() } else { Plot::choose(site)? };
        let tree = Tree {
            plot,
            phase: Phase::Rebuilding,
            branch: Some(branch.clone()),
            base: Some(base.clone()),
            warm: false,
            untrusted: recipe.untrusted,
            done: Vec::new(),
            ..old
        };
        self.save(&tree)?;
        site.stage(Stage::Checkout, |on_percent| {
            let git = site.git_tagged(&tree.plot.owner);
            tree.plot.register(site, &git, &base.sha, Some(&branch))?;
            git.check_out(config, &tree.plot.path, &base.sha, on_percent)
        })?;
        self.finish(tree, &recipe)
    }
}

fn gone(path: &std::path::Path) -> Error {
    let message = format!("The thread's folder {} is gone, or is no longer part of the project.", path.display());
    Error::new(ErrorCode::NotARepository, message).with_path(path)
}
