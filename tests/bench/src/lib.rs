//! What the benchmarks share: timing, tables, and the built command.
//!
//! Run one with `cargo run --release -p kickoff-bench --bin AREA`.

pub mod cases;
pub mod link;
pub mod repository;

use std::{
    env,
    hint::black_box,
    path::{Path, PathBuf},
    process::{Command, ExitCode, Stdio},
    time::{Duration, Instant},
};

/// The median time of `run`, over at least five runs and about a third of a second.
pub fn time<R>(mut run: impl FnMut() -> R) -> Duration {
    time_with(|| (), |()| run())
}

/// [`time`], with an input for each run whose making is not timed.
pub fn time_with<I, R>(mut input: impl FnMut() -> I, mut run: impl FnMut(I) -> R) -> Duration {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < 5 || (began.elapsed() < Duration::from_millis(300) && times.len() < 10_000) {
        let input = black_box(input());
        let start = Instant::now();
        let result = black_box(run(input));
        times.push(start.elapsed());
        drop(result);
    }
    median(times)
}

/// The result of one run, and its time.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let began = Instant::now();
    (work(), began.elapsed())
}

/// A time as the tables spell it.
pub fn milliseconds(time: Duration) -> String {
    format!("{:.0} ms", time.as_secs_f64() * 1e3)
}

/// The middle one.
pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Prints the head of a Markdown table.
pub fn table(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

/// Prints a row of times.
pub fn row(name: &str, times: &[Duration]) {
    println!("| {name} |{}", times.iter().map(|time| format!(" {time:.1?} |")).collect::<String>());
}

/// Times that have a limit. A miss fails the run.
#[derive(Default)]
pub struct Targets {
    missed: bool,
}

impl Targets {
    /// Prints a row with the time, its limit and the verdict.
    pub fn check(&mut self, name: &str, time: Duration, limit: Duration) {
        self.missed |= time > limit;
        println!("| {name} | {time:.1?} | {limit:?} | {} |", if time > limit { "MISSED" } else { "met" });
    }

    /// Spells a ratio, and marks it if it is under `least`.
    pub fn ratio(&mut self, ratio: f64, least: f64) -> String {
        self.missed |= ratio < least;
        format!("{ratio:.2}x{}", if ratio < least { " MISSED" } else { "" })
    }

    /// What the benchmark exits with.
    pub fn outcome(&self) -> ExitCode {
        if self.missed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// The release build of the `kickoff` command.
pub struct Cli(PathBuf);

impl Cli {
    /// Builds it from this checkout.
    pub fn build() -> Self {
        let this = env::current_exe().expect("the benchmark has a path");
        assert!(this.parent().is_some_and(|folder| folder.ends_with("release")), "Run benchmarks with --release.");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "-q", "--release", "-p", "t3-kickoff", "-p", "kickoff-bench", "--bin", "kickoff"]);
        assert!(cargo.current_dir(env!("CARGO_MANIFEST_DIR")).status().expect("cargo runs").success());
        Self(this.with_file_name("kickoff"))
    }

    /// The command as the user runs it in `folder`, with `--json`.
    pub fn command(&self, state_dir: &Path, folder: &Path) -> Command {
        let mut command = self.for_people(state_dir, folder);
        command.arg("--json");
        command
    }

    /// The command without `--json`, which leaves its upkeep to a detached child.
    pub fn for_people(&self, state_dir: &Path, folder: &Path) -> Command {
        let mut command = Command::new(&self.0);
        command.arg("--state-dir").arg(state_dir).current_dir(folder).env_remove("T3CODE_THREAD_ID");
        command
    }
}

/// Runs a command that must succeed, and answers with what it printed.
pub fn run(command: &mut Command) -> Vec<u8> {
    let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output().expect("the command starts");
    assert!(output.status.success(), "{command:?}: {:.500}", String::from_utf8_lossy(&output.stdout));
    output.stdout
}
