//! What is not work, what is saved and for how long, and what a finished thread leaves.

use std::path::Path;

use kickoff::{
    ErrorCode,
    workspace::{KeepReasonKind::*, RemoveOptions},
};

use crate::world::*;

fn files(w: &World, folder: &Path) -> String {
    w.sh(folder, "find . ! -type d | cut -c3- | LC_ALL=C sort | xargs")
}

fn make(w: &World, folder: &Path, names: &str) {
    w.sh(folder, &format!("for name in {names}; do mkdir -p ./$(dirname $name); echo $name >$name; done; sleep 0.02"));
}

#[test]
fn what_preparation_made_goes_until_somebody_changes_it() {
    let w = World::with(&[(".gitignore", ".env\n.build/\n"), ("lock", "1\n")]);
    write(w.project.join(".env"), "KEY=1");
    w.set_setup(&[
        "ln -s \"$T3CODE_PROJECT_ROOT/.env\" .env; echo 2 >lock; echo made >generated",
        "git clone -q \"$ROOT/remote.git\" .build/dependency",
    ]);
    w.start("untouched");
    assert_eq!(w.kickoff.remove("untouched", &w.context()).unwrap().salvage, None);
    for (script, reason) in [
        ("echo 3 >lock", Edits),
        ("git add lock", Edits),
        ("echo more >>generated", UntrackedFiles),
        ("git -C .build/dependency commit -q --allow-empty -m mine", NestedRepository),
    ] {
        w.sh(&w.start(script).path, script);
        assert_eq!(w.kept(script), [reason], "{script}");
    }
    make(&w, &w.start("added").path, ".build/notes");
    assert_eq!(files(&w, &w.kickoff.remove("added", &w.context()).unwrap().salvage.unwrap()), ".build/notes");
}

#[test]
fn a_tools_folder_goes_at_once_build_output_after_retention_and_the_rest_stays() {
    let ignored = ".venv\n.next\n.turbo\ndist\ncoverage\nnotes\ntools\npy\n";
    let w = World::with(&[(".gitignore", ignored), ("package.json", "{}"), ("web/package.json", "{}"), ("docs/a", "")]);
    w.set("disposable", serde_json::json!(["*.tmp", "!.turbo"]));
    let tools = ".venv/pyvenv.cfg .venv/x py/pyvenv.cfg py/bin/python web/.next/a notes/a.tmp";
    let (output, mine) = ("dist/a web/coverage/b", ".turbo/a docs/dist/a notes/a tools/mine tools/pyvenv.cfg");
    let [plain, forced] = [false, true].map(|force| {
        make(&w, &w.start(&force.to_string()).path, &format!("{tools} {output} {mine}"));
        let options = RemoveOptions { force, ..Default::default() };
        w.kickoff.remove_with(&force.to_string(), &options, &w.context()).unwrap().salvage.unwrap()
    });
    let everything = ".turbo/a dist/a docs/dist/a notes/a tools/mine tools/pyvenv.cfg web/coverage/b";
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!(files(&w, &plain), everything);
    w.set("retentionMs", 0);
    w.kickoff.preview_gc(&w.context()).unwrap();
    assert_eq!(files(&w, &plain), everything);
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!([files(&w, &plain), files(&w, &forced)], [mine, everything]);
    assert!(!plain.join("web").exists());
}

#[test]
fn size_counts_salvage_and_a_hard_link_once() {
    let w = World::with(&[(".gitignore", "big*\n")]);
    w.sh(&w.start("t").path, "dd if=/dev/zero of=big bs=1000 count=100 2>/dev/null; ln big big2");
    let size = || w.kickoff.list(true).unwrap().workspaces[0].size_bytes.unwrap();
    assert!((100_000..101_000).contains(&size()));
    w.kickoff.remove("t", &w.context()).unwrap();
    assert_eq!(size(), 100_000);
}

#[test]
fn files_are_deleted_later_on_request_and_a_late_write_is_still_saved() {
    let w = World::with(&[(".gitignore", "node_modules\n")]);
    let path = w.start("t").path;
    make(&w, &path, "node_modules/a/b");
    let removed = w.kickoff.remove_with("t", &RemoveOptions { delete_later: true, ..Default::default() }, &w.context());
    assert_eq!((removed.unwrap().salvage, path.exists()), (None, false));
    // As a program does whose current folder was the worktree.
    w.sh(&w.state, "cd worktrees/.removing-*; echo late >late");
    assert_eq!(w.kickoff.resume("t", None, &w.context()).unwrap().path, path);
    w.kickoff.upkeep(&Default::default()).unwrap();
    assert!(!w.footprint().contains(".removing") && path.join("README.md").exists());
    assert_eq!(files(&w, &w.kickoff.list(false).unwrap().workspaces[0].salvage[0]), "late");
}

