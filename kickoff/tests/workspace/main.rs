//! Workspaces, through the library and the command, on real repositories.
#![cfg(all(unix, feature = "cli"))]

mod approval;
mod as_root;
mod causes;
mod children;
mod choices;
mod command;
mod crashes;
mod dead_ends;
mod docs;
mod faults;
mod formats;
mod gc;
mod git_configs;
mod hooks;
mod include;
mod landed;
mod mishaps;
mod model;
mod names;
mod network;
mod new_git;
mod newest_git;
mod plan;
mod refs;
mod removal;
mod requests;
mod resume;
mod salvage;
mod settings;
mod setup;
mod start;
mod submodules;
mod warm;
mod world;
