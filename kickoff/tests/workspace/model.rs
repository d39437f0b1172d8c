//! Everything at once, in a seeded order: no written byte is lost, and no held checkout vanishes.

use std::{collections::BTreeSet, path::PathBuf, thread, time::Duration};

use kickoff::workspace::{Hold, TurnOutcome};

use crate::{crashes::until_quiet, world::*};

const THREADS: [&str; 3] = ["a", "b", "c"];

struct Model {
    w: World,
    random: fastrand::Rng,
    holds: Vec<(Hold, PathBuf)>,
    written: BTreeSet<String>,
    removals: usize,
}

impl Model {
    fn step(&mut self) {
        let Self { w, random, holds, .. } = self;
        let (thread, other) = (THREADS[random.usize(..3)], THREADS[random.usize(..3)]);
        let (kickoff, context) = (&w.kickoff, w.context());
        let path_of = |thread| {
            kickoff.list(false).unwrap().workspaces.into_iter().find(|it| it.thread_id == thread).map(|it| it.path)
        };
        match random.u8(..14) {
            0 => drop(kickoff.prepare(&w.request(thread))),
            1 => holds.extend(kickoff.hold(thread, &context).ok().zip(path_of(thread))),
            2 | 3 if !holds.is_empty() => drop(holds.swap_remove(random.usize(..holds.len())).0.release().unwrap()),
            2..=5 => self.write(thread),
            6 => drop(path_of(other).map(|path| kickoff.request_switch(thread, &path))),
            7 => drop(kickoff.request_archive(thread, true)),
            8 => drop(kickoff.report_turn_end(thread, TurnOutcome::Completed, &context)),
            9 => drop((kickoff.release(thread), kickoff.apply_gc(&context).unwrap())),
            10 => self.removals += usize::from(kickoff.force_remove(thread, &context).is_ok()),
            11 => {
                // A hold and a removal race. Whichever wins, the check below must stand.
                let pause = Duration::from_millis(random.u64(..40));
                thread::scope(|scope| {
                    scope.spawn(|| kickoff.force_remove(thread, &context));
                    thread::sleep(pause);
                    holds.extend(kickoff.hold(other, &context).ok().zip(path_of(other)));
                });
            }
            _ => {
                let commands = [&["remove", thread, "--force"][..], &["new", "--thread", thread], &["gc", "--apply"]];
                let mut child = w.spawn(commands[random.usize(..3)]);
                thread::sleep(Duration::from_millis(random.u64(..80)));
                child.kill().unwrap();
                child.wait().unwrap();
            }
        }
        for (_, path) in &self.holds {
            assert!(path.join("README.md").exists(), "{} vanished under a hold", path.display());
        }
    }

    /// Leaves a new word in the thread's checkout, in one of the places where work can be.
    fn write(&mut self, thread: &str) {
        let Ok(workspace) = self.w.kickoff.prepare(&self.w.request(thread)) else { return };
        let word = format!("word-{}-", self.written.len());
        let append = format!("echo {word} >>README.md");
        let script = match self.random.u8(..7) {
            0 => format!("echo {word} >{word}"),
            1 => format!("mkdir -p out; echo {word} >out/{word}"),
            2 => append,
            3 => format!("git update-index --assume-unchanged README.md; {append}"),
            4 => format!("echo {word} >{word}; git add {word}; rm {word}"),
            5 => format!("git checkout -q --detach; echo {word} >{word}; git add {word}; git commit -qm x"),
            _ => format!("echo {word} >{word}; git add {word}; git commit -qm x"),
        };
        self.w.sh(&workspace.path, &script);
        self.written.insert(word);
    }

    /// All that a user could still get at: files, saved patches, indexes, and commits that a ref or HEAD reaches.
    fn everything(&self) -> String {
        self.w.sh(
            &self.w.project,
            "git log --all -p; find ../state/worktrees -type f -exec cat {} +
             for dir in .git/worktrees/*; do git --git-dir=$dir diff --cached 2>/dev/null || true; done",
        )
    }
}

#[test]
fn no_written_byte_is_lost_and_no_held_checkout_vanishes() {
    let mut removals = 0;
    for seed in 0..6 {
        let w = World::with(&[(".gitignore", "out\n")]);
        w.set("retentionMs", 0);
        let mut model = Model {
            w,
            random: fastrand::Rng::with_seed(seed),
            holds: Vec::new(),
            written: BTreeSet::new(),
            removals: 0,
        };
        (0..120).for_each(|_| model.step());
        model.holds.clear();
        until_quiet(&model.w);
        model.w.kickoff.apply_gc(&model.w.context()).unwrap();
        let everything = model.everything();
        let lost: Vec<_> = model.written.iter().filter(|word| !everything.contains(*word)).collect();
        assert!(lost.is_empty() && model.written.len() > 10, "seed {seed} lost {lost:?}");
        removals += model.removals;
    }
    assert!(removals > 10);
}
