use fastrand::Rng;
use kickoff::{ErrorCode, library::SavedPromptEdit};
use serde_json::json;

use crate::support::*;

/// One prompt on two machines, the second a copy of the first.
fn twins() -> (World, World, String) {
    let first = World::new();
    let id = first.add("original");
    let second = first.copy();
    (first, second, id)
}

fn sorted(mut contents: Vec<String>) -> Vec<String> {
    contents.sort();
    contents
}

#[test]
fn one_replica_behaves_as_a_list() {
    let (random, world) = (&mut Rng::with_seed(1), World::new());
    let mut model = Vec::from_iter((0..6).map(|n| saved(&world.add(&n.to_string()), "title", &n.to_string())));
    for step in 0..200 {
        let (index, content) = (random.usize(..model.len()), format!("step {step}"));
        match random.u8(..10) {
            0 => model.push(saved(&world.add(&content), "title", &content)),
            1 if model.len() > 3 => {
                assert_eq!(world.remove_saved_prompt(&model[index].id).unwrap(), model.remove(index))
            }
            2 => {
                world.edit(&model[index].id, &content);
                model[index].content = content;
            }
            _ => {
                // The first half of the moves all go into one gap, until it has no room left.
                let prompt = if step < 100 { model.pop().unwrap() } else { model.remove(index) };
                let place = if step < 100 { 1 } else { random.usize(..=model.len()) };
                world.move_saved_prompt(&prompt.id, model.get(place).map(|next| &*next.id)).unwrap();
                model.insert(place, prompt);
            }
        }
        assert_eq!(world.list(), model, "step {step}");
    }
}

#[test]
fn bad_input_changes_nothing() {
    let (world, _, id) = twins();
    assert_eq!(code(world.add_saved_prompt(" ", "a")), ErrorCode::InvalidInput);
    assert_eq!(code(world.add_saved_prompt("a", &"a".repeat((1 << 20) + 1))), ErrorCode::InvalidInput);
    assert_eq!(code(world.remove_saved_prompt("other")), ErrorCode::InvalidInput);
    assert_eq!(code(world.move_saved_prompt(&id, Some("other"))), ErrorCode::InvalidInput);
    let stale =
        SavedPromptEdit { content: Some("new".into()), expected_content: Some("older".into()), ..Default::default() };
    assert_eq!(code(world.edit_saved_prompt(&id, &stale)), ErrorCode::Conflict);
    for snapshot in [
        json!({"version": 2, "entries": []}),
        json!({"version": 1, "entries": [{"id": id, "deleted": true}, {"id": ""}]}),
        json!({"version": 1, "entries": [{"id": id, "movedAtMs": i64::MAX}]}),
    ] {
        assert_eq!(code(world.merge_library(serde_json::from_value(snapshot).unwrap())), ErrorCode::InvalidInput);
    }
    assert_eq!(world.contents(), ["original"]);
}

#[test]
fn an_edit_from_a_stale_tab_undoes_nothing_and_a_repeated_edit_is_no_conflict() {
    let (world, _, id) = twins();
    let read = SavedPromptEdit { expected_revision: Some(world.list()[0].revision()), ..Default::default() };
    let rename = SavedPromptEdit { title: Some("renamed".into()), ..read.clone() };
    let renamed = world.edit_saved_prompt(&id, &rename).unwrap();
    assert_eq!(world.edit_saved_prompt(&id, &rename).unwrap(), renamed);

    let stale = SavedPromptEdit { title: Some("title".into()), content: Some("new".into()), ..read };
    let error = world.edit_saved_prompt(&id, &stale).unwrap_err();
    assert_eq!((error.code, &error.detail["revision"]), (ErrorCode::Conflict, &renamed.revision().into()));
    assert_eq!(world.list(), [renamed]);
}

#[test]
fn an_edit_made_after_another_replaces_it_even_by_a_slower_clock() {
    let (first, _, id) = twins();
    first.edit_json(LIBRARY_FILE, |file| file["entries"][0]["texts"][0]["savedAtMs"] = FUTURE.into());
    let second = first.copy();
    second.edit(&id, "later");
    first.sync(&second);
    assert_eq!(first.list(), [saved(&id, "title", "later")]);
}

#[test]
fn both_of_two_concurrent_edits_survive_and_each_can_then_be_edited_or_deleted() {
    let (first, second, id) = twins();
    first.edit(&id, "a");
    second.edit(&id, "b");
    first.sync(&second);
    assert_eq!(sorted(first.contents()), ["a", "b"]);
    let copy = first.list().remove(1);
    assert_eq!((&first.list()[0].id, &*copy.title), (&id, "title (conflicting copy)"));

    first.remove_saved_prompt(&id).unwrap();
    first.move_saved_prompt(&copy.id, None).unwrap();
    second.edit(&copy.id, "c");
    first.sync(&second);
    assert_eq!(first.list(), [saved(&copy.id, &copy.title, "c")]);
}

#[test]
fn the_same_edit_on_both_sides_is_no_conflict_and_one_delete_ends_it() {
    let (first, second, id) = twins();
    first.edit(&id, "same");
    second.edit(&id, "detour");
    second.edit(&id, "same");
    let deleter = first.copy();
    deleter.remove_saved_prompt(&id).unwrap();
    first.sync(&second);
    assert_eq!(first.contents(), ["same"]);
    first.sync(&deleter);
    assert_eq!(first.list(), []);
}

#[test]
fn a_delete_stays_deleted_and_an_edit_that_it_never_saw_survives_as_a_copy() {
    let (first, second, id) = twins();
    let old = first.copy();
    first.remove_saved_prompt(&id).unwrap();
    first.sync(&old);
    assert_eq!(first.list(), []);
    second.edit(&id, "unseen");
    first.sync(&second);
    assert_eq!(first.contents(), ["unseen"]);
    assert_ne!(first.list()[0].id, id);
}

#[test]
fn moves_and_edits_on_two_replicas_all_stand() {
    let first = World::new();
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|content| first.add(content));
    let second = first.copy();
    first.move_saved_prompt(&b, Some(&a)).unwrap();
    second.move_saved_prompt(&d, Some(&c)).unwrap();
    second.edit(&b, "B");
    first.sync(&second);
    assert_eq!(first.contents(), ["B", "a", "d", "c"]);
}

#[test]
fn a_text_edited_by_hand_and_unknown_fields_survive_merges_and_edits() {
    let (first, second, _) = twins();
    second.edit_json(LIBRARY_FILE, |file| {
        file["entries"][0]["texts"][0]["content"] = "by hand".into();
        file["entries"][0]["colour"] = "red".into();
    });
    first.sync(&second);
    first.edit(&first.list().iter().find(|prompt| prompt.content == "original").unwrap().id, "edited");
    first.sync(&second);
    assert_eq!(sorted(first.contents()), ["by hand", "edited"]);
    assert!(first.read_json(LIBRARY_FILE).to_string().contains(r#""colour":"red""#));
}

#[test]
fn a_snapshot_has_its_documented_shape() {
    let world = World::new();
    let entries = json!([{"id": "a", "texts": [{"revision": "r", "title": "T", "content": "one", "savedAtMs": FUTURE}]},
        {"id": "b", "texts": [{"revision": "s", "title": "T", "content": "gone"}], "position": 1}]);
    world.merge_library(serde_json::from_value(json!({"version": 1, "entries": entries})).unwrap()).unwrap();
    world.edit("a", "two");
    world.remove_saved_prompt("b").unwrap();
    insta::assert_json_snapshot!(world.export_library().unwrap());
}
