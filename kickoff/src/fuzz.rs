//! What the targets in tests/fuzz run. Each function takes any bytes, and panics if a parser breaks a promise.
//!
//! A private parser has a `fuzz` function beside it, which is called from here.

use serde::de::DeserializeOwned;

use crate::{
    Result, from_json,
    library::{LibrarySnapshot, SavedPrompt, parse_file, search},
    prompt::{PromptSnapshot, diff, prefill},
    protocol::Plan,
    read_answer, read_request,
    settings::SettingsView,
    text::{redact, reveal},
};

/// What git and servers print.
pub fn git_output(input: &[u8]) {
    crate::git::fuzz(input);
    redact(&String::from_utf8_lossy(input));
}

/// Front matter, and what is then done with a prompt.
pub fn prompt_file(input: &[u8]) {
    let content = String::from_utf8_lossy(input);
    let revealed = reveal(&content);
    assert!(!revealed.contains(|character: char| character.is_control() && !matches!(character, '\n' | '\t')));
    let Ok(prompt) = parse_file(&content) else { return };
    assert!(content.replace("\r\n", "\n").replace('\r', "\n").contains(&prompt.text));

    let filled = prefill(&prompt.text, "idea").text;
    assert!(filled.ends_with("idea") && !prefill(&prompt.text, &filled).changed);
    let new_lines = diff(&content, &prompt.text).into_iter().filter(|line| line.new_line.is_some());
    assert_eq!(String::from_iter(new_lines.flat_map(|line| line.spans).map(|span| span.text)), prompt.text);
    let query = String::from_iter(prompt.text.chars().rev().take(3));
    let saved = SavedPrompt { id: "a".to_owned(), title: query.to_uppercase(), content: prompt.text };
    assert!(search(&[saved], &query, None).is_ok());
}

/// A setup command.
pub fn setup_line(input: &[u8]) {
    crate::setup::fuzz_line(&String::from_utf8_lossy(input));
}

/// `t3.json`, and other tools' files.
pub fn project_files(input: &[u8]) {
    crate::project::fuzz_project_file(input);
    crate::setup::fuzz_other_tools(input);
}

/// Three snapshots, one on each line.
pub fn merges(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    converges(&text, PromptSnapshot::merge);
    for prompts in converges(&text, LibrarySnapshot::merge).map(LibrarySnapshot::into_prompts).iter() {
        let ids = std::collections::BTreeSet::from_iter(prompts.iter().map(|prompt| &prompt.id));
        assert_eq!(ids.len(), prompts.len());
    }
}

/// Merges in two orders, which must agree, and answers with the result.
fn converges<T: Clone + std::fmt::Debug + DeserializeOwned + PartialEq>(
    lines: &str,
    merge: fn(T, T) -> Result<T>,
) -> Option<T> {
    let snapshots: Vec<T> = lines.lines().map(from_json).collect::<Result<_>>().ok()?;
    let [a, b, c] = <[T; 3]>::try_from(snapshots).ok()?;
    let forwards = merge(merge(a.clone(), b.clone()).ok()?, c.clone()).ok()?;
    assert_eq!(merge(merge(c, b).ok()?, a.clone()).ok()?, forwards);
    assert_eq!(merge(forwards.clone(), a).ok()?, forwards);
    Some(forwards)
}

/// Messages from another version of Kickoff.
pub fn newer_json(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Ok(plan) = read_answer::<Plan>(&text) {
        assert_eq!(read_answer(&serde_json::json!(plan).to_string()), Ok(plan));
    }
    let _ = read_answer::<SettingsView>(&text).and_then(|view| view.resolve(None, None));
    let layers = read_request(&text).ok().and_then(|request| request.layers);
    assert!(layers.is_none_or(|layers| layers.project.is_none() && layers.environment.is_none()));
}

#[test]
fn every_seed_and_every_input_that_once_failed_passes() {
    let targets = [
        ("git_output", git_output as fn(&[u8])),
        ("prompt_file", prompt_file),
        ("setup_line", setup_line),
        ("project_files", project_files),
        ("merges", merges),
        ("newer_json", newer_json),
    ];
    for (name, target) in targets {
        for seed in std::fs::read_dir(format!("{}/../tests/fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            target(&std::fs::read(seed.unwrap().path()).unwrap());
        }
    }
}
