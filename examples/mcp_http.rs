//! Mounts Kickoff's MCP service on loopback, for the agent of one thread.
//!
//! ```sh
//! cargo run -p kickoff-examples --example mcp_http -- STATE_DIR [ALLOWED_ORIGIN]...
//! ```
//!
//! It prints the URL and the agent's bearer token as one line of JSON.

use std::{env, error::Error, future::ready};

use kickoff::{
    Kickoff,
    mcp::{HttpOptions, HttpService},
    tools::Caller,
};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let kickoff = Kickoff::open(arguments.next().ok_or("Usage: mcp_http STATE_DIR [ALLOWED_ORIGIN]...")?)?;
    let options = HttpOptions { origins: arguments.collect(), ..HttpOptions::default() };

    // A real host issues one token to each agent that it starts, and looks the caller up by it.
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|cause| cause.to_string())?;
    let token = hex::encode(secret);
    let caller = Caller { thread_id: Some("example-thread".into()), provider_instance_id: Some("example".into()) };

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", serde_json::json!({ "url": format!("http://{}/mcp", listener.local_addr()?), "token": token }));

    let service = HttpService::new(kickoff, options, move |shown| {
        ready(bool::from(shown.as_bytes().ct_eq(token.as_bytes())).then(|| caller.clone()))
    })?;
    Ok(axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await?)
}
