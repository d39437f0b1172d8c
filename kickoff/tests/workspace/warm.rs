//! Spares are only a cache.

use std::{fs, path::PathBuf, thread};

use kickoff::{
    ErrorCode::*,
    protocol::{Request, Strategy},
    workspace::Warmed,
};
use serde_json::json;

use crate::{npm::warm, world::*};

fn with_install(command: &str) -> World {
    let w = World::with(&[
        (".gitignore", "deps\n.npmrc\n.env\n"),
        (".worktreeinclude", ".npmrc\n.env\n"),
        ("app/lock", "v1"),
    ]);
    let install = json!({"name": "install", "command": format!("{command}; echo \"i$T3CODE_THREAD_ID\" >>\"$ROOT/runs\""), "warmInputs": ["*lock*", ".npmrc"]});
    w.set("setup", json!([install, {"name": "other", "command": "echo o >>\"$ROOT/runs\""}]));
    w
}

/// What has run since this was last asked.
fn runs(w: &World) -> String {
    w.sh(&w.root, "touch runs; xargs <runs; rm runs")
}

#[test]
fn a_spare_has_no_branch_or_hook_until_it_is_claimed_and_is_not_replaced() {
    let w = World::new();
    w.hook("echo \"$@\" >>\"$ROOT/runs\"");
    let spare = warm(&w);
    assert!(matches!(w.kickoff.warm(&w.context()), Warmed::Ready { changed: false, .. }));
    assert_eq!(
        (w.sh(&w.project, "git for-each-ref --format='%(refname)' refs/heads"), runs(&w)),
        ("refs/heads/main".into(), String::new())
    );
    // An editor that looks at it does not touch it.
    w.sh(&spare, "git status; git update-index --force-write-index");
    let sha = w.push(&[("new", "x")]);
    let workspace = w.starts_at(&w.request("t"), &sha);
    assert_eq!((workspace.warm, &workspace.path, runs(&w)), (true, &spare, format!("{} {sha} 1", "0".repeat(40))));
    assert_eq!(w.kickoff.list(false).unwrap().spares, [] as [PathBuf; 0]);
}

#[test]
fn an_edit_right_after_a_warm_start_is_seen_by_git() {
    let w = World::new();
    warm(&w);
    let path = w.start("t").path;
    write(path.join("README.md"), "two\n");
    assert_eq!(w.sh(&path, "git status --porcelain"), "M README.md");
}

#[test]
fn a_failed_send_leaves_the_spare_for_the_next() {
    let w = World::new();
    warm(&w);
    w.go_offline();
    w.starts_nothing(&w.request("t"), RemoteUnreachable);
    fs::rename(w.root.join("away.git"), &w.remote).unwrap();
    assert!(w.start("t").warm);
}

#[test]
fn a_touched_spare_reaches_no_agent_and_loses_nothing() {
    let w = with_install("mkdir -p deps/a; echo x >deps/a/file");
    for touch in [
        "echo mine >notes",
        "echo mine >.env",
        "echo y >deps/a/file",
        "cp -p README.md \"$ROOT/was\"; echo two >README.md; touch -r \"$ROOT/was\" README.md",
        "chmod +x README.md",
        "rm README.md",
        "mkdir empty",
        "git rm -q --cached README.md",
        "git update-index --assume-unchanged README.md",
        "git commit -q --allow-empty -m mine",
        "git checkout -q -b mine",
        "git worktree lock .",
    ] {
        let spare = warm(&w);
        w.sh(&spare, touch);
        let before = snapshot(&spare);
        assert!(!w.start(touch).warm, "{touch}");
        assert_eq!(snapshot(&spare), before, "{touch}");
    }
    w.kickoff.apply_gc(&w.context()).unwrap();
    let found = w.sh(
        &w.state,
        "cat $(find worktrees -name notes -o -name .env) | xargs; cat worktrees/*/README.md | grep -c two",
    );
    assert_eq!(found, "mine mine\n1");

    let shared = warm(&w);
    w.kickoff.prepare(&w.request("guest").strategy(Strategy::ExistingWorktree { path: shared.clone() })).unwrap();
    assert!(!w.start("after the guest").warm);
    fs::remove_dir_all(warm(&w)).unwrap();
    assert!(!w.start("after the deletion").warm);
}

