//! Whether Kickoff may connect to a remote before Send. It must not make a hardware key blink for nothing.

use std::{fs, path::PathBuf, time::Duration};

use super::ProjectContext;
use crate::{Error, ErrorCode, files::path_id, git::Transport, store::create_private_dir};

/// An ssh connection that takes this long has probably waited for a person.
const SLOW_ANSWER: Duration = Duration::from_secs(2);
const REFUSED: &str = "refused";
const SLOW: &str = "slow";

/// The `fetchAhead` setting, and the pause for one remote of one repository. The pause is a file that names its cause.
pub(crate) struct FetchAhead<'a> {
    project: &'a ProjectContext<'a>,
    remote: &'a str,
    pause: PathBuf,
}

impl<'a> FetchAhead<'a> {
    pub fn new(project: &'a ProjectContext<'a>, remote: &'a str) -> Self {
        let repository = project.location.repository_key();
        let pause = project.kickoff.own_path("paused-remotes").join(path_id([repository, remote.as_ref()]));
        Self { project, remote, pause }
    }

    pub fn is_allowed(&self) -> bool {
        self.project.settings.fetch_ahead && !self.pause.exists()
    }

    /// What the plan says while there is a pause.
    pub fn pause_message(&self) -> Option<String> {
        let cause = fs::read_to_string(&self.pause).ok().filter(|_| self.project.settings.fetch_ahead)?;
        let cause = if cause == REFUSED { "authentication failed" } else { "its ssh key took seconds to answer" };
        Some(format!(
            "Kickoff has stopped connecting to `{}` ahead of Send, because {cause}. It will again after a send that \
             connects quickly.",
            self.remote
        ))
    }

    /// Reports a connection: how long the server took to give its first answer, or why it gave none. During a pause
    /// only sends connect, so only a send can end it.
    pub fn note(&self, outcome: Result<Duration, &Error>) {
        let cause = match outcome {
            Ok(wait) if wait < SLOW_ANSWER => return drop(fs::remove_file(&self.pause)),
            Err(error) if error.code == ErrorCode::AuthenticationFailed => REFUSED,
            Err(error) if error.code != ErrorCode::TimedOut => return,
            _ if self.uses_ssh() => SLOW,
            _ => return,
        };
        // A pause that cannot be stored is no reason to fail a send.
        let _ = create_private_dir(&self.pause.with_file_name("")).map(|()| fs::write(&self.pause, cause));
    }

    fn uses_ssh(&self) -> bool {
        let url = self.project.repo().and_then(|repo| self.project.git.remote_url(repo, self.remote));
        url.is_ok_and(|url| Transport::of(&url) == Transport::Ssh)
    }
}
