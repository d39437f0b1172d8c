//! What the WebAssembly module exports. It imports nothing, so it runs wherever JavaScript does.
//!
//! JavaScript writes a call's input to the address that `input` gives, makes the call, and reads the answer's JSON at
//! `output_address`.

#![allow(unsafe_code, reason = "`no_mangle` is how a function is exported; there is no unsafe block")]

use std::{cell::RefCell, collections::HashMap, panic};

use kickoff::{Error, ErrorCode, Result};

use crate::{Answer, Index, answer, pure};

thread_local! {
    static INPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static OUTPUT: RefCell<String> = const { RefCell::new(String::new()) };
    static INDEXES: RefCell<HashMap<u32, Index>> = RefCell::default();
}

/// Makes a panic leave its words in the output. WebAssembly cannot unwind, so the call then traps.
#[unsafe(no_mangle)]
extern "C" fn start() {
    panic::set_hook(Box::new(|panic| OUTPUT.set(panic.payload_as_str().unwrap_or_default().to_owned())));
}

#[unsafe(no_mangle)]
extern "C" fn input(length: usize) -> *mut u8 {
    INPUT.set(vec![0; length]);
    OUTPUT.take();
    INPUT.with_borrow_mut(Vec::as_mut_ptr)
}

#[unsafe(no_mangle)]
extern "C" fn output_address() -> *const u8 {
    OUTPUT.with_borrow(|output| output.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn output_length() -> usize {
    OUTPUT.with_borrow(String::len)
}

/// The input is the operation's name, a space, and its options.
#[unsafe(no_mangle)]
extern "C" fn call() {
    respond(|input| {
        let (name, options) = text(input)?.split_once(' ').unwrap_or_default();
        pure::run(&(), name, options)
    });
}

#[unsafe(no_mangle)]
extern "C" fn decode_prompt_file() {
    respond(pure::decode_prompt_file);
}

#[unsafe(no_mangle)]
extern "C" fn create_index(id: u32) {
    respond(|input| {
        let index = Index::new(text(input)?)?;
        INDEXES.with_borrow_mut(|indexes| indexes.insert(id, index));
        Answer::of(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn search_index(id: u32) {
    let missing = || Error::new(ErrorCode::Internal, "The index was dropped.");
    respond(|input| INDEXES.with_borrow(|indexes| indexes.get(&id).ok_or_else(missing)?.search(text(input)?)));
}

#[unsafe(no_mangle)]
extern "C" fn drop_index(id: u32) {
    INDEXES.with_borrow_mut(|indexes| indexes.remove(&id));
}

fn respond(work: impl FnOnce(&[u8]) -> Result<Answer>) {
    let input = INPUT.take();
    OUTPUT.set(answer(|| work(&input)));
}

fn text(input: &[u8]) -> Result<&str> {
    str::from_utf8(input).map_err(Error::invalid)
}
