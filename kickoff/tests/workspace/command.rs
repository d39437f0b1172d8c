//! The command's words, wire formats and guards.

mod finishing;
mod hook;
mod questions;
mod run;
mod shells;
mod terminal;

use std::process::Command;

use serde_json::json;

use crate::world::*;

fn has_upkeep_running(w: &World) -> bool {
    w.sh(&w.root, "ps -Awwo args").contains(&format!("--state-dir {} --project", w.state.display()))
}

/// What a person sees, with all that differs from run to run replaced.
fn screen(w: &World, command: &mut Command) -> String {
    let output = command.output().unwrap();
    until(|| !has_upkeep_running(w));
    let mut text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    text = text.replace(w.root.to_str().unwrap(), "ROOT").replace(env!("CARGO_BIN_EXE_kickoff"), "kickoff");
    for (pattern, with) in [
        (r"\b\d{13}\b", "0"),
        (r#""ageMs":\d+"#, r#""ageMs":0"#),
        (r#""KICKOFF_PORT":"\d+""#, r#""KICKOFF_PORT":"PORT""#),
        (r"\b([0-9a-f]{40}|[0-9a-f]{10})\b", "SHA"),
        (r"\b[0-9a-f]{32}\b", "TOKEN"),
        (r"\b[0-9a-f]{8}\b", "ID"),
        (r" +(\d+ min \d+ s|\d+ min|[\d.]+ s)\b", " AGE"),
        (r"ten from \d+", "ten from PORT"),
        ("AGE +", "AGE  "),
        (r#""git":"[^"]*""#, r#""git":"…""#),
    ] {
        text = regex_lite::Regex::new(pattern).unwrap().replace_all(&text, with).into_owned();
    }
    text
}

fn transcript(w: &World, commands: &[&str]) -> String {
    let run = |line: &&str| {
        format!("$ kickoff {line}\n{}\n", screen(w, &mut w.command(&line.split(' ').collect::<Vec<_>>())))
    };
    commands.iter().map(run).collect()
}

#[test]
fn a_threads_life_reads_well() {
    let w = World::with(&[("t3.json", &crate::approval::project_file("echo \u{1b}[2J >notes"))]);
    let commands = ["plan", "new --thread t", "approve", "warm", "plan", "new --thread t", "new --thread t"];
    let started = transcript(&w, &commands);
    write(w.start("t").path.join("notes"), "mine");
    let commands = ["list", "remove t", "archive t", "gc", "remove t --force", "resume t"];
    insta::assert_snapshot!(started + &transcript(&w, &commands));
}

#[test]
fn the_wire_formats_stay_as_they_are() {
    let w = World::new();
    let online = transcript(
        &w,
        &["--json plan", "new --thread t --json", "--json list", "--json settings get branchPrefix", "--json remove t"],
    );
    w.go_offline();
    insta::assert_snapshot!(online + &transcript(&w, &["--json new --thread u"]));
}

#[test]
fn each_printed_choice_is_a_command_that_works() {
    let w = World::new();
    w.go_offline();
    for (choice, expected) in [(0, "RemoteUnreachable"), (1, "Probe:"), (2, "last known"), (3, "Not isolated")] {
        let failure = w.command(&["new", "--project", "../project/."]).output().unwrap();
        let text = String::from_utf8(failure.stderr).unwrap();
        let command = text.lines().filter_map(|line| line.strip_prefix("  $ ")).nth(choice).unwrap();
        assert!(w.sh(&w.project, &format!("{command} 2>&1 || true")).contains(expected), "{command}");
    }
}

#[test]
fn an_agents_shell_cannot_make_the_users_decisions() {
    let w = World::new();
    w.start("t");
    let as_agent = |line: &str| {
        answer(
            w.command(&line.split(' ').collect::<Vec<_>>()).arg("--json").env("T3CODE_THREAD_ID", "t").spawn().unwrap(),
        )
    };
    for line in [
        "approve",
        "new --thread x --confirm y",
        "resume self --confirm y",
        "remove self --force",
        "settings set spareCount 2 --scope project",
        "settings unset env --scope environment",
        "delete-salvage self",
        "recover",
    ] {
        assert_eq!(as_agent(line)["error"]["code"], "UserOnly", "{line}");
    }
    let request = as_agent("archive self --after-turn");
    assert_eq!((&request["threadId"], &request["status"]), (&json!("t"), &json!("pending")));
    assert_eq!(w.json(&["release", "self"])["error"]["code"], "InvalidInput");
    assert_eq!(w.json(&["new", "--checkout", "--base", "x"])["error"]["code"], "InvalidInput");
}

#[test]
fn the_state_directory_and_the_worktrees_follow_the_variables() {
    let w = World::new();
    let path = |variables: Files| {
        let mut command = w.program(env!("CARGO_BIN_EXE_kickoff"), &w.project);
        command.args(["new", "--json"]).envs(variables.iter().map(|(name, folder)| (name, w.root.join(folder))));
        let workspace = answer(command.stdout(std::process::Stdio::piped()).spawn().unwrap());
        std::path::Path::new(workspace["path"].as_str().unwrap())
            .parent()
            .unwrap()
            .strip_prefix(&w.root)
            .unwrap()
            .display()
            .to_string()
    };
    assert_eq!(path(&[("T3CODE_STATE_DIR", "t3")]), "t3/worktrees");
    assert_eq!(path(&[("T3CODE_STATE_DIR", "t3"), ("KICKOFF_STATE_DIR", "own")]), "own/worktrees");
    assert_eq!(path(&[("T3CODE_STATE_DIR", "t3"), ("T3CODE_HOME", "t3-home")]), "t3-home/worktrees");
    assert!(path(&[]).starts_with("home/"));
    assert_eq!(w.sh(&w.root, "ls t3"), "t3x-kickoff\nworktrees");
}

#[test]
fn only_a_failure_has_an_error_key() {
    let w = World::new();
    w.start("t");
    for (flag, status) in [("--after-turn", "pending"), ("--remove-worktree", "completed")] {
        let answer = w.json(&["archive", "t", flag]);
        assert_eq!((answer["status"].as_str(), answer.get("error")), (Some(status), None));
    }
}
