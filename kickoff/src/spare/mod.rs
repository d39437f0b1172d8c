//! Spares: worktrees that are checked out and installed before Send. A spare is only a cache.

mod advance;
mod claim;
mod fingerprint;
mod record;
mod reserved;
mod warm;
mod watcher;

pub use self::warm::Warmed;
pub(crate) use self::{
    advance::{Advance, Target},
    claim::{Claim, WarmingSpare, claimed_marker},
    record::{SPARES_FOLDER, SpareRecord},
    reserved::Spare,
    warm::{Commit, warm_spares},
    watcher::SpareWatcher,
};
