//! Worktrees, branches and threads that were there before Kickoff.

use std::path::PathBuf;

use kickoff::{
    ErrorCode::*,
    protocol::{ChoiceKind, Request, Strategy, WorkspaceKind},
    settings::Context,
    workspace::{KeepReasonKind, TurnOutcome},
};

use crate::world::*;

fn old_worktree(w: &World) -> PathBuf {
    w.sh(&w.project, "git worktree add -q -b old ../old");
    w.root.join("old")
}

fn on(w: &World, thread: &str, branch: &str) -> Request {
    w.request(thread).strategy(Strategy::ExistingBranch { branch: branch.to_owned() })
}

#[test]
fn an_adopted_worktree_is_kept_removed_and_recreated_like_any_other() {
    let w = World::new();
    w.set_setup(&["touch \"$ROOT/ran\""]);
    let old = old_worktree(&w);
    write(old.join("draft"), "x");
    let adopted = w.kickoff.adopt(Some("t"), &old, &Context::project(&old)).unwrap();
    assert!(adopted.isolated && adopted.path == old && !w.root.join("ran").exists());
    assert_eq!(w.kickoff.adopt(Some("t"), &old, &w.context()).unwrap(), resumed(&adopted));
    assert_eq!(w.kickoff.find_workspace("old", &w.context()).unwrap().project, w.project);
    assert_eq!(w.kept("t"), [KeepReasonKind::UntrackedFiles]);

    std::fs::remove_file(old.join("draft")).unwrap();
    w.kickoff.release("t").unwrap();
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert!(!old.exists());
    w.sh(&w.project, "git rev-parse --verify refs/heads/old");
    let again = w.kickoff.resume("t", None, &w.context()).unwrap();
    assert!(again.path == old && again.branch.unwrap() == "old" && w.root.join("ran").exists());
}

#[test]
fn a_detached_worktree_is_torn_down_and_comes_back_at_its_last_commit() {
    let w = World::new();
    w.set("teardown", "touch \"$ROOT/torn-down\"");
    let old = old_worktree(&w);
    w.sh(&old, "git switch -q --detach");
    w.kickoff.adopt(Some("t"), &old, &w.context()).unwrap();
    let last = w.sh(&old, "git commit -q --allow-empty -m More; git rev-parse HEAD");
    w.kickoff.force_remove("t", &w.context()).unwrap();
    assert!(!old.exists() && w.root.join("torn-down").exists());
    let again = w.kickoff.resume("t", None, &w.context()).unwrap();
    assert_eq!((w.sh(&again.path, "git rev-parse HEAD"), again.branch), (last, None));
}

#[test]
fn only_a_linked_worktree_that_is_nobodys_can_be_adopted() {
    let w = World::new();
    let (old, own) = (old_worktree(&w), w.start("own").path);
    let refusal = |thread, path: &PathBuf| w.kickoff.adopt(Some(thread), path, &w.context()).unwrap_err().code;
    assert_eq!([refusal("t", &w.project), refusal("t", &w.teammate)], [InvalidInput; 2]);
    assert_eq!([refusal("t", &own), refusal("own", &old)], [Conflict; 2]);
    assert_eq!(w.kickoff.list(false).unwrap().workspaces.len(), 1);
}

#[test]
fn an_old_thread_gets_whichever_checkout_it_works_in() {
    let w = World::new();
    let old = old_worktree(&w);
    for (thread, path, kind, isolated) in [
        ("first", &old, WorkspaceKind::ExistingWorktree, true),
        ("second", &old, WorkspaceKind::ExistingWorktree, false),
        ("local", &w.project, WorkspaceKind::CurrentCheckout, false),
    ] {
        let workspace = w.kickoff.adopt_or_share(thread, path, &w.context()).unwrap();
        assert_eq!((&workspace.path, workspace.kind, workspace.isolated), (path, kind, isolated));
        assert_eq!(w.kickoff.adopt_or_share(thread, path, &w.context()).unwrap(), resumed(&workspace));
    }
    assert_eq!(w.kept("first"), [KeepReasonKind::UsedByAnotherThread]);
}

#[test]
fn reports_about_a_thread_that_kickoff_never_saw_settle_and_store_nothing() {
    let w = World::new();
    assert_eq!(w.kickoff.report_message("old").unwrap(), []);
    assert_eq!(w.kickoff.report_turn_end("old", TurnOutcome::Failed, &w.context()).unwrap(), []);
    assert_eq!(w.kickoff.release("old").unwrap(), []);
    assert!(!w.state.join("t3x-kickoff/threads").exists());
    assert_eq!(w.kickoff.resume("old", None, &w.context()).unwrap_err().detail["reason"], "unknownThread");
}

