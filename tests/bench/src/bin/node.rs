//! The npm package: `prepare` against the same call in this process, interleaved, and then `node/calls.mjs`.
//!
//! It needs `npm ci && npm run build` in `bindings-node`, and `node` on the path.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, ExitCode, Stdio},
    time::{Duration, Instant},
};

use kickoff::{protocol::Request, settings::Context};
use kickoff_bench::{
    median,
    repository::{Fixture, quiesce},
    table,
};
use serde_json::json;

const ROUNDS: usize = 51;

fn node(script: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(format!("{}/node/{script}", env!("CARGO_MANIFEST_DIR")));
    command
}

/// Prints a row, and answers whether Node is within 5% or 2 ms.
fn compare(files: usize, warm: bool) -> bool {
    let fixture = Fixture::new(files, &[]);
    let mut host = node("prepare.mjs");
    let mut host = host.arg(&fixture.state).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("node starts");
    let mut answers = BufReader::new(host.stdout.take().expect("a pipe")).lines();
    let (mut rust, mut node) = (Vec::new(), Vec::new());
    for turn in 0..2 * ROUNDS {
        let id = format!("t{turn}");
        let request = Request::new(&fixture.project).thread(&id);
        if warm {
            fixture.kickoff.warm(&fixture.context());
        }
        quiesce();
        // Rust, Node, Node, Rust: neither always follows the other.
        let was_warm = if matches!(turn % 4, 0 | 3) {
            let start = Instant::now();
            let workspace = fixture.kickoff.prepare(&request).expect("a workspace");
            rust.push(start.elapsed());
            workspace.warm
        } else {
            writeln!(host.stdin.as_ref().expect("a pipe"), "{}", json!(request)).expect("node listens");
            let answer = answers.next().expect("node answers").expect("a line");
            let (ms, was_warm): (f64, bool) = serde_json::from_str(&answer).expect("a time");
            node.push(Duration::from_secs_f64(ms / 1e3));
            was_warm
        };
        assert_eq!(was_warm, warm);
        fixture.kickoff.remove(&id, &Context::default()).expect("a clean workspace");
    }
    assert!(host.wait().expect("node ends").success());

    // On a busy machine, these say more than the medians do.
    let [least_rust, least_node] = [&rust, &node].map(|times| times.iter().copied().min().unwrap_or_default());
    let (rust, node) = (median(rust), median(node));
    let met = node <= rust.mul_f64(1.05).max(rust + Duration::from_millis(2));
    let (start, ratio) = (if warm { "warm" } else { "cold" }, node.div_duration_f64(rust));
    let verdict = if met { "met" } else { "MISSED" };
    println!(
        "| {files} files, {start} | {rust:.1?} | {node:.1?} | {ratio:.3} | {verdict} | {least_rust:.1?} | {least_node:.1?} |"
    );
    met
}

fn main() -> ExitCode {
    table(
        "prepare (medians)",
        &["case", "Rust", "Node, with onProgress", "ratio", "within 5% or 2 ms", "fastest Rust", "fastest Node"],
    );
    let verdicts = [(200, false), (200, true), (2_000, false), (2_000, true)].map(|(files, warm)| compare(files, warm));
    let calls = node("calls.mjs").status().expect("node starts");
    if calls.success() && !verdicts.contains(&false) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
