//! One fetch, which simultaneous starts may share.
//!
//! A few exchanges for one ref run side by side. Further starts sign a list, and each exchange answers those who had
//! signed before it began. So nobody gets an answer older than their call, with no clock involved, and a burst of
//! starts does not look like an attack to the server.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::{project::path_id, site::Site};
use crate::{
    Kickoff, Result,
    error::At,
    git::{Fetched, Sha},
    stamp,
    state::entries,
    store::{Lock, create_private_dir},
};

const SLOTS: usize = 3;
/// Behind exchanges that have stalled, a start goes ahead by itself after this long.
const PATIENCE: Duration = Duration::from_secs(3);

pub(super) struct Exchange<'a> {
    pub fetched: Fetched,
    site: &'a Site<'a>,
    remote: String,
    is_default: bool,
    /// The tracking ref's commit before the exchange.
    before: Option<Sha>,
    /// Absent if another start fetched.
    landing: Option<String>,
    /// Tells gc that the landing ref is in use.
    _fetching: Lock,
}

enum Turn {
    Answered(Fetched),
    Fetch(Option<Lock>),
}

impl<'a> Exchange<'a> {
    pub fn run(
        site: &'a Site<'a>,
        remote: &str,
        wanted: &str,
        before: Option<Sha>,
        on_percent: &mut dyn FnMut(u32),
    ) -> Result<Self> {
        let repo = site.repo()?;
        let fetching = Lock::shared(&site.kickoff.fetching_lock(&repo.common_dir))?;
        let queue =
            site.kickoff.own_path("exchanges").join(path_id([&repo.common_dir, remote.as_ref(), wanted.as_ref()]));
        let (fetched, landing) = match wait_for_turn(site, &queue)? {
            Turn::Answered(fetched) => (fetched, None),
            Turn::Fetch(_slot) => {
                let waiting = entries(&queue.join("waiting"))?;
                let landing = site.kickoff.landing_prefix() + &stamp::random_hex(8);
                let fetched = match wanted {
                    "HEAD" => site.git.fetch_default(repo, remote, &landing, on_percent),
                    _ => site.git.fetch(repo, remote, wanted, &landing, on_percent),
                };
                let fetched = fetched.inspect_err(|_| {
                    let landed = repo.target_of(&landing).map(|_| landing.as_str());
                    site.git.uncancellable().settle_fetch(repo, landed, None);
                })?;
                waiting.iter().for_each(|signature| answer(signature, &fetched));
                (fetched, Some(landing))
            }
        };
        Ok(Self {
            fetched,
            site,
            remote: remote.to_owned(),
            is_default: wanted == "HEAD",
            before,
            landing,
            _fetching: fetching,
        })
    }

    /// Remembers what was learned, best effort: the default branch's name, and its tracking ref.
    pub fn settle(self) {
        let Ok(repo) = self.site.repo() else { return };
        let Fetched { sha, branch } = &self.fetched;
        let tracking = branch.as_ref().map(|branch| repo.tracking_ref(&self.remote, branch)).filter(|name| {
            // A fetch that began later may have ended sooner. A ref that has not moved follows a force push.
            let overtaken = |now: Sha| {
                Some(&now) != self.before.as_ref()
                    && self.before.is_some()
                    && repo.reaches(&[now], sha).unwrap_or(false)
            };
            repo.commit_of(name).is_none_or(|now| now != *sha && !overtaken(now))
        });
        self.site.git.uncancellable().settle_fetch(
            repo,
            self.landing.as_deref(),
            tracking.as_deref().map(|name| (name, sha)),
        );
        if let Some(branch) = branch.as_ref().filter(|_| self.is_default) {
            let _ = self.site.hear_default(&self.remote, branch);
        }
    }
}

fn wait_for_turn(site: &Site, queue: &Path) -> Result<Turn> {
    let free_slot =
        || (0..SLOTS).find_map(|slot| Lock::try_exclusive(&queue.join(format!("{slot}.lock"))).transpose()).transpose();
    if let Some(slot) = free_slot()? {
        return Ok(Turn::Fetch(Some(slot)));
    }
    create_private_dir(&queue.join("waiting"))?;
    let signature = tempfile::NamedTempFile::new_in(queue.join("waiting")).at(queue)?;
    let started = Instant::now();
    site.kickoff.control.cancel.poll(|| {
        // Half an answer is not JSON yet.
        if let Some(fetched) = fs::read(&signature).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(Some(Turn::Answered(fetched)));
        }
        let slot = free_slot()?;
        Ok((slot.is_some() || started.elapsed() > PATIENCE).then_some(Turn::Fetch(slot)))
    })
}

fn answer(signature: &Path, fetched: &Fetched) {
    // Appending never recreates the file of one who has left. Two answers are not JSON, and their reader fetches.
    let Ok(mut file) = fs::OpenOptions::new().append(true).open(signature) else { return };
    if let (Ok(0), Ok(bytes)) = (file.metadata().map(|file| file.len()), serde_json::to_vec(fetched)) {
        let _ = std::io::Write::write_all(&mut file, &bytes);
    }
}

impl Kickoff {
    /// Where this state directory's fetches land. Another's are not its to clear.
    pub(super) fn landing_prefix(&self) -> String {
        format!("refs/kickoff/fetch/{:.8}-", path_id([&self.state_dir]))
    }

    pub(super) fn fetching_lock(&self, repository: &Path) -> PathBuf {
        self.lock_path("fetching", &path_id([repository]))
    }
}
