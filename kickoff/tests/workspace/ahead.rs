//! Installs run ahead of Send, and a warm start gives what a cold one would.

use std::{fs, sync::mpsc, thread};

use kickoff::{
    ErrorCode::*,
    protocol::{ColdReason, WarningKind, Workspace},
    workspace::{Decision, Warmed},
};
use serde_json::json;

use crate::{npm::*, world::*};

/// As real managers do, it runs a dependency's script only when it first installs that dependency.
const INSTALL: &str = "cp package-lock.json node_modules; ls packages >node_modules/names
    cat packages/*/package.json .npmrc >node_modules/read 2>/dev/null
    [ -e node_modules/client ] || { cat db/schema; echo $NODE_ENV; [ -e flag ] && echo flag; } >node_modules/client; true";
const WORKSPACE: Files = &[
    ("db/schema", "one"),
    ("packages/a/package.json", "a"),
    ("packages/a/src/x", ""),
    ("packages/b/notes", ""),
    (".worktreeinclude", ".npmrc\n.env"),
];

fn approved(install: &str, line: &str, files: Files) -> World {
    let w = npm_project(install, &[files, &[("t3.json", &t3_json(line, json!({})))]].concat());
    decide_all(&w, &w.context(), Decision::Approved);
    w
}

/// Starts warm and then cold, compares the two, and answers with how many installs the warm start ran.
#[track_caller]
fn installs_at_send(w: &World, name: &str) -> usize {
    installs(w);
    let (warm, count, cold) = (w.start(name), installs(w), w.start(&format!("cold {name}")));
    assert_eq!((warm.warm, cold.warm), (true, false), "{name}");
    assert_eq!(snapshot(&warm.path), snapshot(&cold.path), "{name}");
    let status = |workspace: &Workspace| w.sh(&workspace.path, "git status --porcelain");
    assert_eq!(status(&warm), status(&cold), "{name}");
    count
}

#[test]
fn the_install_runs_ahead_once_approved_and_the_rest_of_its_line_at_send() {
    let line = "npm ci && ln -sf $T3CODE_PROJECT_ROOT/.env .env && echo $T3CODE_THREAD_ID >>$ROOT/rest";
    let w = npm_project("echo \"[$T3CODE_THREAD_ID]\" >node_modules/thread", &[("t3.json", &t3_json(line, json!({})))]);
    warm(&w);
    assert_eq!(installs(&w), 0);
    decide_all(&w, &w.context(), Decision::Approved);
    let spare_is_ready = || w.kickoff.plan(&w.request("t")).unwrap().spare_ready;
    assert!(!spare_is_ready());
    warm(&w);
    assert_eq!((installs(&w), w.root.join("rest").exists(), spare_is_ready()), (1, false, true));
    let workspace = w.starts_at(&w.request("t"), &w.push(&[("src/a.js", "2")]));
    assert_eq!((workspace.warm, workspace.cold_reason, installs(&w)), (true, None, 0));
    assert_eq!(w.sh(&workspace.path, "cat node_modules/thread $ROOT/rest"), "[]\nt");
    assert_eq!(w.kickoff.remove("t", &w.context()).unwrap().salvage, None);
}

#[test]
fn an_install_runs_again_for_what_it_read_and_for_nothing_else() {
    let w = approved(INSTALL, "npm ci", WORKSPACE);
    write(w.project.join(".npmrc"), "1");
    for (folder, change, expected) in [
        (&w.teammate, "echo 2 >src/a.js; echo 2 >README.md; touch src/new.js packages/a/src/new", 0),
        (&w.teammate, "echo v2 >package-lock.json", 1),
        (&w.teammate, "echo two >db/schema", 1),
        (&w.teammate, "mkdir packages/c; echo c >packages/c/package.json", 1),
        (&w.teammate, "echo b >packages/b/package.json", 1),
        (&w.teammate, "rm -r packages/c", 1),
        (&w.teammate, "touch flag", 1),
        (&w.project, "echo 1 | tr -d '\\n' >.npmrc", 0),
        (&w.project, "echo 2 >.npmrc", 1),
        (&w.project, "echo 1 >.env", 1),
        (&w.project, "echo 2 >.env", 0),
        (&w.project, "rm .npmrc", 1),
        (&w.root, "echo 'touch node_modules/newer' >>bin/npm", 1),
    ] {
        warm(&w);
        w.sh(folder, change);
        w.push(&[]);
        assert_eq!(installs_at_send(&w, change), expected, "{change}");
    }
}

#[test]
fn reads_are_observed_again_when_a_spare_installs_a_second_time() {
    let w = approved(INSTALL, "npm ci", WORKSPACE);
    let spare = warm(&w);
    w.sh(&spare, "cat src/a.js db/schema");
    w.push(&[("package-lock.json", "v2")]);
    assert_eq!((warm(&w), installs(&w)), (spare, 2));
    w.push(&[("src/a.js", "2")]);
    assert_eq!((warm(&w).exists(), installs(&w)), (true, 0));
    w.push(&[("db/schema", "two")]);
    assert_eq!(installs_at_send(&w, "t"), 1);
}

#[test]
fn a_toolchain_variable_is_an_input_and_only_its_digest_is_stored() {
    let mut w = approved(INSTALL, "npm ci", WORKSPACE);
    for (variables, expected) in
        [([("NODE_ENV", "hush-1"), ("TERM", "b")], 0), ([("NODE_ENV", "hush-2"), ("TERM", "a")], 1)]
    {
        inherit(&mut w, &[("NODE_ENV", "hush-1"), ("TERM", "a")]);
        warm(&w);
        assert_eq!(w.sh(&w.state, "grep -rl hush . --exclude-dir=worktrees || true"), "");
        inherit(&mut w, &variables);
        assert_eq!(installs_at_send(&w, &expected.to_string()), expected);
    }
}

#[test]
fn what_an_install_changed_is_put_back_before_it_runs_again() {
    let install = "cat package-lock.json >>README.md; echo more >>.npmrc; rm -r gone; printf 2 >src/a.js";
    let w = approved(install, "npm install", &[WORKSPACE, &[("gone/file", "")]].concat());
    write(w.project.join(".npmrc"), "1");
    for (change, expected) in [(("db/schema", "two"), 0), (("package-lock.json", "v2"), 1), (("README.md", "two"), 1)] {
        warm(&w);
        w.push(&[change]);
        assert_eq!(installs_at_send(&w, change.0), expected);
    }
}

#[test]
fn a_later_step_runs_again_alone_unless_it_wrote_into_an_earlier_ones_output() {
    for (generate, expected) in [("cat db/schema >>generated", 0), ("cat db/schema >>node_modules/generated", 1)] {
        let w = npm_project("true", WORKSPACE);
        w.set("setup", json!([{"name": "i", "command": "npm ci"}, {"name": "g", "command": generate, "warm": true}]));
        warm(&w);
        w.push(&[("db/schema", "two")]);
        assert_eq!(installs_at_send(&w, "t"), expected);
    }
}

#[test]
fn an_install_that_keeps_its_packages_under_the_worktrees_path_runs_again_at_a_new_one() {
    let w = approved("true", "poetry install", &[("poetry.lock", "one")]);
    script(w.root.join("bin/poetry"), "cat poetry.lock >>\"$HOME/${PWD##*/}\"; cp \"$HOME/${PWD##*/}\" installed");
    warm(&w);
    w.push(&[("poetry.lock", "two")]);
    assert_eq!(read(w.start("t").path.join("installed")), "two");
}

