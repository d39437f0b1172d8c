//! `kickoff settings`.

use clap::Subcommand;
use kickoff::{
    Error, Json, Result,
    settings::{Scope, Setting, SettingChange},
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
        /// The value as JSON, so a string has its own quotes: '"me/"'
        #[arg(value_name = "JSON", allow_negative_numbers = true)]
        value: String,
        /// account, device, environment or project
        #[arg(long, value_parser = scope)]
        scope: Scope,
    },
    /// Remove a stored value
    Unset {
        key: String,
        /// account, device, environment or project
        #[arg(long, value_parser = scope)]
        scope: Scope,
    },
}

fn scope(name: &str) -> serde_json::Result<Scope> {
    serde_json::from_value(name.into())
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
        Command::Set { key, value, scope } => {
            let value: Json = serde_json::from_str(&value).map_err(|cause| {
                Error::invalid(format!("The value is not JSON: {cause}. A string needs its own quotes: '\"text\"'."))
            })?;
            SettingChange::set(key, value, scope)
        }
        Command::Unset { key, scope } => SettingChange::unset(key, scope),
    };
    invocation.require_user("Changing a setting")?;
    Answer::new(&kickoff.change_setting(&change, &context)?, |written| {
        let masked = if written.masked { "Stored, but a higher scope hides it: " } else { "" };
        format!("{masked}{}", line(&written.resolved))
    })
}
