//! Work that has landed, and the branches that gc then takes off the branch list.

use std::path::{Path, PathBuf};

use kickoff::{
    protocol::WorkspaceState,
    workspace::{CleanOptions, GcAction, GcKind, KeepReasonKind, ListOptions, WorkspaceStatus},
};

use crate::world::*;

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

#[track_caller]
fn status(w: &World, thread: &str) -> WorkspaceStatus {
    let listing = w.kickoff.list_with(&ListOptions { status: true, ..Default::default() }, &w.context()).unwrap();
    assert_eq!(listing.problems, []);
    listing.workspaces.into_iter().find(|it| it.thread_id == thread).unwrap().status.unwrap()
}

/// A thread with two commits, which the remote has as the branch `work`.
fn with_work(w: &World) -> PathBuf {
    let path = w.start("t").path;
    w.sh(&path, "sed s/2/two/ f >g; mv g f; git commit -qam one; git mv README.md doc; echo new >new; chmod +x new");
    w.commit(&path, &[]);
    w.sh(&path, "git push -qf origin HEAD:work");
    path
}

/// Runs a script on the remote's main, as someone else would.
fn on_main(w: &World, script: &str) {
    w.sh(&w.teammate, &format!("git fetch -q; {script}; git push -q origin HEAD:main; git -C ../project fetch -q"));
}

fn branches(w: &World) -> String {
    w.sh(&w.project, "git for-each-ref --format='%(refname:short)' refs/heads | xargs")
}

fn collect(w: &World, thread: &str) {
    w.kickoff.release(thread).unwrap();
    w.kickoff.apply_gc(&w.context()).unwrap();
}

const SQUASH: &str = "git merge -q --squash origin/work; git commit -qm squash";
const OTHER_LINE: &str = "sed s/8/eight/ f >g; mv g f; git commit -qam other";
const SAME_LINE: &str = "sed s/two/deux/ f >g; mv g f; git commit -qam later";

#[test]
fn work_lands_by_merge_rebase_or_squash_whatever_else_happens_to_its_files() {
    for (script, landed) in [
        ("git merge -q --ff-only origin/work".to_owned(), true),
        (format!("{OTHER_LINE}; git merge -q --no-edit origin/work"), true),
        (format!("{OTHER_LINE}; git cherry-pick origin/work~ origin/work"), true),
        (format!("{OTHER_LINE}; {SQUASH}"), true),
        (format!("{OTHER_LINE}; {SQUASH}; {SAME_LINE}; git rm -q new; git commit -qm gone"), true),
        (OTHER_LINE.to_owned(), false),
        (format!("{OTHER_LINE}; git cherry-pick origin/work~"), false),
        ("git merge -q --squash origin/work; chmod -x new; git commit -qam mode".to_owned(), false),
        (format!("{OTHER_LINE}; {SQUASH}; git revert --no-edit HEAD"), false),
    ] {
        let w = World::with(&[("f", LINES)]);
        let path = with_work(&w);
        on_main(&w, &script);
        assert_eq!(status(&w, "t").landed, landed, "{script}");
        collect(&w, "t");
        assert_eq!((path.exists(), branches(&w) == "main"), (!landed, landed), "{script}");
    }
}

#[test]
fn a_thread_that_only_follows_the_default_branch_or_goes_on_has_not_landed() {
    let w = World::with(&[("f", LINES)]);
    let (follower, path) = (w.start("follower").path, with_work(&w));
    w.commit(&w.start("empty commit").path, &[]);
    w.start("begun");
    on_main(&w, SQUASH);
    w.sh(&follower, "git commit -q --allow-empty -m dropped; git reset -q --hard HEAD~; git rebase -q origin/main");
    assert_eq!(["follower", "begun", "empty commit"].map(|thread| status(&w, thread).landed), [false; 3]);

    w.sh(&path, "git merge -q --no-edit origin/main");
    assert!(matches!(status(&w, "t"), WorkspaceStatus { dirty: false, ahead: 3, landed: true, running: false, .. }));
    w.commit(&path, &[("more", "x")]);
    write(path.join("draft"), "x");
    assert!(matches!(status(&w, "t"), WorkspaceStatus { dirty: true, ahead: 4, landed: false, running: false, .. }));
}

#[test]
fn resuming_does_not_make_unmerged_work_look_finished() {
    let w = World::with(&[("f", LINES)]);
    with_work(&w);
    w.kickoff.remove("t", &w.context()).unwrap();
    let path = w.kickoff.resume("t", None, &w.context()).unwrap().path;
    collect(&w, "t");
    assert!(path.exists());
    on_main(&w, "git merge -q --ff-only origin/work");
    assert!(status(&w, "t").landed);
}

#[test]
fn a_collected_branch_comes_back_with_its_commits_and_config_under_a_free_name() {
    for flags in World::ref_formats() {
        collect_and_bring_back(&World::cloned("", flags, &[("f", LINES)]));
    }
}

