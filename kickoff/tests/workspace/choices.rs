//! Failing closed, and the choices that follow.

use kickoff::{
    ErrorCode::*,
    protocol::{ChoiceKind::*, Freshness, SetupOutcome},
};

use crate::world::*;

#[test]
fn the_last_known_commit_needs_this_threads_latest_token() {
    let w = World::new();
    let known = w.sh(&w.project, "git rev-parse origin/main");
    w.commit(&w.project, &[]);
    w.go_offline();
    let stale = token(&w.starts_nothing(&w.request("t"), RemoteUnreachable), UseLastKnown);
    let error = w.starts_nothing(&w.request("t"), RemoteUnreachable);
    assert_eq!(kinds(&error), [Retry, InspectConnection, UseLastKnown, UseCurrentCheckout]);
    assert!(error.choices[2].age_ms.is_some() && error.choices[2].sha.as_ref() == Some(&known));

    let latest = token(&error, UseLastKnown);
    for wrong in [
        w.request("t").confirm(stale),
        w.request("other").confirm(&latest),
        w.request_from("t", "dev").confirm(&latest),
    ] {
        w.starts_nothing(&wrong, InvalidConfirmation);
    }
    let confirmed = w.request("t").confirm(latest);
    let workspace = w.starts_at(&confirmed, &known);
    assert_eq!(workspace.freshness, Freshness::LastKnown);
    assert_eq!(w.kickoff.prepare(&confirmed).unwrap(), resumed(&workspace));
    w.fails(&w.request("t").confirm(token(&error, UseCurrentCheckout)), InvalidConfirmation);
    w.starts_nothing(&w.request("next"), RemoteUnreachable);
}

#[test]
fn no_last_known_commit_is_offered_if_there_is_none() {
    let w = World::new();
    w.sh(&w.project, "git remote set-head origin -d");
    w.go_offline();
    let error = w.starts_nothing(&w.request("t"), RemoteUnreachable);
    assert_eq!(kinds(&error), [Retry, InspectConnection, UseCurrentCheckout]);
    let shared = w.kickoff.prepare(&w.request("t").confirm(token(&error, UseCurrentCheckout))).unwrap();
    assert_eq!((&shared.cwd, shared.isolated), (&w.project, false));
    assert_eq!(w.start("t"), resumed(&shared));
}

#[test]
fn a_project_without_a_remote_may_start_from_its_head() {
    let w = World::empty();
    w.sh(&w.root, "git init -q project");
    let sha = w.commit(&w.project, &[("a", "a")]);
    let error = w.starts_nothing(&w.request("t"), NoRemote);
    assert_eq!(w.starts_at(&w.request("t").confirm(token(&error, UseLocalHead)), &sha).freshness, Freshness::Local);
}

#[test]
fn confirmations_add_up() {
    let w = World::with(&[("t3.json", &crate::approval::project_file("false"))]);
    w.go_offline();
    let offline = w.fails(&w.request("t"), RemoteUnreachable);
    let unapproved = w.starts_nothing(&w.request("t").confirm(token(&offline, UseLastKnown)), SetupNotApproved);
    let workspace = w.kickoff.prepare(&w.request("t").confirm(token(&unapproved, SkipSetup))).unwrap();
    assert_eq!((workspace.freshness, workspace.setup), (Freshness::LastKnown, SetupOutcome::Skipped));
}
