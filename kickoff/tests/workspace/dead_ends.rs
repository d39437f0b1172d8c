//! Whatever people do to a worktree, its thread can be resumed or cleared.

use std::{fs, os::unix::net::UnixListener, path::PathBuf};

use kickoff::{
    protocol::{Strategy, WorkspaceState},
    workspace::{KeepReasonKind::*, RemoveOptions},
};

use crate::world::*;

fn state(w: &World, thread: &str) -> WorkspaceState {
    w.kickoff.list(false).unwrap().workspaces.into_iter().find(|it| it.thread_id == thread).unwrap().state
}

#[test]
fn a_lost_or_damaged_git_file_is_written_again() {
    let w = World::new();
    for damage in ["rm .git", ": >.git"] {
        let path = w.start(damage).path;
        w.sh(&path, &format!("echo staged >new; git add new; {damage}"));
        assert_eq!(state(&w, damage), WorkspaceState::Ready);
        w.kickoff.resume(damage, None, &w.context()).unwrap();
        assert_eq!(w.sh(&path, "git status --porcelain"), "A  new");
        w.sh(&path, &format!("git commit -qm x; {damage}"));
        assert_eq!(w.kickoff.remove(damage, &w.context()).unwrap().salvage, None);
    }
}

#[test]
fn files_whose_registration_and_branch_are_gone_can_be_resumed_or_saved_whole() {
    let w = World::new();
    let [resumed, forced] = ["resumed", "forced"].map(|thread| w.start(thread).path);
    for path in [&resumed, &forced] {
        w.commit(path, &[("mine", "x")]);
    }
    w.sh(&w.root, "rm -rf project; git clone -q remote.git project");

    w.kickoff.resume("resumed", None, &w.context()).unwrap();
    assert_eq!(w.sh(&resumed, "git status --porcelain"), "?? mine");
    assert_eq!(w.kept("forced"), [CheckFailed]);
    let removed = w.kickoff.force_remove("forced", &w.context()).unwrap();
    let salvage = removed.salvage.unwrap();
    assert_eq!(
        (w.sh(&salvage, "ls -A | xargs -n1 | LC_ALL=C sort | xargs"), mode(&salvage)),
        ("README.md mine".into(), 0o700)
    );
    assert_eq!((removed.branch, forced.exists()), (None, false));
}

#[test]
fn a_failed_check_is_overridden_by_saving_the_whole_folder_and_its_commits() {
    let w = World::new();
    let path = w.start("t").path;
    w.sh(&path, "git checkout -q --detach");
    let sha = w.commit(&path, &[("work", "x")]);
    w.sh(&path, "echo edit >work; echo garbage >\"$(git rev-parse --git-dir)/index\"; git worktree lock .");
    assert_eq!(reasons(&w.kickoff.force_remove("t", &w.context()).unwrap_err()), [Locked]);
    w.sh(&path, "git worktree unlock .");
    let removed = w.kickoff.force_remove("t", &w.context()).unwrap();
    assert_eq!(w.sh(&removed.salvage.unwrap(), "cat work .kickoff-git/registration/index | xargs"), "edit garbage");
    assert_eq!(w.sh(&w.project, &format!("git rev-parse {}", removed.saved_refs[0])), sha);
}

#[test]
fn a_thread_of_a_deleted_project_can_be_cleared_and_its_spare_goes_with_its_secrets() {
    for then in ["true", "git clone -q remote.git project"] {
        let w = World::with(&[(".gitignore", ".env\n"), (".worktreeinclude", ".env\n")]);
        let path = w.start("t").path;
        write(w.project.join(".env"), "KEY=1");
        w.json(&["warm"]);
        w.sh(&w.root, &format!("rm -rf project; {then}"));
        w.kickoff.apply_gc(&Default::default()).unwrap();
        assert_eq!((w.sh(&w.state, "find . -name .env"), path.exists()), (String::new(), true));
        w.kickoff.force_remove("t", &Default::default()).unwrap();
        w.kickoff.delete_salvage("t").unwrap();
        w.kickoff.forget("t", &Default::default()).unwrap();
        assert_eq!(w.sh(&w.state, "find worktrees ! -type d"), "");
    }
}

