//! What an ordinary new thread gets.

use std::{collections::BTreeSet, fs, thread};

use kickoff::{
    ErrorCode::*,
    protocol::{Freshness, Request, Strategy, Workspace, WorkspaceKind},
};

use crate::world::*;

#[test]
fn it_starts_from_what_the_remote_has_now() {
    let w = World::new();
    w.commit(&w.project, &[("local", "not pushed")]);
    w.sh(&w.project, "git config branch.autoSetupMerge always; git branch origin/main");
    let sha = w.push(&[("news", "x")]);
    w.push_to("refs/heads/other", &[]);
    let workspace = w.starts_at(&w.request("t"), &sha);
    assert_eq!((workspace.freshness, workspace.base_ref.as_deref()), (Freshness::Fetched, Some("origin/main")));
    assert_eq!(w.sh(&w.project, "git rev-parse refs/remotes/origin/main"), sha);
    assert_eq!(w.sh(&w.project, "git for-each-ref refs/kickoff refs/remotes/origin/other"), "");
    assert_eq!(
        w.sh(&workspace.path, "git status --porcelain; git for-each-ref --format='%(upstream)' refs/heads/t3code"),
        ""
    );
}

#[test]
fn it_follows_the_default_branch_wherever_the_remote_moves_it() {
    for version in [0, 2] {
        let w = World::new();
        w.sh(&w.project, &format!("git config protocol.version {version}"));
        for name in ["dev", "release/1", "développé"] {
            let sha = w.push_to(&format!("refs/heads/{name}"), &[]);
            w.sh(&w.remote, &format!("git symbolic-ref HEAD refs/heads/{name}"));
            assert_eq!(w.starts_at(&w.request(name), &sha).base_ref.unwrap(), format!("origin/{name}"));
            assert!(w.kickoff.plan(&w.request("next")).unwrap().label.ends_with(name));
        }
    }
}

#[test]
fn a_force_push_is_followed_even_backwards() {
    let w = World::new();
    let (old, new) = (w.push(&[]), w.push(&[]));
    w.starts_at(&w.request("a"), &new);
    w.sh(&w.remote, &format!("git update-ref refs/heads/main {old}"));
    w.starts_at(&w.request("b"), &old);
    assert_eq!(w.sh(&w.project, "git rev-parse origin/main"), old);
}

#[test]
fn a_remote_that_names_no_default_is_not_guessed_at() {
    let w = World::new();
    let sha = w.push(&[]);
    for head in ["git symbolic-ref HEAD refs/heads/gone", "git update-ref --no-deref HEAD main"] {
        w.sh(&w.remote, &format!("git symbolic-ref refs/remotes/origin/HEAD refs/heads/main; {head}"));
        w.starts_nothing(&w.request("t"), DefaultBranchUnknown);
    }
    w.set("defaultBranch", "main");
    w.starts_at(&w.request("t"), &sha);
}

#[test]
fn the_remote_is_the_setting_or_origin_or_the_only_one() {
    let w = World::cloned("", "--origin company", &[]);
    assert_eq!(w.starts_at(&w.request("a"), &w.push(&[])).remote.unwrap(), "company");
    w.sh(&w.project, "git remote add fork /nowhere");
    w.starts_nothing(&w.request("b"), AmbiguousRemote);
    w.sh(&w.project, "git remote add origin /nowhere");
    w.starts_nothing(&w.request("b"), RemoteUnreachable);
    w.set("remote", "typo");
    w.starts_nothing(&w.request("b"), NoRemote);
    w.set("remote", "company");
    w.starts_at(&w.request("b"), &w.push(&[]));
}

#[test]
fn every_kind_of_clone_gives_gits_own_tree() {
    let files = [("a/x", "1"), ("b/y", "2"), ("t3.json", "{}")];
    for flags in [
        "--bare",
        "--mirror",
        "--depth=1",
        "--single-branch",
        "--filter=blob:none",
        "--filter=tree:0",
        "--sparse",
        "--no-checkout",
    ] {
        let w = World::cloned("", flags, &files);
        let branches = w.sh(&w.project, "git rev-parse refs/heads/main");
        let sha = w.push(&[("a/x", "new"), ("t3.json", "{ }")]);
        let workspace = w.starts_at(&w.request("t"), &sha);
        assert_eq!(snapshot(&workspace.path), w.oracle(&sha), "{flags}");
        assert_eq!(w.sh(&w.project, "git rev-parse refs/heads/main"), branches, "{flags}");
        w.kickoff.remove("t", &w.context()).unwrap();
    }
}

