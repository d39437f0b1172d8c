//! Times, random ids and digests.

use std::time::{SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};

/// Epoch milliseconds.
pub(crate) fn now_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as i64)
}

/// The time now, or just after `previous` if the clock says otherwise.
pub(crate) fn after(previous: i64) -> i64 {
    now_ms().max(previous.saturating_add(1))
}

/// `bytes` unguessable bytes, in hex.
pub(crate) fn random_hex(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the operating system has a random source");
    hex::encode(random)
}

/// 128 bits of SHA-256 over `parts`, in hex. Where one part ends and the next begins counts too.
pub(crate) fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    hex::encode(&hash.finalize()[..16])
}
