//! Send-to-ready with a draft open: `prepare` in a running host against the git commands that T3 Code runs, interleaved.
//!
//! Arguments choose cases by a part of their name. `--repository DIR` times a real repository instead. `ROUNDS` in the
//! environment asks for more rounds.

use std::{process::ExitCode, thread, time::Duration};

use kickoff::{protocol::Request, workspace::Warmed};
use kickoff_bench::{
    Targets,
    cases::{Case, Kind, chosen},
    median, milliseconds,
    repository::{Fixture, quiesce},
    table, timed,
};

/// A size, and the ratios that a send must reach if the remote has not moved and if it has.
const CASES: [(usize, Kind, [f64; 2]); 5] = [
    (200, Kind::Ssh, [4.0, 3.0]),
    (200, Kind::Https, [1.0, 1.0]),
    (12_000, Kind::Local, [10.0, 5.0]),
    (80_000, Kind::Local, [20.0, 10.0]),
    (200, Kind::Npm, [30.0, 30.0]),
];

#[derive(Clone, Copy, PartialEq)]
enum Remote {
    Unmoved,
    Moved,
}

fn main() -> ExitCode {
    table("Send to ready with a draft open (medians)", &["case", "remote", "T3's commands", "Kickoff", "ratio"]);
    let mut targets = Targets::default();
    for mut case in chosen(&CASES, [1.0, 1.0]) {
        measure(&mut case, Remote::Unmoved, &mut targets);
        measure(&mut case, Remote::Moved, &mut targets);
    }
    targets.outcome()
}

fn measure(case: &mut Case<[f64; 2]>, remote: Remote, targets: &mut Targets) {
    let (state, least) =
        if remote == Remote::Moved { ("moved", case.targets[1]) } else { ("unmoved", case.targets[0]) };
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    for round in 0..case.rounds() {
        get_ready(&mut case.fixture, remote);
        theirs.push(timed(|| case.baseline(&format!("{state}-{round}"), "0")).1);
        ours.push(send(case, remote));
    }
    let [theirs, ours] = [theirs, ours].map(median);
    let ratio = targets.ratio(theirs.as_secs_f64() / ours.as_secs_f64(), least);
    println!("| {} | {state} | {} | {} | {ratio} |", case.name, milliseconds(theirs), milliseconds(ours));
}

/// Opens a draft, waits as a typing user would, and times the send.
fn send(case: &mut Case<[f64; 2]>, remote: Remote) -> Duration {
    let (connects, fixture) = (matches!(case.kind, Kind::Ssh | Kind::Https), &mut case.fixture);
    let draft = fixture.kickoff.open_draft(&fixture.context()).expect("a draft");
    let (sent, time) = thread::scope(|scope| {
        scope.spawn(|| draft.run());
        let is_ready = || match draft.status().warmed {
            Some(Warmed::Ready { .. }) => !connects || draft.status().connected,
            warmed => warmed.is_some(),
        };
        while !is_ready() {
            thread::sleep(Duration::from_millis(20));
        }
        get_ready(fixture, remote);
        let sent = timed(|| fixture.kickoff.prepare(&Request::new(&fixture.project)));
        draft.close();
        sent
    });
    let (workspace, latest) =
        (sent.expect("a workspace"), fixture.git(&fixture.root.join("remote.git"), &["rev-parse", "HEAD"]));
    assert!(workspace.warm && workspace.sha == Some(latest), "{workspace:?}");
    time
}

fn get_ready(fixture: &mut Fixture, remote: Remote) {
    if remote == Remote::Moved {
        fixture.push();
    }
    quiesce();
}