#[test]
fn a_partial_clone_of_the_older_format_works() {
    let w = World::cloned("", "--filter=blob:none", &[]);
    w.sh(&w.project, "git config core.repositoryFormatVersion 1; git config extensions.partialClone origin");
    w.starts_at(&w.request("t"), &w.push(&[("t3.json", "{}")]));
}

#[test]
fn sha256_works() {
    let w = World::cloned("--object-format=sha256", "", &[]);
    w.hook("echo \"$1\" >\"$ROOT/from\"");
    w.starts_at(&w.request("t"), &w.push(&[]));
    assert_eq!(read(w.root.join("from")).trim(), "0".repeat(64));
}

#[test]
fn a_new_repository_starts_from_its_remote_or_says_what_it_lacks() {
    let w = World::new();
    w.sh(&w.root, "rm -rf project; mkdir project");
    w.starts_nothing(&w.request("t"), NotARepository);
    w.sh(&w.project, "git init -q; git init -q --bare ../empty.git");
    w.starts_nothing(&w.request("t"), NoCommits);
    w.sh(&w.project, "git remote add origin ../empty.git");
    w.starts_nothing(&w.request("t"), NoCommits);
    w.sh(&w.project, "git remote set-url origin ../remote.git");
    w.starts_at(&w.request("t"), &w.push(&[]));
}

#[test]
fn a_linked_worktree_or_a_subfolder_is_the_same_project() {
    let w = World::with(&[("apps/web/index.js", "")]);
    w.set("branchPrefix", "team/");
    w.sh(&w.project, "git worktree add -q ../linked");
    let sha = w.push(&[]);
    assert!(w.starts_at(&Request::new(w.root.join("linked")), &sha).branch.unwrap().starts_with("team/"));
    let inner = w.starts_at(&Request::new(w.root.join("linked/apps/web")), &sha);
    assert_eq!(inner.cwd, inner.path.join("apps/web"));
    write(w.project.join("unpushed/file"), "");
    w.starts_nothing(&Request::new(w.project.join("unpushed")), CheckoutFailed);
}

#[test]
fn odd_names_stay_names() {
    let mut w = World::with(&[("-rf", "1"), ("a b/é\"$(x)\n.txt", "2")]);
    let odd = w.root.join("-my 'pro:ject' é\n$HOME");
    fs::rename(&w.project, &odd).unwrap();
    w.project = odd;
    w.set_for_environment("workspaceRoot", w.root.join("work trees: é").to_str().unwrap());
    w.hook("echo ran >hooked");
    let sha = w.push(&[]);
    let workspace = w.starts_at(&w.request("../../$(touch x) é").branch("é/$x;y"), &sha);
    assert_eq!(snapshot(&workspace.path), w.oracle(&sha));
    for name in ["--force", "a..b", "HEAD", "", "a b", "x.lock", "@{-1}"] {
        w.starts_nothing(&w.request("t").branch(name), InvalidInput);
    }
    w.starts_nothing(&w.request_from("t", "--upload-pack=touch x"), InvalidInput);
    w.starts_nothing(&w.request(""), InvalidInput);
}

#[test]
fn the_users_checkout_is_untouched_despite_inherited_variables() {
    let w = World::new();
    w.sh(&w.project, "echo mine >staged; git add staged; echo edited >README.md");
    w.set_setup(&["env | grep -E '^GIT_(DIR|INDEX_FILE|WORK_TREE|COMMON_DIR)=' >leaked || true"]);
    let sha = w.push(&[]);
    let state =
        || w.sh(&w.project, "cksum .git/index .git/HEAD .git/config .git/refs/heads/main README.md; ls .git/*HEAD");
    let before = state();
    let inherited = [
        ("GIT_INDEX_FILE", "project/.git/index"),
        ("GIT_DIR", "teammate/.git"),
        ("GIT_WORK_TREE", "project"),
        ("GIT_COMMON_DIR", "teammate/.git"),
    ];
    let mut command = w.command(&["new", "--json"]);
    let workspace: Workspace = serde_json::from_value(answer(
        command.envs(inherited.map(|(name, path)| (name, w.root.join(path)))).spawn().unwrap(),
    ))
    .unwrap();
    w.check(&workspace, &sha);
    assert_eq!((state(), read(workspace.path.join("leaked"))), (before, String::new()));
}

