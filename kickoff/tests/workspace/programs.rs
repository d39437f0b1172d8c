//! The programs and shared hooks that a worktree leaves behind.

use std::path::Path;

use kickoff::workspace::{KeepReasonKind, ListOptions};

use crate::world::*;

#[test]
fn removal_ends_what_setup_left_running_after_teardown_and_only_names_the_rest() {
    let w = World::new();
    w.set_setup(&["sleep 300 & echo $! >\"$ROOT/server\""]);
    w.set("teardown", "kill -0 $(cat \"$ROOT/server\")");
    let path = w.start("t").path;
    let mut mine = w.program("sleep", &path).arg("300").spawn().unwrap();
    let removed = w.kickoff.remove("t", &w.context());
    let ended = mine.try_wait().unwrap().is_some();
    mine.kill().and_then(|()| mine.wait()).unwrap();
    assert_eq!(Vec::from_iter(removed.unwrap().running.iter().map(|program| program.pid)), [mine.id()]);
    assert!(!ended && !is_alive(w.root.join("server")));
}

#[test]
fn gc_keeps_a_worktree_for_somebodys_program_but_not_for_setups_own() {
    let w = World::new();
    w.set_setup(&["sleep 300 & echo $! >\"$ROOT/server\""]);
    let path = w.start("t").path;
    w.kickoff.release("t").unwrap();
    let is_running = || {
        let listing = w.kickoff.list_with(&ListOptions { status: true, ..Default::default() }, &w.context());
        listing.unwrap().workspaces[0].status.as_ref().unwrap().running
    };
    let mut mine = w.program("sleep", &path).arg("300").spawn().unwrap();
    let (report, was_running) = (w.kickoff.apply_gc(&w.context()), is_running());
    mine.kill().and_then(|()| mine.wait()).unwrap();
    assert_eq!(report.unwrap().entries[0].reasons[0].kind, KeepReasonKind::ProgramRunning);
    assert!(was_running && is_alive(w.root.join("server")));
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert!(!path.exists() && !is_running() && !is_alive(w.root.join("server")));
}

#[test]
fn removal_ends_the_setup_of_a_killed_send() {
    let w = World::new();
    let is_recorded = "find \"$ROOT\" -name '*.groups' -size +0 | grep -q .";
    w.set_setup(&[&format!("until {is_recorded}; do sleep 0.1; done; echo $$ >\"$ROOT/step\"; exec sleep 300")]);
    let mut send = w.spawn(&["new", "--thread", "t"]);
    until(|| has_line(w.root.join("step")));
    send.kill().and_then(|()| send.wait()).unwrap();
    w.kickoff.remove("t", &w.context()).unwrap();
    assert!(!is_alive(w.root.join("step")));
}

const INSTALL: &str = "printf '#!/bin/sh\\nexec %s/run\\n' \"$PWD\" >\"$ROOT/project/.git/hooks/pre-commit\"";

fn names(hook: &Path, worktree: &Path) -> bool {
    read(hook).contains(worktree.to_str().unwrap())
}

#[test]
fn a_shared_hook_gets_back_its_last_content_that_points_into_no_removed_worktree() {
    let w = World::new();
    let hook = w.project.join(".git/hooks/pre-commit");
    script(&hook, "echo mine");
    let mine = read(&hook);
    w.set_setup(&[INSTALL]);
    let [first, _, third] = ["1", "2", "3"].map(|thread| w.start(thread).path);
    let remove = |thread| assert_eq!(w.kickoff.remove(thread, &w.context()).unwrap().warnings, [""; 0]);
    remove("2");
    assert!(names(&hook, &third));
    remove("3");
    assert!(names(&hook, &first));
    w.kickoff.resume("3", None, &w.context()).unwrap();
    remove("1");
    remove("3");
    assert_eq!((read(&hook), mode(&hook) & 0o100), (mine, 0o100));
}

#[test]
fn setups_that_write_one_hook_at_the_same_time_do_not_hide_the_users_own() {
    let w = World::new();
    let hook = w.project.join(".git/hooks/pre-commit");
    script(&hook, "echo mine");
    let wait = "touch \"$ROOT/$T3CODE_THREAD_ID\"; until [ -e \"$ROOT/fast\" ]; do sleep 0.01; done";
    w.set_setup(&[&format!("{INSTALL}; {wait}")]);
    std::thread::scope(|scope| {
        scope.spawn(|| w.start("slow"));
        until(|| w.root.join("slow").exists());
        w.start("fast");
    });
    for thread in ["fast", "slow"] {
        w.kickoff.remove(thread, &w.context()).unwrap();
    }
    assert!(read(&hook).contains("mine"));
}

#[test]
fn a_hook_that_somebody_changed_is_named_and_left() {
    let w = World::new();
    let hook = w.project.join(".git/hooks/pre-commit");
    w.set_setup(&[INSTALL, "ln -sf \"$PWD/README.md\" \"$ROOT/project/.git/hooks/pre-push\""]);
    let path = w.start("t").path;
    w.sh(&w.project, "echo mine >>.git/hooks/pre-commit");
    let warnings = w.kickoff.remove("t", &w.context()).unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.contains("pre-commit")) && names(&hook, &path));
    assert!(!hook.with_file_name("pre-push").is_symlink());
}

#[test]
fn a_spare_that_goes_takes_its_hook_along() {
    let w = World::new();
    w.set("setup", serde_json::json!([{"name": "hooks", "command": INSTALL, "warmInputs": ["README.md"]}]));
    w.json(&["warm"]);
    assert!(w.project.join(".git/hooks/pre-commit").exists());
    w.set("spareCount", 0);
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert!(!w.project.join(".git/hooks/pre-commit").exists());
}
