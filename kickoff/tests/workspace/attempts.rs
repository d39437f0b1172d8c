//! Until a workspace is handed out, nothing binds its thread.

use std::path::PathBuf;

use kickoff::{
    Error,
    ErrorCode::*,
    protocol::{ChoiceKind, Freshness, Strategy, WarningKind, Workspace, WorkspaceState},
};

use crate::world::*;

/// Setup makes a file, counts its runs outside the worktree, and fails until there is a file `fixed`.
fn failing() -> World {
    let w = World::with(&[(".gitignore", ".env\n")]);
    w.set_setup(&["touch half-done; echo >> \"$ROOT/runs\"", "test -e fixed || test -e \"$ROOT/fixed\""]);
    w
}

fn worktree_of(error: &Error) -> PathBuf {
    error.detail["worktree"].as_str().unwrap().into()
}

fn warns(workspace: &Workspace, kind: WarningKind) -> bool {
    workspace.warnings.iter().any(|warning| warning.kind == kind)
}

fn branches(w: &World) -> String {
    w.sh(&w.project, "git for-each-ref --format='%(refname:short)' refs/heads")
}

#[test]
fn the_same_commit_and_draft_run_on_from_the_failed_step() {
    let w = failing();
    let failed = worktree_of(&w.fails(&w.request("t"), SetupFailed));
    write(w.root.join("fixed"), "");
    let ready = w.start("t");
    assert_eq!((&ready.path, ready.freshness, ready.resumed), (&failed, Freshness::Fetched, false));
    assert_eq!(read(w.root.join("runs")), "\n");
}

#[test]
fn a_fix_on_the_remote_replaces_the_attempt_and_reuses_its_branch_name() {
    for by_resume in [false, true] {
        let w = failing();
        let request = w.request("t").branch("mine");
        let failed = worktree_of(&w.fails(&request, SetupFailed));
        let fix = w.push(&[("fixed", "")]);
        let ready = if by_resume { w.kickoff.resume("t", None, &w.context()) } else { w.kickoff.prepare(&request) };
        let ready = ready.unwrap();
        w.check(&ready, &fix);
        assert_eq!((ready.freshness, ready.resumed, branches(&w)), (Freshness::Fetched, false, "main\nmine".into()));
        assert!(ready.path == failed || !failed.exists());
        assert_eq!(w.sh(&w.project, "git worktree list | wc -l"), "2");
    }
}

#[test]
fn every_retry_asks_the_remote_and_has_only_its_own_confirmations() {
    let w = failing();
    w.go_offline();
    let last_known = token(&w.fails(&w.request("t"), RemoteUnreachable), ChoiceKind::UseLastKnown);
    let error = w.fails(&w.request("t").confirm(last_known), SetupFailed);
    write(w.root.join("fixed"), "");

    let offline = w.fails(&w.request("t"), RemoteUnreachable);
    assert!(worktree_of(&error).exists());
    let ready = w.kickoff.prepare(&w.request("t").confirm(token(&offline, ChoiceKind::UseLastKnown))).unwrap();
    assert_eq!((ready.path, ready.freshness), (worktree_of(&error), Freshness::LastKnown));
}

#[test]
fn a_token_holds_under_a_new_branch_name_and_for_no_other_base() {
    let w = failing();
    let skip = token(&w.fails(&w.request("t").branch("first"), SetupFailed), ChoiceKind::SkipSetup);
    w.fails(&w.request_from("t", "HEAD").confirm(&skip), InvalidConfirmation);
    w.kickoff.prepare(&w.request("t").branch("second").confirm(skip)).unwrap();
    assert_eq!(branches(&w), "main\nsecond");
}

#[test]
fn another_draft_replaces_the_attempt_even_if_its_teardown_fails() {
    let w = failing();
    w.set("teardown", "touch \"$ROOT/torn-down\"; false");
    let failed = worktree_of(&w.fails(&w.request("t"), SetupFailed));
    assert!(!w.kickoff.prepare(&w.request("t").strategy(Strategy::CurrentCheckout)).unwrap().isolated);
    assert!(!failed.exists() && w.root.join("torn-down").exists());
    assert_eq!(branches(&w), "main");
}

#[test]
fn the_same_draft_runs_on_in_a_changed_attempt_and_says_that_the_remote_moved() {
    for (change, freshness) in [
        ("touch fixed", Freshness::LastKnown),
        ("echo KEY=1 > .env; touch \"$ROOT/fixed\"", Freshness::LastKnown),
        ("touch fixed; git add fixed; git commit -qm fix", Freshness::Local),
        ("git checkout -qb own; touch fixed; git add fixed; git commit -qm fix", Freshness::Local),
    ] {
        let w = failing();
        let failed = worktree_of(&w.fails(&w.request("t"), SetupFailed));
        w.sh(&failed, change);
        w.push(&[]);
        let ready = w.starts_at(&w.request("t"), &w.sh(&failed, "git rev-parse HEAD"));
        assert_eq!((&ready.path, ready.freshness), (&failed, freshness), "{change}");
        assert!(warns(&ready, WarningKind::RemoteMoved), "{change}");
    }
}

#[test]
fn a_committed_fix_survives_a_second_failure_without_a_false_warning() {
    let w = failing();
    let failed = worktree_of(&w.fails(&w.request("t"), SetupFailed));
    let fix = w.commit(&failed, &[("not-enough", "")]);
    w.fails(&w.request("t"), SetupFailed);
    write(w.root.join("fixed"), "");
    assert!(!warns(&w.starts_at(&w.request("t"), &fix), WarningKind::RemoteMoved));
}

