//! A thousand starts and hundreds of removals across processes, with kills, dropped connections and a full disk.

use std::{
    collections::BTreeMap,
    fs,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use kickoff::{
    Json,
    protocol::{Workspace, WorkspaceState},
};

use crate::{crashes::until_quiet, world::*};

const AT_ONCE: usize = 8;

/// `KICKOFF_FAULT_STARTS=200` makes a shorter run.
fn rounds() -> usize {
    std::env::var("KICKOFF_FAULT_STARTS").map_or(1000, |starts| starts.parse().unwrap()) / AT_ONCE
}

/// The repository, the state and the worktrees all share the disk that fills.
fn move_to_small_disk(w: &World) {
    w.sh(
        &w.root,
        "mkdir disk; mount -t tmpfs -o size=48m none disk; mv project state disk; ln -s disk/project disk/state .",
    );
}

fn fill_disk(w: &World, free_kb: usize) {
    w.sh(&w.root, &format!("cat /dev/zero >disk/filler 2>/dev/null || truncate -s -{free_kb}K disk/filler"));
}

/// One start, which `fault` may cut short. `None` if it was killed.
fn attempt(w: &World, thread: &str, fault: u8, kill_after: Duration) -> Option<Json> {
    let mut command = w.command(&["new", "--json", "--thread", thread]);
    let mut child = command.env("FAULT", fault.to_string()).spawn().unwrap();
    if fault < 4 {
        thread::sleep(kill_after);
        if fault < 2 {
            // Its fetch and checkout die too, as when the machine runs out of memory. A git that is killed in the
            // middle of a ref update leaves a lock that only the user may remove.
            w.sh(
                &w.root,
                &format!(
                    "kill -STOP {0}; for git in $(pgrep -P {0} -f 'fetch --progress|read-tree'); do kill -KILL -$git || true; done 2>/dev/null",
                    child.id()
                ),
            );
        }
        child.kill().unwrap();
    }
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).ok()
}

#[track_caller]
fn check_whole(w: &World, workspace: &Workspace, sha: &str) {
    w.check(workspace, sha);
    assert_eq!(
        w.sh(&workspace.path, "git --no-optional-locks status --porcelain --ignored; cat node_modules; ls src | wc -l"),
        "!! node_modules\nset up\n30"
    );
}

#[test]
#[ignore = "takes minutes and mounts a small disk: `tests/run faults`"]
fn a_thousand_faulty_starts_give_no_wrong_workspace_and_nothing_that_gc_cannot_clear() {
    let w = World::with(&[(".gitignore", "node_modules\n")]);
    w.sh(&w.teammate, "mkdir src; for n in $(seq 30); do echo $n >src/$n; done");
    move_to_small_disk(&w);
    w.set_setup(&["echo set up >node_modules"]);
    w.set("networkSilenceMs", 8000);
    w.use_link("case $FAULT in 4) exit 255;; 5) git upload-pack \"$ROOT/remote.git\" | dd bs=1 count=$((200 + $$ % 700)) 2>/dev/null; exit 255;; esac");

    let (tally, usual_ms) = (Mutex::new(BTreeMap::<String, usize>::new()), AtomicUsize::new(300));
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..rounds() {
        let sha = w.push(&[("src/1", &round.to_string())]);
        if round % 3 == 0 {
            w.json(&["warm"]);
        }
        if round % 5 == 4 {
            fill_disk(&w, random.usize(..900));
        }
        let threads: Vec<_> = (0..AT_ONCE).map(|index| format!("{round}-{index}")).collect();
        thread::scope(|scope| {
            for thread in &threads {
                let (fault, delay) =
                    (random.u8(..10), Duration::from_millis(random.usize(..usual_ms.load(SeqCst)) as u64));
                let (w, sha, tally, usual_ms) = (&w, &sha, &tally, &usual_ms);
                scope.spawn(move || {
                    let began = Instant::now();
                    let outcome = match attempt(w, thread, fault, delay) {
                        None => "killed".to_owned(),
                        Some(answer) if answer["error"].is_object() => answer["error"]["code"].to_string(),
                        Some(answer) => {
                            usual_ms.store(began.elapsed().as_millis() as usize + 1, SeqCst);
                            check_whole(w, &serde_json::from_value(answer).unwrap(), sha);
                            "ready".to_owned()
                        }
                    };
                    *tally.lock().unwrap().entry(outcome).or_default() += 1;
                });
            }
        });
        let _ = fs::remove_file(w.root.join("disk/filler"));
        until_quiet(&w);

        // Half are retried, and the rest are left to gc.
        for thread in threads.iter().step_by(2) {
            check_whole(&w, &w.start(thread), &sha);
        }
        for listed in
            w.kickoff.list(false).unwrap().workspaces.into_iter().filter(|it| it.state != WorkspaceState::Removed)
        {
            if listed.state == WorkspaceState::Ready {
                check_whole(&w, &w.start(&listed.thread_id), &sha);
            }
            w.kickoff.release(&listed.thread_id).unwrap();
        }
        let report = w.kickoff.apply_gc(&w.context()).unwrap();
        let spares = w.kickoff.list(false).unwrap().spares.len();
        let left = "ls -A ../state/worktrees | wc -l; ls -A .git/worktrees 2>/dev/null | wc -l; git for-each-ref refs/kickoff/fetch refs/kickoff/salvage; find .git/refs -name '*.lock'";
        assert_eq!(
            w.sh(&w.project, left),
            format!("{spares}\n{spares}"),
            "round {round}: {report:?}\n{}",
            w.footprint()
        );
    }
    let kept_branches = w.kickoff.list(false).unwrap().workspaces.len();
    assert_eq!(
        w.sh(&w.project, "git fsck --no-dangling; git for-each-ref refs/heads/t3code refs/kickoff/branches | wc -l"),
        kept_branches.to_string()
    );
    w.sh(&w.root, "umount disk");

    let tally = tally.into_inner().unwrap();
    println!("{} starts: {tally:?}", rounds() * AT_ONCE);
    assert!(
        ["ready", "killed", "\"RemoteUnreachable\"", "\"StorageFailed\""]
            .iter()
            .all(|outcome| tally.contains_key(*outcome))
    );
}

