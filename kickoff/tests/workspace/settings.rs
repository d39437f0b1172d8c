//! Layers, checked writes and account merging.

use kickoff::{
    ErrorCode::*,
    Kickoff, Options,
    protocol::{Draft, Strategy},
    settings::{Context, KeyDefinition, Layers, Scope, SettingChange, Source},
};
use serde_json::json;

use crate::world::*;

fn layers(value: kickoff::Json) -> Option<Layers> {
    serde_json::from_value(value).unwrap()
}

#[test]
fn the_highest_layer_wins_and_names_what_it_hides() {
    let w = World::with(&[("t3.json", r#"{"defaultThreadEnvMode": "worktree"}"#)]);
    let write = |scope| {
        let change = SettingChange::set("workspaceStrategy", json!({"kind": "currentCheckout"}), scope);
        w.kickoff.change_setting(&change, &w.context()).unwrap().masked
    };
    assert_eq!([Scope::Environment, Scope::Project, Scope::Account].map(write), [false, false, true]);
    let draft = Draft { strategy: Some(Strategy::FreshWorktree), branch: None };
    let setting =
        w.kickoff.export_settings(&w.context()).unwrap().resolve_key("workspaceStrategy", None, Some(&draft)).unwrap();
    let sources = [setting.source].into_iter().chain(setting.overrides.iter().map(|hidden| hidden.source));
    assert_eq!(
        sources.map(|source| source.to_string()).collect::<Vec<_>>(),
        ["draft", "project", "environment", "account", "projectFile", "default"]
    );
}

#[test]
fn a_passed_layer_overrides_the_stored_one_key_by_key_and_is_checked() {
    let w = World::new();
    w.set("branchPrefix", "stored/");
    w.set("submodules", "none");
    let passed = layers(json!({"project": {"branchPrefix": null}, "account": {"branchPrefix": "phone/"}})).unwrap();
    let context = Context { layers: Some(passed.clone()), ..w.context() };
    let exported = w.kickoff.export_settings(&context).unwrap();
    for (key, value) in [("branchPrefix", "phone/"), ("submodules", "none")] {
        assert_eq!(w.kickoff.setting(key, &context).unwrap().value, value);
        assert_eq!(exported.resolve_key(key, None, None).unwrap().value, value);
    }
    assert!(w.kickoff.prepare(&w.request("t").layers(passed)).unwrap().branch.unwrap().starts_with("phone/"));
    for (layer, code) in [
        (json!({"branchPrefx": "x"}), InvalidInput),
        (json!({"branchPrefix": 1}), InvalidInput),
        (json!({"gitBinary": "x"}), WrongScope),
    ] {
        w.starts_nothing(&w.request("bad").layers(layers(json!({ "account": layer })).unwrap()), code);
    }
}

#[test]
fn bad_writes_change_nothing() {
    let w = World::new();
    let before = w.kickoff.settings(&w.context()).unwrap();
    let inside = w.project.join("trees");
    for (key, value, scope, code) in [
        ("nothing", json!(1), Scope::Project, InvalidInput),
        ("setup", json!([]), Scope::Account, WrongScope),
        ("branchPrefix", json!("a b/"), Scope::Project, InvalidInput),
        ("branchPrefix", json!("-x"), Scope::Project, InvalidInput),
        ("remote", json!("https://me:secret@host/x"), Scope::Project, InvalidInput),
        ("setup", json!([{"name": "a", "command": "b", "warminputs": []}]), Scope::Project, InvalidInput),
        ("workspaceStrategy", json!({"kind": "freshWorktree", "ref": "dev"}), Scope::Project, InvalidInput),
        ("workspaceStrategy", json!({"kind": "existingWorktree", "path": "/"}), Scope::Project, InvalidInput),
        ("workspaceRoot", json!("relative"), Scope::Environment, InvalidInput),
        ("workspaceRoot", json!(inside), Scope::Environment, InvalidInput),
        ("kickoffPrompt", json!("x".repeat((1 << 20) + 1)), Scope::Project, InvalidInput),
    ] {
        assert_eq!(
            w.kickoff.change_setting(&SettingChange::set(key, value, scope), &w.context()).unwrap_err().code,
            code,
            "{key}"
        );
    }
    assert_eq!(w.kickoff.settings(&w.context()).unwrap(), before);
}

#[test]
fn a_stale_revision_is_a_conflict() {
    let w = World::empty();
    let write = |expected| {
        let change = SettingChange {
            expected_revision: Some(expected),
            ..SettingChange::set("autoArmKickoff", true, Scope::Device)
        };
        w.kickoff.change_setting(&change, &Context::default())
    };
    let first = write(0).unwrap().revision;
    assert!(write(first).unwrap().revision > first);
    assert_eq!(write(first).unwrap_err().code, Conflict);
}

#[test]
fn a_hosts_keys_work_like_kickoffs_and_secrets_stay_home() {
    let w = World::new();
    let key = |key: &str, secret| KeyDefinition {
        key: key.into(),
        scopes: vec![Scope::Environment],
        default_value: json!(""),
        secret,
    };
    let open = |keys| Kickoff::open_with(Options { state_dir: w.state.clone(), home: None, keys: Some(keys) });
    assert_eq!(open(vec![key("remote", None)]).unwrap_err().code, InvalidInput);
    let host = open(vec![key("theme", None), key("apiKey", Some(true))]).unwrap();
    let set = |key, value| host.change_setting(&SettingChange::set(key, value, Scope::Environment), &w.context());
    assert_eq!(set("theme", json!(1)).unwrap_err().code, InvalidInput);
    assert_eq!(set("theme", json!("dark")).unwrap().resolved.source, Source::Environment);
    set("apiKey", json!("hunter2")).unwrap();
    set("env", json!({"TOKEN": "hunter2"})).unwrap();
    w.set_setup(&["curl https://me:hunter2@host"]);

    let view = host.export_settings(&w.context()).unwrap();
    assert!(!json!(view).to_string().contains("hunter2"));
    for key in ["theme", "workspaceRoot", "workspaceStrategy"] {
        assert_eq!(view.resolve_key(key, None, None), host.setting(key, &w.context()));
    }
}

#[test]
fn a_value_too_deep_to_read_back_is_never_stored() {
    let w = World::empty();
    let value = (0..130).fold(json!(1), |inner, _| json!([inner]));
    let settings = vec![kickoff::settings::StoredSetting { key: "later".into(), value, revision: 1 }];
    assert_eq!(
        w.kickoff.merge_account(&kickoff::settings::AccountSnapshot { settings }).unwrap_err().code,
        InvalidInput
    );
    assert_eq!(w.kickoff.export_account().unwrap().settings, []);
}

#[test]
fn accounts_converge_key_by_key_in_any_order() {
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let replicas = [World::empty(), World::empty(), World::empty()];
        let merge = |to: usize, from: usize| {
            replicas[to].kickoff.merge_account(&replicas[from].kickoff.export_account().unwrap()).unwrap()
        };
        for step in 0..12 {
            let change = match random.u8(..4) {
                0 => SettingChange::set("branchPrefix", format!("p{step}/"), Scope::Account),
                1 => SettingChange::set("autoArmKickoff", random.bool(), Scope::Account),
                2 => SettingChange::unset("branchPrefix", Scope::Account),
                _ => SettingChange::set("autoArmKickoff", true, Scope::Device),
            };
            replicas[random.usize(..3)].kickoff.change_setting(&change, &Context::default()).unwrap();
            merge(random.usize(..3), random.usize(..3));
        }
        let all: Vec<_> =
            replicas.iter().flat_map(|replica| replica.kickoff.export_account().unwrap().settings).collect();
        merge(0, 1);
        let merged = merge(0, 2);
        assert_eq!([merge(2, 0), merge(1, 2), merge(0, 1)], [merged.clone(), merged.clone(), merged.clone()]);
        assert!(
            all.iter()
                .all(|seen| merged.settings.iter().any(|kept| kept.key == seen.key && kept.revision >= seen.revision))
        );
    }
}

#[test]
fn a_damaged_file_starts_nothing_until_it_is_set_aside() {
    let w = World::new();
    let file = w.state.join("t3x-kickoff/settings/account.json");
    write(&file, "{\"values\": ");
    assert_eq!(w.starts_nothing(&w.request("t"), StoreUnreadable).detail["path"], json!(file));
    assert_eq!(read(&w.kickoff.recover().unwrap().set_aside[0]), "{\"values\": ");
    w.start("t");
}
