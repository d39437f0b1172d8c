//! Long calls: Ctrl-C cancels them, and a terminal shows their stage and time.

use std::{
    env,
    io::{self, IsTerminal, Write},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use kickoff::{
    CancelToken, Kickoff,
    protocol::{Progress, Stage, StageStatus},
};

use crate::{
    invocation::Invocation,
    output::printable,
    signals::{self, OnSignal},
    time::elapsed,
};

const CLEAR_LINE: &str = "\r\x1b[K";
const REDRAW: Duration = Duration::from_millis(100);

/// `activity` is shown while no stage is running.
pub fn with_progress<T>(invocation: &Invocation, activity: &str, call: impl FnOnce(&Kickoff) -> T) -> T {
    let token = CancelToken::default();
    let kickoff = invocation.kickoff.cancelled_by(&token);
    signals::during(OnSignal::Cancel(token), || {
        if invocation.json || !io::stderr().is_terminal() || env::var_os("TERM").is_some_and(|name| name == "dumb") {
            return call(&kickoff);
        }
        let (sender, reports) = mpsc::channel();
        // Dropping the handle closes the channel, which ends the drawing thread.
        thread::scope(|scope| {
            scope.spawn(move || draw(activity, &reports));
            call(&kickoff.on_progress(move |progress| drop(sender.send(progress))))
        })
    })
}

struct RunningStage {
    stage: Stage,
    since: Instant,
    percent: Option<u32>,
}

/// Keeps one line up to date, below the finished stages and setup's output.
fn draw(activity: &str, reports: &Receiver<Progress>) {
    let (started, mut running) = (Instant::now(), Vec::new());
    loop {
        let finished = match reports.recv_timeout(REDRAW) {
            Ok(progress) => note(progress, &mut running),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => break,
        };
        let status = match running.first() {
            Some(RunningStage { stage, since, percent }) => {
                let percent = percent.map_or_else(String::new, |percent| format!("{percent}%, "));
                format!("{}… {percent}{}", label(*stage), elapsed(since.elapsed()))
            }
            None => format!("{activity}… {}", elapsed(started.elapsed())),
        };
        let _ = io::stderr().write_all(format!("{CLEAR_LINE}{}{status}", finished.unwrap_or_default()).as_bytes());
    }
    let _ = write!(io::stderr(), "{CLEAR_LINE}");
}

/// Answers with a line that stays on the screen, if the report has one.
fn note(Progress { stage, status, percent, line, .. }: Progress, running: &mut Vec<RunningStage>) -> Option<String> {
    if let Some(line) = line {
        return Some(format!("  {}\n", printable(&line)));
    }
    let since = running.iter().position(|it| it.stage == stage).map(|index| running.remove(index).since);
    let outcome = match status {
        StageStatus::Running => {
            running.insert(0, RunningStage { stage, since: since.unwrap_or_else(Instant::now), percent });
            return None;
        }
        StageStatus::Done => "done in",
        StageStatus::Failed => "failed after",
        _ => return None,
    };
    Some(format!("{}: {outcome} {}\n", label(stage), elapsed(since?.elapsed())))
}

fn label(stage: Stage) -> String {
    match stage {
        Stage::SetupScript => "setup".to_owned(),
        other => other.to_string(),
    }
}
