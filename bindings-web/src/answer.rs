//! What goes back to JavaScript: `{"Ok": …}` or `{"Err": …}`, as JSON.

use std::panic::{AssertUnwindSafe, catch_unwind};

use kickoff::{Error, ErrorCode, Result};
use serde::Serialize;

/// The JSON of a success.
pub struct Answer(String);

impl Answer {
    /// The answer that is `value`.
    pub fn of<T: Serialize>(value: T) -> Result<Self> {
        let json = serde_json::to_string(&Ok::<T, ()>(value));
        json.map(Self).map_err(|cause| Error::new(ErrorCode::Internal, format!("The answer is not JSON: {cause}.")))
    }
}

/// Runs `work`, and turns its outcome or its panic into JSON.
pub fn answer(work: impl FnOnce() -> Result<Answer>) -> String {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(ErrorCode::Internal, format!("Kickoff panicked: {}", words.unwrap_or("no message."))))
    });
    outcome.map_or_else(|error| serde_json::json!({ "Err": error }).to_string(), |Answer(json)| json)
}

#[test]
fn a_panic_becomes_an_internal_error_with_its_words() {
    let number = 7;
    for (json, words) in [(answer(|| panic!("plain")), "plain"), (answer(|| panic!("number {number}")), "number 7")] {
        let error = serde_json::from_str::<Result<()>>(&json).unwrap().unwrap_err();
        assert_eq!((error.code, error.message), (ErrorCode::Internal, format!("Kickoff panicked: {words}")));
    }
}
