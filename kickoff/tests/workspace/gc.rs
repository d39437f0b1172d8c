//! What gc takes, and why the rest stays.

use kickoff::{
    settings::Context,
    workspace::{GcAction, GcReport},
};
use serde_json::json;

use crate::world::*;

fn verdicts(report: &GcReport) -> Vec<String> {
    let verdict = |entry: &kickoff::workspace::GcEntry| {
        let reasons: String = entry.reasons.iter().map(|reason| format!(" {}", reason.kind)).collect();
        format!("{}: {}{reasons}", entry.thread_id.as_deref().unwrap_or("-"), entry.action)
    };
    let mut verdicts: Vec<_> = report.entries.iter().map(verdict).collect();
    verdicts.sort();
    verdicts
}

#[test]
fn the_preview_says_why_each_stays_and_applying_does_just_that() {
    let w = World::new();
    let [_, empty, ahead, merged, dirty, _] =
        ["active", "empty", "ahead", "merged", "dirty", "held"].map(|thread| w.start(thread).path);
    w.commit(&ahead, &[("work", "x")]);
    w.commit(&merged, &[("done", "x")]);
    w.sh(&merged, "git push -q origin HEAD:main");
    write(dirty.join("draft"), "x");
    let _hold = w.kickoff.hold("held", &w.context()).unwrap();
    for thread in ["empty", "ahead", "merged", "dirty", "held"] {
        w.kickoff.release(thread).unwrap();
    }
    let expected = [
        "active: keep notReleased",
        "ahead: keep withinRetention",
        "dirty: keep untrackedFiles",
        "empty: remove",
        "held: keep held",
        "merged: remove",
    ];
    let before = w.footprint();
    assert_eq!(verdicts(&w.kickoff.preview_gc(&Context::default()).unwrap()), expected);
    assert_eq!(w.footprint(), before);
    assert_eq!(verdicts(&w.kickoff.apply_gc(&Context::default()).unwrap()), expected);
    assert_eq!([&empty, &merged, &ahead].map(|path| path.exists()), [false, false, true]);

    w.set("retentionMs", 0);
    w.kickoff.apply_gc(&Context::default()).unwrap();
    assert_eq!([&ahead, &dirty].map(|path| path.exists()), [false, true]);
}

#[test]
fn one_projects_layer_does_not_rule_another() {
    let w = World::new();
    w.commit(&w.start("t").path, &[]);
    w.kickoff.release("t").unwrap();
    let layers = serde_json::from_value(json!({"project": {"retentionMs": 0}})).unwrap();
    let action = |project: &std::path::Path| {
        w.kickoff.preview_gc(&Context { layers: Option::clone(&layers), ..Context::project(project) }).unwrap().entries
            [0]
        .action
    };
    assert_eq!([action(&w.teammate), action(&w.project)], [GcAction::Keep, GcAction::Remove]);
}

#[test]
fn a_killed_fetchs_lock_is_cleared_and_nobody_elses() {
    let w = World::new();
    script(
        w.project.join(".git/hooks/reference-transaction"),
        "if [ $1 = prepared ] && grep -q refs/kickoff; then kill -KILL $PPID; fi",
    );
    w.fails(&w.request("t"), kickoff::ErrorCode::RemoteUnreachable);
    w.sh(&w.project, "rm .git/hooks/reference-transaction; ls .git/refs/kickoff/fetch/*.lock; touch .git/refs/kickoff/fetch/theirs.lock");
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!(w.sh(&w.project, "ls .git/refs/kickoff/fetch"), "theirs.lock");
}
