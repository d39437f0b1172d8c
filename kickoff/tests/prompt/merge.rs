use std::{collections::BTreeSet, fmt::Debug};

use fastrand::Rng;
use kickoff::{
    library::LibrarySnapshot,
    prompt::{DEFAULT_PROMPT, PromptSnapshot},
};
use serde_json::json;

use crate::support::*;

fn assert_merge_laws<T: Clone + PartialEq + Debug>(states: &[T], random: &mut Rng, merge: impl Fn(T, T) -> T) {
    let merge = |a: &T, b: &T| merge(a.clone(), b.clone());
    for _ in 0..60 {
        let [a, b, c] = [(); 3].map(|()| &states[random.usize(..states.len())]);
        assert_eq!(merge(a, b), merge(b, a), "commutative");
        assert_eq!(merge(&merge(a, b), c), merge(a, &merge(b, c)), "associative");
        assert_eq!(&merge(a, a), a, "idempotent");
    }
}

fn pull(ours: &World, theirs: &World) {
    ours.merge_prompt(theirs.export_prompt().unwrap(), GLOBAL).unwrap();
}

#[test]
fn prompt_merges_obey_the_laws_and_lose_no_edit_though_times_collide() {
    for seed in 0..12 {
        let random = &mut Rng::with_seed(seed);
        // Behind such a time, every copy stamps its next edit with the same millisecond.
        let origin = World::with_prompt_file(json!({"text": "first", "updatedAtMs": FUTURE}));
        let worlds = [origin.copy(), origin.copy(), World::new()];
        let (mut written, mut states) = (BTreeSet::from(["first".to_owned(), DEFAULT_PROMPT.to_owned()]), Vec::new());
        for step in 0..if seed % 2 == 0 { 18 } else { 60 } {
            let world = &worlds[random.usize(..3)];
            let before = world.state();
            if random.u8(..3) == 0 {
                pull(world, &worlds[random.usize(..3)]);
            } else {
                written.insert(world.set(&format!("edit {step}")).text);
            }
            let after = world.state();
            assert!(after.history.is_sorted_by(|a, b| a.saved_at_ms > b.saved_at_ms), "seed {seed}");
            assert!(after.text == before.text || after.updated_at_ms > before.updated_at_ms, "seed {seed}");
            states.push(world.export_prompt().unwrap());
        }
        assert_merge_laws(&states, random, |a: PromptSnapshot, b| a.merge(b).unwrap());

        for (ours, theirs) in [(0, 1), (0, 2), (1, 0), (2, 0)] {
            pull(&worlds[ours], &worlds[theirs]);
        }
        assert!(worlds.iter().all(|world| world.state() == worlds[0].state()), "seed {seed}");
        let kept = BTreeSet::from_iter(worlds[0].history());
        assert!(kept.is_subset(&written) && kept.len() == written.len().min(20), "seed {seed}");
    }
}

#[test]
fn the_newer_edit_wins_and_the_switch_and_the_proposal_stay_local() {
    let ours = World::open_to_models("ours");
    let theirs = World::with_prompt_file(json!({"text": "theirs", "updatedAtMs": FUTURE}));
    ours.propose("proposed").unwrap();
    // By its time, the proposal is later than the edit that arrives after it.
    ours.edit_json(PROMPT_FILE, |file| file["pendingProposal"]["proposedAtMs"] = (FUTURE + 9).into());
    pull(&ours, &theirs);
    pull(&theirs, &ours);
    assert_eq!(theirs.history(), ["theirs", "ours", DEFAULT_PROMPT]);
    assert_eq!((theirs.state().model_editing_enabled, theirs.state().pending_proposal), (false, None));
    assert!(ours.state().model_editing_enabled && ours.review_prompt().unwrap().edited_since);
    ours.propose("again").unwrap();
    assert!(!ours.review_prompt().unwrap().edited_since);
}

#[test]
fn an_untouched_default_beats_no_edit() {
    let ours = World::with_prompt_file(json!({"text": "A text with no time"}));
    pull(&ours, &World::new());
    assert_eq!(ours.state().text, "A text with no time");
}

#[test]
fn a_blank_text_or_an_impossible_time_is_not_merged() {
    let ours = World::open_to_models("ours");
    for (text, time) in [(" ", FUTURE), ("theirs", (1 << 53) - 1)] {
        let theirs = serde_json::from_value(json!({"history": [{"text": text, "savedAtMs": time}]})).unwrap();
        assert_eq!(code(ours.merge_prompt(theirs, GLOBAL)), kickoff::ErrorCode::InvalidInput);
    }
    assert_eq!(ours.history(), ["ours", DEFAULT_PROMPT]);
}

#[test]
fn a_live_text_that_a_merge_pushes_out_of_history_becomes_a_saved_prompt() {
    let ours = World::open_to_models("years of work");
    let theirs = World::with_prompt_file(json!({"text": "v", "updatedAtMs": FUTURE}));
    (0..20).for_each(|n| drop(theirs.set(&format!("v{n}"))));
    pull(&ours, &theirs);
    assert_eq!((ours.history(), ours.contents()), (theirs.history(), vec!["years of work".to_owned()]));
}

#[test]
fn library_merges_obey_the_laws_and_keep_exactly_the_texts_that_nobody_replaced() {
    let mut conflicts = 0;
    for seed in 0..25 {
        let random = &mut Rng::with_seed(seed);
        let origin = World::new();
        origin.add("first");
        let worlds = [origin.copy(), origin.copy(), origin];
        let (mut expected, mut deleted) = (BTreeSet::from(["first".to_owned()]), BTreeSet::new());
        let mut states = vec![worlds[0].export_library().unwrap()];
        for step in 0..50 {
            let (world, text) = (&worlds[random.usize(..3)], format!("text {step}"));
            let list = world.list();
            conflicts += list.iter().filter(|prompt| prompt.title != "title").count();
            assert_eq!(BTreeSet::from_iter(list.iter().map(|prompt| &prompt.id)).len(), list.len(), "seed {seed}");
            match (random.u8(..12), random.choice(&list)) {
                (0..4, Some(prompt)) => {
                    world.edit(&prompt.id, &text);
                    expected.remove(&prompt.content);
                    expected.insert(text);
                }
                (4, Some(prompt)) => {
                    expected.remove(&world.remove_saved_prompt(&prompt.id).unwrap().content);
                    deleted.insert(prompt.id.clone());
                }
                (5, Some(prompt)) => {
                    world.move_saved_prompt(&prompt.id, random.choice(&list).map(|next| &*next.id)).unwrap();
                }
                // Any snapshot that there ever was, however late it arrives.
                (6..11, _) => drop(world.merge_library(random.choice(&states).unwrap().clone()).unwrap()),
                _ => {
                    world.add(&text);
                    expected.insert(text);
                }
            }
            states.push(world.export_library().unwrap());
        }
        assert_merge_laws(&states, random, |a: LibrarySnapshot, b| a.merge(b).unwrap());

        [1, 2, 1].into_iter().for_each(|other| worlds[0].sync(&worlds[other]));
        let list = worlds[0].list();
        assert!(worlds.iter().all(|world| world.list() == list), "seed {seed}");
        assert_eq!(BTreeSet::from_iter(worlds[0].contents()), expected, "seed {seed}");
        assert!(list.iter().all(|prompt| !deleted.contains(&prompt.id)), "seed {seed}");
    }
    assert!(conflicts > 100, "only {conflicts} conflicts were met");
}
