//! `kickoff settings`.

use clap::Subcommand;
use kickoff::{
    Result,
    settings::{Scope, Setting},
};

use crate::{
    invocation::Invocation,
    output::{Answer, lines},
};

#[derive(Subcommand)]
pub enum Command {
    /// Show every setting with its source
    List,
    /// Show one setting with its source
    Get { key: String },
    /// Store a value
    Set {
        key: String,
        /// Plain text, or JSON
        #[arg(allow_negative_numbers = true)]
        value: String,
        /// account, device, environment or project. Needed only if the key has several
        #[arg(long, value_parser = scope)]
        scope: Option<Scope>,
    },
    /// Remove a stored value
    Unset {
        key: String,
        /// account, device, environment or project. Needed only if the key has several
        #[arg(long, value_parser = scope)]
        scope: Option<Scope>,
    },
}

fn scope(name: &str) -> Result<Scope, &'static str> {
    serde_json::from_value(name.into()).map_err(|_| "give account, device, environment or project")
}

fn line(setting: &Setting) -> String {
    format!("{} = {}  ({})", setting.key, setting.value, setting.source)
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Answer> {
    let (kickoff, context) = (&invocation.kickoff, invocation.context());
    let change = match command {
        Command::List => {
            let settings = kickoff.settings(&context)?;
            return Answer::new(&serde_json::json!({ "settings": settings }), |_| lines(&settings, "", line));
        }
        Command::Get { key } => return Answer::new(&kickoff.setting(&key, &context)?, line),
        Command::Set { key, value, scope } => kickoff.parse_setting_change(&key, Some(&value), scope)?,
        Command::Unset { key, scope } => kickoff.parse_setting_change(&key, None, scope)?,
    };
    invocation.require_user("Changing a setting")?;
    Answer::new(&kickoff.change_setting(&change, &context)?, |written| {
        let masked = if written.masked { "Stored, but a higher scope hides it: " } else { "" };
        format!("{masked}{}", line(&written.resolved))
    })
}
