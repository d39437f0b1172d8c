//! A kill before and after every git command of a preparation, a warming and a removal.

use std::{fs, os::unix::process::ExitStatusExt};

use kickoff::protocol::WorkspaceState;

use crate::world::*;

/// Runs the command with a git that kills it at the `point`th start or end of a git command, and lives on as an
/// orphan. Answers whether there were that many.
pub fn killed_at(w: &World, point: usize, args: &[&str]) -> bool {
    let tick =
        format!("echo >>\"$ROOT/ticks\"; [ $(wc -l <\"$ROOT/ticks\") -lt {point} ] || kill -KILL $PPID 2>/dev/null");
    script(
        w.root.join("killer/git"),
        &format!("PATH=${{PATH#*:}}; {tick}; git \"$@\"; code=$?; [ -e \"$ROOT/over\" ] || {{ {tick}; }}; exit $code"),
    );
    w.sh(&w.root, "rm -f ticks over");
    let path = format!("{}/killer:{}", w.root.display(), std::env::var("PATH").unwrap());
    let output = w.command(args).env("PATH", path).output().unwrap();
    write(w.root.join("over"), "");
    output.status.signal() == Some(9)
}

/// Waits for the orphans of a killed command, which gc cannot tell from a running fetch.
pub fn until_quiet(w: &World) {
    until(|| !w.program("pgrep", &w.root).args(["-f", w.root.to_str().unwrap()]).output().unwrap().status.success());
}

fn furnished() -> World {
    let w = World::with(&[(".gitignore", ".env\ndeps\n"), (".worktreeinclude", ".env\n")]);
    write(w.project.join(".env"), "x");
    w.set("setup", serde_json::json!([{"name": "i", "command": "git version >deps", "warmInputs": ["lock"]}]));
    w
}

#[test]
fn a_retry_finishes_a_killed_start_and_leaves_no_debris() {
    for prelude in ["plan", "warm"] {
        let w = furnished();
        for point in 1.. {
            w.json(&[prelude]);
            let (thread, sha) = (point.to_string(), w.push(&[("lock", &point.to_string())]));
            let killed = killed_at(&w, point, &["new", "--thread", &thread, "--branch", &format!("b{point}")]);
            let workspace = w.starts_at(&w.request(&thread).branch(format!("b{point}")), &sha);
            until_quiet(&w);
            assert_eq!(
                w.sh(&workspace.path, "git status --porcelain --ignored | xargs"),
                "!! .env !! deps",
                "{prelude} {point}"
            );
            w.kickoff.apply_gc(&w.context()).unwrap();
            let counts = "git worktree list | wc -l | xargs; git for-each-ref refs/heads refs/kickoff | wc -l | xargs; ls -A ../state/worktrees | wc -l | xargs";
            assert_eq!(w.sh(&w.project, counts), format!("{0}\n{0}\n{point}", point + 1), "{prelude} {point}");
            if !killed {
                assert!(point > 10);
                break;
            }
        }
    }
}

#[test]
fn gc_clears_a_killed_start_or_warming_that_nobody_retries() {
    for command in ["new", "warm"] {
        let w = World::new();
        let clean = w.footprint();
        for point in 1.. {
            w.push(&[]);
            if !killed_at(&w, point, &[command]) {
                assert!(point > 8);
                break;
            }
            until_quiet(&w);
            w.kickoff.apply_gc(&w.context()).unwrap();
            assert_eq!(w.footprint(), clean, "{command} {point}");
        }
    }
}

#[test]
fn a_retry_first_ends_the_step_that_a_killed_start_left_running() {
    let w = World::new();
    w.set_setup(&[
        "sleep 300 & echo $! >\"$ROOT/server\"",
        "[ -e \"$ROOT/step\" ] || { echo $$ >\"$ROOT/step\"; exec sleep 300; }",
    ]);
    let mut child = w.spawn(&["new", "--thread", "t"]);
    until(|| has_line(w.root.join("step")));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(w.kickoff.list(false).unwrap().workspaces[0].state, WorkspaceState::Unfinished);
    w.start("t");
    let alive = ["step", "server"].map(|name| is_alive(w.root.join(name)));
    w.sh(&w.root, "kill $(cat server)");
    assert_eq!(alive, [false, true]);
}

/// The rename and all after it need no git, so these kills go by what is on disk.
#[test]
fn a_removal_killed_after_its_rename_is_finished_by_the_next_call() {
    let w = World::with(&[(".gitignore", "*.key\nnode_modules\n")]);
    for next in [&["resume", "t"][..], &["remove", "t"], &["gc", "--apply"]] {
        let path = w.start("t").path;
        w.sh(&path, "mkdir node_modules; seq 3000 | sed 's|^|node_modules/|' | xargs touch; seq 300 | sed 's/$/.key/' | xargs touch");
        let mut child = w.spawn(&["remove", "t"]);
        while path.exists() {
            assert!(child.try_wait().unwrap().is_none() || !path.exists());
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(w.json(next).get("error").is_none());
        let salvage = w.kickoff.list(false).unwrap().workspaces.remove(0).salvage;
        assert_eq!(fs::read_dir(salvage.last().unwrap()).unwrap().count(), 300);
        if next[0] == "resume" {
            // It waits for no deletion.
            w.kickoff.upkeep(&Default::default()).unwrap();
        }
        assert!(!w.footprint().contains(".removing") && !w.footprint().contains("prunable"));
    }
}

#[test]
fn a_gc_or_resume_that_is_killed_anywhere_loses_no_branch_and_no_staged_work() {
    let w = World::new();
    let tip = w.commit(&w.start("t").path, &[("a", "1")]);
    w.push(&[("a", "1")]);
    w.sh(&w.project, "git fetch -q");
    for command in [&["gc", "--apply"][..], &["resume", "t"], &["remove", "t", "--force"]] {
        for point in 1.. {
            let path = w.kickoff.resume("t", None, &w.context()).unwrap().path;
            assert_eq!(
                w.sh(&path, "git rev-parse HEAD; git for-each-ref refs/heads | wc -l | xargs"),
                format!("{tip}\n2")
            );
            w.kickoff.release("t").unwrap();
            match command[0] {
                "resume" => drop(w.kickoff.apply_gc(&w.context()).unwrap()),
                "remove" => drop(w.sh(&path, &format!("echo staged-{point}- >s; git add s; rm s"))),
                _ => {}
            }
            let killed = killed_at(&w, point, command);
            until_quiet(&w);
            if command[0] == "remove" {
                let salvage = w.kickoff.force_remove("t", &w.context()).unwrap().salvage.unwrap();
                assert!(read(salvage.join(".kickoff-git/staged.patch")).contains(&format!("staged-{point}-")));
                assert_eq!(w.kickoff.delete_salvage("t").unwrap(), [salvage]);
            }
            if !killed {
                assert!(point > 6);
                break;
            }
        }
    }
}