/// Gives a thread work of every kind that a removal must save, and has its commit land. Answers with that commit.
fn work_and_land(w: &World, thread: &str, forced: bool) -> String {
    let path = w.start(thread).path;
    let tip = w.commit(&path, &[(thread, "landed")]);
    let ignored =
        "mkdir -p node_modules/a dist; touch dist/a; (cd node_modules/a; seq 200 | xargs touch); echo $0-key >a.key";
    let dropped = "echo $0-dropped >d; git add d; git commit -qm d; git reset -q --hard HEAD~";
    let unsaved = if forced { "echo $0-staged >s; git add s; echo $0-edit >s" } else { "true" };
    w.sh(&path, &format!("sh -ec '{dropped}; {ignored}; {unsaved}' {thread}"));
    w.commit(&w.teammate, &[(thread, "landed")]);
    tip
}

#[test]
#[ignore = "takes minutes and mounts a small disk: `tests/run faults`"]
fn faulty_removals_lose_nothing_and_every_thread_can_come_back_or_be_forgotten() {
    let w = World::with(&[(".gitignore", "node_modules\ndist\n*.key\n"), ("package.json", "{}")]);
    move_to_small_disk(&w);
    let (mut random, mut usual_ms, killed) = (fastrand::Rng::with_seed(2), 300, AtomicUsize::new(0));
    for round in 0..rounds() / 2 {
        let threads = Vec::from_iter((0..4).map(|index| (format!("r{round}t{index}"), index % 2 == 0)));
        let tips = Vec::from_iter(threads.iter().map(|(thread, forced)| work_and_land(&w, thread, *forced)));
        w.push(&[]);
        if round % 3 == 2 {
            fill_disk(&w, random.usize(..200));
        }
        for _ in 0..3 {
            thread::scope(|scope| {
                for (thread, forced) in &threads {
                    let calls = [
                        &["remove", thread][..],
                        &["clean"],
                        &["gc", "--apply"],
                        &["resume", thread],
                        &["forget", thread],
                    ];
                    let call = if *forced && random.bool() {
                        vec!["remove", thread, "--force"]
                    } else {
                        calls[random.usize(..5)].to_vec()
                    };
                    let (mut child, delay, killed) = (w.spawn(&call), random.u64(..usual_ms), &killed);
                    scope.spawn(move || {
                        thread::sleep(Duration::from_millis(delay));
                        child.kill().unwrap();
                        killed.fetch_add(usize::from(child.wait().unwrap().code().is_none()), SeqCst);
                    });
                }
            });
        }
        let _ = fs::remove_file(w.root.join("disk/filler"));
        until_quiet(&w);

        let began = Instant::now();
        for ((thread, _), tip) in threads.iter().zip(&tips) {
            let resumed = w.kickoff.resume(thread, None, &w.context()).unwrap();
            assert_eq!(&w.sh(&resumed.path, "git rev-parse HEAD"), tip, "{thread}");
            w.kickoff.force_remove(thread, &w.context()).unwrap();
        }
        usual_ms = began.elapsed().as_millis() as u64 / 2 + 1;
        assert!(w.json(&["clean"]).get("error").is_none());
        threads.iter().for_each(|(thread, _)| drop(w.kickoff.release(thread).unwrap()));
        w.kickoff.apply_gc(&w.context()).unwrap();

        // Only what `list` names counts as saved.
        let listed = w.kickoff.list(false).unwrap().workspaces;
        let folders: String =
            listed.iter().flat_map(|it| &it.salvage).map(|it| format!(" '{}'", it.display())).collect();
        let saved =
            w.sh(&w.project, &format!("git log --all -p --format= -- d; find{folders} -type f -exec cat {{}} +"));
        for (thread, forced) in &threads {
            for kind in ["key", "dropped", "staged", "edit"].iter().take(if *forced { 4 } else { 2 }) {
                assert!(saved.contains(&format!("{thread}-{kind}")), "{thread}-{kind} is lost");
            }
            w.kickoff.delete_salvage(thread).unwrap();
            w.kickoff.forget(thread, &w.context()).unwrap();
        }
        let left = "find ../state/worktrees .git/worktrees -mindepth 1 ! -name .salvage 2>/dev/null; git for-each-ref refs/heads/t3code";
        assert_eq!(w.sh(&w.project, left), "", "round {round}");
    }
    w.sh(&w.project, "git fsck --no-dangling");
    w.sh(&w.root, "umount disk");
    let killed = killed.into_inner();
    println!("{} calls, {killed} of them killed", rounds() / 2 * 12);
    assert!(killed > 0);
}

#[test]
#[ignore = "mounts a disk: `tests/run faults`"]
fn nothing_is_deleted_from_a_disk_that_is_mounted_in_a_worktree() {
    let w = World::with(&[(".gitignore", "node_modules\n")]);
    let path = w.start("t").path;
    w.sh(&path, "mkdir -p node_modules/data; mount -t tmpfs none node_modules/data; echo mine >node_modules/data/file");
    assert_eq!(w.kept("t"), [kickoff::workspace::KeepReasonKind::UndeletableFiles]);
    let salvage = w.kickoff.force_remove("t", &w.context()).unwrap().salvage.unwrap();
    assert_eq!(w.sh(&salvage, "cat node_modules/data/file; umount node_modules/data"), "mine");
}
