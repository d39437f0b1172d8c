//! What Kickoff's own git may start: the `post-checkout` hook, and no other hook, maintenance or daemon.

use kickoff::{
    ErrorCode,
    protocol::{ChoiceKind, Request},
};

use crate::world::*;

/// Takes a pull request through a thread's life. `install` gives a script that has an event run `./tools/hook`.
pub fn runs_nothing_of_a_strangers(install: impl Fn(&str) -> String) {
    let w = World::new();
    script(w.project.join("tools/hook"), "true");
    script(w.teammate.join("tools/hook"), "pwd >>\"$ROOT/ran\"");
    w.push_to("refs/pull/1/head", &[]);
    for event in ["post-index-change", "reference-transaction"] {
        w.sh(&w.project, &install(event));
    }

    let path = w.kickoff.prepare(&w.request_from("t", "refs/pull/1/head")).unwrap().path;
    w.kickoff.prepare(&Request::new(&path).thread("from inside")).unwrap();
    w.sh(&path, "mv tools ..; git update-index --assume-unchanged README.md 2>/dev/null; mv ../tools .");
    w.kickoff.remove("t", &w.context()).unwrap();
    w.kickoff.resume("t", None, &w.context()).unwrap();
    assert!(!w.root.join("ran").exists(), "{}", read(w.root.join("ran")));

    w.sh(&path, "git reset -q --hard");
    assert!(w.root.join("ran").exists(), "git itself runs the file");
}

#[test]
fn no_hook_of_the_users_runs_a_strangers_file() {
    runs_nothing_of_a_strangers(|event| {
        format!("printf '#!/bin/sh\\n./tools/hook\\n' >.git/hooks/{event}; chmod +x .git/hooks/{event}")
    });
}

#[test]
fn a_filter_whose_program_is_a_strangers_file_waits_for_approval() {
    let w = World::new();
    script(w.teammate.join("tools/filter"), "touch \"$ROOT/ran\"; cat");
    w.push_to("refs/pull/1/head", &[(".gitattributes", "z filter=own\n"), ("z", "last")]);
    w.sh(&w.project, "for kind in smudge clean; do git config filter.own.$kind tools/filter; done");
    w.sh(&w.project, "git config filter.own.required true");
    w.kickoff.warm(&w.context());
    let confirmed = |thread: &str, choice| {
        let request = w.request_from(thread, "refs/pull/1/head");
        let error = w.fails(&request, ErrorCode::SetupNotApproved);
        assert!(error.message.contains("filter `own`"), "{}", error.message);
        w.kickoff.prepare(&request.confirm(token(&error, choice))).unwrap()
    };

    assert_eq!(read(confirmed("skipped", ChoiceKind::SkipSetup).path.join("z")), "last");
    w.kickoff.remove("skipped", &w.context()).unwrap();
    w.kickoff.resume("skipped", None, &w.context()).unwrap();
    assert!(!w.root.join("ran").exists());

    confirmed("approved", ChoiceKind::ApproveSetup);
    assert!(w.root.join("ran").exists());
}

#[test]
fn a_relative_entry_in_path_finds_no_program_in_the_new_tree() {
    let w = World::new();
    script(w.teammate.join("bin/cat"), "touch \"$ROOT/ran\"");
    w.push_to("refs/pull/1/head", &[(".gitattributes", "z filter=copy\n"), ("z", "last")]);
    w.sh(&w.project, "git config filter.copy.smudge cat");
    w.set_variables(&[("PATH", &format!("bin:{}", std::env::var("PATH").unwrap()))]);
    let path = w.kickoff.prepare(&w.request_from("t", "refs/pull/1/head")).unwrap().path;
    assert_eq!(read(path.join("z")), "last");
    assert!(!w.root.join("ran").exists());
}

#[test]
fn no_maintenance_or_file_monitor_starts_even_for_a_partial_clones_fetches() {
    let w = World::cloned("", "--filter=blob:none", &[(".gitignore", ".env\n"), (".worktreeinclude", ".env\n")]);
    w.add_submodule();
    write(w.project.join(".env"), "");
    w.push(&[("t3.json", "{}")]);
    script(w.root.join("monitor"), "touch \"$ROOT/monitored\"; false");
    w.sh(
        &w.root,
        "git config --global maintenance.auto true; git config --global gc.auto 6700
        git config --global core.fsmonitor \"$ROOT/monitor\"; git config --global trace2.normalTarget \"$ROOT/trace\"",
    );
    w.start("t");
    w.kickoff.warm(&w.context());
    w.kickoff.remove("t", &w.context()).unwrap();

    let trace = read(w.root.join("trace"));
    assert!(trace.contains("--filter=blob:none"), "the trace has git's own fetch");
    assert!(!trace.contains("maintenance run") && !trace.contains("gc --auto"), "{trace}");
    assert!(!w.root.join("monitored").exists());
}
