//! `kickoff mcp`.

use kickoff::{Result, tools::Caller};

use crate::session::{Answer, Session};

pub fn run(session: &Session) -> Result<Answer> {
    let caller = Caller { thread_id: session.own_thread.clone(), provider_instance_id: None };
    kickoff::mcp::serve_stdio(session.kickoff.clone(), caller)?;
    // stdout was the protocol's.
    Ok(Answer::default())
}
