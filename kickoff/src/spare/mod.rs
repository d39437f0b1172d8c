//! Spares: worktrees that are checked out and installed before Send. A spare is only a cache.

mod fingerprint;
mod inputs;
mod record;
mod reserved;
mod warm;
mod watcher;

pub use self::warm::Warmed;
pub(crate) use self::{
    record::{SPARES_FOLDER, SpareRecord},
    reserved::Spare,
    warm::warm_spares,
    watcher::SpareWatcher,
};
