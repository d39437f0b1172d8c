//! A connection to a remote that is opened before there is a question to ask.
//!
//! Under protocol 2 a server sends only its capabilities until it gets a command, so an answer is never older than
//! its question. Under protocols 0 and 1 it lists its refs at once, and such a connection is of no use.

mod open;
mod packets;
mod relay;

use std::{io, time::Duration};

use self::packets::{DELIMITER, FLUSH, Packets, RESPONSE_END, line, text};
use super::{Fetched, Sha, Timing, command::Output, network::refusal};
use crate::{Error, process::Running};

/// More capabilities than this come from no git server.
const MAX_CAPABILITY_BYTES: usize = 1 << 20;

/// A connection that can be asked one question. A server process may cache the refs that it has listed once.
pub(crate) struct Connection {
    // Declared first, so that it is closed before the process is ended.
    packets: Packets,
    carrier: Carrier,
    phase: Phase,
    /// The server's first message, as it was sent.
    capabilities: Vec<u8>,
    /// The `object-format` capability, which a request must repeat.
    object_format: Option<String>,
    remote: String,
    process: Running,
}

/// The program that carries the packets.
#[derive(Clone, Copy, PartialEq)]
enum Carrier {
    Ssh,
    /// git's own helper, which makes one HTTP request of each command.
    HttpHelper,
}

enum Phase {
    /// The HTTP helper has not yet said whether the server speaks protocol 2.
    AwaitingHelper,
    ReadingCapabilities,
    Ready,
    /// The question has been sent. `found` is the ref's line, once that has come.
    Asked {
        wanted: String,
        found: Option<Fetched>,
    },
}

/// How far the handshake has come.
pub(crate) enum Handshake {
    Pending,
    /// The connection is open and waits for its question.
    Done,
    /// The server or the ssh command does not speak protocol 2.
    Unsupported,
    /// The connection could not be opened, or the server has closed it.
    Closed(Error),
}

/// What has come of the question.
pub(crate) enum Answer {
    Pending,
    Listed(Fetched),
    /// The connection broke, or the remote did not list the ref. An ordinary fetch finds out why.
    Missing,
}

impl Connection {
    /// Reads what the server has sent, and waits for `patience` at most while the handshake is not done.
    pub fn handshake(&mut self, patience: Duration) -> Handshake {
        self.process.messages();
        match self.read_capabilities(patience) {
            Ok(handshake) => handshake,
            Err(cause) if cause.kind() == io::ErrorKind::InvalidData => Handshake::Unsupported,
            Err(_) => {
                let stderr = self.process.messages().to_string();
                if stderr.contains(open::NO_PROTOCOL_2) {
                    return Handshake::Unsupported;
                }
                Handshake::Closed(refusal(&Output { code: Some(1), stdout: Vec::new(), stderr }, &self.remote, "HEAD"))
            }
        }
    }

    fn read_capabilities(&mut self, patience: Duration) -> io::Result<Handshake> {
        if matches!(self.phase, Phase::AwaitingHelper) {
            match self.packets.byte_within(patience)? {
                Some(b'\n') => self.phase = Phase::ReadingCapabilities,
                Some(_) => return Ok(Handshake::Unsupported),
                None => return Ok(Handshake::Pending),
            }
        }
        while matches!(self.phase, Phase::ReadingCapabilities) {
            let Some(packet) = self.packets.next_within(patience)? else { return Ok(Handshake::Pending) };
            let is_first = self.capabilities.is_empty();
            if (is_first && text(&packet) != Some("version 2")) || self.capabilities.len() > MAX_CAPABILITY_BYTES {
                return Ok(Handshake::Unsupported);
            }
            if let Some(format) = text(&packet).filter(|text| text.starts_with("object-format=")) {
                self.object_format = Some(format.to_owned());
            }
            self.capabilities.extend(&packet);
            if packet == FLUSH {
                self.phase = Phase::Ready;
            }
        }
        // A server that speaks unasked is saying goodbye.
        match self.packets.byte_within(Duration::ZERO)? {
            None => Ok(Handshake::Done),
            Some(_) => Err(io::ErrorKind::ConnectionAborted.into()),
        }
    }

