//! Stands in for `watch.rs` where file events come late or can be lost, so that they prove nothing.

use std::path::Path;

/// There never is one.
pub(crate) enum TreeWatch {}

impl TreeWatch {
    pub fn allowance() -> usize {
        0
    }

    pub fn start(_root: &Path, _most: usize, _stop: impl Fn() -> bool + Sync) -> Option<Self> {
        None
    }

    pub fn watches(&self) -> usize {
        match *self {}
    }

    pub fn read_events(&mut self) -> bool {
        match *self {}
    }

    pub fn is_unchanged(&mut self) -> bool {
        match *self {}
    }
}
