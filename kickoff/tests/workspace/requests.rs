//! Switches and archives that wait for the turn.

use kickoff::{
    Kickoff,
    protocol::WorkspaceState,
    tools::Caller,
    workspace::{
        DeferredKind::{self, *},
        DeferredRequest,
        DeferredStatus::{self, *},
        KeepReasonKind, TurnOutcome,
    },
};
use serde_json::json;

use crate::world::*;

fn outcomes(settled: kickoff::Result<Vec<DeferredRequest>>) -> Vec<(DeferredKind, DeferredStatus)> {
    settled.unwrap().iter().map(|request| (request.kind, request.status)).collect()
}

fn end_turn(w: &World, outcome: TurnOutcome) -> Vec<(DeferredKind, DeferredStatus)> {
    outcomes(Kickoff::open(&w.state).unwrap().report_turn_end("t", outcome, &w.context()))
}

fn with_both() -> World {
    let w = World::new();
    w.start("t");
    w.kickoff.request_switch("t", &w.project).unwrap();
    w.kickoff.request_archive("t", false).unwrap();
    w
}

#[test]
fn a_switch_waits_for_the_turn_and_every_hold_in_either_order() {
    let w = World::new();
    let own = w.start("t").path;
    let hold = || w.kickoff.hold("t", &w.context()).unwrap();
    let path = || w.kickoff.resume("t", None, &w.context()).unwrap().path;
    let (turn, job) = (hold(), hold());
    w.kickoff.request_switch("t", &w.project).unwrap();
    assert_eq!((end_turn(&w, TurnOutcome::Completed), outcomes(turn.release()), path()), (vec![], vec![], own.clone()));
    assert_eq!((outcomes(job.release()), path()), (vec![(Switch, Completed)], w.project.clone()));

    let turn = hold();
    w.kickoff.request_switch("t", &own).unwrap();
    assert_eq!(outcomes(turn.release()), []);
    assert_eq!((end_turn(&w, TurnOutcome::Completed), path()), (vec![(Switch, Completed)], own));
}

#[test]
fn after_a_crash_a_request_stays_pending_until_the_turn_is_reported() {
    let w = World::new();
    let path = w.start("t").path;
    let hold = w.kickoff.hold("t", &w.context()).unwrap();
    w.kickoff.request_archive("t", true).unwrap();
    hold.abandon();
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!(w.kickoff.deferred_request("t", Archive).unwrap().unwrap().status, Pending);
    assert_eq!((end_turn(&w, TurnOutcome::Completed), path.exists()), (vec![(Archive, Completed)], false));
}

#[test]
fn a_new_message_cancels_either() {
    let w = with_both();
    assert_eq!(outcomes(w.kickoff.report_message("t")), [(Switch, Cancelled), (Archive, Cancelled)]);
    assert_eq!(end_turn(&w, TurnOutcome::Completed), []);
}

#[test]
fn a_failed_turn_cancels_only_the_switch() {
    assert_eq!(end_turn(&with_both(), TurnOutcome::Failed), [(Switch, Cancelled), (Archive, Completed)]);
}

#[test]
fn archiving_or_releasing_cancels_a_switch() {
    assert_eq!(end_turn(&with_both(), TurnOutcome::Completed), [(Switch, Cancelled), (Archive, Completed)]);
    assert_eq!(outcomes(with_both().kickoff.release("t")), [(Switch, Cancelled)]);
}

#[test]
fn cancelling_one_leaves_the_other() {
    let w = with_both();
    assert_eq!(w.kickoff.cancel_request("t", Archive).unwrap().unwrap().status, Cancelled);
    assert_eq!(end_turn(&w, TurnOutcome::Completed), [(Switch, Completed)]);
    assert_eq!(w.kickoff.cancel_request("t", Switch).unwrap(), None);
}

#[test]
fn a_request_that_cannot_be_carried_out_says_why() {
    let w = World::new();
    let path = w.start("t").path;
    w.sh(&w.project, "git worktree add -q ../other");
    w.kickoff.request_switch("t", &w.root.join("other")).unwrap();
    w.sh(&w.project, "git worktree remove ../other");
    assert_eq!(end_turn(&w, TurnOutcome::Completed), [(Switch, Error)]);

    write(path.join("draft"), "mine");
    let archive = w.kickoff.archive("t", true, &w.context()).unwrap();
    assert_eq!((archive.status, reasons(&archive.error.unwrap())), (Error, vec![KeepReasonKind::UntrackedFiles]));
    assert_eq!(w.kickoff.list(false).unwrap().workspaces[0].state, WorkspaceState::Released);
}

#[test]
fn the_tools_act_on_the_callers_own_thread_only() {
    let w = World::new();
    w.start("t");
    w.start("other");
    let call = |thread: Option<&str>, name, arguments| {
        let caller: Caller = serde_json::from_value(json!({ "threadId": thread })).unwrap();
        let answer = w.kickoff.call_tool(name, arguments, &caller).structured_content;
        answer.get("code").unwrap_or(&answer["status"]).clone()
    };
    for (ask, arguments, status, cancel) in [
        ("switch_worktree", json!({"path": "../../../project"}), "worktree_switch_status", "cancel_worktree_switch"),
        ("archive_thread", json!({"removeWorktree": true}), "archive_thread_status", "cancel_thread_archive"),
    ] {
        assert_eq!(call(None, ask, arguments.clone()), "InvalidInput");
        assert_eq!(call(Some("t"), ask, arguments), "pending");
        assert_eq!(call(Some("other"), cancel, json!({"threadId": "t"})), "InvalidInput");
        assert_eq!(
            [call(Some("other"), status, json!({})), call(Some("t"), status, json!({}))],
            [json!(null), json!("pending")]
        );
        assert_eq!(call(Some("t"), cancel, json!({})), "cancelled");
    }
    assert_eq!(call(Some("t"), "switch_worktree", json!({"path": w.teammate})), "InvalidInput");
}
