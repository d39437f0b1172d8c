//! Long calls at a terminal: progress, and Ctrl-C.

use std::io::{self, IsTerminal, Write};

use kickoff::{
    CancelToken, Kickoff,
    protocol::{Progress, StageStatus},
};

use crate::{invocation::Invocation, output::printable};

const CLEAR_LINE: &str = "\r\x1b[K";

/// Runs a call that a signal cancels, so that it ends its processes and cleans up.
pub fn with_progress<T>(invocation: &Invocation, call: impl FnOnce(&Kickoff) -> T) -> T {
    let token = CancelToken::default();
    let kickoff = invocation.kickoff.cancelled_by(&token);
    // Without a handler the signal kills the command, which the next call recovers from.
    let _ = ctrlc::set_handler(move || token.cancel());
    if invocation.json || !io::stderr().is_terminal() {
        return call(&kickoff);
    }
    let outcome = call(&kickoff.on_progress(show));
    let _ = write!(io::stderr(), "{CLEAR_LINE}");
    outcome
}

fn show(Progress { stage, status, percent, line }: Progress) {
    let text = match (line, status) {
        (Some(line), _) => format!("  {}\n{stage}…", printable(&line)),
        (None, StageStatus::Running) => {
            format!("{stage}… {}", percent.map_or_else(String::new, |percent| format!("{percent}%")))
        }
        (None, StageStatus::Skipped) => String::new(),
        (None, _) => format!("{stage}: {status}\n"),
    };
    let _ = write!(io::stderr(), "{CLEAR_LINE}{text}");
}

/// A span of time in its largest unit.
pub fn age(ms: i64) -> String {
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "min")];
    let (size, name) = units.into_iter().find(|(size, _)| ms >= *size).unwrap_or((1000, "s"));
    format!("{} {name}", ms / size)
}