#[test]
fn a_thread_whose_place_another_folder_has_taken_can_be_forgotten() {
    let w = World::new();
    let path = w.start("t").path;
    w.sh(&path, "git checkout -q --detach");
    let sha = w.commit(&path, &[]);
    fs::remove_dir_all(&path).unwrap();
    write(path.join("theirs"), "x");
    assert_eq!((state(&w, "t"), w.kept("t")), (WorkspaceState::Missing, vec![NotCreatedByKickoff]));
    w.kickoff.forget("t", &w.context()).unwrap();
    assert!(path.join("theirs").exists() && w.sh(&w.project, "git rev-list --glob=refs/kickoff").contains(&sha));
}

#[test]
fn unpushed_submodule_commits_come_back_whatever_else_is_in_their_repository() {
    let w = World::new();
    w.add_submodule();
    let path = w.start("t").path;
    let sha = w.commit(&path.join("vendor"), &[("lib.c", "mine")]);
    w.commit(&path, &[]);
    let git_dir = PathBuf::from(w.sh(&path, "git -C vendor rev-parse --absolute-git-dir"));
    drop(UnixListener::bind(w.root.join("s")).unwrap());
    fs::rename(w.root.join("s"), git_dir.join("monitor.ipc")).unwrap();
    w.sh(&git_dir, "mkfifo pipe");
    for _ in 0..2 {
        assert_eq!(w.kept("t"), [SubmoduleCommits]);
        w.kickoff.force_remove("t", &w.context()).unwrap();
        w.kickoff.resume("t", None, &w.context()).unwrap();
        w.kickoff.delete_salvage("t").unwrap();
        assert_eq!(
            w.sh(&path, "git -C vendor rev-parse HEAD; cat vendor/lib.c; git status --porcelain"),
            format!("{sha}\nmine")
        );
    }
}

#[test]
fn a_failed_teardown_shows_its_output_can_be_skipped_and_makes_resume_set_up_again() {
    let w = World::with(&[(".gitignore", "db\n")]);
    w.set_setup(&["touch db"]);
    w.set("teardown", serde_json::json!([{"name": "down", "command": "rm db; echo no daemon; false"}]));
    let path = w.start("t").path;
    assert_eq!(w.kickoff.remove("t", &w.context()).unwrap_err().detail["output"], "no daemon");
    assert_eq!(state(&w, "t"), WorkspaceState::Unfinished);
    w.kickoff.resume("t", None, &w.context()).unwrap();
    assert!(path.join("db").exists());
    w.kickoff.remove_with("t", &RemoveOptions { skip_teardown: true, ..Default::default() }, &w.context()).unwrap();
}

#[test]
fn recovering_a_damaged_file_never_frees_a_worktree_that_another_thread_uses() {
    for damaged in [
        "guests/*.json",
        "$(grep -l '\"guest\"' threads/*.json)",
        "guests/*.json $(grep -l '\"guest\"' threads/*.json)",
    ] {
        let w = World::new();
        let path = w.start("t").path;
        w.kickoff.prepare(&w.request("guest").strategy(Strategy::ExistingWorktree { path })).unwrap();
        w.sh(&w.state.join("t3x-kickoff"), &format!("for file in {damaged}; do echo '{{' >$file; done"));
        let forced = || w.kickoff.force_remove("t", &w.context());
        assert_eq!(reasons(&forced().unwrap_err()), [CheckFailed], "{damaged}");
        w.kickoff.recover().unwrap();
        w.kickoff.apply_gc(&w.context()).unwrap();
        let error = forced().unwrap_err();
        assert_eq!(reasons(&error), [UsedByAnotherThread], "{damaged}");
        match error.message.split_once(", delete ") {
            Some((_, file)) => fs::remove_file(file.trim_end_matches('.')).unwrap(),
            None => drop(w.kickoff.release("guest").unwrap()),
        }
        forced().unwrap();
    }
}
