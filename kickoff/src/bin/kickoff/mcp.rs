//! `kickoff mcp`.

use kickoff::{Result, tools::Caller};

use crate::{invocation::Invocation, output::Answer};

pub fn run(invocation: &Invocation) -> Result<Answer> {
    let caller = Caller { thread_id: invocation.own_thread.clone(), provider_instance_id: None };
    kickoff::mcp::serve_stdio(invocation.kickoff.clone(), caller)?;
    // stdout was the protocol's.
    Ok(Answer::default())
}
