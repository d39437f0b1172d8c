//! Send-to-ready: the whole `kickoff new` process against the git commands that T3 Code runs, interleaved.
//!
//! Arguments choose cases by a part of their name. `--repository DIR` times a real repository instead. `ROUNDS` in the
//! environment asks for more rounds.

use std::{
    fs,
    path::Path,
    process::{Command, ExitCode},
    time::Duration,
};

use kickoff_bench::{
    Cli, Targets,
    cases::{Case, Kind, chosen},
    median, milliseconds,
    repository::{Fixture, quiesce},
    run, table, timed,
};
use serde_json::json;

/// A size, and the ratios that a warm and a cold start must reach.
const CASES: [(usize, Kind, [f64; 2]); 6] = [
    (50, Kind::Local, [1.0, 0.95]),
    (2_000, Kind::Local, [1.0, 0.95]),
    (12_000, Kind::Local, [5.0, 0.95]),
    (80_000, Kind::Local, [10.0, 0.95]),
    (12_000, Kind::Ssh, [1.4, 1.25]),
    (12_000, Kind::Npm, [30.0, 0.95]),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Parallel,
    Serial,
    Cold,
    Warm,
    Fetch,
    Warming,
}

fn main() -> ExitCode {
    let cli = Cli::build();
    table(
        "Send to ready (medians)",
        &[
            "case",
            "git, parallel",
            "git, serial",
            "bare fetch",
            "warm",
            "cold",
            "warm ratio",
            "cold ratio",
            "warming",
            "spare",
            "memory",
        ],
    );
    let mut targets = Targets::default();
    chosen(&CASES, [1.0, 0.95]).for_each(|case| measure(&cli, case, &mut targets));
    targets.outcome()
}

fn measure(cli: &Cli, mut case: Case<[f64; 2]>, targets: &mut Targets) {
    let mut times = std::collections::BTreeMap::<Way, Vec<Duration>>::new();
    let mut spare_mb = 0;
    for round in 0..case.rounds() {
        let mut ways = [Way::Parallel, Way::Cold, Way::Serial, Way::Warm, Way::Fetch];
        ways.rotate_left(round % 5);
        for way in ways {
            let id = format!("r{round}-{}", way as u8);
            if way == Way::Warm {
                quiesce();
                let (spare, time) = timed(|| case.fixture.command(cli, &["warm"]));
                times.entry(Way::Warming).or_default().push(time);
                spare_mb = disk_mb(spare["path"].as_str().expect("a spare"));
            }
            case.fixture.push();
            quiesce();
            let ((), time) = timed(|| match way {
                Way::Parallel => case.baseline(&id, "0"),
                Way::Serial => case.baseline(&id, "1"),
                Way::Fetch => case.fetch(),
                _ => assert_eq!(case.fixture.command(cli, &["new", "--thread", &id])["warm"], way == Way::Warm),
            });
            times.entry(way).or_default().push(time);
        }
    }
    let [parallel, serial, cold, warm, fetch, warming] = Vec::from_iter(times.into_values().map(median))[..] else {
        unreachable!()
    };
    let ratios = [warm, cold].map(|ours| parallel.min(serial).as_secs_f64() / ours.as_secs_f64());
    let [warm_ratio, cold_ratio] = [0, 1].map(|at| targets.ratio(ratios[at], case.targets[at]));
    let [parallel, serial, fetch, warm, cold, warming] =
        [parallel, serial, fetch, warm, cold, warming].map(milliseconds);
    let memory = peak_mb(cli, &mut case.fixture);
    let name = case.name;
    println!(
        "| {name} | {parallel} | {serial} | {fetch} | {warm} | {cold} | {warm_ratio} | {cold_ratio} | {warming} | {spare_mb} MB | {memory} MB |"
    );
}

fn disk_mb(path: &str) -> u64 {
    let output = run(Command::new("du").args(["-sm", path]));
    String::from_utf8_lossy(&output).split_whitespace().next().and_then(|size| size.parse().ok()).expect("a size")
}

/// The peak resident memory of the `kickoff` process itself in a warm start, as a last setup step reads it.
fn peak_mb(cli: &Cli, fixture: &mut Fixture) -> u64 {
    let mut steps = fixture
        .kickoff
        .setting("setup", &fixture.context())
        .expect("the setting")
        .value
        .as_array()
        .cloned()
        .unwrap_or_default();
    steps.push(json!({"name": "peak", "command": "awk '/VmHWM/ { print $2 }' /proc/$PPID/status >peak"}));
    fixture.set("setup", steps.into());
    fixture.command(cli, &["warm"]);
    fixture.push();
    let workspace = fixture.command(cli, &["new"]);
    let peak = fs::read_to_string(Path::new(workspace["path"].as_str().expect("a path")).join("peak"))
        .expect("the step's file");
    peak.trim().parse::<u64>().expect("kilobytes").div_ceil(1024)
}
