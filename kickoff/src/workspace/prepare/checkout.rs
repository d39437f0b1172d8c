//! Getting the pinned commit's files on disk, by the quickest way that gives the same bytes.

use std::path::Path;

use super::{
    Job, Recipe,
    branch::{BRANCH_NOTE, delete_unused_branch},
    finish::FILES,
};
use crate::{
    CancelToken, ErrorCode, Result,
    git::{Change, Repo, Sha},
    process::end_tagged,
    protocol::Stage,
    settings::Layers,
    stamp,
    workspace::{
        overlap,
        plot::Plot,
        project::Project,
        record::{Phase, Thread, Tree},
        site::Site,
        source::{Base, Source},
        spare::Spare,
    },
};

/// How far a tree got before its commit was known.
pub(super) enum Ground<'a> {
    /// Recorded, and nothing on disk.
    Planned,
    /// Registered, without files.
    Empty,
    /// Checked out at the last known commit.
    Early(Sha),
    /// A spare that nobody has touched, reserved but not yet taken.
    Spare(Box<Spare<'a>>),
}

impl Tree {
    pub(super) fn building(site: &Site, branch: String) -> Result<Self> {
        let branch_note = format!("{BRANCH_NOTE} ({})", stamp::random_hex(8));
        Ok(Self {
            plot: Plot::choose(site)?,
            phase: Phase::Building,
            branch: Some(branch),
            branch_note,
            ..Self::default()
        })
    }
}

/// What differs between two commits, unless that changes how files which do not differ are written.
pub(in crate::workspace) fn reusable_changes(repo: &Repo, from: &Sha, to: &Sha) -> Option<Vec<Change>> {
    let steers = |path: &Path| {
        path.file_name()
            .is_some_and(|name| [".gitattributes", ".lfsconfig"].iter().any(|rules| name.eq_ignore_ascii_case(rules)))
    };
    repo.changes(from, to).ok().filter(|changes| !changes.iter().any(|change| steers(&change.path)))
}

impl<'a> Job<'a> {
    /// The work that can be done while the remote is asked. The record comes first, so that a crash can be undone.
    pub(super) fn break_ground(&self, tree: &mut Tree, source: &Source, in_vain: &CancelToken) -> Result<Ground<'a>> {
        let site = self.site;
        let own_plot = tree.plot.clone();
        while let Some(spare) = Spare::reserve(site)? {
            tree.plot = Plot { owner: own_plot.owner.clone(), ..spare.plot().clone() };
            tree.warm = true;
            let (sound, saved) = overlap(|| spare.check(), || self.save(tree).and(site.git_config().map(drop)));
            saved?;
            if let Some(spare) = spare.unless_touched(sound)? {
                return Ok(Ground::Spare(Box::new(spare)));
            }
        }
        (tree.plot, tree.warm) = (own_plot, false);
        let (config, saved) = overlap(|| site.git_config(), || self.save(tree));
        let config = saved.and(config)?;

        let Some(known) = site.last_known(source)? else { return Ok(Ground::Planned) };
        let git = site.git_tagged(&tree.plot.owner);
        tree.plot.register(site, &git, &known.sha, None)?;
        // Files with a filter would have to be written again.
        let reusable = config.checkout_conditions().is_some() && !config.has_unpredictable_filters();
        if !(matches!(source, Source::Remote { .. }) && known.vouched && reusable) {
            return Ok(Ground::Empty);
        }
        match git.cancelled_by(in_vain).check_out(config, &tree.plot.path, &known.sha, &mut |_| {}) {
            Ok(()) => Ok(Ground::Early(known.sha)),
            Err(error) if error.code == ErrorCode::Cancelled => Err(error),
            // The pinned commit may not have the fault.
            Err(_) => self.start_over(tree).map(|()| Ground::Planned),
        }
    }

    pub(super) fn check_out(&self, tree: &mut Tree, ground: Ground, base: &Base, recipe: &Recipe) -> Result<()> {
        let (site, sha) = (self.site, &base.sha);
        (tree.base, tree.untrusted) = (Some(base.clone()), recipe.untrusted);
        site.stage(Stage::Checkout, |on_percent| {
            let registered = matches!(ground, Ground::Empty);
            if !(registered || matches!(ground, Ground::Planned)) {
                match self.reuse(tree, ground, sha, recipe) {
                    Ok(true) => return self.create_branch(&site.git_tagged(&tree.plot.owner), tree, sha),
                    Err(error) if matches!(error.code, ErrorCode::Cancelled | ErrorCode::TimedOut) => {
                        return Err(error);
                    }
                    _ => self.start_over(tree)?,
                }
            }
            let git = site.git_tagged(&tree.plot.owner);
            if !registered {
                tree.plot.register(site, &git, sha, None)?;
            }
            // The branch first, as under `git worktree add`: config and filters can see it.
            self.create_branch(&git, tree, sha)?;
            git.check_out(site.git_config()?, &tree.plot.path, sha, on_percent)
        })
    }

    /// Moves files that are already there to `sha`. Answers whether that was possible.
    fn reuse(&self, tree: &mut Tree, ground: Ground, sha: &Sha, recipe: &Recipe) -> Result<bool> {
        let (site, repo) = (self.site, self.site.repo()?);
        let (git, registration) = (site.git_tagged(&tree.plot.owner), tree.plot.registration(&repo.common_dir));
        match ground {
            Ground::Early(known) => {
                let Some(changes) = reusable_changes(repo, &known, sha) else { return Ok(false) };
                registration.trust_index()?;
                git.advance(site.git_config()?, &tree.plot.path, [&known, sha], &changes)?;
            }
            Ground::Spare(mut spare) => {
                let Some(changes) = spare.changes_to(sha, recipe, self.included()?)? else { return Ok(false) };
                spare.hand_over(&tree.plot.owner)?;
                spare.advance(&git, sha, &changes, recipe, self.included()?)?;
                tree.done = spare.finished_steps().chain([FILES.to_owned()]).collect();
            }
            _ => return Ok(false),
        }
        registration.release_index().map(|()| true)
    }

    fn start_over(&self, tree: &mut Tree) -> Result<()> {
        tree.plot.discard(&self.site.repo()?.common_dir)?;
        (tree.plot, tree.warm) = (Plot::choose(self.site)?, false);
        self.save(tree).map(drop)
    }
}

/// Undoes a tree that a crash left half made. The caller occupies the thread.
pub(in crate::workspace) fn undo_building(thread: &Thread, layers: Option<&Layers>) -> Result<()> {
    let record = thread.store.read()?;
    let Some(tree) = record.tree.filter(|tree| matches!(tree.phase, Phase::Building | Phase::Rebuilding)) else {
        return Ok(());
    };
    end_tagged(&tree.plot.owner);
    let left = tear_down(&thread.kickoff.site(Project::reopen(&record.project), layers)?, tree)?;
    thread.change(|record| record.tree = left).map(drop)
}

/// Deletes what there is of a half-made tree, and answers with what its record should say then.
pub(super) fn tear_down(site: &Site, tree: Tree) -> Result<Option<Tree>> {
    if let Some(repository) = &site.project.place.repository {
        tree.plot.discard(repository)?;
    }
    if tree.phase == Phase::Rebuilding {
        return Ok(Some(Tree { phase: Phase::Removed, ..tree }));
    }
    if let Ok(repo) = site.repo() {
        delete_unused_branch(&site.git.uncancellable(), repo, &tree)?;
    }
    Ok(None)
}
