//! Resuming, following and listing, after people have changed things by hand.

use std::fs;

use kickoff::{
    ErrorCode::*,
    protocol::{ChoiceKind, SetupOutcome, Workspace, WorkspaceKind, WorkspaceState},
    settings::Context,
    workspace::KeepReasonKind,
};

use crate::world::*;

fn resume(w: &World, thread: &str) -> Workspace {
    w.kickoff.resume(thread, None, &w.context()).unwrap()
}

fn state(w: &World) -> WorkspaceState {
    w.kickoff.list(false).unwrap().workspaces[0].state
}

#[test]
fn resuming_undoes_a_release_and_reports_the_live_branch() {
    let w = World::new();
    let first = w.start("t");
    w.sh(&first.path, "git branch -m renamed");
    w.kickoff.release("t").unwrap();
    let listed = w.kickoff.list(true).unwrap().workspaces.remove(0);
    assert_eq!((listed.state, listed.branch.as_deref()), (WorkspaceState::Released, Some("renamed")));
    assert!(listed.size_bytes.unwrap() >= 4);
    assert_eq!((resume(&w, "t").branch.as_deref(), state(&w)), (Some("renamed"), WorkspaceState::Ready));
    assert_eq!(w.kickoff.resume("unknown", None, &w.context()).unwrap_err().code, InvalidInput);
}

#[test]
fn a_removed_worktree_comes_back_from_its_branch_set_up_and_offline() {
    let w = World::with(&[(".gitignore", ".env\nnode_modules\n"), (".worktreeinclude", ".env\n")]);
    write(w.project.join(".env"), "x");
    w.set_setup(&["cp .env node_modules"]);
    let first = w.start("t");
    let sha = w.commit(&first.path, &[("work", "x")]);
    w.kickoff.remove("t", &w.context()).unwrap();
    w.go_offline();
    w.sh(&w.project, &format!("git branch -m {} renamed", first.branch.unwrap()));
    let again = resume(&w, "t");
    w.check(&again, &sha);
    assert_eq!((&again.path, read(again.path.join("node_modules"))), (&first.path, "x".into()));
}

#[test]
fn recreating_adopts_no_directory_and_takes_no_branch_from_anybody() {
    let w = World::new();
    let first = w.start("t");
    let branch = first.branch.unwrap();
    w.kickoff.remove("t", &w.context()).unwrap();
    write(first.path.join("theirs"), "x");
    w.sh(&w.project, &format!("git checkout -q {branch}"));
    let before = w.footprint();
    assert_eq!(w.kickoff.resume("t", None, &w.context()).unwrap_err().code, CheckoutFailed);
    assert_eq!(w.footprint(), before);
    w.sh(&w.project, "git checkout -q main");
    assert!(resume(&w, "t").path != first.path && first.path.join("theirs").exists());

    w.kickoff.remove("t", &w.context()).unwrap();
    w.sh(&w.project, &format!("git branch -qD {branch}"));
    assert_eq!(w.kickoff.resume("t", None, &w.context()).unwrap_err().code, RefNotFound);
}

#[test]
fn a_setup_that_the_agent_committed_needs_approval() {
    let w = World::new();
    w.commit(&w.start("t").path, &[("t3.json", &crate::approval::project_file("touch ran"))]);
    w.kickoff.remove("t", &w.context()).unwrap();
    let error = w.kickoff.resume("t", None, &w.context()).unwrap_err();
    let approved = w.kickoff.resume("t", Some(&token(&error, ChoiceKind::ApproveSetup)), &w.context()).unwrap();
    assert!(approved.path.join("ran").exists());
}

#[test]
fn a_directory_deleted_by_hand_comes_back_and_what_git_still_had_is_saved() {
    let w = World::new();
    let path = w.start("t").path;
    let lost = w.sh(
        &path,
        "git checkout -q --detach; git commit -q --allow-empty -m x; echo staged >new; git add new; git rev-parse HEAD",
    );
    fs::remove_dir_all(&path).unwrap();
    assert_eq!(
        (state(&w), w.kept("t")),
        (WorkspaceState::Missing, vec![KeepReasonKind::UnreachableCommits, KeepReasonKind::Edits])
    );
    let again = resume(&w, "t");
    assert!(
        again.path.join("README.md").exists()
            && read(again.salvage.unwrap().join(".kickoff-git/staged.patch")).contains("+staged")
    );
    assert_ne!(w.sh(&w.project, &format!("git for-each-ref --contains {lost}")), "");

    w.sh(&w.project, &format!("rm -r '{}'; git worktree prune", again.path.display()));
    assert!(resume(&w, "t").path.join("README.md").exists());
}