#[test]
fn other_programs_locks_are_neither_removed_nor_in_the_way() {
    let w = World::new();
    w.add_submodule();
    let locks = ".git/config.lock .git/index.lock .git/HEAD.lock .git/refs/remotes/origin/main.lock";
    w.sh(&w.project, &format!("touch {locks}"));
    let workspace = w.starts_at(&w.request("t"), &w.push(&[]));
    assert_eq!(read(workspace.path.join("vendor/lib.c")), "one");
    w.sh(&w.project, &format!("ls {locks}; test -z \"$(git for-each-ref refs/kickoff)\""));
}

#[test]
fn a_given_name_is_never_reset_and_a_generated_one_always_fits() {
    let w = World::new();
    w.sh(&w.project, "git branch mine; git branch deep/er; git branch t3code; git pack-refs --all");
    let sha = w.push(&[]);
    for name in ["mine", "mine/x", "deep"] {
        w.starts_nothing(&w.request("t").branch(name), BranchExists);
    }
    assert!(w.starts_at(&w.request("t"), &sha).branch.unwrap().starts_with("t3code-"));
}

#[test]
fn a_name_taken_during_the_fetch_is_left_to_its_taker() {
    let w = World::new();
    w.use_link("git -C \"$ROOT/project\" branch mine");
    w.fails(&w.request("t").branch("mine"), BranchExists);
    assert_eq!(w.sh(&w.project, "git rev-parse mine"), w.sh(&w.project, "git rev-parse main"));
}

#[test]
fn filters_and_lfs_work_and_their_failure_leaves_nothing() {
    needs!("git-lfs");
    let w = World::with(&[(".gitattributes", "secret filter=crypt\n*.bin filter=lfs -text\n"), ("secret", "abc")]);
    w.sh(&w.teammate, "git lfs install >/dev/null; git remote set-url origin \"file://$ROOT/remote.git\"");
    w.sh(&w.project, "git config filter.crypt.smudge 'tr a-z A-Z'; git config filter.crypt.clean 'tr A-Z a-z'");
    let workspace = w.starts_at(&w.request("a"), &w.push(&[("large.bin", "the real content")]));
    assert!(w.sh(&w.project, "git show origin/main:large.bin").starts_with("version "));
    assert_eq!(
        [read(workspace.path.join("secret")), read(workspace.path.join("large.bin"))],
        ["ABC", "the real content"]
    );
    w.sh(&w.project, "git config filter.crypt.smudge false; git config filter.crypt.required true");
    let error = w.starts_nothing(&w.request("b"), CheckoutFailed);
    assert!(error.detail["git"].as_str().unwrap().contains("crypt"));
}

#[test]
fn submodules_follow_the_setting_and_their_failure_leaves_nothing() {
    let w = World::new();
    w.add_submodule();
    w.sh(&w.root, "git clone -q library inner; cd library; git submodule -q add ../inner inner; git commit -qm nest");
    w.sh(&w.teammate, "git -C vendor pull -q");
    w.push(&[]);
    for (mode, present) in [("recursive", [true, true]), ("top-level", [true, false]), ("none", [false, false])] {
        w.set("submodules", mode);
        let path = w.start(mode).path;
        assert_eq!(["vendor/lib.c", "vendor/inner/lib.c"].map(|file| path.join(file).exists()), present);
    }
    w.set("submodules", "recursive");
    w.kickoff.remove("recursive", &w.context()).unwrap();
    w.sh(&w.root, "mv inner gone");
    w.starts_nothing(&w.request("t"), CheckoutFailed);
}

