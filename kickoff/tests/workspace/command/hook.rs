//! `kickoff hook claude`, with events in the shape that Claude Code 2.1.358 sends.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Output, Stdio},
};

use serde_json::json;

use super::terminal::without_spares;
use crate::{approval::project_file, world::*};

fn send(w: &World, name: &str, key: &str, value: &str) -> Output {
    let event = json!({"session_id": "s", "transcript_path": "/s.jsonl", "cwd": w.project, "hook_event_name": name, key: value});
    let mut hook = w.command(&["hook", "claude"]).current_dir(&w.root).stdin(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
    hook.wait_with_output().unwrap()
}

#[track_caller]
fn create(w: &World, name: &str) -> PathBuf {
    let output = send(w, "WorktreeCreate", "name", name);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().strip_suffix('\n').unwrap().into()
}

fn remove(w: &World, path: &Path) -> Output {
    send(w, "WorktreeRemove", "worktree_path", path.to_str().unwrap())
}

#[test]
fn it_prints_only_the_path_of_a_fresh_worktree() {
    let w = without_spares(&[]);
    w.set_setup(&["echo noise"]);
    w.set("workspaceStrategy", json!({"kind": "currentCheckout"}));
    let sha = w.push(&[]);
    let path = create(&w, "feat/x");
    assert_eq!(w.sh(&path, "git rev-parse HEAD; git branch --show-current"), format!("{sha}\nfeat/x"));
    assert_eq!(create(&w, "feat/x"), path);
}

#[test]
fn removal_keeps_work_and_touches_no_other_folder() {
    let w = without_spares(&[("src/a", "")]);
    let path = create(&w, "fix");
    assert!(!remove(&w, &path.join("src")).status.success() && !remove(&w, &w.project).status.success());
    write(path.join("notes"), "work");
    let refused = remove(&w, &path);
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("notes"), "{refused:?}");
    w.commit(&path, &[]);
    assert!(remove(&w, &path).status.success() && !path.exists());
    assert_eq!(w.sh(&w.project, "git show fix:notes"), "work");
}

#[test]
fn a_failure_prints_no_path_and_a_command_that_mends_it() {
    let w = without_spares(&[("t3.json", &project_file("touch installed"))]);
    let failure = send(&w, "WorktreeCreate", "name", "fix");
    assert!(!failure.status.success() && failure.stdout.is_empty());
    let text = String::from_utf8(failure.stderr).unwrap();
    w.sh(&w.project, text.lines().find_map(|line| line.strip_prefix("  $ ")).unwrap());
    assert!(create(&w, "fix").join("installed").exists());
    assert!(!send(&w, "SessionStart", "name", "other").status.success());
}
