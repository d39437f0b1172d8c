//! Workspaces, through the library and the command, on real repositories.
#![cfg(all(unix, feature = "cli"))]

mod approval;
mod choices;
mod command;
mod crashes;
mod dead_ends;
mod docs;
mod faults;
mod formats;
mod gc;
mod include;
mod landed;
mod mishaps;
mod model;
mod names;
mod network;
mod new_git;
mod plan;
mod refs;
mod removal;
mod requests;
mod resume;
mod salvage;
mod settings;
mod setup;
mod start;
mod warm;
mod world;
