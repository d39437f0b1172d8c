//! A project with no setup for Kickoff gets one suggested, and one approval gives a working tree.

use kickoff::{
    ErrorCode::*,
    protocol::{ChoiceKind, Request, SetupOutcome, Warning, WarningKind},
    settings::Context,
    workspace::{Decision, ProjectFileItemKind},
};
use serde_json::json;

use crate::{npm::*, world::*};

/// The kind, source and content of each suggestion.
fn suggested(w: &World, folder: &str) -> Vec<String> {
    let items = w.kickoff.plan(&Request::new(w.project.join(folder))).unwrap().suggestions;
    let commands = items.iter().filter(|item| item.kind != ProjectFileItemKind::Include);
    commands.map(|item| format!("{} {}: {}", item.kind, item.source, item.content)).collect()
}

fn messages(warnings: &[Warning], kind: WarningKind) -> String {
    warnings.iter().filter(|warning| warning.kind == kind).map(|warning| warning.message.as_str()).collect()
}

/// Replaces the files of the default branch, and has the project fetch that.
fn with_only(w: &World, files: Files) {
    w.sh(&w.teammate, "git rm -qr .");
    w.push(&[&[("README.md", "")], files].concat());
    w.sh(&w.project, "git pull -q");
}

#[test]
fn an_undecided_suggestion_runs_nothing_and_one_approval_gives_a_working_tree() {
    let w = npm_project("cp package-lock.json node_modules", &[(".env.example", "tracked")]);
    for file in [".env", "app/.env.local", "node_modules/x/.env", "tool/.env/pyvenv.cfg"] {
        write(w.project.join(file), "secret");
    }
    assert_eq!(suggested(&w, ""), ["setup package-lock.json: npm ci"]);
    assert_eq!(w.kickoff.plan(&w.request("t")).unwrap().blockers, []);
    let bare = w.start("bare");
    assert_eq!((bare.setup, installs(&w), bare.path.join(".env").exists()), (SetupOutcome::None, 0, false));
    assert!(messages(&bare.warnings, WarningKind::UndecidedSuggestion).contains("package-lock.json"));

    decide_all(&w, &w.context(), Decision::Approved);
    let plan = w.kickoff.plan(&w.request("t")).unwrap();
    assert_eq!((plan.suggestions.len(), plan.setup[0].ahead.as_deref()), (0, Some("npm ci")));
    assert_eq!(plan.copies, [".env", "app/.env.local"]);
    let ready = w.start("ready");
    assert_eq!((ready.setup, &ready.warnings[..]), (SetupOutcome::Completed, &[][..]));
    assert_eq!(
        w.sh(&ready.path, "cat .env app/.env.local node_modules/*; ls"),
        "secretsecretv1README.md\napp\nnode_modules\npackage-lock.json\npackage.json\nsrc"
    );
}

#[test]
fn a_refused_suggestion_is_not_mentioned_again() {
    let w = npm_project("true", &[]);
    decide_all(&w, &w.context(), Decision::Refused);
    let workspace = w.start("t");
    assert_eq!((workspace.setup, workspace.warnings, installs(&w)), (SetupOutcome::None, vec![], 0));
    assert_eq!(suggested(&w, ""), [""; 0]);
}

#[test]
fn a_change_in_an_approved_source_stops_a_send_and_shows_the_new_command() {
    let file = |command: &str| json!({"scripts": {"setup": command}}).to_string();
    let w = World::with(&[("conductor.json", &file("true"))]);
    decide_all(&w, &w.context(), Decision::Approved);
    let command = "echo https://me:secret@example.invalid/?a >/dev/null;>marker";
    w.push(&[("conductor.json", &file(command))]);
    let error = w.starts_nothing(&w.request("t"), SetupNotApproved);
    assert_eq!(error.choices[0].commands, Some(vec![command.to_owned()]));
    assert!(
        w.kickoff
            .prepare(&w.request("t").confirm(token(&error, ChoiceKind::ApproveSetup)))
            .unwrap()
            .path
            .join("marker")
            .exists()
    );
    assert_eq!(w.sh(&w.state, "grep -rl secret . --exclude-dir=worktrees || true"), "");
    assert_eq!(w.start("next").setup, SetupOutcome::Completed);
}

