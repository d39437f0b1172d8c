//! Starts one thread in the project given, as a host does: plan, prepare, hold, and report the turn.
//!
//! `cargo run --example new_thread -- STATE_DIR PROJECT`

use std::{env, error::Error, process::Command};

use kickoff::{
    Kickoff,
    protocol::{Request, StageStatus},
    settings::Context,
    workspace::TurnOutcome,
};

fn main() -> Result<(), Box<dyn Error>> {
    let [state_dir, project] = <[String; 2]>::try_from(Vec::from_iter(env::args().skip(1)))
        .map_err(|_| "Give a state directory and a project's folder.")?;
    let (kickoff, context, request) = (Kickoff::open(state_dir)?, Context::project(&project), Request::new(&project));

    // A draft opens. A host warms on a thread of its own, while the user types.
    println!("{}", kickoff.plan(&request)?.label);
    kickoff.warm(&context);

    // The user sends.
    let watched = kickoff.on_progress(|progress| {
        if progress.status != StageStatus::Running {
            println!("  {}: {}", progress.stage, progress.status);
        }
    });
    let workspace = watched.prepare(&request).map_err(|error| {
        let choices: Vec<_> = error.choices.iter().map(|choice| choice.label.as_str()).collect();
        format!("{error} You could: {}.", choices.join("; "))
    })?;
    println!("Ready in {}", workspace.cwd.display());

    // The agent's turn. git stands in for it.
    let hold = kickoff.hold(&workspace.thread_id, &context)?;
    let status = Command::new("git").args(["status", "--short", "--branch"]).current_dir(&workspace.cwd).status()?;
    let outcome = if status.success() { TurnOutcome::Completed } else { TurnOutcome::Failed };
    kickoff.report_turn_end(&workspace.thread_id, outcome, &context)?;
    hold.release()?;
    Ok(())
}