#[test]
fn gc_lists_a_salvage_folder_that_a_crash_of_the_first_release_left() {
    let w = World::new();
    let path = w.start("t").path;
    let folder = path.with_file_name(".salvage").join(format!("{}-5", path.file_name().unwrap().display()));
    write(folder.join(".kickoff-git/staged.patch"), "x");
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!(w.kickoff.list(false).unwrap().workspaces[0].salvage, [folder]);
}

#[test]
fn forget_refuses_a_worktree_or_salvage_and_then_leaves_no_file_but_keeps_the_tip() {
    let w = World::with(&[(".gitignore", ".env\n")]);
    w.set_setup(&["true"]);
    let mut left = Vec::new();
    for round in 0..3 {
        let (thread, guest) = (format!("t{round}"), format!("guest{round}"));
        let forget = |thread: &str| w.kickoff.forget(thread, &w.context());
        let workspace = w.start(&thread);
        let strategy = kickoff::protocol::Strategy::ExistingWorktree { path: workspace.path.clone() };
        w.kickoff.prepare(&w.request(&guest).strategy(strategy)).unwrap();
        let hold = w.kickoff.hold(&guest, &w.context()).unwrap();
        assert_eq!([&thread, &guest].map(|id| forget(id).unwrap_err().code), [ErrorCode::Conflict; 2]);
        drop(hold);
        forget(&guest).unwrap();

        write(workspace.path.join(".env"), "x");
        w.kickoff.release(&thread).unwrap();
        w.kickoff.apply_gc(&w.context()).unwrap();
        assert!(forget(&thread).unwrap_err().detail.contains_key("salvage"));
        w.kickoff.delete_salvage(&thread).unwrap();
        let saved = forget(&thread).unwrap().saved_refs.remove(0);
        assert_eq!(Some(w.sh(&w.project, &format!("git rev-parse {saved}"))), workspace.sha);
        w.kickoff.apply_gc(&w.context()).unwrap();
        left.push(files(&w, &w.state));
    }
    assert_eq!(left[0], left[2]);
    w.starts_at(&w.request("t0"), &w.push(&[]));
}

#[test]
fn an_attempt_goes_after_retention_and_a_thread_that_was_handed_out_never_does() {
    let w = World::new();
    w.start("real");
    w.kickoff.remove("real", &w.context()).unwrap();
    w.set_setup(&["false"]);
    w.kickoff.resume("real", None, &w.context()).unwrap_err();
    let before = w.footprint();
    w.fails(&w.request("attempt"), ErrorCode::SetupFailed);
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!(w.kickoff.list(false).unwrap().workspaces.len(), 2);
    w.set("retentionMs", 0);
    w.kickoff.apply_gc(&w.context()).unwrap();
    assert_eq!(Vec::from_iter(w.kickoff.list(false).unwrap().workspaces.into_iter().map(|it| it.thread_id)), ["real"]);
    assert_eq!(w.footprint(), before);
}

#[test]
fn a_commit_that_was_dropped_in_an_attempt_outlives_its_branch() {
    let w = World::new();
    w.set_setup(&["test -e fixed"]);
    let error = w.fails(&w.request("t"), ErrorCode::SetupFailed);
    let path = Path::new(error.detail["worktree"].as_str().unwrap());
    let dropped = w.commit(path, &[("try", "x")]);
    w.sh(path, "git reset -q --hard HEAD~");
    w.starts_at(&w.request("t"), &w.push(&[("fixed", "")]));
    assert!(w.sh(&w.project, "git rev-list --all").contains(&dropped));
}

#[test]
fn salvage_inside_a_checkout_is_ignored_and_force_takes_no_other_threads_worktree() {
    let w = World::with(&[(".gitignore", ".env\n")]);
    let outer = w.start("outer").path;
    w.sh(&outer, "git worktree add -q -b inner trees/inner; echo secret >trees/inner/.env");
    w.kickoff.adopt(Some("inner"), &outer.join("trees/inner"), &w.context()).unwrap();
    assert_eq!(reasons(&w.kickoff.force_remove("outer", &w.context()).unwrap_err()), [UsedByAnotherThread]);
    w.sh(&outer, "echo draft >trees/inner/draft; sleep 0.02");
    let salvage = w.kickoff.force_remove("inner", &w.context()).unwrap().salvage.unwrap();
    assert_eq!((files(&w, &salvage), w.sh(&outer, "git status --porcelain")), (".env draft".into(), String::new()));
}
