//! What a project is: a repository wherever it moves, and a subfolder that inherits from the folders above it.

use kickoff::{
    Json,
    protocol::{SetupOutcome, Strategy, WorkspaceState},
    settings::{Context, Scope, SettingChange},
    workspace::{Decision, ListOptions},
};
use serde_json::json;

use crate::{approval::project_file, world::*};

fn value(w: &World, folder: &str, key: &str) -> Json {
    w.kickoff.setting(key, &Context::project(w.root.join(folder))).unwrap().value
}

#[test]
fn a_moved_repository_keeps_its_settings_approvals_and_threads() {
    let mut w = World::with(&[("t3.json", &project_file("true"))]);
    w.set("branchPrefix", "me/");
    let item = w.kickoff.review_project_file(&w.context()).unwrap().items.remove(0);
    w.kickoff.decide_project_file(&[item.id], Decision::Approved, &w.context()).unwrap();
    let own = w.kickoff.prepare(&w.request("own").branch("named")).unwrap();
    w.kickoff.prepare(&w.request("shared").strategy(Strategy::CurrentCheckout)).unwrap();

    for place in ["moved", "moved again"] {
        std::fs::rename(&w.project, w.root.join(place)).unwrap();
        w.project = w.root.join(place);
        let listed = w.kickoff.list_with(&ListOptions::default(), &w.context()).unwrap().workspaces;
        assert!(listed.iter().all(|it| it.state == WorkspaceState::Ready && it.project == w.project), "{listed:?}");
        let fresh = w.start(place);
        assert!(fresh.setup == SetupOutcome::Completed && fresh.branch.unwrap().starts_with("me/"));
        assert_eq!(w.kickoff.find_workspace("named", &w.context()).unwrap().thread_id, "own");
        // Once one call has seen the move, the others need not be told.
        assert_eq!(w.kickoff.resume("shared", None, &Context::default()).unwrap().path, w.project);
        assert_eq!(w.kickoff.resume("own", None, &Context::default()).unwrap().path, own.path);
        assert_eq!(w.sh(&own.path, "git branch --show-current"), "named");
    }
}

#[test]
fn a_copy_is_a_new_repository() {
    let mut w = World::new();
    w.set("branchPrefix", "original/");
    w.sh(&w.root, "cp -R project copy");
    assert_eq!(value(&w, "copy", "branchPrefix"), "t3code/");
    w.project = w.root.join("copy");
    w.set("branchPrefix", "copy/");
    w.sh(&w.root, "mv project one; mv copy other");
    assert_eq!([value(&w, "one", "branchPrefix"), value(&w, "other", "branchPrefix")], ["original/", "copy/"]);
}

#[test]
fn a_clone_where_a_moved_repository_was_starts_afresh() {
    let mut w = World::new();
    w.set("branchPrefix", "first/");
    w.sh(&w.root, "mv project moved");
    w.project = w.root.join("moved");
    w.start("t");
    w.sh(&w.root, "git clone -q remote.git project");
    assert_eq!([value(&w, "moved", "branchPrefix"), value(&w, "project", "branchPrefix")], ["first/", "t3code/"]);
}

#[test]
fn a_project_that_is_cloned_again_in_its_place_keeps_its_settings() {
    let w = World::new();
    w.set("branchPrefix", "me/");
    w.sh(&w.root, "rm -rf project; git clone -q remote.git project");
    assert!(w.start("t").branch.unwrap().starts_with("me/"));
}

#[test]
fn a_subfolder_inherits_each_setting_from_the_nearest_folder_but_never_the_strategy() {
    let w = World::with(&[("apps/web/x", "")]);
    w.set("branchPrefix", "root/");
    w.set("submodules", "none");
    w.set("workspaceStrategy", json!({"kind": "currentCheckout"}));
    let apps = Context::project(w.project.join("apps"));
    w.kickoff.change_setting(&SettingChange::set("branchPrefix", "apps/", Scope::Project), &apps).unwrap();

    let found = ["branchPrefix", "submodules", "workspaceStrategy"].map(|key| value(&w, "project/apps/web", key));
    assert_eq!(found, [json!("apps/"), json!("none"), json!({"kind": "freshWorktree"})]);
    let unset = w.kickoff.change_setting(&SettingChange::unset("branchPrefix", Scope::Project), &apps).unwrap();
    assert_eq!(unset.resolved.value, "root/");
}

#[test]
fn a_subfolder_shows_the_setup_that_it_would_run() {
    let w = World::with(&[("plain/x", ""), ("own/t3.json", &project_file("make"))]);
    w.set("setup", "npm ci");
    assert_eq!(value(&w, "project/plain", "setup")[0]["command"], "npm ci");
    assert_eq!(value(&w, "project/own", "setup"), Json::Null);
}
