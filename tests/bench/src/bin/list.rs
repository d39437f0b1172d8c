//! `kickoff list --status` over 30 worktrees of a 12,000-file repository. It needs 3 GB of disk.
//!
//! With the path of worktrunk's `wt` as its argument, it compares with `wt list`, and fails if that is faster.

use std::{
    env, fs,
    path::PathBuf,
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use kickoff::protocol::Request;
use kickoff_bench::{
    Cli, Targets, median,
    repository::{Fixture, quiesce},
    run, table,
};

const THREADS: usize = 30;
const ROUNDS: usize = 9;

fn main() -> ExitCode {
    let (cli, mut fixture) = (Cli::build(), Fixture::new(12_000, &[]));
    let worktrees = start_threads(&mut fixture);
    let listed = fixture.command(&cli, &["list", "--status"]);
    let statuses: Vec<_> = listed["workspaces"].as_array().expect("a list").iter().map(|it| &it["status"]).collect();
    assert_eq!(statuses.iter().filter(|status| status["dirty"] == true).count(), THREADS / 3);
    assert_eq!(statuses.iter().filter(|status| status["ahead"] == 1).count(), THREADS / 3);

    let mut ours = cli.command(&fixture.state, &fixture.project);
    ours.args(["list", "--status"]);
    let mut wt = env::args_os().nth(1).map(Command::new);
    wt.iter_mut().for_each(|wt| _ = wt.args(["list", "--format=json"]).current_dir(&fixture.project));
    let git_status = || worktrees.iter().for_each(|path| _ = fixture.git(path, &["status", "--porcelain"]));

    quiesce();
    let mut times: [Vec<Duration>; 3] = Default::default();
    // In turns, so that a change in the machine's load reaches all alike. The first round fills the caches.
    for _ in 0..=ROUNDS {
        times[0].push(timed(|| _ = run(&mut ours)));
        times[1].push(timed(git_status));
        times[2].push(timed(|| wt.iter_mut().for_each(|wt| _ = run(wt))));
    }
    let [ours, git, theirs] = times.map(|times| median(times[1..].to_vec()));

    let mut targets = Targets::default();
    table("Status of 30 worktrees, 12,000 files each", &["Command", "Time", "Kickoff is faster by"]);
    println!("| `kickoff list --status` | {ours:.0?} | |");
    println!("| `git status` in each, in turn | {git:.0?} | {:.2}x |", git.div_duration_f64(ours));
    match wt {
        Some(_) => println!("| `wt list` | {theirs:.0?} | {} |", targets.ratio(theirs.div_duration_f64(ours), 1.0)),
        None => println!("| `wt list` | not run: give the path of `wt` as an argument | |"),
    }
    targets.outcome()
}

/// A third each of untouched, dirty and committed work, begun while the remote moved on.
fn start_threads(fixture: &mut Fixture) -> Vec<PathBuf> {
    let start = |number: usize| {
        fixture.push();
        let workspace = fixture.kickoff.prepare_named(&format!("task-{number}"), &Request::new(&fixture.project));
        let path = workspace.expect("it starts").path;
        if !number.is_multiple_of(3) {
            fs::write(path.join("work.ts"), number.to_string()).expect("it is writable");
        }
        if number % 3 == 2 {
            fixture.git(&path, &["add", "work.ts"]);
            fixture
                .git(&path, &["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "commit", "-qmWork"]);
        }
        path
    };
    (0..THREADS).map(start).collect()
}

fn timed(run: impl FnOnce()) -> Duration {
    let started = Instant::now();
    run();
    started.elapsed()
}
