//! Times as people read them.

use std::time::Duration;

/// A span of time in its largest unit.
pub fn age(ms: i64) -> String {
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "min")];
    let (size, name) = units.into_iter().find(|(size, _)| ms >= *size).unwrap_or((1000, "s"));
    format!("{} {name}", ms / size)
}

/// How long something took.
pub fn elapsed(time: Duration) -> String {
    match time.as_secs() {
        0..60 => format!("{:.1} s", time.as_secs_f32()),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}
