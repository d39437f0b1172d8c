use kickoff::{
    ErrorCode,
    prompt::{AuditAction, DEFAULT_PROMPT, PromptChange, PromptSource, VersionSource},
    settings::{Context, Layers},
};
use serde_json::json;

use crate::support::*;

#[test]
fn reading_gives_the_default_and_creates_nothing() {
    let world = World::new();
    let state = world.state();
    assert_eq!((&*state.resolved_text, state.resolved_source), (DEFAULT_PROMPT, PromptSource::Default));
    assert_eq!((state.updated_at_ms, state.model_editing_enabled), (0, false));
    assert!(!world.path("state").exists());
}

#[test]
fn the_file_and_the_answer_have_their_documented_shapes() {
    let world = World::with_prompt_file(json!({"version": 1, "text": "first", "updatedAtMs": FUTURE}));
    world.change(PromptChange { model_editing_enabled: Some(true), ..PromptChange::text("second") }).unwrap();
    let id = world.propose("third").unwrap().id;
    let file = std::fs::read_to_string(world.path(PROMPT_FILE)).unwrap();
    let answer = serde_json::to_string_pretty(&world.state()).unwrap();
    insta::assert_snapshot!((file + &answer).replace(&id, "ID"));
}

#[test]
fn history_keeps_the_replaced_default_and_then_the_last_twenty() {
    let world = World::new();
    assert_eq!(world.set("v0").history[1].source, VersionSource::Default);
    (1..25).for_each(|n| drop(world.set(&format!("v{n}"))));
    assert_eq!(world.history(), Vec::from_iter((5..25).rev().map(|n| format!("v{n}"))));
}

#[test]
fn saving_the_live_text_again_uses_up_no_history() {
    let world = World::new();
    assert_eq!(world.set("mine"), world.set("mine"));
    assert_eq!(world.prompt_audit().unwrap().len(), 1);
}

#[test]
fn times_rise_when_the_clock_is_behind_and_revert_and_reset_are_new_versions() {
    let world = World::with_prompt_file(json!({"text": "first", "updatedAtMs": FUTURE}));
    world.set("second");
    world.change(PromptChange::revert(FUTURE)).unwrap();
    let state = world.change(PromptChange::reset()).unwrap();
    assert_eq!(world.history(), [DEFAULT_PROMPT, "first", "second", "first"]);
    assert_eq!(Vec::from_iter(state.history.iter().map(|version| version.saved_at_ms - FUTURE)), [3, 2, 1, 0]);
    assert_eq!(state.updated_at_ms, FUTURE + 3);
}

#[test]
fn a_text_edited_by_hand_is_a_version_that_a_stale_client_cannot_overwrite() {
    let world = World::new();
    let read = world.set("mine").updated_at_ms;
    world.edit_json(PROMPT_FILE, |file| file["text"] = "by hand".into());
    assert_eq!(code(world.change(PromptChange::text("stale").expecting(read))), ErrorCode::Conflict);
    world.change(PromptChange::text("next").expecting(world.state().updated_at_ms)).unwrap();
    assert_eq!(world.history(), ["next", "by hand", "mine", DEFAULT_PROMPT]);
}

#[test]
fn unknown_fields_survive_at_every_depth_and_a_derived_id_holds() {
    let world = World::with_prompt_file(json!({
        "text": "a", "updatedAtMs": 5, "top": 1,
        "history": [{"text": "a", "savedAtMs": 5, "source": "user", "pinned": true}],
        "pendingProposal": {"text": "b", "rationale": "r", "proposedAtMs": 6, "model": "m"},
    }));
    let id = world.state().pending_proposal.unwrap().id;
    world.set("c");
    let file = world.read_json(PROMPT_FILE);
    assert_eq!(
        json!([file["top"], file["history"][1]["pinned"], file["pendingProposal"]["model"]]),
        json!([1, true, "m"])
    );
    assert_eq!(world.change(PromptChange::accept(id)).unwrap().text, "b");
}

