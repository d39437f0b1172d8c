//! Removal against `git worktree remove`, the list against worktrunk's, and every other workspace operation at a
//! usual size and at ten times that.
//!
//! An argument of `removal`, `status`, `branches`, `overlap` or `breadth` runs that part alone.

mod cleanup;

use std::{
    cell::RefCell,
    fs,
    path::Path,
    process::{ExitCode, Stdio},
    thread,
    time::{Duration, Instant},
};

use kickoff::{
    protocol::{Request, Strategy},
    settings::{Scope, SettingChange},
    tools::Caller,
    workspace::TurnOutcome,
};
use kickoff_bench::{
    Cli, Targets, median,
    repository::{Fixture, quiesce},
    row, table, time, time_with,
};
use serde_json::json;

fn main() -> ExitCode {
    let (cli, mut targets) = (Cli::build(), Targets::default());
    let wanted = |part: &str| std::env::args().nth(1).is_none_or(|argument| argument == part);
    if wanted("removal") {
        cleanup::removal(&cli, &mut targets);
    }
    if wanted("status") {
        cleanup::status(&cli, &mut targets);
    }
    if wanted("branches") {
        cleanup::branches(&mut targets);
    }
    if wanted("overlap") {
        overlap(&cli);
    }
    if wanted("breadth") {
        breadth(&cli, &mut targets);
    }
    targets.outcome()
}

/// A send that arrives a tenth of a second into warming, against one with nothing else running.
fn overlap(cli: &Cli) {
    let mut fixture = Fixture::new(12_000, &[]);
    let (mut alone, mut during) = (Vec::new(), Vec::new());
    for round in 0..14 {
        fixture.push();
        quiesce();
        let warming = (round % 2 == 1).then(|| {
            cli.command(&fixture.state, &fixture.project).arg("warm").stdout(Stdio::null()).spawn().expect("it starts")
        });
        thread::sleep(Duration::from_millis(100));
        let began = Instant::now();
        let warm = fixture.command(cli, &["new"])["warm"] == true;
        if warming.is_some() { &mut during } else { &mut alone }.push(began.elapsed());
        if warming.is_some_and(|mut warming| warming.wait().expect("it ends").success()) && !warm {
            fixture.command(cli, &["new"]);
        }
    }
    table("A send during warming, 12,000 files", &["", "cold, alone", "during warming"]);
    row("kickoff new", &[median(alone), median(during)]);
}

/// A repository with `scale` times 100 workspaces, 5,000 refs and 2,000 ignored files.
fn crowded(scale: usize) -> Fixture {
    let fixture = Fixture::new(20, &[(".worktreeinclude", ".env\n"), ("t3.json", "{}")]);
    let sha = fixture.git(&fixture.project, &["rev-parse", "HEAD"]);
    for index in 0..100 * scale {
        fixture
            .kickoff
            .prepare(&Request::new(&fixture.project).thread(index.to_string()).strategy(from("HEAD")))
            .expect("a workspace");
    }
    let refs =
        (0..5_000 * scale).map(|index| format!("{sha} refs/{}/n{index}\n", ["remotes/origin", "tags"][index % 2]));
    add_packed_refs(&fixture, refs);
    fs::write(fixture.project.join(".env"), "KEY=1").expect("a file");
    ignored_files(&fixture.project, scale);
    quiesce();
    fixture
}

/// Adds lines of `packed-refs`.
fn add_packed_refs(fixture: &Fixture, refs: impl Iterator<Item = String>) {
    fixture.git(&fixture.project, &["tag", "unsorted"]);
    fixture.git(&fixture.project, &["pack-refs", "--all"]);
    let packed = fixture.project.join(".git/packed-refs");
    let known = fs::read_to_string(&packed).expect("packed refs");
    fs::write(&packed, known.lines().skip(1).map(|line| format!("{line}\n")).chain(refs).collect::<String>())
        .expect("more refs");
    // Has git sort the file and say so, as it does itself.
    fixture.git(&fixture.project, &["update-ref", "-d", "refs/tags/unsorted"]);
}

fn ignored_files(checkout: &Path, scale: usize) {
    for index in 0..2_000 * scale {
        let folder = checkout.join(format!("logs.log/{}", index / 20));
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join(index.to_string()), checkout.as_os_str().as_encoded_bytes()))
            .expect("a file");
    }
}

fn from(base: &str) -> Strategy {
    Strategy::WorktreeFromRef { base: base.to_owned(), start_from_origin: false }
}

