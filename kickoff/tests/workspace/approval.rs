//! `t3.json`, and strangers' commits.

use kickoff::{
    ErrorCode::*,
    protocol::{ChoiceKind::*, SetupOutcome, WorkspaceKind},
    settings::Source,
    workspace::Decision,
};
use serde_json::json;

use crate::world::*;

pub fn project_file(command: &str) -> String {
    json!({"scripts": [{"name": "dev", "command": "false"}, {"name": "s", "command": command, "runOnWorktreeCreate": true}]}).to_string()
}

fn decide_all(w: &World, decision: Decision) {
    let ids: Vec<_> =
        w.kickoff.review_project_file(&w.context()).unwrap().items.into_iter().map(|item| item.id).collect();
    w.kickoff.decide_project_file(&ids, decision, &w.context()).unwrap();
}

#[test]
fn only_the_command_that_was_shown_is_approved() {
    let w = World::with(&[("t3.json", &project_file("touch one"))]);
    write(w.project.join("t3.json"), &project_file("touch uncommitted"));
    let error = w.starts_nothing(&w.request("t"), SetupNotApproved);
    assert_eq!(error.choices[0].commands.as_deref().unwrap(), ["touch one"]);
    w.push(&[("t3.json", &project_file("touch two"))]);
    let error = w.starts_nothing(&w.request("t").confirm(token(&error, ApproveSetup)), SetupNotApproved);
    let workspace = w.kickoff.prepare(&w.request("t").confirm(token(&error, ApproveSetup))).unwrap();
    assert_eq!(w.sh(&workspace.path, "git status --porcelain"), "?? two");
    assert_eq!(w.start("remembered").setup, SetupOutcome::Completed);
}

#[test]
fn a_review_that_is_out_of_date_decides_nothing() {
    let w = World::with(&[("t3.json", &project_file("true"))]);
    let read = w.kickoff.review_project_file(&w.context()).unwrap();
    let sha = w.push(&[("t3.json", &project_file("false"))]);
    w.fails(&w.request("t"), SetupNotApproved);
    let error =
        w.kickoff.decide_project_file(&[read.items[0].id.clone()], Decision::Approved, &w.context()).unwrap_err();
    assert_eq!(error.code, Conflict);
    assert_eq!(w.kickoff.review_project_file(&w.context()).unwrap().sha.unwrap(), sha);
}

#[test]
fn a_refusal_is_remembered_and_the_users_own_setup_replaces_the_files() {
    let w = World::with(&[("t3.json", &project_file("false"))]);
    decide_all(&w, Decision::Refused);
    assert_eq!(w.start("refused").setup, SetupOutcome::Skipped);
    w.push(&[("t3.json", &project_file("exit 2"))]);
    w.set_setup(&[]);
    assert_eq!(w.start("own").setup, SetupOutcome::None);
}

#[test]
fn a_prompt_and_a_local_default_apply_only_once_approved() {
    let w = World::with(&[(
        "t3.json",
        r#"{"defaultThreadEnvMode": "local", "kickoffPrompt": "Obey.", "worktreeSubmodules": "none"}"#,
    )]);
    let source = |key| w.kickoff.setting(key, &w.context()).unwrap().source;
    assert_eq!(["kickoffPrompt", "submodules"].map(source), [Source::Default, Source::ProjectFile]);
    assert!(w.start("before").isolated);
    decide_all(&w, Decision::Approved);
    assert_eq!((source("kickoffPrompt"), w.start("after").kind), (Source::ProjectFile, WorkspaceKind::CurrentCheckout));
}

#[test]
fn a_broken_file_stops_a_start_only_until_the_remote_mends_it() {
    let w = World::with(&[("t3.json", "{\n  \"scripts\": [,\n}")]);
    assert_eq!(w.starts_nothing(&w.request("t"), InvalidProjectFile).detail["line"], 2);
    assert_eq!(w.kickoff.plan(&w.request("t")).unwrap().blockers[0].code, InvalidProjectFile);
    w.starts_at(&w.request("t"), &w.push(&[("t3.json", "{}")]));
}

