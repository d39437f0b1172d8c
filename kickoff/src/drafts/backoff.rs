//! When to try something again.

use std::time::{Duration, Instant};

/// The first try is due at once. The pause before the next one doubles with each failure in a row.
pub(crate) struct Backoff {
    shortest: Duration,
    longest: Duration,
    /// What the next failure costs.
    pause: Duration,
    due: Option<Instant>,
}

impl Backoff {
    pub fn new(shortest: Duration, longest: Duration) -> Self {
        Self { shortest, longest, pause: shortest, due: None }
    }

    pub fn is_due(&self, now: Instant) -> bool {
        self.due.is_none_or(|due| due <= now)
    }

    /// Forgets the failures. The next try is due after `pause`.
    pub fn succeeded(&mut self, now: Instant, pause: Duration) {
        (self.due, self.pause) = (Some(now + pause), self.shortest);
    }

    pub fn failed(&mut self, now: Instant) {
        (self.due, self.pause) = (Some(now + self.pause), (self.pause * 2).min(self.longest));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_limit_and_a_success_forgets_them() {
        let (start, second) = (Instant::now(), Duration::from_secs(1));
        let mut backoff = Backoff::new(second, 8 * second);
        let mut tries = Vec::new();
        for at in 0..45 {
            let now = start + at * second;
            if backoff.is_due(now) {
                tries.push(at);
                if at == 31 { backoff.succeeded(now, 5 * second) } else { backoff.failed(now) }
            }
        }
        assert_eq!(tries, [0, 1, 3, 7, 15, 23, 31, 36, 37, 39, 43]);
    }
}
