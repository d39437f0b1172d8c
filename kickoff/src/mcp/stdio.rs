//! The server on this process's stdin and stdout.

use std::{
    io,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
};

use rmcp::{ServiceExt, service::ServerInitializeError, transport::io::stdio_pipes};
use tokio::io::{AsyncRead, ReadBuf};

use super::{MAX_MESSAGE_BYTES, Server};
use crate::{Error, ErrorCode, Kickoff, Result, tools::Caller};

/// Serves `caller` on this process's stdin and stdout, and blocks until stdin closes.
///
/// A line of more than 8 MiB ends the session with `InvalidInput`.
pub fn serve_stdio(kickoff: Kickoff, caller: Caller) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let line_bytes = Arc::new(AtomicUsize::new(0));
    let mut outcome = runtime.block_on(async {
        let (input, output) = stdio_pipes();
        let input = ShortLines { input, line_bytes: line_bytes.clone() };
        match (Server { kickoff, caller: Some(caller) }).serve((input, output)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(failed),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(Error::invalid(format!("The client did not open an MCP session: {cause}."))),
        }
    });
    if line_bytes.load(Relaxed) > MAX_MESSAGE_BYTES {
        let message = format!("A line on standard input is longer than the limit of {MAX_MESSAGE_BYTES} bytes.");
        outcome = Err(Error::invalid(message).with("limit", MAX_MESSAGE_BYTES));
    }
    if outcome.is_err() {
        // A read of stdin cannot be cancelled, and dropping the runtime would wait for it.
        runtime.shutdown_background();
    }
    outcome
}

fn failed(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(ErrorCode::Internal, format!("MCP failed: {cause}.")).caused_by(cause)
}

/// Fails once a line is too long. rmcp alone would keep an endless line in memory.
struct ShortLines<R> {
    input: R,
    /// The length so far of the line that is being read.
    line_bytes: Arc<AtomicUsize>,
}

impl<R: AsyncRead + Unpin> AsyncRead for ShortLines<R> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let (start, line_bytes) = (buffer.filled().len(), self.line_bytes.load(Relaxed));
        if line_bytes > MAX_MESSAGE_BYTES {
            return Poll::Ready(Err(io::Error::new(io::ErrorKind::InvalidData, "the line is too long")));
        }
        ready!(Pin::new(&mut self.input).poll_read(context, buffer))?;
        let new = &buffer.filled()[start..];
        let line_bytes = memchr::memrchr(b'\n', new).map_or(line_bytes + new.len(), |end| new.len() - end - 1);
        self.line_bytes.store(line_bytes, Relaxed);
        Poll::Ready(Ok(()))
    }
}