#[test]
fn a_copy_that_a_warm_step_moved_is_not_copied_again() {
    let w = approved("mv .env node_modules", "npm ci", WORKSPACE);
    write(w.project.join(".env"), "1");
    warm(&w);
    assert_eq!((installs_at_send(&w, "same"), w.start("same").warnings), (0, vec![]));
    warm(&w);
    write(w.project.join(".env"), "2");
    assert_eq!(installs_at_send(&w, "changed"), 1);
}

#[test]
fn a_program_that_another_path_leads_to_is_an_input() {
    let mut w = approved("generate >node_modules/client", "npm ci", &[]);
    for version in ["one", "two"] {
        script(w.root.join(version).join("generate"), &format!("echo {version}"));
    }
    w.sh(&w.root, "ln -s one link");
    let use_folder = |w: &mut World, folder: &str| {
        let path = format!("{0}/bin:{0}/{folder}:{1}", w.root.display(), std::env::var("PATH").unwrap());
        w.kickoff = w.kickoff.with_environment([("PATH", path)]);
    };
    for (folder, expected) in [("link", 0), ("two", 1)] {
        use_folder(&mut w, "one");
        warm(&w);
        use_folder(&mut w, folder);
        assert_eq!(installs_at_send(&w, folder), expected);
    }
}

