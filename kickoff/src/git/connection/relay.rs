//! Fetching over a connection that is open already. `git fetch` does the work, and Kickoff passes its packets on.

use std::{
    io,
    net::Shutdown,
    os::{fd::OwnedFd, unix::net::UnixStream},
    thread,
};

use super::{
    Connection,
    open::with_input_on_descriptor_7,
    packets::{FLUSH, Packets, RESPONSE_END},
};
use crate::{
    Result,
    error::At,
    git::{Git, GitConfig, Repo, Sha, network::refusal},
};

/// A remote that exists for one command. The real one stays as it is, for the blobs that a partial clone lacks.
const RELAY: &str = "kickoff-connection";

impl Connection {
    /// Fetches the object that the server has just listed into `landing`, and answers with its commit.
    pub fn fetch(
        &mut self,
        git: &Git,
        repo: &Repo,
        config: &GitConfig,
        listed: &Sha,
        landing: &str,
        on_percent: &mut dyn FnMut(u32),
    ) -> Result<Sha> {
        let remote = self.remote.clone();
        let mut fetch = git.online(repo, &remote).config("protocol.fd.allow", "always");
        fetch = fetch.config(&format!("remote.{RELAY}.url"), "fd::7");
        let own = |name: &str| config.get(&format!("remote.{remote}.{name}"));
        let is_promisor = config.get("extensions.partialclone") == Some(&remote);
        for (name, value) in [
            ("promisor", is_promisor.then_some("true").or(own("promisor"))),
            ("partialclonefilter", own("partialclonefilter")),
        ] {
            if let Some(value) = value {
                fetch = fetch.config(&format!("remote.{RELAY}.{name}"), value);
            }
        }
        let (near, far) = UnixStream::pair().at(&repo.git_dir)?;
        let sockets = [near.try_clone().at(&repo.git_dir)?, self.packets.socket.try_clone().at(&repo.git_dir)?];
        let mut fetch = with_input_on_descriptor_7(fetch);
        fetch.process.stdin = Some(OwnedFd::from(far).into());

        let output = thread::scope(|scope| {
            scope.spawn(|| {
                let mut client = Packets::new(near);
                let _ = self.relay(&mut client);
                let _ = client.socket.shutdown(Shutdown::Both);
            });
            // Also after a panic in the listener, since the scope waits for the relay.
            let _stop_relay = sockets.map(ShutdownOnDrop);
            fetch.fetch_ref(RELAY, listed.as_str(), landing, on_percent, &mut |_| {})
        })?;
        let commit = repo.commit_of(landing).filter(|_| output.code == Some(0));
        commit.ok_or_else(|| refusal(&output, &remote, listed.as_str()))
    }

    /// Plays the server's first message again, and then passes requests and responses on in turn.
    fn relay(&mut self, client: &mut Packets) -> io::Result<()> {
        client.send(&self.capabilities)?;
        loop {
            // In one piece, so that it takes as few network packets as it can.
            let mut request = Vec::new();
            loop {
                let packet = client.next()?;
                request.extend(&packet);
                if packet == FLUSH {
                    break;
                }
            }
            // An empty request is git's goodbye. Waiting for the server's would cost a round trip.
            if request == FLUSH {
                return Ok(());
            }
            self.packets.send(&request)?;
            loop {
                let packet = self.packets.next()?;
                if packet != RESPONSE_END {
                    client.send(&packet)?;
                }
                if packet == self.carrier.last_packet() {
                    break;
                }
            }
        }
    }
}

struct ShutdownOnDrop(UnixStream);

impl Drop for ShutdownOnDrop {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}