#[test]
fn a_warm_step_runs_again_only_when_its_command_or_inputs_change() {
    let w = with_install("cat app/lock .npmrc >deps");
    write(w.project.join(".npmrc"), "a");
    let round = |thread: &str, change: &dyn Fn(), expected: &str, installed: &str| {
        warm(&w);
        assert_eq!(runs(&w), "i");
        change();
        let workspace = w.start(thread);
        assert_eq!(
            (workspace.warm, runs(&w), read(workspace.path.join("deps"))),
            (true, expected.into(), installed.into())
        );
        workspace.path
    };
    round("1", &|| drop(w.push(&[("other", "x")])), "o", "v1a");
    round("2", &|| drop(w.push(&[("app/lock", "v2")])), "i2 o", "v2a");
    round("3", &|| write(w.project.join(".npmrc"), "a"), "o", "v2a");
    round("4", &|| write(w.project.join(".npmrc"), "b"), "i4 o", "v2b");
    assert_eq!(read(round("5", &|| write(w.project.join(".env"), "new"), "o", "v2b").join(".env")), "new");
    assert!(!round("6", &|| fs::remove_file(w.project.join(".env")).unwrap(), "o", "v2b").join(".env").exists());
    round(
        "7",
        &|| w.set("setup", json!([{"name": "install", "command": "printf new >deps", "warmInputs": ["*lock*"]}])),
        "",
        "new",
    );
}

#[test]
fn warming_again_catches_up_with_what_was_fetched() {
    let w = with_install("cp app/lock deps");
    let spare = warm(&w);
    w.push(&[("app/lock", "v2")]);
    w.sh(&w.project, "git fetch -q");
    assert_eq!((warm(&w), read(spare.join("deps")), runs(&w)), (spare, "v2".into(), "i i".into()));
    assert_eq!((w.start("t").warm, runs(&w)), (true, "o".into()));
}

#[test]
fn what_a_step_left_never_makes_the_tree_differ_from_a_cold_one() {
    let w = with_install("echo step >>README.md; echo step >generated");
    for (thread, change) in
        [("same file", ("README.md", "two\n")), ("input", ("app/lock", "v2")), ("in the way", ("generated", "x"))]
    {
        warm(&w);
        w.push(&[change]);
        assert_eq!(snapshot(&w.start(thread).path), snapshot(&w.start(&format!("cold {thread}")).path), "{thread}");
    }
    warm(&w);
    w.set_setup(&[]);
    assert_eq!(w.sh(&w.start("no steps").path, "git status --porcelain"), "");
}

#[test]
fn warming_runs_nothing_unapproved_and_a_failed_step_runs_again_at_send() {
    let w = World::with(&[("t3.json", &crate::approval::project_file("echo ran >>\"$ROOT/runs\""))]);
    warm(&w);
    w.starts_nothing(&w.request("t"), SetupNotApproved);
    assert_eq!(runs(&w), "");
    w.set("setup", json!([{"name": "i", "command": "test -n \"$T3CODE_THREAD_ID\" && touch done", "warmInputs": []}]));
    assert!(matches!(w.kickoff.warm(&w.context()), Warmed::Failed { error } if error.code == SetupFailed));
    let workspace = w.start("t");
    assert!(workspace.warm && workspace.path.join("done").exists());
}

#[test]
fn one_spare_goes_to_one_thread() {
    let w = World::new();
    for count in [1, 2, 1] {
        w.set("spareCount", count);
        thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| warm(&w)))));
        let spares = w.kickoff.list(false).unwrap().spares;
        let sha = w.push(&[]);
        let mut claimed: Vec<_> = thread::scope(|scope| {
            let starts: Vec<_> =
                (0..12).map(|_| scope.spawn(|| w.starts_at(&Request::new(&w.project), &sha))).collect();
            starts.into_iter().map(|start| start.join().unwrap()).filter(|it| it.warm).map(|it| it.path).collect()
        });
        claimed.sort();
        claimed.dedup();
        assert!(spares.len() == count && claimed.len() == count && claimed.iter().all(|path| spares.contains(path)));
    }
}

#[test]
fn spares_are_bounded_in_age() {
    let w = World::new();
    let old = warm(&w);
    w.set("spareMaxAgeMs", 1);
    assert!(!w.start("t").warm);
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert!(!old.exists() && !w.footprint().contains(old.to_str().unwrap()));
}

