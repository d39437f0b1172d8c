//! One fetch, which simultaneous starts may share.
//!
//! A few fetches of one ref run side by side, so that a burst of starts does not look like an attack to the server.
//! Extra callers queue. A fetch's result is shared only with callers that were queued before it started, so it is never
//! older than their call, and no clock is involved.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use super::{FetchAhead, ProjectContext, remember_default_branch};
use crate::{
    Kickoff, Result,
    error::At,
    files::path_id,
    git::{Fetched, Git, Sha},
    locks::LockName,
    stamp,
    state::entries,
    store::{Lock, create_private_dir},
};

const SLOTS: usize = 3;
/// Behind fetches that have stalled, a start goes ahead by itself after this long.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

pub(crate) struct SharedFetch<'a> {
    pub fetched: Fetched,
    project: &'a ProjectContext<'a>,
    remote: String,
    is_default: bool,
    /// The tracking ref's commit before the fetch.
    before: Option<Sha>,
    /// The ref that the commit was fetched into. Absent if another start fetched it, or nothing had to be fetched.
    private_ref: Option<String>,
    /// Tells gc that the private ref is in use.
    _fetching: Lock,
}

enum QueueOutcome {
    Answered(Fetched),
    Fetch(Option<Lock>),
}

impl<'a> SharedFetch<'a> {
    pub fn run(
        project: &'a ProjectContext<'a>,
        remote: &str,
        wanted: &str,
        before: Option<Sha>,
        on_percent: &mut dyn FnMut(u32),
    ) -> Result<Self> {
        let repo = project.repo()?;
        let fetching = Lock::shared(&LockName::Fetching(&repo.common_dir).path(project.kickoff))?;
        let queue =
            project.kickoff.own_path("exchanges").join(path_id([&repo.common_dir, remote.as_ref(), wanted.as_ref()]));
        let (fetched, private_ref) = match wait_for_turn(project, &queue)? {
            QueueOutcome::Answered(fetched) => (fetched, None),
            QueueOutcome::Fetch(_slot) => {
                let waiting = entries(&queue.join("waiting"))?;
                let private_ref = fetch_ref_prefix(project.kickoff) + &stamp::random_hex(8);
                let fetched = fetch(project, remote, wanted, &private_ref, on_percent);
                let written = repo.target_of(&private_ref).map(|_| private_ref);
                let fetched = fetched
                    .inspect_err(|_| project.git.uncancellable().finish_fetch(repo, written.as_deref(), None))?;
                waiting.iter().for_each(|ticket| answer(ticket, &fetched));
                (fetched, written)
            }
        };
        Ok(Self {
            fetched,
            project,
            remote: remote.to_owned(),
            is_default: wanted == "HEAD",
            before,
            private_ref,
            _fetching: fetching,
        })
    }

    /// Remembers what was learned, best effort: the default branch's name, and its tracking ref.
    pub fn finish(self) {
        let Ok(repo) = self.project.repo() else { return };
        let Fetched { sha, branch, .. } = &self.fetched;
        let tracking = branch.as_ref().map(|branch| repo.tracking_ref(&self.remote, branch)).filter(|name| {
            // A fetch that began later may have ended sooner. A ref that has not moved follows a force push.
            let overtaken = |now: Sha| {
                Some(&now) != self.before.as_ref()
                    && self.before.is_some()
                    && repo.reaches(&[now], sha).unwrap_or(false)
            };
            repo.commit_of(name).is_none_or(|now| now != *sha && !overtaken(now))
        });
        self.project.git.uncancellable().finish_fetch(
            repo,
            self.private_ref.as_deref(),
            tracking.as_deref().map(|name| (name, sha)),
        );
        if let Some(branch) = branch.as_ref().filter(|_| self.is_default) {
            let _ = remember_default_branch(self.project, &self.remote, branch);
        }
    }
}

/// Asks the remote, over an open draft's connection if one is waiting.
fn fetch(
    project: &ProjectContext,
    remote: &str,
    wanted: &str,
    private_ref: &str,
    on_percent: &mut dyn FnMut(u32),
) -> Result<Fetched> {
    let repo = project.repo()?;
    let ordinary = |git: &Git, on_percent: &mut dyn FnMut(u32)| {
        let fetched = match wanted {
            "HEAD" => git.fetch_default(repo, remote, private_ref, on_percent),
            _ => git.fetch(repo, remote, wanted, private_ref, on_percent),
        };
        FetchAhead::new(project, remote).note(fetched.as_ref().map(|fetched| fetched.timing.signing_in()));
        fetched
    };
    #[cfg(unix)]
    return super::waiting_fetch::fetch(project, remote, wanted, private_ref, on_percent, &ordinary);
    #[cfg(not(unix))]
    return ordinary(&project.git, on_percent);
}

fn wait_for_turn(project: &ProjectContext, queue: &Path) -> Result<QueueOutcome> {
    let free_slot =
        || (0..SLOTS).find_map(|slot| Lock::try_exclusive(&queue.join(format!("{slot}.lock"))).transpose()).transpose();
    if let Some(slot) = free_slot()? {
        return Ok(QueueOutcome::Fetch(Some(slot)));
    }
    create_private_dir(&queue.join("waiting"))?;
    let ticket = tempfile::NamedTempFile::new_in(queue.join("waiting")).at(queue)?;
    let started = Instant::now();
    project.kickoff.control.cancel.poll(|| {
        // Half an answer is not JSON yet.
        if let Some(fetched) = fs::read(&ticket).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(Some(QueueOutcome::Answered(fetched)));
        }
        let slot = free_slot()?;
        Ok((slot.is_some() || started.elapsed() > LONGEST_WAIT).then_some(QueueOutcome::Fetch(slot)))
    })
}

fn answer(ticket: &Path, fetched: &Fetched) {
    // Appending never recreates the ticket of a caller that has left. A caller that gets two answers cannot parse them,
    // and fetches by itself.
    let Ok(mut file) = fs::OpenOptions::new().append(true).open(ticket) else { return };
    if let (Ok(0), Ok(bytes)) = (file.metadata().map(|file| file.len()), serde_json::to_vec(fetched)) {
        let _ = std::io::Write::write_all(&mut file, &bytes);
    }
}

/// How the refs begin that this state directory fetches into. It must not clear those of another state directory.
pub(crate) fn fetch_ref_prefix(kickoff: &Kickoff) -> String {
    format!("refs/kickoff/fetch/{:.8}-", path_id([&kickoff.state_dir]))
}
