//! Files of format version 1, as Kickoff wrote them, open whole. Never edit the samples: add the next version's.

use std::{fs, path::Path};

use kickoff::{
    Json,
    protocol::WorkspaceState,
    settings::Context,
    workspace::{Decision, DeferredKind},
};

use crate::world::*;

/// A state directory of the samples. The paths in them lead nowhere.
fn with_samples(w: &World) {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/workspace/formats/1");
    w.sh(&samples, "cp -r . \"$ROOT/state\"");
}

/// Whether `now` has all that `then` had.
fn keeps(now: &Json, then: &Json) -> bool {
    match (now, then) {
        (Json::Object(now), Json::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| keeps(now, then)))
        }
        _ => now == then,
    }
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
fn a_record_that_is_written_again_keeps_every_field() {
    let w = World::empty();
    with_samples(&w);
    for file in fs::read_dir(w.state.join("t3x-kickoff/threads"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect::<Vec<_>>()
    {
        let mut then: Json = serde_json::from_str(&read(&file)).unwrap();
        then["later"] = "a field of a later Kickoff".into();
        write(&file, &then.to_string());
        w.kickoff.release(then["threadId"].as_str().unwrap()).unwrap();
        then.as_object_mut().unwrap().retain(|name, _| name != "requests" && name != "releasedAtMs");
        assert!(read(&file).contains('\n') && keeps(&serde_json::from_str(&read(&file)).unwrap(), &then));
    }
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
