//! Calls and the things that people do to worktrees, in a seeded order. Kickoff loses nothing, `list` agrees with
//! `resume`, and every thread can be cleared in the end.

use std::collections::BTreeSet;

use kickoff::{
    ErrorCode,
    protocol::WorkspaceState,
    workspace::{CleanOptions, KeepReasonKind, ListOptions, RemoveOptions, WorkspaceSummary},
};

use crate::world::*;

const THREADS: [&str; 2] = ["a", "b"];

/// Each leaves `$WORD` in one of the places where work can be.
const WORK: [&str; 10] = [
    "echo $WORD >$WORD",
    "mkdir -p out; echo $WORD >out/$WORD",
    "echo $WORD >>README.md",
    "echo $WORD >>generated",
    "echo $WORD >$WORD; git add $WORD; rm $WORD",
    "echo $WORD >$WORD; git add $WORD; git commit -qm x",
    "echo $WORD >$WORD; git add $WORD; git commit -qm x; git reset -q --hard HEAD~",
    "git checkout -q --detach; echo $WORD >$WORD; git add $WORD; git commit -qm x",
    "git checkout -q --detach; echo $WORD >$WORD; git add $WORD; git commit -qm x; git checkout -q -",
    "git init -q out/$WORD; echo $WORD >out/$WORD/file",
];

/// These may fail, and may destroy work themselves.
const MISHAPS: [&str; 14] = [
    "rm .git",
    "rm -rf \"$(git rev-parse --git-dir)\"",
    "b=$(git branch --show-current); rm -rf \"$(git rev-parse --git-dir)\"; git -C \"$ROOT/project\" branch -D $b",
    "git update-ref -d HEAD",
    "git branch -m $WORD",
    "git checkout -b $WORD",
    "rm -rf \"$PWD\"",
    "rm -rf \"$PWD\"; git -C \"$ROOT/project\" worktree prune",
    "rm -rf \"$PWD\"; mkdir \"$PWD\"",
    "git worktree move . \"$ROOT/state/worktrees/moved-$WORD\"",
    "echo garbage >\"$(git rev-parse --git-dir)/index\"",
    "git bisect start",
    "git push -f origin HEAD:main",
    "git push -f origin $(git commit-tree -p origin/main -m squash HEAD^{tree}):refs/heads/main",
];

struct Lives {
    w: World,
    random: fastrand::Rng,
    /// The words that must still be somewhere.
    written: BTreeSet<String>,
    story: Vec<String>,
}

impl Lives {
    fn listed(&self, thread: &str) -> Option<WorkspaceSummary> {
        let listing = self.w.kickoff.list_with(&ListOptions::default(), &self.w.context()).unwrap();
        listing.workspaces.into_iter().find(|it| it.thread_id == thread)
    }

    fn step(&mut self) {
        let (thread, roll) = (THREADS[self.random.usize(..2)], self.random.u8(..12));
        let (kickoff, context) = (self.w.kickoff.clone(), self.w.context());
        self.story.push(format!("{thread} {roll}"));
        match roll {
            0..=2 => self.act(thread, &WORK),
            3..=5 => self.act(thread, &MISHAPS),
            6 => drop((kickoff.release(thread), kickoff.apply_gc(&context).unwrap())),
            7 => drop(kickoff.clean(&CleanOptions::default(), &context).unwrap()),
            8 => drop(kickoff.forget(thread, &context)),
            _ => {
                let options = RemoveOptions { force: roll > 9, delete_later: self.random.bool(), skip_teardown: false };
                drop(kickoff.remove_with(thread, &options, &context));
            }
        }
    }