#[test]
fn the_tree_is_gits_own_whatever_changed_since_warming() {
    let w = World::with(&[
        (".gitattributes", "secret filter=crypt\n"),
        ("secret", "abc\n"),
        ("a/x", "1\n"),
        ("b/y", "2\n"),
    ]);
    w.add_submodule();
    script(w.root.join("crypt"), "cat");
    w.sh(&w.project, "git config filter.crypt.smudge \"$ROOT/crypt\"");
    for (folder, change) in [
        (&w.root, "printf '#!/bin/sh\\ntr a-z A-Z\\n' >crypt"),
        (&w.teammate, "echo 'x eol=crlf' >a/.gitattributes"),
        (
            &w.teammate,
            "git -C ../library commit -q --allow-empty -m x; echo two >../library/lib.c; git -C ../library commit -qam two; git -C vendor pull -q",
        ),
        (&w.teammate, "git rm -q vendor"),
        (&w.project, "git config core.autocrlf true"),
        (&w.project, "echo 'y -text' >.git/info/attributes"),
        (&w.root, "mkdir -p home/git; echo 'README.md -text' >home/git/attributes"),
        (&w.project, "git sparse-checkout init --cone; git sparse-checkout set a"),
        (&w.project, "git sparse-checkout set b"),
    ] {
        warm(&w);
        w.sh(folder, change);
        let sha = w.push(&[]);
        assert_eq!(snapshot(&w.starts_at(&w.request(change), &sha).path), w.oracle(&sha), "{change}");
    }
}

/// Changes a few of a small set of paths, so that files, folders and links keep replacing each other.
fn mutate(w: &World, random: &mut fastrand::Rng) -> String {
    let mut script = String::new();
    for _ in 0..random.usize(1..6) {
        let parts: Vec<_> = (0..random.usize(1..4)).map(|_| ["a", "b", "c.txt"][random.usize(..3)]).collect();
        let (path, folder, n) = (parts.join("/"), parts[..parts.len() - 1].join("/"), random.u8(..));
        for end in 1..parts.len() {
            script += &format!("if [ -L {0} ] || [ -f {0} ]; then rm {0}; fi\n", parts[..end].join("/"));
        }
        script += &format!("mkdir -p ./{folder}; rm -rf {path}\n");
        script += &match random.u8(..12) {
            0 | 1 => String::new(),
            2 => format!("ln -s ../target-{n} {path}\n"),
            3 => format!("echo {n} >{path}; chmod +x {path}\n"),
            4 => format!("printf '{n}\\r\\nmixed\\n' >{path}\n"),
            5 => format!(
                "echo '* {}' >./{folder}/.gitattributes\n",
                ["eol=crlf", "ident", "-text", "text=auto"][random.usize(..4)]
            ),
            _ => format!("echo '$Id$ {n}' >{path}\n"),
        };
    }
    w.sh(&w.teammate, &script);
    w.push(&[])
}

#[test]
fn warm_early_and_plain_checkouts_equal_gits_over_random_histories() {
    let mut reused = 0;
    for seed in 0..6 {
        let (w, mut random) = (World::new(), fastrand::Rng::with_seed(seed));
        // A cold start checks out the last known commit while it waits, unless a filter is configured.
        if seed % 3 == 0 {
            w.sh(&w.project, "git config filter.unused.smudge cat");
        }
        for round in 0..12 {
            if random.bool() {
                warm(&w);
            }
            if random.u8(..6) == 0 {
                w.sh(&w.teammate, "git reset -q --hard $(git rev-list HEAD | head -4 | tail -1)");
            }
            let sha = mutate(&w, &mut random);
            let workspace = w.starts_at(&w.request(&round.to_string()), &sha);
            assert_eq!(snapshot(&workspace.path), w.oracle(&sha), "seed {seed}, round {round}");
            assert_eq!(w.sh(&workspace.path, "git diff --cached --name-only"), "");
            reused += usize::from(workspace.warm);
        }
    }
    assert!(reused > 20, "only {reused} starts were warm");
}

#[test]
fn a_step_without_warm_inputs_never_runs_over_what_a_warm_one_left() {
    let w = World::new();
    w.set("setup", json!([{"name": "step", "command": "touch deps", "warmInputs": ["lock"]}]));
    assert!(matches!(w.kickoff.warm(&w.context()), Warmed::Ready { .. }));
    w.set_setup(&["test ! -e deps"]);
    assert!(!w.start("t").warm);
}
