//! A thousand starts across processes, with kills, dropped connections and a full disk.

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

const ROUNDS: usize = 125;
const AT_ONCE: usize = 8;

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
    // The repository, the state and the worktrees all share the disk that fills.
    w.sh(
        &w.root,
        "mkdir disk; mount -t tmpfs -o size=48m none disk; mv project state disk; ln -s disk/project disk/state .",
    );
    w.set_setup(&["echo set up >node_modules"]);
    w.set("networkSilenceMs", 8000);
    w.use_link("case $FAULT in 4) exit 255;; 5) git upload-pack \"$ROOT/remote.git\" | dd bs=1 count=$((200 + $$ % 700)) 2>/dev/null; exit 255;; esac");

    let (tally, usual_ms) = (Mutex::new(BTreeMap::<String, usize>::new()), AtomicUsize::new(300));
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..ROUNDS {
        let sha = w.push(&[("src/1", &round.to_string())]);
        if round % 3 == 0 {
            w.json(&["warm"]);
        }
        if round % 5 == 4 {
            w.sh(
                &w.root,
                &format!("cat /dev/zero >disk/filler 2>/dev/null || truncate -s -{}K disk/filler", random.usize(..900)),
            );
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
        let left = "ls -A ../state/worktrees | wc -l; ls -A .git/worktrees 2>/dev/null | wc -l; git for-each-ref refs/kickoff; find .git/refs -name '*.lock'";
        assert_eq!(
            w.sh(&w.project, left),
            format!("{spares}\n{spares}"),
            "round {round}: {report:?}\n{}",
            w.footprint()
        );
    }
    let kept_branches = w.kickoff.list(false).unwrap().workspaces.len();
    assert_eq!(
        w.sh(&w.project, "git fsck --no-dangling; git for-each-ref refs/heads/t3code | wc -l"),
        kept_branches.to_string()
    );
    w.sh(&w.root, "umount disk");

    let tally = tally.into_inner().unwrap();
    println!("{} starts: {tally:?}", ROUNDS * AT_ONCE);
    assert!(
        ["ready", "killed", "\"RemoteUnreachable\"", "\"StorageFailed\""]
            .iter()
            .all(|outcome| tally.contains_key(*outcome))
    );
}
