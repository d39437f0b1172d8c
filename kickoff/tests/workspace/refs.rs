//! Starting from another ref.

use kickoff::{
    ErrorCode::*,
    protocol::{Freshness, Strategy},
};

use crate::world::*;

#[test]
fn local_names_need_no_remote() {
    let w = World::new();
    let first = w.sh(&w.project, "git tag -am v v1; git branch topic; git rev-parse HEAD");
    let second = w.commit(&w.project, &[]);
    w.go_offline();
    for (base, sha) in [
        ("topic", &first),
        ("v1", &first),
        ("refs/tags/v1", &first),
        ("HEAD", &second),
        ("HEAD~1", &first),
        (&first[..8], &first),
        (&second, &second),
    ] {
        assert_eq!(w.starts_at(&w.request_from(base, base), sha).freshness, Freshness::Local, "{base}");
    }
}

#[test]
fn a_remotes_names_are_fetched_first() {
    let w = World::new();
    for (base, on_remote) in [
        ("origin/main", "refs/heads/main"),
        ("refs/remotes/origin/main", "refs/heads/main"),
        ("origin/HEAD", "refs/heads/main"),
        ("dev", "refs/heads/dev"),
        ("1234", "refs/heads/1234"),
        ("v2", "refs/tags/v2"),
        ("refs/pull/7/head", "refs/pull/7/head"),
    ] {
        let workspace = w.starts_at(&w.request_from(base, base), &w.push_to(on_remote, &[]));
        assert_eq!(workspace.freshness, Freshness::Fetched, "{base}");
    }
    w.starts_at(&w.request_from("again", "dev"), &w.push_to("refs/heads/dev", &[]));
    let sha = w.push(&[]);
    w.starts_at(&w.request_from("by id", &sha), &sha);
    let from_origin = Strategy::WorktreeFromRef { base: "main".into(), start_from_origin: true };
    w.starts_at(&w.request("origin's").strategy(from_origin), &w.push(&[]));
    assert_eq!(w.sh(&w.project, "git for-each-ref refs/tags refs/heads/dev refs/kickoff"), "");
}

#[test]
fn a_name_with_no_meaning_or_two_starts_nothing() {
    let w = World::new();
    w.sh(&w.project, "git branch both; git branch origin/main; git commit -q --allow-empty -m x; git tag both");
    w.sh(&w.project, "git update-ref refs/remotes/origin/deleted HEAD");
    for base in ["nowhere", "origin/deleted", "refs/pull/1/head", "a:b", "x*", "HEAD~99", &"1".repeat(40)] {
        w.starts_nothing(&w.request_from("t", base), RefNotFound);
    }
    for base in ["both", "origin/main"] {
        w.starts_nothing(&w.request_from("t", base), AmbiguousRef);
    }
    w.starts_at(&w.request_from("t", "refs/heads/both"), &w.sh(&w.project, "git rev-parse HEAD~"));
}
