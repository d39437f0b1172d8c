//! A stand-in for npm, and projects that use it.

use std::path::PathBuf;

use kickoff::{
    Json,
    settings::Context,
    workspace::{Decision, Warmed},
};
use serde_json::json;

use crate::world::*;

/// A project with a lockfile, whose `npm` reads that and the manifest, and then runs `install`.
pub fn npm_project(install: &str, files: Files) -> World {
    let own: Files = &[
        (".gitignore", "node_modules\n.env\n.env.local\n.npmrc\n"),
        ("package.json", "{}"),
        ("package-lock.json", "v1"),
        ("src/a.js", "1"),
    ];
    let mut w = World::with(&[own, files].concat());
    let start = "echo >>\"$ROOT/installs\"; cat package.json package-lock.json >/dev/null; mkdir -p node_modules";
    script(w.root.join("bin/npm"), &format!("{start}\n{install}"));
    inherit(&mut w, &[]);
    w
}

/// Gives the library the test's `PATH` behind the world's own programs, and these variables.
pub fn inherit(w: &mut World, variables: Files) {
    let path = format!("{}/bin:{}", w.root.display(), std::env::var("PATH").unwrap());
    let all = variables.iter().copied().chain([("PATH", path.as_str())]);
    w.kickoff = w.kickoff.with_environment(all.map(|(name, value)| (name.to_owned(), value.to_owned())));
}

/// How many installs have begun since this was last asked.
pub fn installs(w: &World) -> usize {
    w.sh(&w.root, "touch installs; wc -l <installs; rm installs").parse().unwrap()
}

pub fn t3_json(command: &str, mut script: Json) -> String {
    (script["command"], script["runOnWorktreeCreate"]) = (command.into(), true.into());
    json!({"scripts": [script]}).to_string()
}

#[track_caller]
pub fn decide_all(w: &World, context: &Context, decision: Decision) {
    let ids: Vec<_> = w.kickoff.review_project_file(context).unwrap().items.into_iter().map(|item| item.id).collect();
    w.kickoff.decide_project_file(&ids, decision, context).unwrap();
}

#[track_caller]
pub fn warm(w: &World) -> PathBuf {
    match w.kickoff.warm(&w.context()) {
        Warmed::Ready { path, .. } => path,
        other => panic!("{other:?}"),
    }
}
