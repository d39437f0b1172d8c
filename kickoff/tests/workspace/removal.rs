//! Removal: every reason to keep, and what is saved.

use std::{collections::BTreeSet, fs, path::PathBuf, thread};

use kickoff::{
    ErrorCode,
    protocol::{Request, Strategy, WorkspaceState},
    workspace::{
        KeepReasonKind::{self, *},
        Removed,
    },
};
use serde_json::json;

use crate::world::*;

const IGNORED: Files = &[(".gitignore", ".env\nnode_modules\nout/\ntarget\n"), ("src/a.txt", "a\n")];

/// Does `script` in a new worktree, which must then be kept for `expected`, and forces its removal.
#[track_caller]
fn forced(w: &World, script: &str, expected: &[KeepReasonKind]) -> Removed {
    let path = w.start(script.trim_end().replace('\n', " ").as_str()).path;
    let thread = script.trim_end().replace('\n', " ");
    w.sh(&path, script);
    let before = snapshot(&path);
    assert_eq!(w.kept(&thread), expected, "{script}");
    assert_eq!(snapshot(&path), before);
    let removed = w.kickoff.force_remove(&thread, &w.context()).unwrap();
    assert!(!path.exists());
    removed
}

fn remove(w: &World, thread: &str) -> Option<PathBuf> {
    w.kickoff.remove(thread, &w.context()).unwrap().salvage
}

#[test]
fn a_clean_worktree_goes_without_a_trace_and_its_branch_stays() {
    let w = World::with(&[IGNORED, &[("crlf.txt", "a\r\nb\r\n")]].concat());
    w.sh(&w.teammate, "echo '* text=auto eol=lf' >.gitattributes; echo 'crlf.txt text' >>.gitattributes; git add .gitattributes; git commit -qm x; git push -q origin HEAD:main");
    w.sh(&w.project, "git worktree add -q ../unmounted; mv ../unmounted ../away");
    let workspace = w.start("t");
    w.sh(
        &workspace.path,
        "echo b >src/a.txt; git commit -qm one src; git commit -q --amend -m two; git branch -m renamed",
    );
    w.sh(
        &workspace.path,
        "mkdir -p node_modules/a target/debug out; touch node_modules/a/b target/debug/x; chmod 555 node_modules/a",
    );
    write(workspace.path.join("target/CACHEDIR.TAG"), "Signature: 8a477f597d28d172789f06886806bc55\n");
    w.sh(
        &workspace.path,
        "mkdir -p .cache/v; echo '*' >.cache/.gitignore; cp target/CACHEDIR.TAG .cache; touch .cache/v/x; sleep 0.02",
    );
    let removed = w.kickoff.remove("t", &w.context()).unwrap();
    assert_eq!((removed.branch.as_deref(), &removed.salvage), (Some("renamed"), &None));
    assert_eq!(
        w.sh(&w.project, "git show renamed:src/a.txt; ls -A .git/worktrees ../state/worktrees"),
        "b\n../state/worktrees:\n\n.git/worktrees:\nunmounted"
    );
    assert_eq!(w.kickoff.remove("t", &w.context()).unwrap(), removed);
    assert_eq!(w.kickoff.list(false).unwrap().workspaces[0].state, WorkspaceState::Removed);
}

