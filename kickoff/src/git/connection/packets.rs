//! git's pkt-line framing: four hex digits of length, which count themselves, and then the data.

use std::{
    io::{self, Read, Write},
    os::unix::net::UnixStream,
    time::Duration,
};

/// Ends a request, a response or the list of capabilities.
pub(super) const FLUSH: &[u8] = b"0000";
/// Stands between a request's capabilities and its arguments.
pub(super) const DELIMITER: &[u8] = b"0001";
/// git's HTTP helper adds this after each response.
pub(super) const RESPONSE_END: &[u8] = b"0002";

/// One line of text as a packet.
pub(super) fn line(text: &str) -> Vec<u8> {
    format!("{:04x}{text}\n", text.len() + 5).into_bytes()
}

/// The text of a packet, without its length and its line end.
pub(super) fn text(packet: &[u8]) -> Option<&str> {
    str::from_utf8(packet.get(4..)?).ok().map(|text| text.strip_suffix('\n').unwrap_or(text))
}

/// The size of the first packet in `bytes`, once all of it is there.
pub(super) fn first_packet(bytes: &[u8]) -> io::Result<Option<usize>> {
    let Some(digits) = bytes.get(..4) else { return Ok(None) };
    let mut length = [0; 2];
    hex::decode_to_slice(digits, &mut length).map_err(|_| io::ErrorKind::InvalidData)?;
    let size = usize::from(u16::from_be_bytes(length)).max(4);
    Ok((size <= bytes.len()).then_some(size))
}

/// A socket that is read packet by packet.
pub(super) struct Packets {
    pub socket: UnixStream,
    received: Vec<u8>,
}

impl Packets {
    pub fn new(socket: UnixStream) -> Self {
        Self { socket, received: Vec::new() }
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.socket.write_all(bytes)
    }

    /// The next packet with its length, or `None` after `patience` in which nothing arrived.
    pub fn next_within(&mut self, patience: Duration) -> io::Result<Option<Vec<u8>>> {
        loop {
            if let Some(size) = first_packet(&self.received)? {
                return Ok(Some(self.received.drain(..size).collect()));
            }
            if !self.receive(patience)? {
                return Ok(None);
            }
        }
    }

    /// The next packet, however long it takes. Shutting the socket down ends the wait.
    pub fn next(&mut self) -> io::Result<Vec<u8>> {
        loop {
            if let Some(packet) = self.next_within(Duration::from_secs(60))? {
                return Ok(packet);
            }
        }
    }

    /// Takes one byte that is no part of a packet.
    pub fn byte_within(&mut self, patience: Duration) -> io::Result<Option<u8>> {
        Ok((!self.received.is_empty() || self.receive(patience)?).then(|| self.received.remove(0)))
    }

    /// Answers whether anything arrived.
    fn receive(&mut self, patience: Duration) -> io::Result<bool> {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        let limit = Timespec::try_from(patience).map_err(io::Error::other)?;
        if rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&self.socket, PollFlags::IN)], Some(&limit)))? == 0 {
            return Ok(false);
        }
        let mut chunk = [0; 16 << 10];
        match self.socket.read(&mut chunk)? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            length => {
                self.received.extend(&chunk[..length]);
                Ok(true)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_are_the_same_however_their_bytes_arrive() {
        let sent = [line("version 2"), DELIMITER.to_vec(), line(&"x".repeat(65_000)), FLUSH.to_vec()];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20 {
            let (near, mut far) = UnixStream::pair().unwrap();
            let (mut packets, mut read, bytes) = (Packets::new(near), Vec::new(), sent.concat());
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                let most = if random.bool() { 5 } else { 4000 };
                far.write_all(rest.split_off(..random.usize(1..=most.min(rest.len()))).unwrap()).unwrap();
                read.extend(std::iter::from_fn(|| packets.next_within(Duration::ZERO).unwrap()));
            }
            assert_eq!(read, sent);
            drop(far);
            assert_eq!(packets.next().unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
        }
    }

    #[test]
    fn text_that_is_no_packet_is_refused() {
        for text in ["Welcome to the server", "+004", "fallback\n"] {
            assert_eq!(first_packet(text.as_bytes()).unwrap_err().kind(), io::ErrorKind::InvalidData);
        }
    }
}
