//! The calls that Swift and Kotlin get. The types are the core's own, and so is every rule.

mod json;
mod pure;
mod store;
mod table;

use std::panic::{AssertUnwindSafe, catch_unwind};

use kickoff_core::{Error, ErrorCode, UniFfiTag, foreign::KickoffException};

kickoff_core::uniffi_reexport_scaffolding!();

/// Every call goes through here. Left to uniffi, a panic would be an error that Swift code cannot name.
fn guard<T>(call: impl FnOnce() -> kickoff_core::Result<T>) -> Result<T, KickoffException> {
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(ErrorCode::Internal, format!("Kickoff has a fault: {}", words.unwrap_or("it panicked"))))
    });
    Ok(outcome?)
}

#[test]
fn a_panic_becomes_an_internal_error_with_its_words() {
    let number = 7;
    let failures = [guard::<()>(|| panic!("plain")), guard(|| panic!("number {number}"))];
    let failures = failures.map(|failure| failure.unwrap_err().0).map(|error| (error.code, error.message));
    let expected = ["plain", "number 7"].map(|words| (ErrorCode::Internal, format!("Kickoff has a fault: {words}")));
    assert_eq!(failures, expected);
}
