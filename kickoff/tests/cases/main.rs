//! The cases that every language runs.

use kickoff::{
    Json, Kickoff, Result, from_json,
    library::{self, ForkLibrary, LibrarySnapshot, SavedPrompt},
    prompt::{self, NewDraft, PromptSnapshot, PromptState},
    protocol::{Draft, Plan, Progress, Workspace},
    read_answer,
    settings::{Layers, SettingsView},
};
use serde::de::DeserializeOwned;
use serde_json::json;

fn take<T: DeserializeOwned>(json: &Json) -> T {
    T::deserialize(json).unwrap()
}

fn run(call: &str, args: &Json) -> Result<Json> {
    let text = |name| args[name].as_str().unwrap();
    let (ours, theirs) = (&args["ours"], &args["theirs"]);
    let layers: Option<Layers> = take(&args["layers"]);
    Ok(match call {
        "resolveSetting" => {
            let draft: Option<Draft> = take(&args["draft"]);
            json!(take::<SettingsView>(&args["view"]).resolve_key(text("key"), layers.as_ref(), draft.as_ref())?)
        }
        "newDraft" => json!(NewDraft::from_settings(&take(&args["view"]), layers.as_ref(), text("resolvedText"))?),
        "resolvePrompt" => json!(prompt::resolve(text("text"), take(&args["modelEditingEnabled"]))),
        "prefill" => json!(prompt::prefill_replacing(text("resolvedText"), text("draft"), args["previous"].as_str())),
        "insert" => json!(library::insert(text("text"), take(&args["cursor"]), text("content"))),
        "search" => {
            json!(library::search(&take::<Vec<SavedPrompt>>(&args["prompts"]), text("query"), take(&args["limit"]))?)
        }
        "diff" => json!(prompt::diff(text("old"), text("new"))),
        "mergePrompts" => json!(take::<PromptSnapshot>(ours).merge(take(theirs))?),
        "mergeLibraries" => json!(take::<LibrarySnapshot>(ours).merge(take(theirs))?),
        "libraryPrompts" => json!(take::<LibrarySnapshot>(&args["snapshot"]).into_prompts()),
        "mergeAccounts" => {
            let state_dir = tempfile::tempdir().unwrap();
            let kickoff = Kickoff::open(state_dir.path())?;
            kickoff.merge_account(&take(ours))?;
            json!(kickoff.merge_account(&take(theirs))?)
        }
        "wire" => wire(text("type"), &args["json"].to_string())?,
        _ => panic!("There is no call {call}."),
    })
}

fn wire(name: &str, json: &str) -> Result<Json> {
    Ok(match name {
        "Request" => json!(kickoff::read_request(json)?),
        "Plan" => json!(read_answer::<Plan>(json)?),
        "Progress" => json!(read_answer::<Progress>(json)?),
        "Workspace" => json!(read_answer::<Workspace>(json)?),
        "Error" => json!(kickoff::read_error(json)?),
        "SettingsView" => json!(read_answer::<SettingsView>(json)?),
        "PromptState" => json!(read_answer::<PromptState>(json)?),
        "ForkLibrary" => json!(read_answer::<ForkLibrary>(json)?),
        _ => panic!("There is no type {name}."),
    })
}

#[test]
fn every_shared_case_has_its_answer() {
    let file = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases/cases.json")).unwrap();
    let cases: Vec<Json> = from_json(&file).unwrap();
    assert!(!cases.is_empty());
    let failures = cases.iter().filter_map(|case| {
        let actual = run(case["call"].as_str().unwrap(), &case["args"]).map_err(|error| json!(error.code));
        let expected = case.get("result").cloned().ok_or(case["error"].clone());
        (actual != expected).then(|| format!("{}\n  {}\n  {}\n", case["name"], json!(expected), json!(actual)))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "Expected, then actual:\n{failures}");
}

#[test]
fn a_newer_plan_loses_only_the_warnings_and_choices_that_are_unknown_and_never_a_blocker() {
    let warnings = ["first", "notIsolated", "second"].map(|kind| json!({"kind": kind, "message": kind, "later": 1}));
    let plan = json!({"kind": "freshWorktree", "source": "default", "label": "", "isolated": true, "warnings": warnings,
        "blockers": [{"code": "AddedLater", "message": "No.", "choices": ["addedLater", "retry"]}], "later": {}});
    let plan = json!(read_answer::<Plan>(&plan.to_string()).unwrap());
    assert_eq!(plan["warnings"], json!([{"kind": "notIsolated", "message": "notIsolated"}]));
    assert_eq!(plan["blockers"], json!([{"code": "Internal", "message": "No.", "choices": ["retry"]}]));
}