#[test]
fn a_thread_that_shared_a_collected_worktree_gets_it_back_or_a_choice() {
    let w = World::new();
    let (path, old) = (w.start("owner").path, old_worktree(&w));
    for (thread, path) in [("sharer", &path), ("stray", &old)] {
        w.kickoff.prepare(&w.request(thread).strategy(Strategy::ExistingWorktree { path: path.clone() })).unwrap();
        w.kickoff.release(thread).unwrap();
    }
    w.kickoff.release("owner").unwrap();
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert!(!path.exists());
    assert_eq!(w.kickoff.resume("sharer", None, &w.context()).unwrap().path, path);
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert!(
        path.join("README.md").exists()
            && w.kickoff.find_workspace("owner", &w.context()).unwrap().released_at_ms.is_some()
    );

    w.sh(&w.project, "git worktree remove ../old");
    let confirm = token(&w.kickoff.resume("stray", None, &w.context()).unwrap_err(), ChoiceKind::UseCurrentCheckout);
    assert_eq!(w.kickoff.resume("stray", Some(&confirm), &w.context()).unwrap().path, w.project);
}

#[test]
fn a_branch_of_the_remote_is_fetched_and_tracked_and_a_failed_attempt_leaves_nothing_of_it() {
    let w = World::new();
    w.set_setup(&["test -e fixed"]);
    w.push_to("refs/heads/feature", &[]);
    w.fails(&on(&w, "t", "feature"), SetupFailed);
    w.kickoff.prepare(&w.request("t").strategy(Strategy::CurrentCheckout)).unwrap();
    assert!(!read(w.project.join(".git/config")).contains("feature") && !w.footprint().contains("feature"));

    w.fails(&on(&w, "u", "feature"), SetupFailed);
    let workspace = w.starts_at(&on(&w, "u", "feature"), &w.push_to("refs/heads/feature", &[("fixed", "")]));
    assert_eq!(w.sh(&workspace.path, "git rev-parse --abbrev-ref HEAD @{upstream}"), "feature\norigin/feature");
    w.starts_nothing(&on(&w, "v", "absent"), RefNotFound);
    let other = w.push_to("refs/heads/other", &[]);
    assert_eq!(w.starts_at(&on(&w, "v", "origin/other"), &other).branch.unwrap(), "other");
}

#[test]
fn a_local_branch_is_used_as_it_is_by_one_worktree_and_is_never_deleted() {
    let w = World::new();
    w.sh(&w.project, "git branch local");
    let sha = w.sh(&w.project, "git rev-parse local");
    w.go_offline();
    w.set_setup(&["false"]);
    w.fails(&on(&w, "failed", "local"), SetupFailed);
    w.kickoff.prepare(&w.request("failed").strategy(Strategy::CurrentCheckout)).unwrap();

    w.set_setup(&[]);
    assert_eq!(w.starts_at(&on(&w, "t", "local"), &sha).kind, WorkspaceKind::ExistingBranch);
    for taken in ["local", "main"] {
        assert_eq!(w.kickoff.plan(&on(&w, "u", taken)).unwrap().blockers[0].code, BranchExists);
        w.starts_nothing(&on(&w, "u", taken), BranchExists);
    }
    w.kickoff.release("t").unwrap();
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!(w.sh(&w.project, "git rev-parse refs/heads/local"), sha);
}

#[test]
fn a_pull_request_is_opened_against_the_branch_that_the_thread_began_from() {
    let w = World::new();
    w.push_to("refs/heads/release", &[]);
    w.sh(&w.project, "git branch local; git tag v1");
    let merge_base = |request: Request| {
        let path = w.kickoff.prepare(&request).unwrap().path;
        w.sh(&path, "git config \"branch.$(git branch --show-current).gh-merge-base\" || true")
    };
    for (base, expected) in
        [("origin/release", "release"), ("local", "local"), ("origin/main", ""), ("main", ""), ("v1", "")]
    {
        assert_eq!(merge_base(w.request_from(base, base)), expected, "{base}");
    }
    assert_eq!(merge_base(w.request("default")), "");
    w.set("defaultBranch", "release");
    assert_eq!(merge_base(w.request("set")), "release");
    write(w.project.join(".git/config.lock"), "");
    assert_eq!(merge_base(w.request("locked")), "");
}