#[test]
fn each_lockfile_gets_a_frozen_install_by_the_manager_that_the_project_names() {
    let w = World::new();
    let cases: [(Files, &str); 11] = [
        (&[("pnpm-lock.yaml", ""), ("package-lock.json", "")], "pnpm install --frozen-lockfile"),
        (
            &[
                ("pnpm-lock.yaml", ""),
                ("package-lock.json", ""),
                ("package.json", "\u{feff}{\"packageManager\":\"npm@10.0.0\"}"),
            ],
            "npm ci",
        ),
        (
            &[
                ("bun.lock", ""),
                ("yarn.lock", ""),
                ("package.json", r#"{"devEngines":{"packageManager":{"name":"yarn"}}}"#),
            ],
            "yarn install --frozen-lockfile",
        ),
        (
            &[("yarn.lock", ""), ("package.json", r#"{"packageManager":"yarn@4.1.0+sha512.a"}"#)],
            "yarn install --immutable",
        ),
        (
            &[("yarn.lock", "# Generated\r\n\r\n__metadata:\r\n"), ("package.json", "{broken")],
            "yarn install --immutable",
        ),
        (&[("bun.lockb", "")], "bun install --frozen-lockfile"),
        (&[("npm-shrinkwrap.json", ""), ("uv.lock", "")], "npm ci\nuv sync --locked"),
        (
            &[("uv.lock", ""), ("poetry.lock", ""), ("pyproject.toml", "[tool.poetry]\nname = 'a'")],
            "poetry install --no-interaction",
        ),
        (&[("Gemfile.lock", "")], "BUNDLE_FROZEN=true\nbundle install"),
        (&[("composer.lock", "")], "composer install --no-interaction"),
        (&[("examples/package-lock.json", ""), ("package.json", "{}")], ""),
    ];
    for (files, expected) in cases {
        with_only(&w, files);
        let found = suggested(&w, "").concat();
        assert_eq!(found.split_once(": ").map_or("", |(_, content)| content), expected, "{files:?}");
    }
}

#[test]
fn other_tools_scripts_run_with_the_variables_that_they_document() {
    let w = World::new();
    let show = |names: &str| format!("echo {names} >>\"$ROOT/seen\"");
    let codex = show("$CODEX_SOURCE_TREE_PATH $CODEX_WORKTREE_PATH");
    let conductor = show(
        "$CONDUCTOR_ROOT_PATH $CONDUCTOR_WORKSPACE_PATH $CONDUCTOR_WORKSPACE_NAME $CONDUCTOR_DEFAULT_BRANCH $CONDUCTOR_PORT $OWN",
    );
    let superset = show("$SUPERSET_ROOT_PATH $SUPERSET_WORKSPACE_PATH $SUPERSET_WORKSPACE_NAME");
    let cases = [
        (
            ".codex/environments/environment.toml",
            format!("\u{feff}[setup]\nscript = 'false'\n[setup.linux]\nscript = '''\ntrue\n{codex}\n'''\n[setup.darwin]\nscript = '{codex}'\n[cleanup]\nscript = '{codex}'").replace('\n', "\r\n"),
            "ROOT TREE\nROOT TREE",
        ),
        (
            ".conductor/settings.toml",
            format!("[scripts]\nsetup = '{conductor}'\n[scripts.run.dev]\ncommand = 'x'\n[environment_variables]\nOWN = 'a'\n[environment_variables.local]\nOWN = 'b'\n[environment_variables.cloud]\nOWN = 'c'"),
            "ROOT TREE NAME main PORT b",
        ),
        ("conductor.json", json!({"scripts": {"setup": "true", "archive": conductor}}).to_string(), "ROOT TREE NAME main PORT"),
        (".cursor/worktrees.json", json!({"setup-worktree": ["# One shell", "A=1", "", "false || true # fine", show("$A $ROOT_WORKTREE_PATH")]}).to_string(), "1 ROOT"),
        (".cursor/worktrees.json", json!({"setup-worktree": ["false"], "setup-worktree-unix": "my setup.sh"}).to_string(), "script"),
        (".superset/config.json", format!("// Shared\n{}", json!({"setup": [superset], "teardown": ["true", show("down")]})), "ROOT TREE NAME\ndown"),
    ];
    for (index, (name, text, expected)) in cases.into_iter().enumerate() {
        with_only(&w, &[(name, &text), ("package-lock.json", ""), (".cursor/my setup.sh", &show("script"))]);
        decide_all(&w, &w.context(), Decision::Approved);
        let workspace = w.start(&index.to_string());
        w.kickoff.remove(&workspace.thread_id, &w.context()).unwrap();
        let seen = w.sh(&w.root, "cat seen; rm seen");
        let seen = seen.replace(workspace.path.to_str().unwrap(), "TREE").replace(w.project.to_str().unwrap(), "ROOT");
        let seen = seen.replace(workspace.path.file_name().unwrap().to_str().unwrap(), "NAME");
        assert_eq!(seen.replace(&workspace.env["KICKOFF_PORT"], "PORT"), expected, "{name}");
    }
}

#[test]
fn an_empty_or_broken_file_gives_way_to_the_next_source() {
    let w = World::with(&[
        (".codex/environments/environment.toml", "[setup]\nscript = \"\"\n"),
        (".conductor/settings.toml", "[scripts]\n\nsetup = 'unclosed"),
        ("conductor.json", r#"{"scripts": {"setup": 3}}"#),
        (".cursor/worktrees.json", ""),
        ("yarn.lock", ""),
        ("package.json", "{"),
    ]);
    assert_eq!(suggested(&w, ""), ["setup yarn.lock: yarn install --frozen-lockfile"]);
    let warnings = messages(&w.start("t").warnings, WarningKind::UnreadableFile);
    assert!(warnings.contains(".conductor/settings.toml is broken at line 3"), "{warnings}");
    assert!(warnings.contains("package.json is broken"), "{warnings}");
    assert!(warnings.contains("conductor.json is broken") && warnings.contains("must be text"), "{warnings}");
}

#[test]
fn any_setup_of_the_user_or_of_t3_json_rules_out_suggestions() {
    let w = npm_project("true", &[]);
    w.set("setup", json!([]));
    assert_eq!(w.kickoff.plan(&w.request("t")).unwrap().suggestions, []);
    let w = npm_project("true", &[("t3.json", &t3_json("true", json!({})))]);
    assert_eq!(w.kickoff.plan(&w.request("t")).unwrap().suggestions, []);
}

#[test]
fn a_script_that_runs_on_settle_is_teardown_once_approved() {
    let file = json!({"scripts": [{"name": "down", "command": "touch \"$ROOT/down\"", "runOnSettle": true}]});
    let w = World::with(&[("t3.json", &file.to_string())]);
    assert_eq!(suggested(&w, ""), ["teardown t3.json: touch \"$ROOT/down\""]);
    let (_, _) = (w.start("undecided"), w.start("approved"));
    w.kickoff.remove("undecided", &w.context()).unwrap();
    assert!(!w.root.join("down").exists());
    decide_all(&w, &w.context(), Decision::Approved);
    w.kickoff.remove("approved", &w.context()).unwrap();
    assert!(w.root.join("down").exists());
}

#[test]
fn a_subfolder_gets_setup_and_approvals_from_the_nearest_folder_that_has_any() {
    let report = "echo \"${PWD#$T3CODE_WORKTREE_PATH}|${T3CODE_PROJECT_ROOT#$ROOT/}\" >>\"$ROOT/ran\"";
    let w = World::with(&[("t3.json", &t3_json(report, json!({}))), ("a/b/x", ""), ("a/b/uv.lock", ""), ("c/x", "")]);
    let start = |folder: &str, thread: &str| {
        let workspace = w.kickoff.prepare(&Request::new(w.project.join(folder)).thread(thread)).unwrap();
        assert_eq!(workspace.cwd, workspace.path.join(folder));
        w.kickoff.remove(thread, &Context::default()).unwrap();
        (w.sh(&w.root, "cat ran; rm ran"), workspace.env["T3CODE_PROJECT_ROOT"].clone())
    };
    decide_all(&w, &Context::project(w.project.join("c")), Decision::Approved);
    assert_eq!(start("a/b", "1"), ("|project".into(), w.project.to_str().unwrap().into()));

    for key in ["setup", "teardown"] {
        let change = kickoff::settings::SettingChange::set(key, report, kickoff::settings::Scope::Project);
        w.kickoff.change_setting(&change, &Context::project(w.project.join("a"))).unwrap();
    }
    assert_eq!(start("a/b", "2").0, "/a|project/a\n/a|project/a");

    let w = World::with(&[("package-lock.json", ""), ("api/uv.lock", ""), ("api/src/x", ""), ("web/x", "")]);
    assert_eq!(suggested(&w, "api/src"), ["setup api/uv.lock: uv sync --locked"]);
    assert_eq!(suggested(&w, "web"), ["setup package-lock.json: npm ci"]);
}

#[test]
fn a_broken_t3_json_can_be_skipped_and_is_only_a_warning_beside_the_users_setup() {
    let w = World::with(&[("t3.json", "{")]);
    let error = w.starts_nothing(&w.request("t"), InvalidProjectFile);
    let skipped = w.kickoff.prepare(&w.request("t").confirm(token(&error, ChoiceKind::SkipSetup))).unwrap();
    assert_eq!((skipped.isolated, skipped.setup), (true, SetupOutcome::Skipped));
    w.set("setup", "touch ran");
    assert_eq!(w.kickoff.plan(&w.request("own")).unwrap().blockers, []);
    let own = w.start("own");
    assert!(own.path.join("ran").exists() && messages(&own.warnings, WarningKind::UnreadableFile).contains("t3.json"));
}