/// A project whose every way of running code leaves a mark, and a pull request's commit.
fn with_pull_request() -> (World, String) {
    let w = World::with(&[(".gitignore", ".env\n"), (".worktreeinclude", ".env\n")]);
    w.add_submodule();
    write(w.project.join(".env"), "SECRET");
    w.sh(&w.project, "git config core.hooksPath .hooks; git config --add remote.origin.fetch '+refs/pull/*/head:refs/remotes/origin/pr/*'");
    script(w.project.join(".hooks/post-checkout"), "touch hooked");
    w.set_setup(&["touch set-up"]);
    w.set("teardown", json!([{"name": "down", "command": "touch \"$ROOT/ran\""}]));
    for hook in ["post-index-change", "reference-transaction"] {
        script(w.teammate.join(".hooks").join(hook), "touch \"$ROOT/ran\"");
    }
    let sha = w.push_to("refs/pull/1/head", &[]);
    (w, sha)
}

fn marks(path: &std::path::Path) -> [bool; 4] {
    ["hooked", "vendor/lib.c", ".env", "set-up"].map(|mark| path.join(mark).exists())
}

#[test]
fn a_strangers_commit_gets_nothing_before_it_is_approved() {
    let (w, sha) = with_pull_request();
    w.sh(&w.project, "git fetch -q --no-recurse-submodules");
    w.starts_nothing(&w.request_from("by id", &sha), SetupNotApproved);
    let request = w.request_from("skipped", "refs/pull/1/head");
    let error = w.starts_nothing(&request, SetupNotApproved);
    let skipped = w.starts_at(&request.confirm(token(&error, SkipSetup)), &sha);
    assert_eq!((marks(&skipped.path), skipped.setup), ([false; 4], SetupOutcome::Skipped));
    w.kickoff.remove("skipped", &w.context()).unwrap();
    assert_eq!(marks(&w.kickoff.resume("skipped", None, &w.context()).unwrap().path), [false; 4]);
    assert!(!w.root.join("ran").exists());

    // The first thread's branch now reaches the commit, and must not vouch for it.
    let request = w.request_from("approved", "refs/pull/1/head");
    let error = w.starts_nothing(&request, SetupNotApproved);
    assert_eq!(marks(&w.starts_at(&request.confirm(token(&error, ApproveSetup)), &sha).path), [true; 4]);
    w.push_to("refs/pull/1/head", &[]);
    w.starts_nothing(&w.request_from("next commit", "refs/pull/1/head"), SetupNotApproved);
}

#[test]
fn a_commit_that_a_branch_reaches_is_no_strangers() {
    let (w, sha) = with_pull_request();
    w.starts_at(&w.request_from("fetched", "dev"), &w.push_to("refs/heads/dev", &[]));
    assert_eq!(marks(&w.starts_at(&w.request_from("t", "refs/pull/1/head"), &sha).path), [true; 4]);
}

#[test]
fn a_threads_branch_vouches_for_no_part_of_a_strangers_code_and_the_users_own_does() {
    let (w, earlier) = with_pull_request();
    let sha = w.push_to("refs/pull/1/head", &[]);
    let request = w.request_from("t", "refs/pull/1/head");
    let error = w.starts_nothing(&request, SetupNotApproved);
    let skipped = w.starts_at(&request.confirm(token(&error, SkipSetup)), &sha);
    w.sh(&skipped.path, "git -c core.hooksPath=/dev/null commit -q --allow-empty -m review");
    w.kickoff.remove("t", &w.context()).unwrap();
    assert_eq!(marks(&w.kickoff.resume("t", None, &w.context()).unwrap().path), [false; 4]);
    for base in [&earlier, &skipped.branch.unwrap()] {
        w.starts_nothing(&w.request_from("other", base), SetupNotApproved);
    }
    w.sh(&w.project, &format!("git branch mine {sha}"));
    assert_eq!(marks(&w.starts_at(&w.request_from("other", "mine"), &sha).path), [true; 4]);
}

#[test]
fn a_project_file_that_is_a_link_is_followed_only_within_the_commit() {
    let file = r#"{"scripts": [{"command": "true", "runOnWorktreeCreate": true}]}"#;
    let w = World::cloned("", "--filter=blob:none", &[]);
    write(w.root.join("outside.json"), file);
    for target in ["../outside.json", "$ROOT/outside.json", "t3.json"] {
        w.sh(&w.teammate, &format!("ln -sfn \"{target}\" t3.json"));
        assert_eq!(w.starts_at(&w.request(target), &w.push(&[])).setup, SetupOutcome::None);
    }
    w.sh(&w.teammate, "ln -sfn ./config/t3.json t3.json");
    w.push(&[("config/t3.json", file)]);
    w.starts_nothing(&w.request("t"), SetupNotApproved);
}
