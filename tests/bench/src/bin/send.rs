//! Send-to-ready: the whole `kickoff new` process against the git commands that T3 Code runs, interleaved.
//!
//! Arguments choose cases by a part of their name. `--repository DIR` times a real repository instead.

use std::{
    fs,
    path::Path,
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use kickoff_bench::{
    Cli, Targets,
    link::Link,
    median,
    repository::{Fixture, quiesce},
    run, table,
};
use serde_json::json;

const NPM_CI: &str = "npm ci --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel=error";
const PACKAGE: &str = r#"{"private": true, "devDependencies": {"eslint": "9", "express": "5", "jest": "29", "lodash": "4", "react": "19", "react-dom": "19", "typescript": "5", "webpack": "5"}}"#;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Local,
    Link,
    Npm,
}

/// A name, a size, and the ratios that a warm and a cold start must reach.
const CASES: [(&str, usize, Kind, [f64; 2]); 6] = [
    ("50 files, local", 50, Kind::Local, [1.0, 0.95]),
    ("2,000 files, local", 2_000, Kind::Local, [1.0, 0.95]),
    ("12,000 files, local", 12_000, Kind::Local, [5.0, 0.95]),
    ("80,000 files, local", 80_000, Kind::Local, [10.0, 0.95]),
    ("12,000 files, ssh at 60 ms", 12_000, Kind::Link, [1.4, 1.25]),
    ("12,000 files, npm ci", 12_000, Kind::Npm, [30.0, 0.95]),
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
    let (cli, arguments) = (Cli::build(), Vec::from_iter(std::env::args().skip(1)));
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
    match &arguments[..] {
        [flag, folder] if flag == "--repository" => {
            let fixture = Fixture::copy_of(&fs::canonicalize(folder).expect("a folder"));
            measure(
                &cli,
                &format!("{} real files, local", fixture.files()),
                fixture,
                Kind::Local,
                [1.0, 0.95],
                &mut targets,
            );
        }
        _ => {
            let chosen = CASES
                .iter()
                .filter(|(name, ..)| arguments.is_empty() || arguments.iter().any(|part| name.contains(part)));
            chosen.for_each(|&(name, files, kind, least)| {
                measure(&cli, name, fixture(files, kind), kind, least, &mut targets)
            });
        }
    }
    targets.outcome()
}

fn fixture(files: usize, kind: Kind) -> Fixture {
    if kind != Kind::Npm {
        let mut fixture = Fixture::new(files, &[]);
        if kind == Kind::Link {
            fixture.use_link(Link::ssh(&fixture.root, Duration::from_millis(60)));
        }
        return fixture;
    }
    let scratch = tempfile::tempdir().expect("a temporary folder");
    fs::write(scratch.path().join("package.json"), PACKAGE).expect("package.json");
    run(Command::new("sh").args(["-c", &NPM_CI.replace(" ci ", " install ")]).current_dir(&scratch));
    let lock = fs::read_to_string(scratch.path().join("package-lock.json")).expect("a lock file");
    let fixture = Fixture::new(files, &[("package.json", PACKAGE), ("package-lock.json", &lock)]);
    fixture.set("setup", json!([{"name": "install", "command": NPM_CI, "warmInputs": ["package.json", "*lock*"]}]));
    fixture
}

fn measure(cli: &Cli, name: &str, mut fixture: Fixture, kind: Kind, least: [f64; 2], targets: &mut Targets) {
    let mut times = std::collections::BTreeMap::<Way, Vec<Duration>>::new();
    let (mut spare_mb, rounds) = (
        0,
        match fixture.files() {
            50_000.. => 5,
            _ if kind == Kind::Npm => 5,
            5_000.. => 10,
            _ => 20,
        },
    );
    for round in 0..rounds {
        let mut ways = [Way::Parallel, Way::Cold, Way::Serial, Way::Warm, Way::Fetch];
        ways.rotate_left(round % 5);
        for way in ways {
            let id = format!("r{round}-{}", way as u8);
            if way == Way::Warm {
                quiesce();
                let (spare, time) = timed(|| fixture.command(cli, &["warm"]));
                times.entry(Way::Warming).or_default().push(time);
                spare_mb = disk_mb(spare["path"].as_str().expect("a spare"));
            }
            fixture.push();
            quiesce();
            let ((), time) = timed(|| match way {
                Way::Parallel => baseline(&fixture, &id, "0", kind),
                Way::Serial => baseline(&fixture, &id, "1", kind),
                Way::Fetch => fetch(&fixture),
                _ => assert_eq!(fixture.command(cli, &["new", "--thread", &id])["warm"], way == Way::Warm),
            });
            times.entry(way).or_default().push(time);
        }
    }
    let [parallel, serial, cold, warm, fetch, warming] = Vec::from_iter(times.into_values().map(median))[..] else {
        unreachable!()
    };
    let ratios = [warm, cold].map(|ours| parallel.min(serial).as_secs_f64() / ours.as_secs_f64());
    let [warm_ratio, cold_ratio] = [0, 1].map(|at| targets.ratio(ratios[at], least[at]));
    let ms = |time: Duration| format!("{:.0} ms", time.as_secs_f64() * 1e3);
    let [parallel, serial, fetch, warm, cold, warming] = [parallel, serial, fetch, warm, cold, warming].map(ms);
    let memory = peak_mb(cli, &mut fixture);
    println!(
        "| {name} | {parallel} | {serial} | {fetch} | {warm} | {cold} | {warm_ratio} | {cold_ratio} | {warming} | {spare_mb} MB | {memory} MB |"
    );
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let began = Instant::now();
    (work(), began.elapsed())
}

fn fetch(fixture: &Fixture) {
    fixture.git(
        &fixture.project,
        &["fetch", "--quiet", "--no-tags", "--", "origin", "+refs/heads/main:refs/remotes/origin/main"],
    );
}

fn baseline(fixture: &Fixture, branch: &str, workers: &str, kind: Kind) {
    let (project, path) = (&fixture.project, fixture.root.join("baseline").join(branch));
    fetch(fixture);
    let sha = fixture.git(project, &["rev-parse", "refs/remotes/origin/main"]);
    fixture.git(project, &["branch", "--no-track", branch, &sha]);
    let workers = format!("checkout.workers={workers}");
    fixture
        .git(project, &["-c", &workers, "worktree", "add", "--quiet", path.to_str().expect("a Unicode path"), branch]);
    fixture.git(&path, &["submodule", "update", "--init", "--recursive"]);
    if kind == Kind::Npm {
        run(Command::new("sh").args(["-c", NPM_CI]).current_dir(&path));
    }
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
