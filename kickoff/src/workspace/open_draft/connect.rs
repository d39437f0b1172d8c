//! Keeping one connection to the repository's remote open, politely.

use std::time::{Duration, Instant};

use super::worker::{TICK, Worker};
use crate::{
    Result,
    drafts::{ConnectionSlot, Waiting, try_lock},
    git::{Answer, Handshake, Timing, Transport},
    project::{FetchAhead, ProjectContext, remote_name},
    trust::resolve_strategy,
};

/// The tick during a handshake, whose end is timed.
const HANDSHAKE_TICK: Duration = Duration::from_millis(5);
/// Nearly as long as one that [`FetchAhead`] blames on the key.
const LONG_HANDSHAKE: Duration = Duration::from_millis(1500);
/// Routers forget a quiet connection, so one that no fetch has used by then is replaced.
const LONGEST_WAIT: Duration = Duration::from_secs(90);
/// How often git's config is read again. A fetch checks it for itself, so this only saves that fetch time.
const CONFIG_INTERVAL: Duration = Duration::from_secs(5);

/// Runs until the draft is closed. Of a repository's drafts one does the work, and another goes on when that one closes.
pub(super) fn keep_connection(worker: &Worker) {
    let slot = &worker.repository.connection;
    let _turn = loop {
        match try_lock(&slot.keeper) {
            Some(turn) => break turn,
            None if worker.draft.sleep(TICK) => {}
            None => return,
        }
    };
    let mut keeper = Keeper { worker, slot, checked: None, unsupported: None };
    let mut pause = Duration::ZERO;
    while worker.draft.sleep(pause) {
        pause = keeper.step().unwrap_or_else(|error| {
            tracing::debug!(%error, "could not connect ahead");
            slot.discard_and_back_off();
            TICK
        });
        if pause != HANDSHAKE_TICK {
            slot.set_tried();
        }
    }
    slot.discard();
    slot.end_spent();
}

struct Keeper<'a> {
    worker: &'a Worker<'a>,
    slot: &'a ConnectionSlot,
    /// When git's config was last read.
    checked: Option<Instant>,
    /// The conditions under which a connection cannot wait: the transport or the protocol rules it out.
    unsupported: Option<String>,
}

impl Keeper<'_> {
    /// Does what is due, and answers with how long to sleep.
    fn step(&mut self) -> Result<Duration> {
        match self.slot.poll() {
            Some((Handshake::Pending, waiting)) if waiting.age < waiting.silence_limit => return Ok(HANDSHAKE_TICK),
            Some((Handshake::Done, waiting)) if waiting.was_ready && waiting.age > LONGEST_WAIT => self.slot.discard(),
            Some((Handshake::Done, waiting)) if waiting.was_ready => {}
            Some((Handshake::Done, waiting)) => {
                let round_trip = self.slot.last_answer().or_else(|| self.time_a_question(waiting.age));
                self.note(Ok(
                    Timing { handshake: waiting.age, round_trip: round_trip.unwrap_or_default() }.signing_in()
                ))?;
            }
            Some((Handshake::Unsupported, waiting)) => {
                self.unsupported = Some(waiting.conditions);
                self.slot.discard();
                self.note(Ok(waiting.age))?;
            }
            Some((Handshake::Closed(error), waiting)) if !waiting.was_ready => {
                self.slot.discard_and_back_off();
                self.note(Err(&error))?;
            }
            Some((Handshake::Pending | Handshake::Closed(_), _)) => self.slot.discard_and_back_off(),
            None => {}
        }
        if self.worker.repository.has_just_sent() {
            return Ok(TICK);
        }
        self.slot.end_spent();
        let project = self.worker.project()?;
        let Some(remote) = self.remote_to_connect(&project)? else {
            self.slot.discard();
            return Ok(TICK);
        };
        let wants_connection = self.unsupported.is_none() && self.slot.wants_connection();
        if !wants_connection && self.checked.is_some_and(|checked| checked.elapsed() < CONFIG_INTERVAL) {
            return Ok(TICK);
        }
        self.checked = Some(Instant::now());
        self.connect(&project, remote)
    }

    /// `None` if no connection should be open now.
    fn remote_to_connect(&self, project: &ProjectContext) -> Result<Option<String>> {
        if self.worker.is_idle(project) || !resolve_strategy(project, None)?.0.is_isolated() {
            return Ok(None);
        }
        Ok(remote_name(project).ok().filter(|remote| FetchAhead::new(project, remote).is_allowed()))
    }

    /// Replaces a connection whose conditions have changed, and opens one if there is none.
    fn connect(&mut self, project: &ProjectContext, remote: String) -> Result<Duration> {
        let (repo, config) = (project.repo()?, project.git_config()?);
        let conditions = project.git.connection_conditions(config, &remote);
        if !self.slot.agrees_with(&conditions) {
            self.slot.discard();
        }
        self.unsupported.take_if(|unsupported| *unsupported != conditions);
        if self.unsupported.is_some() || !self.slot.wants_connection() {
            return Ok(TICK);
        }
        let transport = Transport::of(&project.git.remote_url(repo, &remote)?);
        self.slot.set_local(Some(remote.as_str()).filter(|_| transport == Transport::Local));
        let Some(connection) = project.git.connect(repo, config, &remote, transport)? else {
            self.unsupported = Some(conditions);
            return Ok(TICK);
        };
        let silence_limit = project.git.network_silence;
        self.slot.put(Waiting {
            connection,
            remote,
            conditions,
            opened: Instant::now(),
            silence_limit,
            handshake: None,
        });
        Ok(HANDSHAKE_TICK)
    }

    /// After a long handshake, spends the connection on finding out whether the link was slow, or the key.
    fn time_a_question(&self, handshake: Duration) -> Option<Duration> {
        let remote = self.worker.project().and_then(|project| remote_name(&project)).ok();
        let mut lent = self.slot.lend(&remote.filter(|_| handshake > LONG_HANDSHAKE)?)?;
        let asked = Instant::now();
        while matches!(lent.waiting().connection.ask("HEAD", HANDSHAKE_TICK), Answer::Pending) {
            if asked.elapsed() > handshake || !self.worker.draft.sleep(Duration::ZERO) {
                return None;
            }
        }
        lent.answered_in = Some(asked.elapsed());
        lent.answered_in
    }

    /// Reports how a handshake went, so that a refused or slow key stops all connecting ahead.
    fn note(&self, outcome: Result<Duration, &crate::Error>) -> Result<()> {
        let project = self.worker.project()?;
        FetchAhead::new(&project, &remote_name(&project)?).note(outcome);
        Ok(())
    }
}
