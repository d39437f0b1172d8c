//! Submodules come from this machine before the network, and one that fails is named.

use kickoff::{
    ErrorCode::*,
    protocol::{ChoiceKind::SkipSubmodules, WarningKind, Workspace},
    workspace::KeepReasonKind,
};

use crate::world::*;

/// `vendor`, with `vendor/inner` in it, checked out in the user's clone.
fn with_nested_submodules() -> World {
    let w = World::new();
    w.add_submodule();
    w.sh(
        &w.root,
        "git clone -q library inner; cd library; git submodule -q add ../inner inner; git commit -qm nest; git tag v1",
    );
    w.sh(&w.teammate, "git -C vendor pull -q");
    w.push(&[]);
    w.sh(&w.project, "git pull -q; git submodule -q update --init --recursive");
    w
}

#[test]
fn commits_that_are_here_need_no_server_and_the_copy_outlives_its_source() {
    let w = with_nested_submodules();
    let expected = w.oracle("origin/main");
    w.sh(&w.root, "mkdir away; mv library inner away");
    let path = w.start("t").path;
    assert_eq!(snapshot(&path), expected);

    w.sh(&w.project, "git submodule -q deinit --all; rm -rf .git/modules");
    w.sh(&path, "git submodule -q foreach --recursive git fsck --no-dangling");
    assert_eq!(snapshot(&w.start("from the other worktree").path), expected);
    w.kickoff.remove("t", &w.context()).unwrap();
}

#[test]
fn the_copy_is_like_a_clone_from_the_server() {
    let w = with_nested_submodules();
    w.sh(
        &w.project.join("vendor"),
        "git checkout -q -b private; git commit -q --allow-empty -m x; git config own.key 1",
    );
    let vendor = w.start("t").path.join("vendor");
    assert_eq!(
        w.sh(&vendor, "git for-each-ref --format='%(refname)%(symref:short)'; git config --local --get-regexp '^(remote|own)' | sort"),
        format!(
            "refs/remotes/origin/HEADorigin/main\nrefs/remotes/origin/main\nrefs/tags/v1\n\
             remote.origin.fetch +refs/heads/*:refs/remotes/origin/*\nremote.origin.url {}/library",
            w.root.display()
        )
    );
    w.sh(&vendor, "git commit -q --allow-empty -m work");
    assert!(w.kept("t").contains(&KeepReasonKind::SubmoduleCommits));
}

#[test]
fn a_newer_commit_is_fetched_and_the_users_submodule_is_untouched() {
    let w = with_nested_submodules();
    let users = || w.sh(&w.project.join("vendor"), "git for-each-ref; git count-objects -v; git status -sb");
    let before = users();
    w.commit(&w.root.join("library"), &[("lib.c", "two")]);
    w.sh(&w.teammate, "git -C vendor pull -q");
    let path = w.starts_at(&w.request("t"), &w.push(&[])).path;
    assert_eq!((read(path.join("vendor/lib.c")).as_str(), users()), ("two", before));
    w.kickoff.remove("t", &w.context()).unwrap();
}

#[test]
fn a_source_that_lacks_files_of_the_commit_is_passed_over() {
    let w = with_nested_submodules();
    w.sh(&w.project, "id=$(git -C vendor rev-parse HEAD:lib.c); rm -f .git/modules/vendor/objects/${id%\"${id#??}\"}/${id#??}; ! git -C vendor cat-file -e $id");
    assert_eq!(read(w.start("t").path.join("vendor/lib.c")), "one");
}

#[test]
fn a_spare_stays_usable_when_another_worktree_links_to_its_objects() {
    let w = with_nested_submodules();
    let other = w.start("other").path;
    w.kickoff.warm(&w.context());
    w.kickoff.remove("other", &w.context()).unwrap();
    assert!(w.start("t").warm && !other.exists());
}

#[test]
fn a_gitlink_that_gitmodules_does_not_list_stays_an_empty_folder() {
    let w = World::new();
    w.add_submodule();
    w.sh(&w.teammate, "mkdir old; git update-index --add --cacheinfo \"160000,$(git rev-parse HEAD),old\"");
    let path = w.starts_at(&w.request("t"), &w.push(&[])).path;
    assert_eq!(w.sh(&path, "ls -A old; cat vendor/lib.c"), "one");
    w.kickoff.remove("t", &w.context()).unwrap();
}

#[test]
fn gitmodules_may_have_a_byte_order_mark_and_crlf_and_odd_names() {
    let w = World::new();
    w.add_submodule();
    w.sh(&w.teammate, "git mv vendor 'a b[1]'");
    let listing =
        format!("\u{feff}[submodule \"x.y=z/w\"]\r\n\tpath = a b[1]\r\n\turl = {}/library\r\n", w.root.display());
    let path = w.starts_at(&w.request("t"), &w.push(&[(".gitmodules", &listing)])).path;
    assert_eq!(read(path.join("a b[1]/lib.c")), "one");
}

#[test]
fn unreachable_submodules_are_named_and_only_they_are_left_out() {
    let w = World::new();
    w.add_submodule();
    w.sh(
        &w.teammate,
        "for name in docs keys; do git clone -q ../library ../$name; git submodule -q add ../$name $name; done",
    );
    w.push(&[]);
    w.sh(&w.root, "rm -rf docs keys");
    let error = w.starts_nothing(&w.request("t"), CheckoutFailed);
    for part in ["submodule `docs`", "/docs'", "failed too: keys."] {
        assert!(error.message.contains(part), "{}", error.message);
    }

    let workspace = w.kickoff.prepare(&w.request("t").confirm(token(&error, SkipSubmodules))).unwrap();
    assert_eq!(w.sh(&workspace.path, "find docs keys vendor/lib.c"), "docs\nkeys\nvendor/lib.c");
    assert_eq!(left_out(&workspace), ["These submodules are not checked out: docs, keys."]);

    w.kickoff.remove("t", &w.context()).unwrap();
    let error = w.kickoff.resume("t", None, &w.context()).unwrap_err();
    assert_eq!(left_out(&w.kickoff.resume("t", Some(&token(&error, SkipSubmodules)), &w.context()).unwrap()).len(), 1);
}

fn left_out(workspace: &Workspace) -> Vec<&str> {
    let warnings = workspace.warnings.iter().filter(|warning| warning.kind == WarningKind::SubmodulesLeftOut);
    warnings.map(|warning| warning.message.as_str()).collect()
}

#[test]
fn a_broken_gitmodules_can_be_passed_over() {
    let w = World::new();
    w.add_submodule();
    w.push(&[(".gitmodules", "<<<<<<< ours\n")]);
    let error = w.starts_nothing(&w.request("t"), CheckoutFailed);
    assert!(error.message.contains("line 1 in file .gitmodules"), "{}", error.message);
    let workspace = w.kickoff.prepare(&w.request("t").confirm(token(&error, SkipSubmodules))).unwrap();
    assert_eq!(left_out(&workspace), ["The submodules are not checked out."]);
}

#[test]
fn a_retry_without_the_token_checks_out_what_an_earlier_send_left_out() {
    let w = World::new();
    w.add_submodule();
    w.set_setup(&["test -e vendor/lib.c"]);
    w.sh(&w.root, "mv library away");
    let error = w.starts_nothing(&w.request("t"), CheckoutFailed);
    w.fails(&w.request("t").confirm(token(&error, SkipSubmodules)), SetupFailed);
    w.sh(&w.root, "mv away library");
    assert_eq!(left_out(&w.start("t")), [] as [&str; 0]);
}
