//! Setup, progress, limits and cancellation.

use std::{sync::mpsc, thread};

use kickoff::{
    CancelToken,
    ErrorCode::*,
    protocol::{ChoiceKind::*, Request, SetupOutcome, StageStatus, WorkspaceState},
    settings::{Context, Scope, SettingChange},
};
use serde_json::json;

use crate::world::*;

#[test]
fn steps_run_in_order_in_the_projects_folder_with_their_variables() {
    let w = World::with(&[("app/file", "")]);
    let app = w.project.join("app");
    let steps = json!([
        {"name": "a", "command": "echo \"$PWD|$T3CODE_PROJECT_ROOT\" >seen"},
        {"name": "b", "command": "cat; echo \"$T3CODE_WORKTREE_PATH|$T3CODE_THREAD_ID\" >>seen"},
    ]);
    w.kickoff.change_setting(&SettingChange::set("setup", steps, Scope::Project), &Context::project(&app)).unwrap();
    let workspace = w.kickoff.prepare(&Request::new(&app).thread("t 1")).unwrap();
    let expected = format!("{}|{}\n{}|t 1\n", workspace.cwd.display(), app.display(), workspace.path.display());
    assert_eq!(read(workspace.cwd.join("seen")), expected);
}

#[test]
fn progress_has_every_stage_and_setups_lines_without_credentials() {
    let w = World::new();
    w.set_setup(&["echo one; echo https://me:hunter2@host/x >/dev/stderr; printf 'a\\377'; exit 3"]);
    let (sender, events) = mpsc::channel();
    let error = w.kickoff.on_progress(move |event| sender.send(event).unwrap()).prepare(&w.request("t")).unwrap_err();
    let events: Vec<_> = events.try_iter().collect();
    let ends = events
        .iter()
        .filter(|event| event.status != StageStatus::Running)
        .map(|event| format!("{} {}", event.stage, event.status));
    assert_eq!(ends.collect::<Vec<_>>(), ["fetch done", "checkout done", "submodules skipped", "setup-script failed"]);
    assert_eq!(
        events.into_iter().filter_map(|event| event.line).collect::<Vec<_>>(),
        ["one", "https://***@host/x", "a\u{fffd}"]
    );
    assert_eq!(read(error.detail["log"].as_str().unwrap()), "== step\none\nhttps://***@host/x\na\u{fffd}\n");
    assert_eq!(error.detail["exitCode"], 3);
}

#[test]
fn a_failed_step_keeps_the_tree_unready_and_a_retry_runs_on() {
    let w = World::new();
    w.hook("echo hook >>runs");
    w.set_setup(&["echo a >>runs", "false"]);
    let error = w.fails(&w.request("t"), SetupFailed);
    assert_eq!(kinds(&error), [Retry, SkipSetup]);
    assert_eq!(w.kickoff.list(false).unwrap().workspaces[0].state, WorkspaceState::Unfinished);
    assert_eq!(w.kickoff.hold("t", &w.context()).unwrap_err().code, Conflict);
    assert_eq!(w.kickoff.resume("t", None, &w.context()).unwrap_err().code, SetupFailed);
    w.set_setup(&["echo a >>runs", "echo b >>runs", "echo a >>runs"]);
    assert_eq!(read(w.start("t").path.join("runs")), "hook\na\nb\na\n");
}

#[test]
fn a_failed_hook_is_a_failed_setup_that_can_be_skipped() {
    let w = World::new();
    w.add_submodule();
    w.hook("echo no >&2; exit 1");
    let error = w.fails(&w.request("t"), SetupFailed);
    assert_eq!((&error.detail["step"], &error.detail["output"]), (&json!("post-checkout"), &json!("no")));
    let workspace = w.kickoff.prepare(&w.request("t").confirm(token(&error, SkipSetup))).unwrap();
    assert_eq!((workspace.setup, read(workspace.path.join("vendor/lib.c"))), (SetupOutcome::Skipped, "one".into()));
}

