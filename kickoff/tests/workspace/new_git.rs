//! Repository formats that need git 2.45 or newer. The suite for older gits leaves this module out by name.

use kickoff::workspace::KeepReasonKind::*;

use crate::{git_configs::*, world::*};

#[test]
fn a_reftable_repository_has_a_whole_life() {
    needs!("git 2.45");
    let w = World::cloned("", "--ref-format=reftable", &[(".gitattributes", "README.md filter=bad\n")]);
    w.kickoff.warm(&w.context());
    let workspace = w.starts_at(&w.request("t"), &w.push(&[]));
    assert!(workspace.warm);
    w.sh(&workspace.path, "git branch -m renamed");
    assert_eq!(w.kickoff.list(false).unwrap().workspaces[0].branch.as_deref(), Some("renamed"));
    w.sh(&workspace.path, "git checkout -q --detach; git commit -q --allow-empty -m x");
    assert_eq!(w.kept("t"), [UnreachableCommits]);
    w.sh(&workspace.path, "git checkout -q renamed");
    w.kickoff.force_remove("t", &w.context()).unwrap();
    w.sh(&w.project, "git branch -m renamed again");
    assert_eq!(w.kickoff.resume("t", None, &w.context()).unwrap().branch.unwrap(), "again");

    w.sh(&w.project, "git config filter.bad.smudge false; git config filter.bad.required true");
    w.starts_nothing(&w.request("failing"), kickoff::ErrorCode::CheckoutFailed);
}

#[test]
fn a_reftable_gives_what_git_gives() {
    needs!("git 2.45");
    whole_life(&configured("--ref-format=reftable", ""));
}

#[test]
fn a_partial_clone_with_a_sparse_index_has_a_whole_life() {
    needs!("git 2.45");
    whole_life(&configured("--filter=blob:none", "git sparse-checkout set --sparse-index a"));
}

#[test]
fn force_saves_a_merges_autostash_under_reftable() {
    needs!("git 2.45");
    crate::removal::force_saves_the_autostash("--ref-format=reftable");
}
