//! What every subcommand shares: the global options, and who is calling.

use std::{
    env,
    io::{self, IsTerminal},
    path::PathBuf,
};

use kickoff::{Error, ErrorCode, Kickoff, Options, Result, settings::Context};

pub struct Invocation {
    pub kickoff: Kickoff,
    pub project: PathBuf,
    pub json: bool,
    /// The thread whose agent is calling, if any.
    pub own_thread: Option<String>,
}

pub fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl Invocation {
    pub fn open(json: bool, state_dir: Option<PathBuf>, project: Option<PathBuf>) -> Result<Self> {
        let state_dir = state_dir
            .or_else(|| variable("KICKOFF_STATE_DIR"))
            .or_else(|| variable("T3CODE_STATE_DIR"))
            .or_else(|| dirs::data_local_dir().map(|data| data.join("kickoff")))
            .ok_or_else(|| Error::invalid("There is no data directory here. Pass --state-dir."))?;
        Ok(Self {
            kickoff: Kickoff::open_with(Options { state_dir, home: variable("T3CODE_HOME"), keys: None })?,
            project: project.unwrap_or_else(|| ".".into()),
            json,
            own_thread: env::var("T3CODE_THREAD_ID").ok().filter(|id| !id.is_empty()),
        })
    }

    pub fn context(&self) -> Context {
        Context::project(&self.project)
    }

    /// A thread's id as given, where `self` stands for the caller's own.
    pub fn thread(&self, id: String) -> Result<String> {
        if id != "self" {
            return Ok(id);
        }
        self.own_thread.clone().ok_or_else(|| Error::invalid("`self` stands for T3CODE_THREAD_ID, which is not set."))
    }

    /// Refuses `decision` to an agent's shell, which has a thread id and no terminal.
    pub fn require_user(&self, decision: &str) -> Result<()> {
        if self.own_thread.is_none() || io::stdin().is_terminal() {
            return Ok(());
        }
        let message = format!("{decision} is the user's decision. Ask them to run this command in their own terminal.");
        Err(Error::new(ErrorCode::UserOnly, message))
    }
}