#[test]
fn a_step_that_moves_head_or_breaks_the_tree_is_not_ready() {
    let w = World::new();
    w.push(&[]);
    for command in ["git reset -q --hard HEAD~", "git checkout -q --detach", "git checkout -qb other", "rm .git"] {
        w.set_setup(&[command]);
        w.fails(&w.request(command), SetupFailed);
    }
}

#[test]
fn a_server_that_setup_leaves_running_neither_delays_nor_dies() {
    let w = World::new();
    w.set_setup(&["(until [ -e \"$ROOT/go\" ] || [ ! -d \"$ROOT\" ]; do sleep 0.01; done; echo still here; echo >\"$ROOT/lived\") &"]);
    assert_eq!(w.json(&["new"])["setup"], "completed");
    write(w.root.join("go"), "");
    until(|| w.root.join("lived").exists());
}

#[test]
fn a_flood_of_output_gives_a_bounded_log_that_ends_with_the_last_words() {
    let w = World::new();
    w.set_setup(&["head -c 60000000 /dev/zero | tr '\\0' x | fold -w 2000; echo; echo the end; false"]);
    let log = read(w.fails(&w.request("t"), SetupFailed).detail["log"].as_str().unwrap());
    assert!(log.len() < 5 << 20 && log.ends_with("the end\n"));
}

/// Leaves a child, an orphan that ignores `SIGTERM`, and a daemon in a session of its own.
const FAMILY: &str = "sleep 300 & echo $! >\"$ROOT/child\"
    (trap '' TERM; sleep 300 & echo $! >\"$ROOT/orphan\")
    (perl -MPOSIX -e 'setsid; exec @ARGV' sh -c 'echo $$ >\"$ROOT/daemon\"; exec sleep 300' &)
    wait";

#[test]
fn cancelling_ends_the_whole_process_tree() {
    needs!("perl");
    let w = World::new();
    w.set_setup(&[FAMILY]);
    let token = CancelToken::default();
    let error = thread::scope(|scope| {
        let attempt = scope.spawn(|| w.kickoff.cancelled_by(&token).prepare(&w.request("t")).unwrap_err());
        until(|| has_line(w.root.join("daemon")));
        token.cancel();
        attempt.join().unwrap()
    });
    assert_eq!(error.code, Cancelled);
    assert_eq!(["child", "orphan", "daemon"].map(|name| is_alive(w.root.join(name))), [false; 3]);
}

#[test]
fn a_signal_cancels_the_command_and_a_cancelled_checkout_leaves_nothing() {
    let w = World::with(&[(".gitattributes", "README.md filter=slow\n")]);
    w.sh(&w.project, "git config filter.slow.smudge 'echo $$ >\"$ROOT/filter\"; exec sleep 300'");
    let (before, child) = (w.footprint(), w.spawn(&["new"]));
    until(|| has_line(w.root.join("filter")));
    w.sh(&w.root, &format!("kill -INT {}", child.id()));
    assert_eq!(answer(child)["error"]["code"], "Cancelled");
    assert_eq!((w.footprint(), is_alive(w.root.join("filter"))), (before, false));
}

#[test]
fn setup_has_a_total_limit_and_a_checkout_one_of_silence() {
    let w = World::with(&[(".gitattributes", "README.md filter=slow\n")]);
    w.set_setup(&["while :; do echo busy; sleep 0.05; done"]);
    w.set("setupTimeoutMs", 300);
    assert_eq!(kinds(&w.fails(&w.request("a"), TimedOut)), [Retry, SkipSetup]);
    w.sh(&w.project, "git config filter.slow.smudge 'sleep 300'");
    w.set("checkoutSilenceMs", 1500);
    w.starts_nothing(&w.request("b"), TimedOut);
}

#[test]
fn a_panicking_listener_ends_the_step_and_frees_the_thread() {
    let w = World::new();
    w.set_setup(&["echo $$ >\"$ROOT/step\"; echo line; exec sleep 300"]);
    let kickoff = w.kickoff.on_progress(|event| assert!(event.line.is_none()));
    assert!(thread::scope(|scope| scope.spawn(|| kickoff.prepare(&w.request("t"))).join()).is_err());
    assert!(!is_alive(w.root.join("step")));
    w.set_setup(&[]);
    w.start("t");
}