#[test]
fn the_hook_runs_as_under_git_worktree_add() {
    let w = World::with(&[(".hooks/post-checkout", "the tree's own copy must not run")]);
    w.sh(&w.project, "git config core.hooksPath .hooks");
    // No `#!` line, as older hooks have none.
    w.sh(&w.project, r#"echo 'echo "$* ${GIT_DIR-none} $(ls) $(git rev-parse HEAD)" >>"$ROOT/calls"' >.hooks/post-checkout; chmod +x .hooks/*"#);
    let sha = w.push(&[]);
    w.starts_at(&w.request("t"), &sha);
    w.oracle(&sha);
    let calls = read(w.root.join("calls"));
    assert!(matches!(calls.lines().collect::<Vec<_>>()[..], [ours, gits] if ours == gits), "{calls}");
}

#[test]
fn git_that_is_missing_or_old_is_named_and_the_checkout_needs_none() {
    let w = World::new();
    script(w.root.join("old-git"), "case \"$*\" in *--version*) echo git version 2.30.2;; *) exec git \"$@\";; esac");
    for binary in ["old-git", "no-git"] {
        w.set_for_environment("gitBinary", w.root.join(binary).to_str().unwrap());
        w.starts_nothing(&w.request("t"), GitUnavailable);
        assert_eq!(w.kickoff.plan(&w.request("t")).unwrap().blockers[0].code, GitUnavailable);
    }
    assert_eq!(w.kickoff.prepare(&w.request("t").strategy(Strategy::CurrentCheckout)).unwrap().cwd, w.project);
}

#[test]
fn a_git_that_speaks_german_is_understood() {
    let w = World::new();
    w.set_variables(&[("LANGUAGE", "de"), ("LC_ALL", "C.UTF-8")]);
    script(
        w.root.join("german-git"),
        "if [ \"$LANGUAGE\" = de ]; then echo 'Schwerwiegend: nein' >&2; exit 128; fi; exec git \"$@\"",
    );
    w.set_for_environment("gitBinary", w.root.join("german-git").to_str().unwrap());
    w.starts_nothing(&w.request_from("t", "nowhere"), RefNotFound);
    w.starts_at(&w.request("t"), &w.push(&[]));
}

#[test]
fn worktrees_never_go_inside_the_project() {
    let w = World::new();
    w.sh(&w.root, "ln -s project link");
    for root in ["project/trees", "link/a/b", "elsewhere/../project/.git/x"] {
        w.set_for_environment("workspaceRoot", w.root.join(root).to_str().unwrap());
        w.starts_nothing(&w.request("t"), InvalidInput);
    }
    assert_eq!(w.sh(&w.project, "git status --porcelain"), "");
}

#[test]
fn shared_checkouts_are_handed_over_untouched() {
    let w = World::with(&[("sub/file", "")]);
    w.set_setup(&["touch ran"]);
    w.go_offline();
    w.sh(&w.root, "mkdir plain; git -C project worktree add -q ../linked");
    let plain = w.kickoff.prepare(&Request::new(w.root.join("plain")).strategy(Strategy::CurrentCheckout)).unwrap();
    assert_eq!((plain.cwd, plain.isolated, plain.sha), (w.root.join("plain"), false, None));
    let share = |path: &str| Request::new(&w.project).strategy(Strategy::ExistingWorktree { path: w.root.join(path) });
    let linked = w.kickoff.prepare(&share("linked/sub")).unwrap();
    assert_eq!((linked.kind, linked.branch.as_deref()), (WorkspaceKind::ExistingWorktree, Some("linked")));
    assert!(linked.cwd == w.root.join("linked") && !linked.cwd.join("ran").exists());
    w.starts_nothing(&share("teammate"), InvalidInput);
}

#[test]
fn a_thread_id_names_one_workspace() {
    let w = World::new();
    let first = w.start("t");
    w.commit(&first.path, &[("work", "x")]);
    w.go_offline();
    w.set("workspaceStrategy", serde_json::json!({"kind": "currentCheckout"}));
    assert_eq!(w.start("t"), resumed(&first));
    assert_eq!(w.kickoff.prepare(&w.request("t").strategy(Strategy::FreshWorktree)).unwrap(), resumed(&first));
    for other in [
        w.request("t").strategy(Strategy::CurrentCheckout),
        w.request_from("t", "HEAD"),
        Request::new(&w.teammate).thread("t"),
    ] {
        w.starts_nothing(&other, Conflict);
    }
}

#[test]
fn one_id_from_many_processes_gets_one_workspace() {
    let w = World::new();
    w.set_setup(&["echo >>\"$ROOT/runs\""]);
    let children: Vec<_> = (0..8).map(|_| w.spawn(&["new", "--thread", "t"])).collect();
    let paths: BTreeSet<_> =
        children.into_iter().map(|child| answer(child)["path"].as_str().unwrap().to_owned()).collect();
    assert_eq!((paths.len(), read(w.root.join("runs")).len()), (1, 1));
}

#[test]
fn thirty_two_at_once_all_start_fresh_round_after_round() {
    let w = World::new();
    let mut paths = BTreeSet::new();
    for round in 0..6 {
        if round == 4 {
            w.use_link("");
        }
        let sha = w.push(&[(&format!("round/{round}"), "x")]);
        let started: Vec<Workspace> = thread::scope(|scope| {
            let start = || match round % 2 {
                0 => w.kickoff.prepare(&Request::new(&w.project)).unwrap(),
                _ => serde_json::from_value(w.json(&["new"])).unwrap(),
            };
            let starts: Vec<_> = (0..32).map(|_| scope.spawn(start)).collect();
            starts.into_iter().map(|start| start.join().unwrap()).collect()
        });
        for workspace in started {
            w.check(&workspace, &sha);
            assert!(workspace.path.join(format!("round/{round}")).exists() && paths.insert(workspace.path));
        }
    }
}

#[test]
fn an_exchange_that_began_before_a_call_never_answers_it() {
    let w = World::new();
    // Each connection serves the remote as it was when the connection began, once the gate opens.
    w.use_link(
        "cp -r \"$ROOT/remote.git\" \"$ROOT/seen-$$\"; echo >>\"$ROOT/connected\"
         until [ -e \"$ROOT/gate\" ]; do sleep 0.01; done; exec git upload-pack \"$ROOT/seen-$$\"",
    );
    let early: Vec<_> = (0..3).map(|_| w.spawn(&["new"])).collect();
    until(|| fs::read(w.root.join("connected")).is_ok_and(|lines| lines.len() >= 3));
    let sha = w.push(&[]);
    let late: Vec<_> = (0..8).map(|_| w.spawn(&["new"])).collect();
    until(|| w.kickoff.list(false).unwrap().workspaces.len() == 11);
    write(w.root.join("gate"), "");
    // These may have either commit: git fetches again if it trips over a worktree that is being registered.
    assert!(early.into_iter().all(|child| answer(child)["state"] == "ready"));
    assert!(late.into_iter().all(|child| answer(child)["sha"] == sha));
}

#[test]
fn a_submodule_that_is_marked_to_be_left_out_is_not_cloned() {
    let w = World::new();
    w.add_submodule();
    w.sh(&w.teammate, "git config -f .gitmodules submodule.vendor.update none; mv ../library ../private");
    let sha = w.push(&[]);
    assert_eq!(snapshot(&w.starts_at(&w.request("t"), &sha).path), w.oracle(&sha));
}

#[test]
fn the_users_branch_is_taken_even_before_its_first_commit() {
    let w = World::new();
    w.sh(&w.project, "git switch -q --orphan mine");
    w.starts_nothing(&w.request("t").branch("mine"), BranchExists);
}

#[test]
fn damaged_refs_of_the_users_are_neither_removed_nor_in_the_way() {
    let w = World::new();
    w.sh(&w.project, "cd .git/refs/heads; cp main 'main 2'; touch empty");
    w.starts_at(&w.request("t"), &w.push(&[]));
    w.kickoff.remove("t", &w.context()).unwrap();
    assert_eq!(w.sh(&w.project, "cd .git/refs/heads; ls 'main 2' empty"), "empty\nmain 2");
}

#[test]
fn a_remote_that_only_the_environment_configures_counts() {
    let w = World::new();
    w.sh(&w.project, "git remote remove origin; git remote add other ../teammate");
    let url = w.remote.to_str().unwrap();
    w.set_variables(&[
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "remote.origin.url"),
        ("GIT_CONFIG_VALUE_0", url),
    ]);
    let sha = w.push(&[]);
    w.commit(&w.teammate, &[]);
    w.starts_at(&w.request("t"), &sha);
    w.starts_at(&w.request_from("named", "origin/main"), &sha);
}
