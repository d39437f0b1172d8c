//! Splitting a child's output into lines as it arrives.

/// A longer line is passed on in pieces.
const LINE_BYTES: usize = 64 << 10;

/// Progress meters end their lines with a carriage return.
fn ends_line(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Passes on each line that is not empty.
pub(super) fn split(output: &[u8], on_line: &mut dyn FnMut(&str)) {
    for line in output.split(ends_line).flat_map(|line| line.chunks(LINE_BYTES)) {
        on_line(&String::from_utf8_lossy(line));
    }
}

/// Passes on the finished lines, and leaves an unfinished one in `output`.
pub(super) fn take_whole(output: &mut Vec<u8>, on_line: &mut dyn FnMut(&str)) {
    let finished = output.iter().rposition(ends_line).map_or(0, |end| end + 1);
    let end = if output.len() - finished > LINE_BYTES { output.len() } else { finished };
    split(&output[..end], on_line);
    output.drain(..end);
}
