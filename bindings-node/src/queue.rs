//! The progress and the answer of a running call, until the event loop takes them. Memory is bounded.

use std::collections::VecDeque;

use kickoff::protocol::Progress;

/// Output that JavaScript has not taken is dropped, oldest first, past this size.
const MAX_BYTES: usize = 8 << 20;
/// JavaScript takes this much in one turn of its loop.
const BATCH_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct ProgressQueue {
    events: VecDeque<Progress>,
    bytes: usize,
    /// Stage events that are older than `events`. They are never dropped. There are a few hundred at most.
    stages: Vec<Progress>,
    /// The last line that was dropped, and the number of dropped lines.
    dropped: Option<(Progress, u64)>,
    outcome: Option<String>,
    /// Whether JavaScript will look again without being woken.
    awake: bool,
}

fn size(event: &Progress) -> usize {
    size_of::<Progress>() + event.line.as_ref().map_or(0, String::len)
}

impl ProgressQueue {
    /// Answers whether JavaScript has to be woken.
    pub fn report(&mut self, event: Progress) -> bool {
        self.bytes += size(&event);
        self.events.push_back(event);
        while self.bytes > MAX_BYTES
            && let Some(oldest) = self.pop()
        {
            match oldest.line {
                Some(_) => self.dropped = Some((oldest, self.dropped.as_ref().map_or(1, |(_, count)| count + 1))),
                None => self.stages.push(oldest),
            }
        }
        self.wake()
    }

    /// Answers whether JavaScript has to be woken.
    pub fn finish(&mut self, outcome: String) -> bool {
        self.outcome = Some(outcome);
        self.wake()
    }

    /// The next events. Unless there are none, JavaScript has to look again.
    pub fn take_events(&mut self) -> Vec<Progress> {
        let mut batch = std::mem::take(&mut self.stages);
        if let Some((mut last, count)) = self.dropped.take() {
            last.line = Some(format!("[{count} lines left out]"));
            batch.push(last);
        }
        let floor = self.bytes.saturating_sub(BATCH_BYTES);
        while self.bytes > floor
            && let Some(event) = self.pop()
        {
            batch.push(event);
        }
        self.awake = !batch.is_empty();
        batch
    }

    /// The outcome, once the call has ended and its last event has been taken.
    pub fn take_outcome(&mut self) -> Option<String> {
        self.outcome.take_if(|_| self.events.is_empty())
    }

    fn pop(&mut self) -> Option<Progress> {
        self.events.pop_front().inspect(|event| self.bytes -= size(event))
    }

    fn wake(&mut self) -> bool {
        !std::mem::replace(&mut self.awake, true)
    }
}
