//! What `list`, `remove`, `gc`, `clean` and `forget` tell people.

use std::path::PathBuf;

use serde_json::json;

use super::{
    screen,
    terminal::{with_kickoff, without_spares},
    transcript,
};
use crate::world::*;

fn start(w: &World, name: &str) -> PathBuf {
    w.json(&["new", name])["path"].as_str().unwrap().into()
}

#[test]
fn a_working_day_reads_well() {
    let w = without_spares(&[]);
    let [_, dirty, ahead, landed, both] = ["begun", "dirty", "ahead", "landed", "both"].map(|name| start(&w, name));
    w.json(&["new", "elsewhere", "--project", "../teammate"]);
    w.commit(&ahead, &[("a", "1")]);
    w.commit(&landed, &[("b", "1")]);
    w.commit(&both, &[("c", "1")]);
    write(dirty.join("notes"), "x");
    write(both.join("notes"), "x");
    w.push(&[("b", "1"), ("c", "1")]);
    let commands = [
        "gc",
        "clean",
        "list",
        "remove begun dirty typo",
        "remove begun dirty ahead",
        "release begun",
        "gc",
        "forget landed",
        "path ahead",
        "remove dirty --force",
        "forget dirty",
        "list",
        "list --all",
    ];
    let inside = screen(&w, w.command(&["list"]).current_dir(&dirty));
    assert!(inside.contains("\n* dirty ") && inside.contains("\n  begun "), "{inside}");
    insta::assert_snapshot!(transcript(&w, &commands));
}

#[test]
fn a_running_agent_shows_in_the_list() {
    let w = without_spares(&[]);
    let inside = screen(&w, &mut w.command(&["run", "fix", "--", env!("CARGO_BIN_EXE_kickoff"), "list"]));
    assert!(inside.contains("* fix     running"), "{inside}");
}

#[test]
fn a_name_starts_afresh_after_clean() {
    let w = without_spares(&[]);
    w.commit(&start(&w, "fix"), &[("a", "1")]);
    let sha = w.push(&[("a", "1")]);
    w.json(&["clean"]);
    let again = w.json(&["new", "fix"]);
    assert_eq!((&again["sha"], &again["resumed"]), (&json!(sha), &json!(false)));
    assert_eq!(w.json(&["path", "fix"])["threadId"], again["threadId"]);
}

#[test]
fn a_failed_teardown_shows_its_output_and_a_way_on() {
    let w = without_spares(&[]);
    w.set("teardown", json!([{"name": "stop", "command": "echo no $((6 * 7)) database; false"}]));
    let path = start(&w, "fix");
    let text = String::from_utf8(w.command(&["remove", "fix"]).output().unwrap().stderr).unwrap();
    assert!(text.contains("\n  no 42 database\n") && path.exists(), "{text}");
    w.sh(&w.project, text.split("without teardown: ").nth(1).unwrap());
    assert!(!path.exists());
}

#[test]
fn programs_get_one_document_for_several_removals() {
    let w = without_spares(&[]);
    let [one, _, _] = ["one", "two", "three"].map(|name| start(&w, name));
    write(one.join("notes"), "x");
    let mixed = w.json(&["remove", "one", "two", "two"]);
    assert_eq!((&mixed["error"]["code"], &mixed["removed"][0]["branch"]), (&json!("WorkspaceKept"), &json!("two")));
    assert_eq!(mixed["errors"], json!([mixed["error"]]));
    assert_eq!(w.json(&["remove", "one", "three", "--force"])["removed"].as_array().unwrap().len(), 2);
}

#[test]
fn clean_from_inside_a_landed_thread_says_how_to_remove_it() {
    let w = without_spares(&[]);
    let path = start(&w, "fix");
    w.commit(&path, &[("a", "1")]);
    w.push(&[("a", "1")]);
    let text = screen(&w, with_kickoff(&w, "sh").args(["-c", "kickoff clean; true"]).current_dir(&path));
    assert!(text.ends_with("To remove it from here: kickoff remove .\n") && path.exists(), "{text}");
}

#[test]
fn a_removed_worktrees_files_are_deleted_for_people_and_for_programs() {
    let w = without_spares(&[("marker", "")]);
    let left = || w.sh(&w.state, "find worktrees -name marker");
    start(&w, "one");
    w.json(&["remove", "one"]);
    assert_eq!(left(), "");
    start(&w, "two");
    // This waits for the background work.
    screen(&w, &mut w.command(&["remove", "two"]));
    assert_eq!(left(), "");
}