#[test]
fn edits_keep_it_however_they_are_hidden_and_force_saves_them() {
    let w = World::with(IGNORED);
    for hide in [
        "true",
        "git update-index --assume-unchanged src/a.txt",
        "git update-index --skip-worktree src/a.txt",
        "git config core.ignoreStat true; git add src; git config --unset core.ignoreStat",
        "git config core.fsmonitor true; git config core.fsmonitorHookVersion 1; git update-index --fsmonitor-valid src/a.txt 2>/dev/null; git config core.fsmonitor /usr/bin/true",
    ] {
        let removed = forced(&w, &format!("{hide}; echo b >src/a.txt"), &[Edits]);
        assert_eq!(read(removed.salvage.unwrap().join("src/a.txt")), "b\n");
    }
    w.sh(
        &w.project,
        "git config --unset core.fsmonitor; git config core.trustCtime false; git config core.checkStat minimal",
    );
    forced(
        &w,
        "touch -t 202001010000 src/a.txt; git status; sleep 1.1; echo b >src/a.txt; touch -t 202001010000 src/a.txt",
        &[Edits],
    );
    forced(&w, "rm src/a.txt", &[Edits]);
    forced(&w, "git config core.fileMode false; chmod +x src/a.txt", &[Edits]);
    w.sh(&w.project, "git config filter.strip.clean 'head -1'; echo 'a.txt filter=strip' >.git/info/attributes");
    forced(&w, "echo output >>src/a.txt; git add src", &[Edits]);
    w.start("untouched");
    assert_eq!(remove(&w, "untouched"), None);
}

#[test]
fn staged_work_is_saved_apart_from_the_file() {
    let w = World::with(IGNORED);
    let salvage = forced(&w, "echo staged >src/a.txt; git add src; echo later >src/a.txt", &[Edits]).salvage.unwrap();
    assert_eq!(read(salvage.join("src/a.txt")), "later\n");
    assert_eq!(
        w.sh(&w.project, &format!("git apply '{}/.kickoff-git/staged.patch'; cat src/a.txt", salvage.display())),
        "staged"
    );
}

#[test]
fn untracked_files_keep_it_whatever_the_config_says() {
    let w = World::new();
    w.sh(&w.project, "git config status.showUntrackedFiles no");
    let salvage =
        forced(&w, "mkdir -p a/b; echo mine >a/b/notes; echo odd >\"$(printf 'caf\\351')\"", &[UntrackedFiles])
            .salvage
            .unwrap();
    assert_eq!(w.sh(&salvage, "cat a/b/notes caf*"), "mine\nodd");
}

#[test]
fn commits_that_only_it_reaches_keep_it_and_force_gives_them_a_ref() {
    let w = World::new();
    let commit = "git checkout -q --detach; git commit -q --allow-empty -m $$; git rev-parse HEAD >\"$ROOT/sha\"";
    for then in
        ["true", "git update-ref refs/worktree/mine HEAD; git checkout -q -; git reflog expire --expire=now HEAD"]
    {
        let removed = forced(&w, &format!("{commit}; {then}"), &[UnreachableCommits]);
        assert_eq!(
            w.sh(&w.project, &format!("git gc -q --prune=now; git rev-parse {}", removed.saved_refs[0])),
            read(w.root.join("sha")).trim()
        );
    }
    w.sh(&w.start("tagged").path, &format!("{commit}; git tag kept"));
    assert_eq!(remove(&w, "tagged"), None);
}

#[test]
fn commits_that_only_its_reflog_has_are_saved_without_asking() {
    let w = World::new();
    let path = w.start("t").path;
    w.sh(&path, "git checkout -q --detach");
    let reset = w.commit(&path, &[("a", "x")]);
    w.sh(&path, "git reset -q --hard HEAD~");
    w.commit(&path, &[("b", "x")]);
    let left = w.commit(&path, &[("c", "x")]);
    w.sh(&path, "git checkout -q -");
    let saved = w.kickoff.remove("t", &w.context()).unwrap().saved_refs.join(" ");
    let found = w.sh(&w.project, &format!("git gc -q --prune=now; git rev-parse {saved}"));
    assert_eq!(BTreeSet::from_iter(found.lines()), [reset.as_str(), &left].into());
}

#[test]
fn force_saves_a_merges_autostash() {
    force_saves_the_autostash("");
}

pub fn force_saves_the_autostash(flags: &str) {
    let w = World::cloned("", flags, IGNORED);
    let conflict = "git checkout -qb other; echo o >src/a.txt; git commit -qam o; git checkout -q -; \
            echo m >src/a.txt; git commit -qam m; echo stashed >README.md; ! git merge --autostash other";
    let removed = forced(&w, conflict, &[Edits, OperationInProgress, UnreachableCommits]);
    assert_eq!(w.sh(&w.project, &format!("git show {}:README.md", removed.saved_refs[0])), "stashed");
}