#[test]
fn a_dropped_registration_is_restored_around_the_files() {
    let w = World::new();
    let path = w.start("t").path;
    let sha = w.commit(&path, &[("work", "x")]);
    w.sh(&path, "git branch -m renamed; echo edit >README.md; rm -r \"$ROOT/project/.git/worktrees\"");
    assert_eq!(w.kept("t"), [KeepReasonKind::Edits]);
    w.sh(&path, "rm -r \"$ROOT/project/.git/worktrees\"");
    assert_eq!(resume(&w, "t").path, path);
    assert_eq!(
        w.sh(&path, "git rev-parse HEAD; git status --porcelain -b; ls -A .."),
        format!("{sha}\n## renamed\n M README.md\n{}", path.file_name().unwrap().display())
    );
}

#[test]
fn a_worktree_on_a_disk_that_was_away_comes_back_with_its_files() {
    let w = World::new();
    let path = w.start("t").path;
    w.sh(&w.state, "for tree in worktrees/*; do echo mine >$tree/draft; done; mv worktrees away");
    w.kickoff.remove("t", &w.context()).unwrap();
    w.sh(&w.state, "mv away worktrees");
    assert_eq!((resume(&w, "t").path, w.sh(&path, "git status --porcelain")), (path, "?? draft".into()));
}

#[test]
fn a_moved_project_is_found_from_its_new_folder() {
    let mut w = World::new();
    let (path, removed) = (w.start("t").path, w.start("removed"));
    w.kickoff.remove("removed", &w.context()).unwrap();
    write(path.join("draft"), "mine");
    fs::rename(&w.project, w.root.join("moved")).unwrap();
    assert_eq!(w.kickoff.list(false).unwrap().workspaces[0].repository, Some(w.project.join(".git")));
    for wrong in [Context::default(), Context::project(&w.teammate)] {
        assert_eq!(w.kickoff.resume("t", None, &wrong).unwrap_err().code, NotARepository);
    }
    w.project = w.root.join("moved");
    assert_eq!((resume(&w, "t").path, w.sh(&path, "git status --porcelain")), (path, "?? draft".into()));
    assert_eq!(resume(&w, "removed").branch, removed.branch);
}

#[test]
fn a_worktree_moved_with_git_is_followed() {
    let w = World::new();
    w.sh(&w.project, &format!("git worktree move '{}' ../elsewhere", w.start("t").path.display()));
    assert_eq!(resume(&w, "t").path, w.root.join("elsewhere"));
    w.kickoff.remove("t", &w.context()).unwrap();
    assert!(!w.root.join("elsewhere").exists() && resume(&w, "t").path.join("README.md").exists());
}

#[test]
fn following_rebinds_at_once_and_only_within_the_repository() {
    let w = World::new();
    let own = w.start("t");
    assert_eq!(w.kickoff.follow("t", &w.teammate).unwrap_err().code, InvalidInput);
    let followed = w.kickoff.follow("t", &w.project).unwrap();
    assert_eq!((followed.kind, followed.isolated, &followed.cwd), (WorkspaceKind::CurrentCheckout, false, &w.project));
    assert_eq!(resume(&w, "t"), followed);
    assert_eq!(w.kickoff.list(false).unwrap().workspaces[0].own_worktree.as_ref(), Some(&own.path));
    assert_eq!(w.kickoff.follow("t", &own.path).unwrap(), resumed(&own));
}

#[test]
fn one_damaged_record_hides_no_other() {
    let w = World::new();
    let path = w.start("damaged").path;
    w.sh(&w.state, "for file in t3x-kickoff/threads/*.json; do echo '{' >$file; done");
    w.start("sound");
    let listing = w.kickoff.list(false).unwrap();
    assert_eq!((listing.workspaces.len(), listing.problems[0].code), (1, StoreUnreadable));
    w.fails(&w.request("damaged"), StoreUnreadable);
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert!(path.exists());
}

#[test]
fn a_project_file_that_the_agent_broke_does_not_lock_the_thread_out() {
    let w = World::new();
    let sha = w.commit(&w.start("t").path, &[("t3.json", "{")]);
    w.kickoff.remove("t", &w.context()).unwrap();
    let error = w.kickoff.resume("t", None, &w.context()).unwrap_err();
    assert_eq!(error.code, InvalidProjectFile);
    let confirm = token(&error, ChoiceKind::SkipSetup);
    let workspace = w.kickoff.resume("t", Some(&confirm), &w.context()).unwrap();
    w.check(&workspace, &sha);
    assert_eq!(workspace.setup, SetupOutcome::Skipped);
}
