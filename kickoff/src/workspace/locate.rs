//! Finding a thread's worktree after people have moved, deleted or pruned things.

use std::{fs, path::Path};

use super::{
    files::{delete_folder, exists},
    plot::Plot,
    prepare::find_branch,
    project::{Place, Project},
    record::{Phase, Record, Thread, Tree},
    site::Site,
};
use crate::{Result, git::Repo, settings::Context};

/// What is at a tree's path.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// The worktree that Kickoff made.
    Present,
    /// Its files, whose registration git has dropped.
    Unregistered,
    /// Nothing of Kickoff's. Its registration may remain.
    Gone,
    /// Something that Kickoff cannot prove to be its own.
    Foreign,
}

impl Record {
    /// The project where it is now, if its repository has moved to where the worktree or the caller says.
    fn moved_project(&self, hint: Option<&Path>) -> Option<Project> {
        let old = self.project.repository.as_deref()?;
        let tree = self.tree.as_ref();
        let still_there = |tree: &Tree| tree.plot.is_registered(old);
        if tree.is_some_and(still_there) || (tree.is_none_or(|tree| tree.phase == Phase::Removed) && old.exists()) {
            return None;
        }
        let proves = |repo: &Repo| {
            let made_branch = |tree: &Tree| {
                let log = find_branch(repo, tree).and_then(|(name, _)| repo.reflog(&format!("refs/heads/{name}")));
                !old.exists() && log.is_ok_and(|log| log.first().is_some_and(|first| first.note == tree.branch_note))
            };
            tree.is_some_and(|tree| tree.plot.is_registered(&repo.common_dir) || made_branch(tree))
        };
        let candidates = [tree.map(|tree| tree.plot.path.as_path()), hint].into_iter().flatten();
        let repo = candidates
            .filter_map(|path| Repo::discover(path).ok())
            .find(|repo| repo.common_dir != old && proves(repo))?;
        let place = Place { folder: Default::default(), repository: Some(repo.common_dir), ..self.project.clone() };
        Some(Project::reopen(&place))
    }
}

impl<'a> Thread<'a> {
    /// The thread's project, followed if it has moved. The caller occupies the thread.
    pub fn site(&self, context: &'a Context) -> Result<Site<'a>> {
        let record = self.store.read()?;
        let Some(project) = record.moved_project(context.project.as_deref()) else {
            return self.kickoff.site(Project::reopen(&record.project), context.layers.as_ref());
        };
        let site = self.kickoff.site(project, context.layers.as_ref())?;
        let repo = site.repo()?;
        if let Some(tree) = record
            .tree
            .filter(|tree| tree.plot.is_registered(&repo.common_dir) && tree.plot.path.join(".git").is_file())
        {
            site.git.repair(repo, &tree.plot.path)?;
        }
        self.change(|record| {
            if record.visit.as_ref().is_some_and(|visit| record.project.within(visit) == record.project.folder) {
                record.visit.clone_from(&repo.checkout);
            }
            record.project = site.project.place.clone();
        })?;
        Ok(site)
    }

    /// Looks at the tree, and follows a `git worktree move`. With `mend`, restores a dropped registration.
    pub fn locate(&self, site: &Site, tree: &mut Tree, mend: bool) -> Result<Standing> {
        let repository = &site.repo()?.common_dir;
        let registration = tree.plot.registration(repository);
        let registered = tree.plot.is_registered(repository);
        if let Some(path) = registration.checkout().filter(|path| registered && *path != tree.plot.path) {
            let moved = Plot { path, ..tree.plot.clone() };
            if moved.points_home(repository) && moved.path.to_str().is_some() {
                tree.plot = moved;
                if mend {
                    self.save_tree(tree)?;
                }
            }
        }
        let standing = match tree.plot.points_home(repository) {
            true if registered => Standing::Present,
            true if !registration.exists() || mending_folder(&tree.plot).exists() => Standing::Unregistered,
            _ if tree.phase == Phase::Removed || !exists(&tree.plot.path) => Standing::Gone,
            _ => Standing::Foreign,
        };
        if !mend || matches!(standing, Standing::Gone | Standing::Foreign) {
            return Ok(standing);
        }
        if standing == Standing::Unregistered {
            register_again(site, tree)?;
        }
        // It was given up for gone while its disk was away.
        if tree.phase == Phase::Removed {
            tree.phase = if tree.setup.is_some() { Phase::Ready } else { Phase::Finishing };
            self.save_tree(tree)?;
        }
        Ok(Standing::Present)
    }
}

fn mending_folder(plot: &Plot) -> std::path::PathBuf {
    plot.path.with_file_name(format!(".mending-{}", plot.name))
}

/// git registers only an empty folder, so one of the same name lends its registration. No file is touched.
fn register_again(site: &Site, tree: &Tree) -> Result<()> {
    let (repo, config, scaffold) = (site.repo()?, site.git_config()?, mending_folder(&tree.plot));
    let registration = tree.plot.registration(&repo.common_dir);
    let (branch, sha) = match &tree.branch {
        Some(_) => find_branch(repo, tree).map(|(branch, sha)| (Some(branch), sha))?,
        None => (
            None,
            site.known_commit()?.or_else(|| repo.head()).ok_or_else(|| crate::Error::invalid("There is no commit."))?,
        ),
    };
    // What an earlier try left, if it was killed.
    registration.remove()?;
    delete_folder(&scaffold)?;
    site.git.register(repo, &scaffold.join(&tree.plot.name), &sha, branch.as_deref())?;
    site.git.repair(repo, &tree.plot.path)?;
    site.git.rebuild_index(config, &tree.plot.path)?;
    registration.set_owner(&tree.plot.owner)?;
    let _ = fs::remove_dir_all(scaffold);
    Ok(())
}