#[test]
fn an_operation_in_progress_keeps_it() {
    let w = World::new();
    w.push(&[]);
    forced(&w, "git bisect start", &[OperationInProgress]);
    forced(
        &w,
        "git merge -q --no-commit --no-ff $(git commit-tree -p HEAD -m side HEAD^{tree}) 2>&1",
        &[OperationInProgress, UnreachableCommits],
    );
    let autostash = "echo stashed >README.md; GIT_SEQUENCE_EDITOR='echo break >' git rebase -q -i --autostash HEAD~";
    let removed = forced(&w, autostash, &[OperationInProgress, UnreachableCommits]);
    assert_eq!(w.sh(&w.project, &format!("git show {}:README.md", removed.saved_refs[0])), "stashed");
}

#[test]
fn a_nested_repository_keeps_it_wherever_it_is() {
    let w = World::with(IGNORED);
    for folder in ["new", "src", "out/deep", "node_modules/linked"] {
        let removed = forced(
            &w,
            &format!("git init -q {folder}; git -C {folder} commit -q --allow-empty -m mine"),
            &[NestedRepository],
        );
        assert_eq!(w.sh(&removed.salvage.unwrap().join(folder), "git --git-dir=.git log --format=%s"), "mine");
    }
}

#[test]
fn work_in_a_submodule_keeps_it() {
    let w = World::new();
    w.add_submodule();
    w.sh(&w.project, "git config submodule.vendor.ignore all; git config diff.ignoreSubmodules all");
    w.sh(&w.start("clean").path, "echo mine >vendor/a.local");
    assert_eq!(read(remove(&w, "clean").unwrap().join("vendor/a.local")), "mine\n");
    assert_eq!(read(forced(&w, "echo edit >vendor/lib.c", &[Edits]).salvage.unwrap().join("vendor/lib.c")), "edit\n");
    forced(&w, "touch vendor/new", &[UntrackedFiles]);
    forced(&w, "echo x >vendor/lib.c; git -C vendor stash -q", &[SubmoduleCommits]);
    let committed =
        "git -C vendor commit -q --allow-empty -m mine; git update-index vendor; git commit -qm bump --allow-empty";
    for then in ["true", "git submodule -q deinit -f vendor"] {
        let salvage = forced(&w, &format!("{committed}; {then}"), &[SubmoduleCommits]).salvage.unwrap();
        assert_eq!(w.sh(&salvage, "git --git-dir=.kickoff-git/modules/vendor log -1 --format=%s"), "mine");
    }
    w.set("submodules", "none");
    forced(&w, "echo unseen >vendor/notes", &[UntrackedFiles]);
}

#[test]
fn ignored_files_go_to_a_private_folder_until_the_user_deletes_it() {
    let w = World::with(&[IGNORED, &[(".worktreeinclude", ".env\n")]].concat());
    w.sh(&w.project, "mkdir same edited orphaned; for d in same edited orphaned; do echo old >$d/.env; done");
    w.sh(&w.start("t").path, "echo new >edited/.env; mkdir -p out/node_modules; echo data >out/db; touch out/node_modules/x; ln -s \"$ROOT/home\" out/link");
    w.sh(&w.project, "rm orphaned/.env");
    let salvage = remove(&w, "t").unwrap();
    assert_eq!(w.sh(&salvage, "find . ! -type d | sort | xargs"), "./edited/.env ./orphaned/.env ./out/db ./out/link");
    assert!(mode(&salvage) == 0o700 && w.root.join("home/.gitconfig").exists());

    w.set("retentionMs", 0);
    w.kickoff.release("t").unwrap();
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!(w.kickoff.resume("t", None, &w.context()).unwrap().salvage.as_ref(), Some(&salvage));
    assert_eq!(w.kickoff.list(false).unwrap().workspaces[0].salvage, w.kickoff.delete_salvage("t").unwrap());
    assert!(!salvage.exists());
}

