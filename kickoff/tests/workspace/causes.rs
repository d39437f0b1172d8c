//! A message gives the true cause of a failure.

use kickoff::ErrorCode::{self, *};

use crate::world::*;

#[track_caller]
fn says(w: &World, code: ErrorCode, cause: &str) {
    let message = w.starts_nothing(&w.request("t"), code).message;
    assert!(message.contains(cause), "{message}");
}

#[test]
fn ssh_is_quoted_on_its_refusal_and_its_silence_may_be_a_waiting_key() {
    let w = World::new();
    w.use_link("printf 'Warning: Permanently added host.\\nWelcome\\ngit@host: Permission denied (publickey).\\n' >&2; exit 255");
    says(&w, AuthenticationFailed, "`origin`: git@host: Permission denied (publickey).");
    w.use_link("sleep 60");
    w.set("networkSilenceMs", 300);
    says(&w, TimedOut, "ssh key may be waiting");
}

#[test]
fn a_missing_lfs_object_is_named_as_missing() {
    needs!("git-lfs");
    let w = World::with(&[(".gitattributes", "*.bin filter=lfs -text\n")]);
    w.push(&[(
        "x.bin",
        &format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 8\n", "1".repeat(64)),
    )]);
    w.sh(&w.project, "git lfs install >/dev/null");
    says(&w, CheckoutFailed, "missing object");
}

#[test]
fn a_mistyped_commit_is_not_called_a_branch() {
    let w = World::new();
    let message = w.starts_nothing(&w.request_from("t", "deadbeef"), RefNotFound).message;
    assert!(message.contains("branch, tag or commit `deadbeef`"), "{message}");
}
