//! The least that an environment does for a phone: one call, with JSON on stdin and on stdout.
//!
//! ```sh
//! echo '{"project":"."}' | cargo run -p kickoff-examples --example environment -- STATE_DIR plan
//! ```
//!
//! A real host puts the same calls behind its own transport, and lets only the user reach them.

use std::{env, io, process::ExitCode};

use kickoff::{
    Error, Json, Kickoff, Result, from_json,
    library::MAX_LIBRARY_BYTES,
    read_request, read_text,
    settings::{Context, Layers},
};
use serde_json::json;

fn answer() -> Result<Json> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [state_dir, call] = &arguments[..] else { return Err(Error::invalid("Usage: environment STATE_DIR CALL")) };
    let kickoff = Kickoff::open(state_dir)?;
    let body = read_text(io::stdin(), "Standard input", MAX_LIBRARY_BYTES)?;
    Ok(match call.as_str() {
        "settings" => {
            let context: Context = from_json(&body)?;
            context.layers.iter().try_for_each(Layers::validate_from_client)?;
            json!(kickoff.export_settings(&context)?)
        }
        "plan" => json!(kickoff.plan(&read_request(&body)?)?),
        "prepare" => json!(kickoff.prepare(&read_request(&body)?)?),
        "merge-account" => json!(kickoff.merge_account(&from_json(&body)?)?),
        "merge-prompt" => {
            kickoff.merge_prompt(from_json(&body)?, &Context::default())?;
            json!(kickoff.export_prompt()?)
        }
        "merge-library" => {
            kickoff.merge_library(from_json(&body)?)?;
            json!(kickoff.export_library()?)
        }
        _ => return Err(Error::invalid(format!("There is no call {call:?}."))),
    })
}

fn main() -> ExitCode {
    let answer = answer();
    let status = if answer.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    println!("{}", answer.unwrap_or_else(|error| json!({ "error": error })));
    status
}