    /// Resumes the thread, as before a turn, and runs one of the scripts in it.
    fn act(&mut self, thread: &str, scripts: &[&str]) {
        let listed = self.listed(thread);
        let resumed = self.w.kickoff.prepare(&self.w.request(thread));
        let path = match (listed, resumed) {
            (Some(listed), Ok(resumed)) if listed.state == WorkspaceState::Ready => {
                assert_eq!(listed.path, resumed.path, "{:?}", self.story);
                resumed.path
            }
            (_, Ok(resumed)) => resumed.path,
            (listed, Err(error)) => {
                let said_so =
                    listed.is_some_and(|it| matches!(it.state, WorkspaceState::Missing | WorkspaceState::Removed));
                let is_known = matches!(error.code, ErrorCode::RefNotFound | ErrorCode::Conflict);
                assert!(said_so && is_known, "{error:?} after {:?}", self.story);
                return self.clear(thread);
            }
        };
        self.check_nothing_is_lost();
        let (script, word) = (scripts[self.random.usize(..scripts.len())], format!("word-{}-", self.story.len()));
        self.story.push(script.to_owned());
        self.w.program("sh", &path).args(["-ec", script]).env("WORD", &word).output().unwrap();
        self.written.insert(word);
        let everything = self.everything();
        self.written.retain(|word| everything.contains(word));
    }

    /// What a person does who wants the thread gone. They keep the saved files.
    fn clear(&mut self, thread: &str) {
        let (kickoff, context) = (&self.w.kickoff, self.w.context());
        if let Err(error) = kickoff.force_remove(thread, &context) {
            assert_eq!(reasons(&error), [KeepReasonKind::NotCreatedByKickoff], "{error:?} after {:?}", self.story);
        }
        // Forgetting a thread whose folder is somebody else's may first save what its registration holds.
        for _ in 0..2 {
            for folder in self.listed(thread).iter().flat_map(|listed| &listed.salvage) {
                self.w.sh(&self.w.root, &format!("mv '{}' kept", folder.display()));
            }
            let _ = kickoff.forget(thread, &context);
        }
        assert_eq!(self.listed(thread), None, "{:?} after {:?}", kickoff.forget(thread, &context), self.story);
    }

    /// All that a person could still get at. Files that wait to be deleted do not count.
    fn everything(&self) -> String {
        self.w.sh(
            &self.w.project,
            "git log --all --reflog -p --format= | grep '^+word' || true
             find ../state/worktrees ../kept -name '.removing-*' -prune -o -name .git -prune -o -name registration -prune -o -type f -exec cat {} + 2>/dev/null || true
             for dir in .git/worktrees/*; do git --git-dir=$dir diff --cached 2>/dev/null || true; done",
        )
    }

    fn check_nothing_is_lost(&self) {
        let everything = self.everything();
        let lost = Vec::from_iter(self.written.iter().filter(|word| !everything.contains(*word)));
        assert!(lost.is_empty(), "lost {lost:?} in {:#?}", self.story);
    }
}

/// `KICKOFF_SEEDS=200` searches further.
#[test]
fn nothing_is_lost_list_agrees_with_resume_and_every_thread_can_be_cleared() {
    let mut survivors = 0;
    for seed in 0..std::env::var("KICKOFF_SEEDS").map_or(6, |seeds| seeds.parse().unwrap()) {
        let w = World::with(&[(".gitignore", "out\ngenerated\n")]);
        w.set_setup(&["echo made >generated"]);
        w.set("retentionMs", if seed % 2 == 0 { 0 } else { 1 << 30 });
        w.sh(&w.root, "mkdir kept");
        let story = vec![format!("seed {seed}")];
        let mut lives = Lives { w, random: fastrand::Rng::with_seed(seed), written: BTreeSet::new(), story };
        (0..50).for_each(|_| lives.step());
        for thread in THREADS {
            if lives.listed(thread).is_some() {
                lives.clear(thread);
            }
        }
        lives.check_nothing_is_lost();
        assert_eq!(lives.w.sh(&lives.w.project, "ls -A .git/worktrees 2>/dev/null || true"), "", "{:?}", lives.story);
        survivors += lives.written.len();
    }
    assert!(survivors > 20);
}
