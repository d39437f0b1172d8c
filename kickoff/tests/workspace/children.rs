//! What git and setup are given: their environment and their scratch files.

use kickoff::ErrorCode;
use serde_json::json;

use crate::world::*;

#[test]
fn a_host_gives_the_whole_environment_and_the_env_setting_changes_it() {
    let w = World::new();
    w.hook("env >\"$ROOT/of-git\"");
    w.set_setup(&["env >\"$ROOT/of-setup\""]);
    let home = w.root.join("home");
    w.set_for_environment("env", json!({"PORT": null, "MODE": "set", "ROOT": w.root, "HOME": home}));
    let path = std::env::var("PATH").unwrap();
    let given =
        [("PATH", &*path), ("OWN", "1"), ("PORT", "1"), ("MODE", "1"), ("ELECTRON_RUN_AS_NODE", "1"), ("GIT_DIR", "/")];
    w.kickoff.with_environment(given).prepare(&w.request("t")).unwrap();

    assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some());
    for file in ["of-git", "of-setup"] {
        let names = "OWN|PORT|MODE|ELECTRON_RUN_AS_NODE|GIT_DIR|CARGO_MANIFEST_DIR";
        assert_eq!(w.sh(&w.root, &format!("grep -E '^({names})=' {file} | sort")), "MODE=set\nOWN=1");
    }
}

#[test]
fn git_is_looked_for_in_the_given_path_which_the_error_shows() {
    let w = World::new();
    let error = w.kickoff.with_environment([("PATH", "/no/such/folder")]).prepare(&w.request("t")).unwrap_err();
    assert_eq!(error.code, ErrorCode::GitUnavailable);
    assert!(error.message.contains("PATH is /no/such/folder"), "{}", error.message);
}

#[test]
fn a_start_needs_no_temporary_folder() {
    let w = World::new();
    let mut command = w.command(&["new", "--json"]);
    let sha = w.push(&[]);
    assert_eq!(answer(command.env("TMPDIR", w.root.join("missing")).spawn().unwrap())["sha"], sha);
}

#[test]
fn decrypted_copies_are_private_and_gc_clears_only_those_of_a_dead_process() {
    let w = World::with(&[(".gitattributes", "*.secret filter=crypt\n"), ("a.secret", "cynva"), ("b.secret", "zber")]);
    let wait = "while [ -e \"$ROOT/pause\" ] && [ $1 = b.secret ]; do echo >\"$ROOT/paused\"; sleep 0.1; done";
    script(w.root.join("smudge"), &format!("{wait}; exec tr a-z n-za-m"));
    w.sh(
        &w.project,
        "git config filter.crypt.smudge \"$ROOT/smudge %f\"; git config filter.crypt.clean 'tr a-z n-za-m'",
    );
    w.start("t");
    write(w.root.join("pause"), "");
    let mut removal = w.spawn(&["remove", "t"]);
    until(|| w.root.join("paused").exists());

    let copies = || w.sh(&w.state, "find t3x-kickoff -name a.secret");
    let copy = w.state.join(copies());
    assert_eq!((read(&copy).as_str(), mode(copy.parent().unwrap())), ("plain", 0o700));
    assert!(w.json(&["gc", "--apply"]).get("error").is_none());
    assert!(copy.exists());

    removal.kill().unwrap();
    removal.wait().unwrap();
    w.json(&["gc", "--apply"]);
    assert_eq!(copies(), "");
}