#[test]
fn a_file_written_after_the_check_is_saved() {
    let w = World::with(IGNORED);
    let path = w.start("t").path;
    let late = "echo late >src/a.txt; echo late >new; mv \"$ROOT/moved\" .";
    write(w.root.join("moved/old"), "late\n");
    script(w.root.join("git"), &format!("git \"$@\"; code=$?; case \"$*\" in *' status '*) {late};; esac; exit $code"));
    w.set_for_environment("gitBinary", w.root.join("git").to_str().unwrap());
    let salvage = remove(&w, "t").unwrap();
    assert_eq!(
        (w.sh(&salvage, "cat src/a.txt new moved/old | xargs"), path.exists()),
        ("late late late".into(), false)
    );
}

#[track_caller]
fn kept_even_by_force(w: &World, thread: &str, expected: KeepReasonKind) {
    assert_eq!(w.kept(thread), [expected]);
    assert_eq!(reasons(&w.kickoff.force_remove(thread, &w.context()).unwrap_err()), [expected]);
}

#[test]
fn a_git_lock_keeps_it() {
    let w = World::new();
    w.sh(&w.start("locked").path, "git worktree lock .");
    kept_even_by_force(&w, "locked", Locked);
    w.sh(&w.start("busy").path, "touch \"$(git rev-parse --git-dir)/index.lock\"");
    kept_even_by_force(&w, "busy", Locked);
}

#[test]
fn a_hold_keeps_it_and_none_is_granted_once_removal_has_begun() {
    let w = World::new();
    w.start("t");
    let hold = w.kickoff.hold("t", &w.context()).unwrap();
    kept_even_by_force(&w, "t", Held);
    assert_eq!(w.json(&["remove", "t"])["error"]["detail"]["reasons"], "held");
    drop(hold);

    w.set(
        "teardown",
        json!([{"name": "down", "command": "touch \"$ROOT/begun\"; until [ -e \"$ROOT/go\" ]; do sleep 0.01; done"}]),
    );
    thread::scope(|scope| {
        scope.spawn(|| remove(&w, "t"));
        until(|| w.root.join("begun").exists());
        let during = w.kickoff.hold("t", &w.context());
        write(w.root.join("go"), "");
        assert_eq!(during.unwrap_err().code, ErrorCode::Conflict);
    });
    assert_eq!(w.kickoff.hold("t", &w.context()).unwrap_err().code, ErrorCode::Conflict);
}

#[test]
fn another_thread_keeps_it_by_any_path_until_that_is_archived_and_idle() {
    let w = World::with(IGNORED);
    let path = w.start("t").path;
    std::os::unix::fs::symlink(&path, w.root.join("link")).unwrap();
    w.start("follower");
    let ways: [&dyn Fn() -> kickoff::Result<_>; 3] = [
        &|| w.kickoff.prepare(&w.request("sharer").strategy(Strategy::ExistingWorktree { path: w.root.join("link") })),
        &|| w.kickoff.prepare(&Request::new(w.root.join("link/src")).strategy(Strategy::CurrentCheckout)),
        &|| w.kickoff.follow("follower", &path.join("src")),
    ];
    for enter in ways {
        let guest = enter().unwrap().thread_id;
        kept_even_by_force(&w, "t", UsedByAnotherThread);
        w.kickoff.release(&guest).unwrap();
        let _hold = w.kickoff.hold(&guest, &w.context()).unwrap();
        assert_eq!(w.kept("t"), [Held, UsedByAnotherThread]);
    }
    w.kickoff.request_switch("follower", &path).unwrap();
    kept_even_by_force(&w, "t", PendingSwitch);
    w.kickoff.report_message("follower").unwrap();
    remove(&w, "t");
    assert!(!path.exists());
    assert_eq!(w.kickoff.resume("sharer", None, &w.context()).unwrap().path, path);
    assert!(path.join(".git").exists());
}

