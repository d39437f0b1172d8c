//! The one connection that waits for a repository's next fetch.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use super::{Backoff, lock};
use crate::git::{Connection, Handshake};

/// The pauses before connecting again, after a connection was lost.
const RECONNECT_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(120)];
/// The bounds of [`Waiting::patience`].
const PATIENCE: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(1)];

pub(crate) struct Waiting {
    pub connection: Connection,
    pub remote: String,
    /// [`Git::connection_conditions`](crate::git::Git::connection_conditions) when it was opened.
    pub conditions: String,
    pub opened: Instant,
    /// How long the handshake may take.
    pub silence_limit: Duration,
    /// How long the handshake took, once it is done.
    pub handshake: Option<Duration>,
}

/// Where a draft leaves its connection, and a fetch finds it.
pub(crate) struct ConnectionSlot {
    state: Mutex<State>,
    /// The draft that holds this lock opens, watches and ends the connections.
    pub keeper: Mutex<()>,
}

struct State {
    waiting: Option<Waiting>,
    is_lent: bool,
    /// Ending their processes takes milliseconds, which a send should not spend.
    spent: Vec<Waiting>,
    backoff: Backoff,
    /// How long the server took over the last question.
    last_answer: Option<Duration>,
    /// The name of the remote, if that is a path on this machine.
    local_remote: Option<String>,
    /// A draft has tried to connect, and that handshake is over.
    has_tried: bool,
}

/// The connection, while one fetch has it. It is spent afterwards.
pub(crate) struct LentConnection<'a> {
    slot: &'a ConnectionSlot,
    waiting: Option<Waiting>,
    /// How long an answer may take before the connection is suspected of having been dropped on the way.
    pub patience: Duration,
    /// The borrower sets this if the server answered.
    pub answered_in: Option<Duration>,
}

impl Default for ConnectionSlot {
    fn default() -> Self {
        let backoff = Backoff::new(RECONNECT_PAUSES[0], RECONNECT_PAUSES[1]);
        let state = State {
            waiting: None,
            is_lent: false,
            spent: Vec::new(),
            backoff,
            last_answer: None,
            local_remote: None,
            has_tried: false,
        };
        Self { state: Mutex::new(state), keeper: Mutex::default() }
    }
}

impl ConnectionSlot {
    /// Takes the connection to `remote`, if one is waiting.
    pub fn lend(&self, remote: &str) -> Option<LentConnection<'_>> {
        let mut state = lock(&self.state);
        let waiting = state.waiting.take_if(|waiting| waiting.remote == remote)?;
        state.is_lent = true;
        // About three round trips. ssh's handshake takes ten or more.
        let patience = match (waiting.handshake, state.last_answer) {
            (Some(_), Some(answer)) => answer * 3,
            (Some(handshake), None) => handshake / 3,
            (None, _) => PATIENCE[1],
        };
        let patience = patience.clamp(PATIENCE[0], PATIENCE[1]);
        Some(LentConnection { slot: self, waiting: Some(waiting), patience, answered_in: None })
    }

    /// Whether there is no connection, and it is time for the next one.
    pub fn wants_connection(&self) -> bool {
        let state = lock(&self.state);
        state.waiting.is_none() && !state.is_lent && state.backoff.is_due(Instant::now())
    }

    pub fn put(&self, waiting: Waiting) {
        lock(&self.state).waiting = Some(waiting);
    }

    /// Reads what the server has sent to the waiting connection, without blocking.
    pub fn poll(&self) -> Option<(Handshake, Polled)> {
        let mut state = lock(&self.state);
        let waiting = state.waiting.as_mut()?;
        let polled = Polled {
            age: waiting.opened.elapsed(),
            was_ready: waiting.handshake.is_some(),
            silence_limit: waiting.silence_limit,
            conditions: waiting.conditions.clone(),
        };
        let handshake = waiting.connection.handshake(Duration::ZERO);
        if matches!(handshake, Handshake::Done) {
            waiting.handshake.get_or_insert(polled.age);
        }
        Some((handshake, polled))
    }

    /// How long the server took over the last question.
    pub fn last_answer(&self) -> Option<Duration> {
        lock(&self.state).last_answer
    }

    pub fn is_ready(&self) -> bool {
        lock(&self.state).waiting.as_ref().is_some_and(|waiting| waiting.handshake.is_some())
    }

    /// Whether the waiting connection, if any, was opened under these conditions.
    pub fn agrees_with(&self, conditions: &str) -> bool {
        lock(&self.state).waiting.as_ref().is_none_or(|waiting| waiting.conditions == conditions)
    }

    /// Ends the waiting connection, which has done nothing wrong.
    pub fn discard(&self) {
        let waiting = lock(&self.state).waiting.take();
        drop(waiting);
    }

    /// Ends the waiting connection, and puts the next one off.
    pub fn discard_and_back_off(&self) {
        lock(&self.state).backoff.failed(Instant::now());
        self.discard();
    }

    pub fn end_spent(&self) {
        let spent = std::mem::take(&mut lock(&self.state).spent);
        drop(spent);
    }

    pub fn is_local(&self, remote: &str) -> bool {
        lock(&self.state).local_remote.as_deref() == Some(remote)
    }

    pub fn set_local(&self, remote: Option<&str>) {
        lock(&self.state).local_remote = remote.map(str::to_owned);
    }

    pub fn has_tried(&self) -> bool {
        lock(&self.state).has_tried
    }

    pub fn set_tried(&self) {
        lock(&self.state).has_tried = true;
    }
}

/// What [`ConnectionSlot::poll`] found before it read.
pub(crate) struct Polled {
    pub age: Duration,
    pub was_ready: bool,
    pub silence_limit: Duration,
    pub conditions: String,
}

impl LentConnection<'_> {
    pub fn waiting(&mut self) -> &mut Waiting {
        self.waiting.as_mut().expect("it is taken only on drop")
    }
}

impl Drop for LentConnection<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.slot.state);
        let was_ready = self.waiting.as_ref().is_some_and(|waiting| waiting.handshake.is_some());
        state.spent.extend(self.waiting.take());
        state.is_lent = false;
        match self.answered_in {
            Some(answer) => {
                state.last_answer = Some(answer).filter(|_| was_ready).or(state.last_answer);
                state.backoff.succeeded(Instant::now(), Duration::ZERO);
            }
            None => state.backoff.failed(Instant::now()),
        }
    }
}