fn collect_and_bring_back(w: &World) {
    let path = with_work(w);
    let amended = w.sh(&path, "git commit -q --amend -m unpushed; git rev-parse HEAD");
    let tip = w.sh(
        &path,
        "git commit -q --amend -m again; git branch -m mine; git branch -qu origin/work; git rev-parse HEAD",
    );
    on_main(w, SQUASH);
    w.kickoff.release("t").unwrap();
    for report in [w.kickoff.preview_gc(&w.context()), w.kickoff.apply_gc(&w.context())] {
        assert_eq!(report.unwrap().entries[0].branch.as_deref(), Some("mine"));
    }
    assert_eq!(w.kickoff.remove("t", &w.context()).unwrap().branch, None);
    assert!(status(w, "t").landed && !read(w.project.join(".git/config")).contains("mine"));

    w.sh(
        &w.project,
        "git branch mine; git push -qd origin work; git reflog expire --expire=now --all; git gc -q --prune=now",
    );
    w.sh(&w.project, &format!("git cat-file -e {amended}"));
    let back = w.kickoff.resume("t", None, &w.context()).unwrap();
    w.check(&back, &tip);
    assert_eq!(
        w.sh(&path, "git config branch.mine-2.merge; git for-each-ref refs/kickoff/branches"),
        "refs/heads/work"
    );
    collect(w, "t");
    assert_eq!(branches(w), "main mine");
}

#[test]
fn gc_takes_no_branch_that_is_not_its_own_or_is_in_use() {
    let w = World::new();
    let start = |thread: &str| w.kickoff.prepare(&w.request(thread).branch(thread)).unwrap().path;
    w.sh(&start("left"), "git checkout -qb agents");
    for thread in ["used", "rebased", "remade", "copied", "active"] {
        start(thread);
        w.kickoff.remove(thread, &w.context()).unwrap();
    }
    w.sh(
        &w.project,
        "git worktree add -q ../used used; git branch -qD remade; git branch remade; git branch -c copied copy",
    );
    w.sh(&w.project, "git worktree add -q ../rebased rebased; GIT_SEQUENCE_EDITOR='echo break >' git -C ../rebased rebase -qi HEAD 2>&1");
    ["left", "used", "rebased", "remade", "copied"].into_iter().for_each(|thread| collect(&w, thread));
    assert_eq!(branches(&w), "active agents copy main rebased remade used");
    assert_eq!(w.kickoff.resume("left", None, &w.context()).unwrap().branch.as_deref(), Some("agents"));
}

#[test]
fn a_stale_lock_on_the_refs_is_named_and_left() {
    let w = World::new();
    let branch = w.start("t").branch.unwrap();
    w.kickoff.remove("t", &w.context()).unwrap();
    // The ref of a fetch that was killed.
    script(w.project.join(".git/hooks/reference-transaction"), "grep -o 'refs/kickoff/.*' >>\"$ROOT/refs\" || true");
    w.kickoff.clean(&CleanOptions::default(), &w.context()).unwrap();
    w.sh(&w.project, "rm .git/hooks/reference-transaction; git update-ref $(head -1 ../refs) HEAD; touch -t 202001010000 .git/packed-refs.lock");
    w.kickoff.release("t").unwrap();
    let report = w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!(Vec::from_iter(report.entries.iter().map(|entry| entry.kind)), [GcKind::Branch, GcKind::Leftover]);
    for entry in report.entries {
        assert_eq!((entry.action, entry.reasons[0].kind), (GcAction::Keep, KeepReasonKind::Locked));
        assert!(entry.reasons[0].message.contains("packed-refs.lock"));
    }
    assert!(branches(&w).contains(&branch));
    w.sh(&w.project, "rm .git/packed-refs.lock");
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!((branches(&w), w.sh(&w.project, "git for-each-ref refs/kickoff/fetch")), ("main".into(), String::new()));
}

#[test]
fn clean_fetches_and_takes_what_has_landed_in_this_repository_alone() {
    let w = World::new();
    w.sh(&w.root, "git clone -q remote.git other");
    let elsewhere = w.kickoff.prepare(&kickoff::protocol::Request::new(w.root.join("other"))).unwrap().path;
    let [landed, dirty, removed, open, begun] =
        ["landed", "dirty", "removed", "open", "begun"].map(|it| w.start(it).path);
    for path in [&landed, &dirty, &removed, &elsewhere] {
        w.commit(path, &[("a", "1")]);
    }
    w.commit(&open, &[("b", "1")]);
    write(dirty.join("draft"), "x");
    w.kickoff.remove("removed", &w.context()).unwrap();
    w.push(&[("a", "1")]);
    w.sh(&elsewhere, "git fetch -q");

    assert_eq!(
        w.kickoff.clean(&CleanOptions::default(), &w.context()).unwrap().released,
        ["dirty", "landed", "removed"]
    );
    assert_eq!([&landed, &dirty, &open, &begun, &elsewhere].map(|path| path.exists()), [false, true, true, true, true]);
    assert_eq!(branches(&w).split(' ').count(), 4);
    let only = |path: &Path| {
        let options = ListOptions { repository: Some(path.to_owned()), ..Default::default() };
        Vec::from_iter(w.kickoff.list_with(&options, &w.context()).unwrap().workspaces.into_iter().map(|it| it.state))
    };
    assert_eq!((only(&elsewhere), only(&open).len()), (vec![WorkspaceState::Ready], 5));

    w.go_offline();
    assert_eq!(
        w.kickoff.clean(&CleanOptions::default(), &w.context()).unwrap_err().code,
        kickoff::ErrorCode::RemoteUnreachable
    );
}

#[test]
fn without_a_remote_work_lands_on_the_main_checkouts_branch() {
    let w = World::new();
    w.sh(&w.project, "git remote remove origin");
    let path = w.kickoff.prepare(&w.request_from("t", "HEAD").branch("work")).unwrap().path;
    w.commit(&path, &[("a", "1")]);
    assert!(w.kickoff.clean(&CleanOptions::default(), &w.context()).unwrap().released.is_empty());
    w.sh(&w.project, "git merge -q work");
    w.kickoff.clean(&CleanOptions::default(), &w.context()).unwrap();
    assert_eq!((path.exists(), branches(&w)), (false, "main".into()));
}