#[test]
fn a_directory_that_kickoff_did_not_create_is_kept() {
    let w = World::new();
    w.kickoff.prepare(&w.request("shared").strategy(Strategy::CurrentCheckout)).unwrap();
    kept_even_by_force(&w, "shared", NotCreatedByKickoff);
    for (thread, replace) in
        [("folder", "mkdir"), ("link", "ln -s \"$ROOT/teammate\""), ("worktree", "git worktree add -q --detach")]
    {
        let path = w.start(thread).path;
        w.sh(&w.project, &format!("git worktree remove '{0}'; {replace} '{0}'", path.display()));
        kept_even_by_force(&w, thread, NotCreatedByKickoff);
        assert_eq!(w.kickoff.resume(thread, None, &w.context()).unwrap_err().code, ErrorCode::Conflict);
    }
}

#[test]
fn a_check_that_fails_keeps_it() {
    let w = World::new();
    w.sh(&w.start("t").path, "echo garbage >\"$(git rev-parse --git-dir)/index\"");
    assert_eq!(w.kept("t"), [CheckFailed]);
    w.start("orphan");
    fs::remove_dir_all(w.project.join(".git")).unwrap();
    assert_eq!(w.kept("orphan"), [CheckFailed]);
}

#[test]
fn teardown_runs_only_before_a_removal_and_its_failure_or_output_keeps_it() {
    let w = World::new();
    let teardown = |command: &str| w.set("teardown", json!([{"name": "down", "command": command}]));
    let path = w.start("t").path;
    teardown("false");
    kept_even_by_force(&w, "t", TeardownFailed);
    teardown("echo $T3CODE_THREAD_ID >>dump");
    assert_eq!([w.kept("t"), w.kept("t")], [[UntrackedFiles]; 2]);
    assert_eq!(read(path.join("dump")), "t\n");
}

#[test]
fn a_file_that_differs_only_in_case_keeps_it_where_case_counts() {
    let w = World::new();
    w.sh(&w.project, "git config core.ignoreCase true");
    let case_counts = !w.project.join("readme.md").exists();
    let removed = forced(&w, "echo mine >readme.md", &[if case_counts { UntrackedFiles } else { Edits }]);
    assert_eq!(read(removed.salvage.unwrap().join("readme.md")), "mine\n");
}

#[test]
fn a_file_that_the_checkout_only_links_to_is_no_copy() {
    let w = World::with(IGNORED);
    let path = w.start("t").path;
    write(path.join("out/data"), "only one");
    w.sh(&path, "ln -s \"$PWD/out\" \"$ROOT/project/out\"; sleep 0.02");
    assert_eq!(read(remove(&w, "t").unwrap().join("out/data")), "only one");
}

#[test]
fn a_filter_of_any_name_hides_no_edit_and_keeps_no_clean_worktree() {
    let w = World::with(&[(".gitattributes", "*.nb filter=nb.strip\n"), ("a.nb", "code\n")]);
    w.sh(&w.project, "git config filter.nb.strip.clean 'grep -v output'");
    forced(&w, "echo output >>a.nb; git add a.nb", &[Edits]);
    w.start("t");
    remove(&w, "t");
}

#[test]
fn the_commit_that_a_submodule_came_with_is_not_unpushed_work() {
    let w = World::new();
    w.add_submodule();
    let path = w.start("t").path;
    w.sh(&w.root.join("library"), "git commit -q --amend -m rewritten");
    w.sh(&path, "git -C vendor fetch -q");
    remove(&w, "t");
}

#[test]
fn a_file_that_git_cannot_list_for_its_name_keeps_it() {
    let w = World::new();
    let removed = forced(&w, "mkdir sample; echo notes >sample/.git", &[NestedRepository]);
    assert_eq!(read(removed.salvage.unwrap().join("sample/.git")), "notes\n");
}