#[test]
fn an_input_that_the_hook_writes_at_send_is_seen() {
    let w = approved(INSTALL, "npm ci", WORKSPACE);
    w.hook("echo hook >.npmrc");
    warm(&w);
    assert_eq!(installs_at_send(&w, "t"), 1);
}

#[test]
fn a_line_that_is_not_simple_or_not_warm_runs_whole_at_send() {
    let w = npm_project("true", &[]);
    for step in [
        json!({"command": "npm ci || true"}),
        json!({"command": "npm i left-pad"}),
        json!({"command": "npm ci", "warm": false}),
    ] {
        let mut step = step;
        step["name"] = "install".into();
        w.set("setup", json!([step]));
        installs(&w);
        warm(&w);
        assert_eq!((installs(&w), installs_at_send(&w, &step.to_string())), (0, 1));
    }
}

/// An install that prints a line and then waits, unless it runs for a thread.
const GATED: &str = "cp package-lock.json node_modules; [ -n \"$T3CODE_THREAD_ID\" ] ||
    { echo installing; echo $$ >\"$ROOT/warming\"; until [ -e \"$ROOT/go\" ]; do sleep 0.01; done; }";

#[test]
fn a_send_takes_over_warming_with_its_progress_and_a_second_send_starts_cold() {
    let w = approved(GATED, "npm ci", &[]);
    let (lines, seen) = mpsc::channel();
    let watched = w.kickoff.on_progress(move |progress| drop(progress.line.map(|line| lines.send(line))));
    thread::scope(|scope| {
        let warming = scope.spawn(|| warm(&w));
        until(|| has_line(w.root.join("warming")));
        let sha = w.push(&[("src/a.js", "2")]);
        let send = scope.spawn(|| watched.prepare(&w.request("first")).unwrap());
        assert_eq!(seen.recv().unwrap(), "installing");
        assert_eq!((w.start("second").cold_reason, installs(&w)), (Some(ColdReason::NoSpare), 2));
        write(w.root.join("go"), "");
        let workspace = send.join().unwrap();
        w.check(&workspace, &sha);
        assert_eq!((workspace.warm, workspace.path, installs(&w)), (true, warming.join().unwrap(), 0));
    });
}

#[test]
fn a_send_does_not_wait_for_the_install_of_another_lockfile() {
    let w = approved(GATED, "npm ci", &[]);
    thread::scope(|scope| {
        scope.spawn(|| warm(&w));
        until(|| has_line(w.root.join("warming")));
        w.push(&[("package-lock.json", "v2")]);
        let workspace = w.kickoff.prepare(&w.request("t"));
        write(w.root.join("go"), "");
        assert_eq!(read(workspace.unwrap().path.join("node_modules/package-lock.json")), "v2");
    });
}

#[test]
fn a_send_after_a_killed_warming_ends_its_install_and_starts_cold() {
    let w = approved(GATED, "npm ci", &[]);
    let path = format!("{}/bin:{}", w.root.display(), std::env::var("PATH").unwrap());
    let mut warming = w.command(&["warm", "--json"]).env("PATH", path).spawn().unwrap();
    until(|| has_line(w.root.join("warming")));
    warming.kill().and_then(|()| warming.wait()).unwrap();
    assert_eq!(w.start("t").cold_reason, Some(ColdReason::WarmingFailed));
    assert!(!is_alive(w.root.join("warming")));
}

#[test]
fn warming_fetches_unless_it_may_not_and_a_failed_fetch_is_silent() {
    let w = World::new();
    let warmed_at = || w.sh(&warm(&w), "git rev-parse HEAD");
    let sha = w.push(&[]);
    assert_eq!(warmed_at(), sha);
    w.push(&[]);
    w.set("fetchAhead", false);
    assert_eq!(warmed_at(), sha);
    w.set("fetchAhead", true);
    w.go_offline();
    assert_eq!(warmed_at(), sha);
}

#[test]
fn a_refused_or_slow_key_is_left_alone_until_a_send_connects_quickly() {
    for trouble in ["echo 'git@localhost: Permission denied (publickey).' >&2; exit 255", "sleep 6"] {
        let w = World::new();
        w.use_link(&format!("echo >>\"$ROOT/connections\"; if [ ! -e \"$ROOT/fine\" ]; then {trouble}; fi"));
        let is_paused = || {
            w.kickoff.plan(&w.request("t")).unwrap().warnings.iter().any(|it| it.kind == WarningKind::FetchAheadPaused)
        };
        warm(&w);
        let connections = read(w.root.join("connections"));
        write(w.root.join("fine"), "");
        warm(&w);
        assert_eq!((is_paused(), read(w.root.join("connections"))), (true, connections));
        // On a busy machine, one send may be slow by itself.
        until(|| w.kickoff.prepare(&kickoff::protocol::Request::new(&w.project)).is_ok() && !is_paused());
    }
}

#[test]
fn upkeep_replaces_a_claimed_spare_and_makes_no_other() {
    let w = approved("true", "npm ci", &[]);
    let upkeep = || w.kickoff.upkeep(&w.context()).unwrap().spare;
    assert_eq!((w.start("cold").cold_reason, upkeep()), (Some(ColdReason::NoSpare), None));
    warm(&w);
    assert_eq!((upkeep(), w.start("first").warm), (None, true));
    assert!(matches!(upkeep(), Some(Warmed::Ready { changed: true, .. })));
    assert_eq!((installs(&w), w.start("second").warm, installs(&w)), (3, true, 0));
}

#[test]
fn a_cold_start_says_why() {
    let w = World::new();
    write(warm(&w).join("notes"), "mine");
    assert_eq!(w.start("touched").cold_reason, Some(ColdReason::SpareTouched));
    warm(&w);
    w.sh(&w.project, "git config core.autocrlf true");
    assert_eq!(w.start("other config").cold_reason, Some(ColdReason::SpareDiffers));
    w.set("spareMaxAgeMs", 1);
    assert_eq!(w.start("old").cold_reason, Some(ColdReason::SpareExpired));
    w.go_offline();
    w.starts_nothing(&w.request("offline"), RemoteUnreachable);
}

#[test]
fn a_spare_is_claimed_only_by_the_repository_in_which_it_is_registered() {
    let w = World::new();
    let spare = warm(&w);
    w.sh(&w.root, "cp -a project copy");
    assert!(!w.kickoff.prepare(&kickoff::protocol::Request::new(w.root.join("copy"))).unwrap().warm);
    fs::remove_dir_all(&w.project).unwrap();
    w.sh(&w.root, "rm -rf copy; git clone -q remote.git project");
    assert!(!w.start("cloned again").warm);
    assert!(!spare.exists());
}

#[test]
fn a_spare_whose_inputs_were_never_observed_is_retired() {
    let w = approved("true", "npm ci", &[]);
    let old = warm(&w);
    let file = std::path::PathBuf::from(w.sh(&w.state, "ls \"$PWD\"/t3x-kickoff/spares/*.json"));
    let mut record: kickoff::Json = serde_json::from_str(&read(&file)).unwrap();
    record["steps"] = json!([{"name": "install", "key": record["steps"][0]["key"], "current": true}]);
    write(&file, &record.to_string());
    assert_eq!(w.start("t").cold_reason, Some(ColdReason::SpareDiffers));
    assert!(warm(&w) != old && !old.exists());
}
