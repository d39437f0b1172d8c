//! Why a remote cannot be reached.

use std::time::Instant;

use crate::{
    Error, Kickoff, Result,
    git::Transport,
    project::{ProjectContext, remote_name},
    settings::Context,
    text::redact,
    wire::{apply, record, tagged},
};

/// How git reaches the project's remote, and whether it can.
#[apply(record!)]
pub struct Connection {
    /// The version of the git in use.
    pub git_version: String,
    /// The remote's name.
    pub remote: String,
    /// Its URL, without credentials.
    pub url: String,
    /// How it is reached.
    pub transport: Transport,
    /// The credential helpers that git has, by name, if any.
    pub credential_helper: Option<String>,
    /// What came of asking the remote for its default branch.
    pub probe: Probe,
    /// How long the probe took.
    pub elapsed_ms: i64,
}

/// What came of asking a remote for its default branch.
#[apply(tagged!)]
pub enum Probe {
    /// It answered.
    Reached {
        /// The branch that it names.
        default_branch: String,
        /// That branch's commit.
        sha: String,
    },
    /// It did not, or it names none.
    Failed {
        /// What a preparation would fail with.
        error: Error,
    },
}

impl Kickoff {
    /// Reports the project's remote, transport and credential helper, and probes the remote. It fetches nothing.
    #[tracing::instrument(skip_all)]
    pub fn inspect_connection(&self, context: &Context) -> Result<Connection> {
        let project = ProjectContext::of(self, context)?;
        let (repo, config, remote) = (project.repo()?, project.git_config()?, remote_name(&project)?);
        let url = project.git.remote_url(repo, &remote)?;
        let started = Instant::now();
        let probe = match project.git.ask_default(repo, &remote) {
            Ok((sha, default_branch)) => Probe::Reached { default_branch, sha: sha.to_string() },
            Err(error) => Probe::Failed { error },
        };
        self.control.cancel.check()?;
        Ok(Connection {
            git_version: config.version().to_owned(),
            transport: Transport::of(&url),
            url: redact(&url).into_owned(),
            credential_helper: Some(config.credential_helpers().join(", ")).filter(|names| !names.is_empty()),
            elapsed_ms: started.elapsed().as_millis() as i64,
            remote,
            probe,
        })
    }
}
