use fastrand::Rng;
use kickoff::{
    library::insert,
    prompt::{CLOSING_LINE, NewDraft, prefill, prefill_replacing, resolve},
    protocol::Strategy,
    settings::{Scope, SettingChange, Source},
};
use serde_json::json;

use crate::support::*;

#[test]
fn prefill_puts_exactly_one_blank_line_after_the_prompt() {
    for (prompt, draft, expected) in [
        ("Plan.\n", "", "Plan.\n\n"),
        ("Plan.", "idea", "Plan.\n\nidea"),
        ("Plan.\n\n\n", "  idea\n", "Plan.\n\n  idea\n"),
        ("Plan", "Planet", "Plan\n\nPlanet"),
        ("Plan.", "See: Plan.", "Plan.\n\nSee: Plan."),
        ("Idea:", "Idea:typed at the cursor", "Idea:typed at the cursor"),
        ("One\nTwo", "One\r\nTwo\r\n\r\nidea", "One\r\nTwo\r\n\r\nidea"),
    ] {
        assert_eq!(prefill(prompt, draft).text, expected);
    }
}

#[test]
fn prefill_never_loses_typed_text_and_is_idempotent_whatever_the_switch_does() {
    for seed in 0..5000 {
        let random = &mut Rng::with_seed(seed);
        let (text, draft) = (awkward_text(random, 4) + "x" + &awkward_text(random, 4), awkward_text(random, 6));
        let first = prefill(&resolve(&text, random.bool()), &draft);
        assert!(first.text.ends_with(&draft) && first.text.starts_with(text.trim_end()), "seed {seed}");
        assert_eq!((first.cursor as usize, first.changed), (first.text.encode_utf16().count(), true), "seed {seed}");
        let again = prefill(&resolve(&text, random.bool()), &first.text);
        assert_eq!((again.text, again.changed), (first.text, false), "seed {seed}");
    }
}

#[test]
fn prefill_replaces_the_prompt_that_it_put_there_and_keeps_what_was_typed() {
    for seed in 0..5000 {
        let random = &mut Rng::with_seed(seed);
        let [old, new] = ["x", "y"].map(|mark| resolve(&(mark.to_owned() + &awkward_text(random, 4)), random.bool()));
        let typed = awkward_text(random, 6);
        let draft = prefill(&old, "").text + &typed;
        assert_eq!(prefill_replacing(&new, &draft, Some(&old)).text, prefill(&new, "").text + &typed, "seed {seed}");
    }
    let long = "Ask me. ".repeat(12) + "Then plan.";
    let edited = long.replace("Then", "Never");
    for (prompt, previous, draft, expected) in [
        ("Plan.", "Plan. Ask.", "Plan. Ask.\n\nidea", "Plan.\n\nidea"),
        ("Plan. Ask.", "Plan.", "Plan. Ask.\n\nidea", "Plan. Ask.\n\nidea"),
        ("New.", "One\nTwo", "One\r\nTwo\r\n\r\nidea", "New.\n\nidea"),
        ("New.", "Old:", "Old:a shop", "New.\n\na shop"),
        ("New.", "Old.", "Hello\nOld.\n\nidea", "New.\n\nHello\nidea"),
        ("New.", "Old.", "It is Old.", "New.\n\nIt is Old."),
        ("New.", &long, &edited, &edited),
        ("", "Old.", "Old.\n\nidea", "idea"),
    ] {
        assert_eq!(prefill_replacing(prompt, draft, Some(previous)).text, expected);
    }
}

#[test]
fn a_stored_prompt_replaces_one_from_its_history() {
    let world = World::new();
    let mut draft = world.prefill("idea", GLOBAL).unwrap().text;
    for text in ["Plan", "Ask."] {
        world.set(text);
        draft = world.prefill(&draft, GLOBAL).unwrap().text;
        assert_eq!(draft, format!("{text}\n\nidea"));
    }
    assert_eq!(world.prefill("Plan a trip", GLOBAL).unwrap().text, "Ask.\n\nPlan a trip");
}

#[test]
fn the_closing_line_names_the_tool_and_stands_once() {
    let resolved = World::open_to_models("Plan.\n").state().resolved_text;
    assert_eq!(resolved, format!("Plan.\n\n{CLOSING_LINE}"));
    assert!(resolved.lines().last().unwrap().contains("t3x_kickoff_prompt_propose"));
    assert_eq!(resolve(&resolved, true), resolved);
}

#[test]
fn a_new_draft_is_prefilled_only_when_armed_and_a_client_builds_the_same() {
    let world = World::new();
    world.set("Plan 🚀");
    let draft = world.new_draft(GLOBAL).unwrap();
    assert_eq!((draft.strategy, draft.source, &*draft.composer.text), (Strategy::FreshWorktree, Source::Default, ""));

    for (key, value) in [("autoArmKickoff", json!(true)), ("workspaceStrategy", json!({"kind": "currentCheckout"}))] {
        world.change_setting(&SettingChange::set(key, value, Scope::Account), GLOBAL).unwrap();
    }
    let draft = world.new_draft(GLOBAL).unwrap();
    let composer = json!({"text": "Plan 🚀\n\n", "cursor": 9, "changed": true});
    assert_eq!(
        json!(draft),
        json!({"strategy": {"kind": "currentCheckout"}, "source": "account", "composer": composer})
    );
    assert_eq!(NewDraft::from_settings(&world.export_settings(GLOBAL).unwrap(), None, "Plan 🚀").unwrap(), draft);
}

#[test]
fn insertion_counts_utf16_units_and_splits_no_character() {
    for (cursor, text, after) in
        [(0, "😀a🚀b", 2), (1, "a😀🚀b", 3), (2, "a🚀😀b", 5), (3, "a🚀😀b", 5), (u32::MAX, "a🚀b😀", 6)]
    {
        let inserted = insert("a🚀b", cursor, "😀");
        assert_eq!((&*inserted.text, inserted.cursor), (text, after));
    }
}
