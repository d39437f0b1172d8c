//! A host that uses libgit2 too keeps its own list of extensions. That list is process-wide, hence a test binary alone.
#![cfg(feature = "workspace")]
#![allow(unsafe_code, reason = "libgit2's options are unsafe, and no other thread runs here")]

use kickoff::{Kickoff, settings::Context};

#[test]
fn opening_a_partial_clone_adds_to_the_hosts_extensions() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("project");
    let mut config = git2::Repository::init(&project).unwrap().config().unwrap();
    config.set_i32("core.repositoryFormatVersion", 1).unwrap();
    config.set_str("extensions.partialClone", "origin").unwrap();
    unsafe { git2::opts::set_extensions(&["hosts-own", "!noop"]) }.unwrap();

    Kickoff::open(folder.path().join("state")).unwrap().settings(&Context::project(&project)).unwrap();

    let list = unsafe { git2::opts::get_extensions() }.unwrap();
    let has = |name| list.iter().any(|listed| listed.ok() == Some(name));
    assert_eq!(["hosts-own", "noop", "partialclone"].map(has), [true, false, true]);
}
