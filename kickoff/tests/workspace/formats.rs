//! Files of format version 1, as Kickoff wrote them, open whole. Never edit the samples: add the next version's.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use kickoff::{
    Json,
    prompt::PromptChange,
    protocol::WorkspaceState,
    settings::{Context, Scope, SettingChange},
    workspace::{Decision, DeferredKind},
};

use crate::world::*;

/// A state directory of the samples. The paths in them lead nowhere.
fn with_samples(w: &World) {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/workspace/formats/1");
    w.sh(&samples, "cp -r . \"$ROOT/state\"");
}

/// Gives every object a field that this version does not know. Objects whose keys are data are left alone.
fn add_later_fields(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(add_later_fields),
        Json::Object(fields) => {
            let is_map = |key: &str| ["values", "revisions", "defaultBranches", "copies", "detail"].contains(&key);
            fields.iter_mut().filter(|(key, _)| !is_map(key)).for_each(|(_, value)| add_later_fields(value));
            fields.insert("later".into(), fastrand::u32(..).into());
        }
        _ => {}
    }
}

/// The values of those fields.
fn later_fields(json: &Json) -> BTreeSet<u64> {
    let inner = json.as_array().into_iter().flatten().chain(json.as_object().into_iter().flat_map(|it| it.values()));
    inner.flat_map(later_fields).chain(json["later"].as_u64()).collect()
}

/// The paths of the values that `then` has and `now` lacks or has changed.
fn lost(now: &Json, then: &Json, path: &str) -> Vec<String> {
    match then {
        Json::Object(then) => {
            then.iter().flat_map(|(key, then)| lost(&now[key], then, &format!("{path}.{key}"))).collect()
        }
        _ => Vec::from_iter((now != then).then(|| path.to_owned())),
    }
}

fn stored_files(w: &World) -> BTreeMap<PathBuf, Json> {
    let paths = walkdir::WalkDir::new(&w.state).into_iter().map(|entry| entry.unwrap().into_path());
    let files = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    files.map(|path| (path.clone(), serde_json::from_str(&read(path)).unwrap())).collect()
}

#[test]
fn every_sample_opens_with_its_content() {
    let w = World::empty();
    with_samples(&w);
    let (kickoff, context) = (&w.kickoff, Context::default());
    assert!(kickoff.recover().unwrap().set_aside.is_empty());

    let listing = kickoff.list(false).unwrap();
    let states: Vec<_> = listing.workspaces.iter().map(|it| (it.thread_id.as_str(), it.state)).collect();
    assert_eq!(
        states,
        [("removed", WorkspaceState::Removed), ("guest", WorkspaceState::Missing), ("ready", WorkspaceState::Missing)]
    );
    assert!(
        listing.problems.is_empty()
            && kickoff.deferred_request("ready", DeferredKind::Archive).unwrap().unwrap().remove_worktree
    );
    let values = ["branchPrefix", "autoArmKickoff", "retentionMs"]
        .map(|key| kickoff.setting(key, &context).unwrap().value.to_string());
    assert_eq!(values, ["\"me/\"", "true", "1000"]);

    let prompt = kickoff.prompt(&context).unwrap();
    assert_eq!(
        (prompt.text.as_str(), prompt.history.len(), prompt.pending_proposal.unwrap().text.as_str()),
        ("Plan first.", 2, "Plan well.")
    );
    assert!(w.json(&["prompt", "log"]).to_string().contains("propos"));
    assert_eq!(w.json(&["library", "list"])["prompts"][0]["content"], "Review the diff.");
}

#[test]
fn a_write_changes_only_what_it_is_about_and_keeps_unknown_fields_at_every_depth() {
    let w = World::empty();
    with_samples(&w);
    let mut before = stored_files(&w);
    for (path, json) in &mut before {
        add_later_fields(json);
        if let Some(offers) = json.get_mut("offers").and_then(Json::as_array_mut) {
            offers.push(serde_json::json!({"token": "1", "grants": {"base": {"sha": "0".repeat(40), "freshness": "addedLater"}}, "later": 1}));
        }
        write(path, &json.to_string());
    }
    let (kickoff, context) = (&w.kickoff, Context::default());
    assert!(kickoff.recover().unwrap().set_aside.is_empty());
    for thread in ["ready", "guest", "removed"] {
        kickoff.report_message(thread).unwrap();
        kickoff.release(thread).unwrap();
    }
    kickoff.change_setting(&SettingChange::set("autoArmKickoff", true, Scope::Account), &context).unwrap();
    kickoff.change_prompt(&PromptChange::text("Later."), &context).unwrap();
    kickoff.add_saved_prompt("Another", "Text").unwrap();

    let (after, mut changed) = (stored_files(&w), BTreeSet::new());
    for (path, then) in &before {
        assert_eq!(later_fields(&after[path]), later_fields(then), "{}", path.display());
        changed.extend(lost(&after[path], then, ""));
    }
    assert_eq!(
        Vec::from_iter(changed),
        [".entries", ".history", ".releasedAtMs", ".requests", ".text", ".updatedAtMs"]
    );
}

#[test]
fn a_projects_samples_apply_to_it() {
    let w = World::with(&[("t3.json", &crate::approval::project_file("true"))]);
    w.json(&["approve", "--refuse"]);
    w.set("spareCount", 0);
    w.start("t");
    // Their names come from the project's path, so they take the place of this project's own.
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/workspace/formats/1/t3x-kickoff");
    w.sh(&samples, "for kind in approvals/ repositories/ settings/project-; do cp $kind*.json \"$ROOT\"/state/t3x-kickoff/$kind*.json; done");
    assert_eq!(w.kickoff.setting("submodules", &w.context()).unwrap().value, "none");
    assert!(w.kickoff.plan(&w.request("u")).unwrap().label.ends_with("origin/trunk"));
    w.set("defaultBranch", "main");
    assert_eq!(w.kickoff.review_project_file(&w.context()).unwrap().items[0].decision, Some(Decision::Approved));
}
