//! What every subcommand shares: the global options, and who is calling.

use std::{
    env,
    io::{self, IsTerminal},
    path::PathBuf,
};

use clap::{Args, ValueHint};
use kickoff::{Error, ErrorCode, Kickoff, Options, Result, settings::Context, workspace::WorkspaceSummary};

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct GlobalOptions {
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// Where Kickoff keeps its files [default: $KICKOFF_STATE_DIR, $T3CODE_STATE_DIR, or the platform's data directory]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub state_dir: Option<PathBuf>,
    /// The project's folder [default: the current directory]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub project: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Invocation {
    pub kickoff: Kickoff,
    pub state_dir: PathBuf,
    pub project: PathBuf,
    pub json: bool,
    /// The thread whose agent is calling, if any.
    pub own_thread: Option<String>,
}

/// The command changes its folder, and so do the programs that it starts.
fn absolute(path: PathBuf) -> PathBuf {
    std::path::absolute(&path).unwrap_or(path)
}

pub fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl Invocation {
    pub fn open(GlobalOptions { json, state_dir, project }: GlobalOptions) -> Result<Self> {
        let state_dir = state_dir
            .or_else(|| variable("KICKOFF_STATE_DIR"))
            .or_else(|| variable("T3CODE_STATE_DIR"))
            .or_else(|| dirs::data_local_dir().map(|data| data.join("kickoff")))
            .map(absolute)
            .ok_or_else(|| Error::invalid("There is no data directory here. Pass --state-dir."))?;
        Ok(Self {
            kickoff: Kickoff::open_with(Options {
                state_dir: state_dir.clone(),
                home: variable("T3CODE_HOME"),
                keys: None,
            })?,
            state_dir,
            project: absolute(project.unwrap_or_else(|| ".".into())),
            json,
            own_thread: env::var("T3CODE_THREAD_ID").ok().filter(|id| !id.is_empty()),
        })
    }

    pub fn context(&self) -> Context {
        Context::project(&self.project)
    }

    /// A thread's id as given, where `self` stands for the caller's own.
    pub fn own_or(&self, id: String) -> Result<String> {
        if id != "self" {
            return Ok(id);
        }
        self.own_thread.clone().ok_or_else(|| Error::invalid("`self` stands for T3CODE_THREAD_ID, which is not set."))
    }

    /// The workspace that a `THREAD` argument stands for.
    pub fn find(&self, thread: &str) -> Result<WorkspaceSummary> {
        let thread = self.own_or(thread.to_owned())?;
        let found = self.kickoff.find_workspace(&thread, &self.context());
        found.map_err(|error| error.with_thread(format!("{thread:.1024}")))
    }

    pub fn thread_id(&self, thread: &str) -> Result<String> {
        Ok(self.find(thread)?.thread_id)
    }

    /// The same call about another project folder.
    pub fn in_folder(&self, project: PathBuf) -> Self {
        Self { project: absolute(project), ..self.clone() }
    }

    /// Whether a person is there to answer a question.
    pub fn can_ask(&self) -> bool {
        !self.json && io::stdin().is_terminal() && io::stderr().is_terminal()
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