#[test]
fn a_post_that_fails_in_any_part_changes_nothing() {
    let world = World::open_to_models("mine");
    let id = world.propose("theirs").unwrap().id;
    let before = (world.state(), world.prompt_audit().unwrap());
    for (mut body, expected) in [
        (json!({"text": "x", "rejectProposal": "other"}), ErrorCode::ProposalChanged),
        (json!({"rejectProposal": id, "revertToVersionAtMs": 7}), ErrorCode::InvalidInput),
        (json!({"acceptProposal": id, "expectedUpdatedAtMs": 7}), ErrorCode::Conflict),
        (json!({"acceptProposal": id, "rejectProposal": id}), ErrorCode::InvalidInput),
        (json!({"acceptProposal": ""}), ErrorCode::ProposalChanged),
        (json!({"text": "x", "reset": true}), ErrorCode::InvalidInput),
        (json!({"text": " \n"}), ErrorCode::InvalidInput),
        (json!({"text": "x".repeat((1 << 20) + 1)}), ErrorCode::InvalidInput),
    ] {
        body["modelEditingEnabled"] = false.into();
        assert_eq!(code(world.change(serde_json::from_value(body).unwrap())), expected);
        assert_eq!((world.state(), world.prompt_audit().unwrap()), before);
    }
    for body in [json!({"txet": "x"}), json!({"acceptProposal": true})] {
        assert!(serde_json::from_value::<PromptChange>(body).is_err());
    }
}

#[test]
fn a_projects_prompt_is_resolved_and_leaves_the_global_one_alone() {
    let world = World::new();
    let project = json!({"kickoffPrompt": "ours"}).as_object().cloned();
    let context = Context { project: None, layers: Some(Layers { project, ..Layers::default() }) };
    let state = world.change_prompt(&PromptChange::text("mine"), &context).unwrap();
    assert_eq!((&*state.text, &*state.resolved_text, state.resolved_source), ("mine", "ours", PromptSource::Project));
    assert_eq!(world.state().resolved_source, PromptSource::Global);
}

#[test]
fn damaged_files_stay_until_recover_sets_them_aside() {
    let world = World::new();
    let files = [PROMPT_FILE, "state/t3x-kickoff/prompt/audit.json", LIBRARY_FILE];
    files.iter().for_each(|name| drop(world.write(name, "{\"text\": \"years of")));
    assert_eq!(code(world.change(PromptChange::reset())), ErrorCode::StoreUnreadable);
    assert_eq!(code(world.propose("x")), ErrorCode::StoreUnreadable);
    assert_eq!(code(world.add_saved_prompt("a", "b")), ErrorCode::StoreUnreadable);
    let kept = world.recover().unwrap().set_aside.into_iter().map(|path| std::fs::read_to_string(path).unwrap());
    assert_eq!(Vec::from_iter(kept), ["{\"text\": \"years of"; 3]);
    world.set("new");
    world.add("new");
}

#[test]
fn a_newer_file_or_an_impossible_time_is_unreadable() {
    for file in [json!({"version": 2}), json!({"updatedAtMs": i64::MAX})] {
        assert_eq!(code(World::with_prompt_file(file).prompt(GLOBAL)), ErrorCode::StoreUnreadable);
    }
}

#[test]
fn the_audit_log_names_who_did_what_and_a_flood_of_proposals_pushes_out_none_of_the_users_acts() {
    let world = World::open_to_models("mine");
    (0..209).for_each(|_| drop(world.propose("theirs").unwrap()));
    let last = world.propose("theirs").unwrap();
    world.change(PromptChange::accept(&last.id)).unwrap();
    let log = world.prompt_audit().unwrap();
    assert_eq!(log.len(), 203);
    let mut acts = Vec::from_iter(log.iter().map(|entry| format!("{} {}", entry.actor, entry.action)));
    acts.dedup();
    assert_eq!(acts, ["user accepted", "model proposed", "user modelEditingOn", "user edited"]);
    assert_eq!((log[0].action, &log[0].proposal_id), (AuditAction::Accepted, &Some(last.id)));
    assert_eq!((log[0].thread_id.as_deref(), log[0].version_at_ms), (Some("t1"), world.state().updated_at_ms));
}