    /// Asks what the full ref name `wanted` holds, as soon as the handshake is done, and waits for `patience` at most
    /// in which nothing arrives. Call it again while the answer is pending.
    pub fn ask(&mut self, wanted: &str, patience: Duration) -> Answer {
        if !matches!(self.phase, Phase::Asked { .. }) {
            match self.handshake(patience) {
                Handshake::Pending => return Answer::Pending,
                Handshake::Done if self.send_question(wanted).is_ok() => {}
                _ => return Answer::Missing,
            }
        }
        self.read_answer(patience).unwrap_or(Answer::Missing)
    }

    fn send_question(&mut self, wanted: &str) -> io::Result<()> {
        self.phase = Phase::Asked { wanted: wanted.to_owned(), found: None };
        let request = [
            line("command=ls-refs"),
            self.object_format.as_deref().map(line).unwrap_or_default(),
            DELIMITER.to_vec(),
            line("symrefs"),
            line(&format!("ref-prefix {wanted}")),
            FLUSH.to_vec(),
        ];
        self.packets.send(&request.concat())
    }

    fn read_answer(&mut self, patience: Duration) -> io::Result<Answer> {
        let Phase::Asked { wanted, found } = &mut self.phase else { return Ok(Answer::Missing) };
        while let Some(packet) = self.packets.next_within(patience)? {
            if packet == self.carrier.last_packet() {
                return Ok(found.take().map_or(Answer::Missing, Answer::Listed));
            }
            *found = found.take().or_else(|| listed(text(&packet)?, wanted));
        }
        Ok(Answer::Pending)
    }
}

impl Carrier {
    /// The packet with which each response ends.
    fn last_packet(self) -> &'static [u8] {
        if self == Self::HttpHelper { RESPONSE_END } else { FLUSH }
    }
}

/// Reads one line of `ls-refs`, if it is about `wanted`. A `HEAD` counts only if it names its branch.
fn listed(line: &str, wanted: &str) -> Option<Fetched> {
    let mut words = line.split(' ');
    let sha = Sha::parse(words.next()?)?;
    words.next().filter(|name| *name == wanted)?;
    let branch = match wanted {
        "HEAD" => Some(words.find_map(|word| word.strip_prefix("symref-target:refs/heads/"))?),
        _ => wanted.strip_prefix("refs/heads/"),
    };
    let is_valid = branch.is_none_or(|branch| crate::protocol::validate_branch(branch).is_ok());
    is_valid.then(|| Fetched { sha, branch: branch.map(str::to_owned), timing: Timing::default() })
}

#[cfg(any(test, fuzzing))]
pub(super) fn fuzz(bytes: &[u8]) {
    if let Ok(Some(size)) = packets::first_packet(bytes) {
        packets::text(&bytes[..size]).and_then(|line| listed(line, "HEAD"));
    }
}

#[cfg(test)]
mod tests {
    use super::listed;

    const SHA: &str = "0123456789012345678901234567890123456789";

    #[test]
    fn only_the_wanted_ref_is_read_from_a_listing() {
        let branch = |line: &str, wanted| listed(&line.replace("SHA", SHA), wanted).map(|found| found.branch);
        assert_eq!(branch("SHA HEAD symref-target:refs/heads/café", "HEAD"), Some(Some("café".into())));
        assert_eq!(branch("SHA refs/heads/a symref-target:refs/heads/b", "refs/heads/a"), Some(Some("a".into())));
        assert_eq!(branch("SHA refs/pull/1/head", "refs/pull/1/head"), Some(None));
        for (line, wanted) in [
            ("SHA HEAD", "HEAD"),
            ("SHA HEAD symref-target:refs/tags/v1", "HEAD"),
            ("SHA HEAD symref-target:refs/heads/../x", "HEAD"),
            ("unborn HEAD symref-target:refs/heads/main", "HEAD"),
            ("SHA refs/heads/main2", "refs/heads/main"),
            ("ERR access denied", "HEAD"),
        ] {
            assert_eq!(branch(line, wanted), None, "{line}");
        }
    }
}
