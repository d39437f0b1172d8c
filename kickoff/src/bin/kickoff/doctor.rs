//! `kickoff doctor`.

use kickoff::{
    Result,
    workspace::{Connection, Probe},
};

use crate::{invocation::Invocation, progress::with_progress};

pub fn inspect(invocation: &Invocation) -> Result<Connection> {
    with_progress(invocation, "asking the remote", |kickoff| kickoff.inspect_connection(&invocation.context()))
}

pub fn describe(connection: &Connection) -> String {
    let Connection { git_version, remote, url, transport, elapsed_ms, .. } = connection;
    let helper = connection.credential_helper.as_deref().unwrap_or("none");
    let probe = match &connection.probe {
        Probe::Reached { default_branch, sha } => {
            format!("reached in {elapsed_ms} ms; the default branch is {default_branch} at {sha:.10}")
        }
        Probe::Failed { error } => {
            let words = error.detail.get("git").and_then(|words| words.as_str()).unwrap_or_default();
            format!("{}: {error}\n{words}", error.code)
        }
        other => format!("{other:?}"),
    };
    format!(
        "git:               {git_version}\nRemote:            {remote}, {url} ({transport})\nCredential helper: {helper}\nProbe:             {probe}"
    )
}