#[test]
fn another_draft_sets_a_changed_attempt_aside() {
    let w = failing();
    let failed = worktree_of(&w.fails(&w.request("t").branch("first"), SetupFailed));
    write(failed.join("notes"), "mine");
    w.fails(&w.request_from("t", "HEAD").branch("first"), BranchExists);

    write(w.root.join("fixed"), "");
    let ready = w.kickoff.prepare(&w.request("t").branch("second")).unwrap();
    assert!(ready.path != failed && warns(&ready, WarningKind::AttemptSetAside));
    let aside = w.kickoff.list(false).unwrap().workspaces.into_iter().find(|it| it.path == failed).unwrap();
    assert_eq!(aside.state, WorkspaceState::Released);
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!(read(w.kickoff.resume(&aside.thread_id, None, &w.context()).unwrap().path.join("notes")), "mine");
}

#[test]
fn an_attempt_that_was_removed_or_deleted_starts_afresh() {
    for removed in [true, false] {
        let w = failing();
        let failed = worktree_of(&w.fails(&w.request("t").branch("mine"), SetupFailed));
        match removed {
            true => drop(w.kickoff.remove("t", &w.context()).unwrap()),
            false => std::fs::remove_dir_all(failed).unwrap(),
        }
        assert!(!w.starts_at(&w.request("t").branch("mine"), &w.push(&[("fixed", "")])).resumed);
    }
}

#[test]
fn a_thread_that_was_handed_out_is_never_an_attempt_again() {
    let w = failing();
    write(w.root.join("fixed"), "");
    let first = w.start("t");
    w.kickoff.remove("t", &w.context()).unwrap();
    std::fs::remove_file(w.root.join("fixed")).unwrap();
    w.fails(&w.request("t"), SetupFailed);
    w.push(&[("fixed", "")]);
    w.fails(&w.request("t").branch("other"), Conflict);

    write(w.root.join("fixed"), "");
    let again = w.starts_at(&w.request("t"), first.sha.as_ref().unwrap());
    assert_eq!((again.resumed, again.freshness), (true, Freshness::LastKnown));
}

#[test]
fn a_release_during_preparation_or_resume_stays() {
    let w = World::new();
    w.set_setup(&["touch \"$ROOT/began\"; until rm \"$ROOT/go\" 2>/dev/null; do sleep 0.01; done"]);
    for call in [["new", "--thread=t"], ["resume", "t"]] {
        let running = w.spawn(&call);
        until(|| std::fs::remove_file(w.root.join("began")).is_ok());
        w.kickoff.release("t").unwrap();
        write(w.root.join("go"), "");
        assert_eq!(answer(running)["state"], "ready");
        assert_eq!(w.kickoff.list(false).unwrap().workspaces[0].state, WorkspaceState::Released);
        w.kickoff.remove("t", &w.context()).unwrap();
    }
}

#[test]
fn a_torn_down_workspace_is_set_up_again_wherever_its_head_is() {
    let w = World::with(&[(".gitignore", "db\n")]);
    w.set_setup(&["touch db"]);
    w.set("teardown", "rm db; false");
    let path = w.start("t").path;
    w.sh(&path, "git checkout -qb other; git commit -q --allow-empty -m work");
    w.kept("t");
    assert_eq!(w.kickoff.hold("t", &w.context()).unwrap_err().code, Conflict);
    assert_eq!(w.kickoff.resume("t", None, &w.context()).unwrap().branch.as_deref(), Some("other"));
    assert!(path.join("db").exists());
}

#[test]
fn a_failed_hook_stays_skipped_in_the_worktree_that_replaces_the_attempt() {
    let w = World::new();
    w.hook("false");
    let skip = token(&w.fails(&w.request("t").branch("first"), SetupFailed), ChoiceKind::SkipSetup);
    w.starts_at(&w.request("t").branch("second").confirm(skip), &w.push(&[]));
}

#[test]
fn an_attempts_own_branch_blocks_only_the_plans_of_other_threads() {
    let w = failing();
    w.fails(&w.request("t").branch("mine"), SetupFailed);
    let blockers = |thread| w.kickoff.plan(&w.request(thread).branch("mine")).unwrap().blockers.len();
    assert_eq!([blockers("t"), blockers("other")], [0, 1]);
}

#[test]
fn a_teardown_that_outlives_a_killed_removal_is_ended_before_setup_runs_again() {
    let w = World::new();
    w.set_setup(&["true"]);
    w.set("teardown", "echo $$ > \"$ROOT/teardown\"; sleep 60");
    w.start("t");
    let mut removal = w.spawn(&["remove", "t"]);
    until(|| has_line(w.root.join("teardown")));
    removal.kill().and_then(|()| removal.wait()).unwrap();
    w.kickoff.resume("t", None, &w.context()).unwrap();
    assert!(!is_alive(w.root.join("teardown")));
}

#[test]
fn the_command_releases_a_thread_whose_start_failed_and_no_mistyped_one() {
    let w = World::new();
    w.go_offline();
    w.fails(&w.request("t"), RemoteUnreachable);
    assert_eq!(w.json(&["release", "t"])["state"], "released");
    assert_eq!(w.json(&["release", "tt"])["error"]["code"], "InvalidInput");
}
