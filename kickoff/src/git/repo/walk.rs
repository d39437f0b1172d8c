//! Finding the commits that some tips reach and others do not.
//!
//! libgit2's own walk puts each tip into a sorted list, which is quadratic in the number of branches.

use std::collections::{BinaryHeap, HashMap};

use git2::{Oid, Repository};

/// How much older than its parent a commit may claim to be, in seconds. Past that, a commit that is reached may be
/// reported as not reached. The opposite mistake cannot happen.
const CLOCK_SKEW: i64 = 86_400;

struct Node {
    parents: Vec<Oid>,
    /// One of the other tips reaches it.
    hidden: bool,
    queued: bool,
}

/// Visits commits newest first, and each one once.
struct Walk<'a> {
    repo: &'a Repository,
    nodes: HashMap<Oid, Node>,
    /// By commit time.
    queue: BinaryHeap<(i64, Oid)>,
    visible: usize,
    visible_in_queue: usize,
}

/// The commits that `tips` reach and `others` do not, newest first. Among `others`, a tag stands for its commit, and
/// what is no commit or is missing reaches nothing.
pub(super) fn beyond(repo: &Repository, tips: &[Oid], others: &[Oid]) -> Result<Vec<Oid>, git2::Error> {
    let mut walk = Walk { repo, nodes: HashMap::new(), queue: BinaryHeap::new(), visible: 0, visible_in_queue: 0 };
    tips.iter().try_for_each(|tip| walk.add_visible(*tip))?;
    // The tips that need no read come first, since they may settle the question.
    let (known, unknown): (Vec<_>, Vec<_>) = others.iter().partition(|other| walk.nodes.contains_key(other));
    for other in known.into_iter().chain(unknown) {
        if walk.visible == 0 {
            break;
        }
        walk.hide(other);
    }

    let (mut found, mut oldest) = (Vec::new(), i64::MAX);
    while let Some((time, id)) = walk.queue.pop() {
        if walk.visible == 0 || (walk.visible_in_queue == 0 && time < oldest.saturating_sub(CLOCK_SKEW)) {
            break;
        }
        let Some(node) = walk.nodes.get_mut(&id) else { continue };
        node.queued = false;
        let parents = node.parents.clone();
        if node.hidden {
            parents.into_iter().for_each(|parent| walk.hide(parent));
        } else {
            walk.visible_in_queue -= 1;
            oldest = oldest.min(time);
            found.push(id);
            parents.into_iter().try_for_each(|parent| walk.add_visible(parent))?;
        }
    }
    found.retain(|id| !walk.nodes[id].hidden);
    Ok(found)
}

impl Walk<'_> {
    fn add_visible(&mut self, id: Oid) -> Result<(), git2::Error> {
        if !self.nodes.contains_key(&id) {
            let commit = self.repo.find_commit(id)?;
            self.nodes.insert(id, Node { parents: commit.parent_ids().collect(), hidden: false, queued: true });
            self.queue.push((commit.time().seconds(), id));
            self.visible += 1;
            self.visible_in_queue += 1;
        }
        Ok(())
    }

    /// Hides a commit, and those of its ancestors that were visited already.
    fn hide(&mut self, id: Oid) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            match self.nodes.get_mut(&id) {
                Some(node) if node.hidden => {}
                Some(node) => {
                    node.hidden = true;
                    self.visible -= 1;
                    if node.queued {
                        self.visible_in_queue -= 1;
                    } else {
                        pending.extend(&node.parents);
                    }
                }
                None => match self.repo.find_object(id, None).and_then(|object| object.peel_to_commit()) {
                    Ok(commit) if commit.id() == id => {
                        self.nodes
                            .insert(id, Node { parents: commit.parent_ids().collect(), hidden: true, queued: true });
                        self.queue.push((commit.time().seconds(), id));
                    }
                    Ok(tagged) => pending.push(tagged.id()),
                    Err(_) => {}
                },
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use git2::{Signature, Time};

    use super::*;

    #[test]
    fn random_histories_give_what_a_search_of_all_ancestors_gives() {
        let folder = tempfile::tempdir().unwrap();
        let repo = Repository::init_bare(folder.path()).unwrap();
        let tree = repo.find_tree(repo.treebuilder(None).unwrap().write().unwrap()).unwrap();
        let mut random = fastrand::Rng::with_seed(7);
        let mut ancestors: Vec<(Oid, BTreeSet<Oid>)> = Vec::new();
        for index in 0..150_i64 {
            // Ten commits share a day, many share a second, and some are older than their parents.
            let time = Time::new(1_700_000_000 + index / 10 * 86_400 + random.i64(0..3) * 3600, 0);
            let author = Signature::new("a", "a@example.invalid", &time).unwrap();
            let count = ancestors.len();
            let picks: BTreeSet<_> =
                (0..random.usize(1..3).min(count)).map(|_| random.usize(count.saturating_sub(12)..count)).collect();
            let parents: Vec<_> = picks.iter().map(|pick| repo.find_commit(ancestors[*pick].0).unwrap()).collect();
            let id = repo.commit(None, &author, &author, &index.to_string(), &tree, &Vec::from_iter(&parents)).unwrap();
            ancestors.push((id, picks.iter().flat_map(|pick| ancestors[*pick].1.clone()).chain([id]).collect()));
        }
        for _ in 0..300 {
            let [tips, others] = [3, 5].map(|most| {
                Vec::from_iter((0..random.usize(..most)).map(|_| &ancestors[random.usize(..ancestors.len())]))
            });
            let ids = |side: &[&(Oid, BTreeSet<Oid>)]| Vec::from_iter(side.iter().map(|(id, _)| *id));
            let all =
                |side: &[&(Oid, BTreeSet<Oid>)]| BTreeSet::from_iter(side.iter().flat_map(|(_, all)| all.clone()));
            let found = beyond(&repo, &ids(&tips), &[ids(&others), vec![tree.id()]].concat()).unwrap();
            assert_eq!(BTreeSet::from_iter(found), &all(&tips) - &all(&others));
        }
    }
}
