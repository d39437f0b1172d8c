//! What a ready workspace comes with: ports, variables, running servers, copied links and warnings.

use std::fs;

use kickoff::{
    ErrorCode::*,
    protocol::{Strategy, WarningKind},
    workspace::KeepReasonKind,
};
use serde_json::json;

use crate::{npm::*, world::*};

#[test]
fn each_worktree_keeps_ten_ports_of_its_own_and_the_agent_gets_only_kickoffs_variables() {
    let w = World::new();
    w.set("setup", json!([{"name": "port", "command": "printf $KICKOFF_PORT >port", "warm": true}]));
    warm(&w);
    let mut ports = ["warm", "b", "c"].map(|thread| {
        let workspace = w.start(thread);
        assert_eq!(w.kickoff.resume(thread, None, &w.context()).unwrap().env, workspace.env);
        let (root, path, port) = (&w.project, &workspace.path, read(workspace.path.join("port")));
        let expected = json!({"KICKOFF_PORT": port, "T3CODE_PROJECT_ROOT": root, "T3CODE_THREAD_ID": thread, "T3CODE_WORKTREE_PATH": path});
        assert_eq!(json!(workspace.env), expected);
        port.parse::<u16>().unwrap()
    });
    ports.sort();
    assert!(ports[1] - ports[0] >= 10 && ports[2] - ports[1] >= 10, "{ports:?}");
    let shared = w.kickoff.prepare(&w.request("shared").strategy(Strategy::CurrentCheckout)).unwrap();
    assert_eq!((shared.env["T3CODE_THREAD_ID"].as_str(), shared.env.get("KICKOFF_PORT")), ("shared", None));
}

#[test]
fn an_async_step_is_only_started_but_its_install_is_awaited_and_removal_ends_it() {
    let w = npm_project("sleep 0.1; touch node_modules/done", &[]);
    let server = "npm ci && (touch served; echo $BASHPID >\"$ROOT/server\"; exec env -i sleep 600)";
    w.set(
        "setup",
        json!([{"name": "dev", "command": server, "async": true}, {"name": "later", "command": "touch later"}]),
    );
    let path = w.start("t").path;
    assert!(path.join("node_modules/done").exists() && path.join("later").exists());
    until(|| has_line(w.root.join("server")));
    // Nobody can tell what was written beside a running step from the agent's work.
    fs::remove_file(path.join("served")).unwrap();
    assert_eq!((w.kept("t"), is_alive(w.root.join("server"))), (vec![KeepReasonKind::UntrackedFiles], true));
    fs::remove_file(path.join("later")).unwrap();
    w.kickoff.remove("t", &w.context()).unwrap();
    assert!(!is_alive(w.root.join("server")));
}

#[test]
fn an_async_steps_log_has_no_credentials() {
    let w = World::new();
    let command = "echo at https://me:secret@example.invalid/a?key=secret now >&2; printf 'the end'";
    w.set("setup", json!([{"name": "dev", "command": command, "async": true}]));
    let log = w.state.join("t3x-kickoff/logs").join(w.start("t").path.file_name().unwrap()).with_extension("log");
    until(|| read(&log).contains("the end"));
    assert_eq!(read(&log), "== dev\nat https://***@example.invalid/a?*** now\nthe end\n");
}

#[test]
fn setup_is_read_by_bash_and_a_missing_command_shows_the_path() {
    let w = npm_project("true", &[("env.sh", "A=1")]);
    w.set("setup", "source ./env.sh && [[ $A == 1 ]]");
    w.start("bash");
    w.set("setup", "no-such-program &> log");
    let error = w.fails(&w.request("missing"), SetupFailed);
    assert!(error.message.contains(&format!("PATH is {}/bin:", w.root.display())), "{error}");
}

#[test]
fn included_links_lead_to_the_same_place_and_what_is_left_out_is_named() {
    let w = World::with(&[
        (".gitignore", "*.local\n"),
        (".worktreeinclude", "*.local\nnotes\nlinked/key\n"),
        ("app/x", ""),
    ]);
    w.set("include", json!(["/extra"]));
    let links =
        "echo extra >>.git/info/exclude; echo e >extra; echo out >../outside; echo in >real.local; echo n >notes
        ln -s \"$PWD/real.local\" app/absolute.local; ln -s app folder.local; ln -s ../outside outside.local
        ln -s ../home away.local; ln -s ../home linked; ln -s ../nothing dangling.local; ln -s absent lost.local
        mkfifo pipe.local; git init -q clone.local; echo mine >taken.local";
    w.sh(&w.project, links);
    w.sh(&w.teammate, "echo theirs >taken.local; git add -f taken.local");
    w.push(&[]);
    for thread in ["cold", "warm"] {
        let workspace = w.start(thread);
        let shown = "readlink app/absolute.local folder.local; cat extra app/absolute.local taken.local; [ -L outside.local ] || cat outside.local";
        assert_eq!(w.sh(&workspace.path, shown), "../real.local\napp\ne\nin\ntheirs\nout");
        let left_out = workspace.warnings.iter().filter(|warning| warning.kind == WarningKind::FileLeftOut);
        let names: Vec<_> = left_out.map(|warning| warning.message.split_once(": ").unwrap().1).collect();
        assert_eq!(
            names,
            [
                "notes.",
                "away.local, linked.",
                "clone.local.",
                "dangling.local, pipe.local.",
                "taken.local.",
                "lost.local."
            ]
        );
        warm(&w);
    }
}

#[test]
fn a_retry_copies_a_file_that_was_missing() {
    let w = World::with(&[(".gitignore", ".env\n"), (".worktreeinclude", ".env\n")]);
    w.set("setup", "test -e .env");
    w.fails(&w.request("t"), SetupFailed);
    write(w.project.join(".env"), "KEY=1");
    assert_eq!(read(w.start("t").path.join(".env")), "KEY=1");
}

#[test]
fn a_hooks_folder_that_only_the_checkout_has_is_a_warning_unless_setup_makes_it() {
    let w = World::new();
    w.sh(&w.project, "mkdir -p .husky/_; git config core.hooksPath .husky/_");
    assert_eq!(w.start("without").warnings[0].kind, WarningKind::HooksMissing);
    w.set("setup", "mkdir -p .husky/_");
    assert_eq!(w.start("with").warnings, []);
}