type Times = Vec<(&'static str, Duration, Option<Duration>)>;

fn operations(cli: &Cli, scale: usize) -> Times {
    let fixture = RefCell::new(crowded(scale));
    let (kickoff, context, request) = {
        let fixture = fixture.borrow();
        (fixture.kickoff.clone(), fixture.context(), Request::new(&fixture.project))
    };
    let command = |args: &[&str]| Some(time(|| fixture.borrow().command(cli, args)));
    let push = || fixture.borrow_mut().push();
    let filled = || {
        let workspace = kickoff.prepare(&request.clone().strategy(from("HEAD"))).expect("a workspace");
        ignored_files(&workspace.path, scale);
        workspace.thread_id
    };
    let caller: Caller = serde_json::from_value(json!({"threadId": "1"})).expect("a caller");
    let change = SettingChange::set("branchPrefix", "b/", Scope::Project);
    let named = request.clone().branch("named");
    vec![
        ("plan", time(|| kickoff.plan(&request).expect("a plan")), command(&["plan"])),
        (
            "plan, naming the branch",
            time(|| kickoff.plan(&named).expect("a plan")),
            command(&["plan", "--branch", "named"]),
        ),
        ("list", time(|| kickoff.list(false).expect("a list")), command(&["list"])),
        ("settings", time(|| kickoff.settings(&context).expect("settings")), command(&["settings", "list"])),
        (
            "change a setting",
            time(|| kickoff.change_setting(&change, &context).expect("a write")),
            command(&["settings", "set", "branchPrefix", "\"b/\"", "--scope", "project"]),
        ),
        (
            "review t3.json",
            time(|| kickoff.review_project_file(&context).expect("a review")),
            command(&["approve", "--show"]),
        ),
        (
            "inspect the connection",
            time(|| kickoff.inspect_connection(&context).expect("a report")),
            command(&["doctor"]),
        ),
        ("resume", time(|| kickoff.resume("1", None, &context).expect("a workspace")), command(&["resume", "1"])),
        ("hold and release it", time(|| kickoff.hold("1", &context).expect("a hold").release()), None),
        ("follow", time(|| kickoff.follow("2", &request.project).expect("a workspace")), None),
        (
            "archive_thread tool",
            time(|| assert!(!kickoff.call_tool("archive_thread", json!({}), &caller).is_error)),
            None,
        ),
        ("report a message", time(|| kickoff.report_message("1").expect("requests")), None),
        (
            "report a turn's end",
            time(|| kickoff.report_turn_end("1", TurnOutcome::Completed, &context).expect("requests")),
            None,
        ),
        ("release", time(|| kickoff.release("3").expect("requests")), command(&["release", "3"])),
        ("gc preview", time(|| kickoff.preview_gc(&context).expect("a report")), command(&["gc"])),
        ("recover", time(|| kickoff.recover().expect("a report")), command(&["recover"])),
        (
            "git fetch, for comparison",
            time_with(push, |()| {
                fixture.borrow().git(&request.project, &["fetch", "-q", "--no-tags", "origin", "main"])
            }),
            None,
        ),
        (
            "prepare",
            time_with(push, |()| kickoff.prepare(&request).expect("a workspace")),
            Some(time_with(push, |()| fixture.borrow().command(cli, &["new"]))),
        ),
        (
            "prepare from a commit id",
            time(|| kickoff.prepare(&request.clone().strategy(from("origin/main~1"))).expect("a workspace")),
            None,
        ),
        ("warm, with a spare", time(|| kickoff.warm(&context)), command(&["warm"])),
        (
            "remove, saving ignored files",
            time_with(filled, |thread| kickoff.remove(&thread, &context).expect("a removal")),
            Some(time_with(filled, |thread| fixture.borrow().command(cli, &["remove", &thread]))),
        ),
    ]
}

fn breadth(cli: &Cli, targets: &mut Targets) {
    let (usual, large) = (operations(cli, 1), operations(cli, 10));
    table(
        "100 workspaces, 5,000 refs and 2,000 ignored files, and ten times that",
        &["operation", "Rust", "Rust, 10x", "command", "command, 10x"],
    );
    for ((name, rust, command), (_, rust_large, command_large)) in usual.iter().zip(&large) {
        row(
            name,
            &[Some(*rust), Some(*rust_large), *command, *command_large].into_iter().flatten().collect::<Vec<_>>(),
        );
    }
    table("Limits, through the command", &["", "time", "limit", ""]);
    let of = |wanted: &str| {
        large.iter().find(|(name, ..)| *name == wanted).and_then(|(.., command)| *command).expect("a time")
    };
    targets.check("plan with 50,000 refs", of("plan"), Duration::from_millis(10));
    targets.check("list 1,000 workspaces", of("list"), Duration::from_millis(100));
}
