//! Removing a worktree, listing with status, and asking whether any branch has a commit.

use std::{
    fs,
    io::Write,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use kickoff::{protocol::Request, workspace::RemoveOptions};
use kickoff_bench::{
    Cli, Targets, median,
    repository::{Fixture, quiesce},
    run, table, time, time_with,
};

use super::{add_packed_refs, from};

/// 1,000 packages of 35 files in 5 folders each, about what npm installs for a web application.
fn install(checkout: &Path) {
    for index in 0..5_000 {
        let folder = ["", "lib", "lib/util", "dist", "dist/types"][index % 5];
        let folder = checkout.join(format!("node_modules/package-{}/{folder}", index / 5));
        fs::create_dir_all(&folder).expect("a folder");
        (0..7).for_each(|file| fs::write(folder.join(format!("{file}.js")), [b' '; 1500]).expect("a file"));
    }
}

/// As after any turn: git has looked at each tree since the second in which it was written.
fn settle<'a>(fixture: &Fixture, checkouts: impl IntoIterator<Item = &'a Path>) {
    thread::sleep(Duration::from_millis(1100));
    checkouts.into_iter().for_each(|checkout| drop(fixture.git(checkout, &["status"])));
    quiesce();
}

pub fn removal(cli: &Cli, targets: &mut Targets) {
    let (fixture, mut times) = (Fixture::new(2_000, &[]), [const { Vec::new() }; 3]);
    fixture.set("spareCount", 0.into());
    for round in 0..9 {
        let workspace = fixture.kickoff.prepare(&Request::new(&fixture.project)).expect("a workspace");
        install(&workspace.path);
        settle(&fixture, [workspace.path.as_path()]);
        let (began, id) = (Instant::now(), workspace.thread_id.as_str());
        match round % 3 {
            0 => drop(fixture.git(&fixture.project, &["worktree", "remove", &workspace.path.to_string_lossy()])),
            1 => drop(run(cli.for_people(&fixture.state, &fixture.project).args(["remove", id]))),
            _ => {
                let options = RemoveOptions { delete_later: true, ..Default::default() };
                fixture.kickoff.remove_with(id, &options, &fixture.context()).expect("a removal");
            }
        }
        times[round % 3].push(began.elapsed());
        // Waits for the deletion, so that the next round does not pay for it.
        fixture.kickoff.remove(id, &fixture.context()).expect("a removal");
    }
    let [git, command, call] = times.map(median);
    table("Removing 2,000 files and a node_modules of 35,000", &["", "time", "against git"]);
    println!("| git worktree remove | {git:.1?} | |");
    for (name, time) in [("kickoff remove", command), ("the call that Node makes", call)] {
        println!("| {name} | {time:.1?} | {} |", targets.ratio(git.as_secs_f64() / time.as_secs_f64(), 5.0));
    }
}

/// It needs worktrunk's `wt` on the `PATH`: `cargo install worktrunk`.
pub fn status(cli: &Cli, targets: &mut Targets) {
    let mut fixture = Fixture::new(12_000, &[]);
    let mut paths = Vec::new();
    for index in 0..30 {
        fixture.push();
        let path = fixture.kickoff.prepare(&Request::new(&fixture.project)).expect("a workspace").path;
        // A third are untouched, a third dirty, and a third ahead.
        if index % 3 > 0 {
            fs::write(path.join(format!("work-{index}")), "x").expect("a file");
        }
        if index % 3 == 2 {
            fixture.git(&path, &["add", "-A"]);
            fixture.git(&path, &["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "commit", "-qmx"]);
        }
        paths.push(path);
    }
    fixture.git(&fixture.project, &["merge", "-q", "origin/main"]);
    settle(&fixture, paths.iter().chain([&fixture.project]).map(|path| path.as_path()));

    let worktrunk = || {
        let mut command = Command::new("wt");
        command.current_dir(&fixture.project).env("WORKTRUNK_CONFIG_PATH", fixture.root.join("wt.toml"));
        command
    };
    table("Listing 30 worktrees of 12,000 files with their status", &["", "time", "against wt list"]);
    let ours = time(|| run(cli.for_people(&fixture.state, &fixture.project).arg("list")));
    match worktrunk().arg("--version").output() {
        Err(_) => println!("| wt list | not run: it is not installed | |\n| kickoff list | {ours:.1?} | |"),
        Ok(_) => {
            let theirs = time(|| assert!(worktrunk().arg("list").output().expect("it runs").status.success()));
            let verdict = targets.ratio(theirs.as_secs_f64() / ours.as_secs_f64(), 1.0);
            println!("| wt list | {theirs:.1?} | |\n| kickoff list | {ours:.1?} | {verdict} |");
        }
    }
}

/// A refused removal must ask every branch for the worktree's commit.
pub fn branches(targets: &mut Targets) {
    let [few, many] = [3_000, 24_000].map(|count| {
        let fixture = Fixture::new(20, &[]);
        add_branches(&fixture, count);
        let workspace =
            fixture.kickoff.prepare(&Request::new(&fixture.project).strategy(from("HEAD"))).expect("a workspace");
        fixture.git(&workspace.path, &["checkout", "-q", "--detach"]);
        let identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"];
        fixture.git(&workspace.path, &[&identity[..], &["commit", "-qmx", "--allow-empty"]].concat());
        time_with(
            || fixture.context(),
            |context| fixture.kickoff.remove(&workspace.thread_id, &context).expect_err("it is kept"),
        )
    });
    table("A removal that must ask every branch", &["3,000 branches", "24,000 branches", "speed for each branch"]);
    println!("| {few:.1?} | {many:.1?} | {} |", targets.ratio(8.0 * few.as_secs_f64() / many.as_secs_f64(), 0.75));
}

/// Each has a commit of its own, of a different second in the last day.
fn add_branches(fixture: &Fixture, count: usize) {
    let head = fixture.git(&fixture.project, &["rev-parse", "HEAD"]);
    let now = std::time::UNIX_EPOCH.elapsed().expect("a sane clock").as_secs() as usize;
    let commit = |index| {
        let time = now - index * 7919 % 86_400;
        format!(
            "commit refs/heads/all\nmark :{}\ncommitter B <b@example.invalid> {time} +0000\ndata 0\nfrom {head}\nM 100644 inline f\ndata 6\n{index:6}\n",
            index + 1
        )
    };
    let mut import = Command::new("git");
    import
        .args(["fast-import", "--quiet", "--force", "--export-marks=.git/marks"])
        .current_dir(&fixture.project)
        .stdin(Stdio::piped());
    let mut import = import.spawn().expect("git starts");
    let commands: String = (0..count).map(commit).collect();
    import.stdin.take().expect("its input").write_all(commands.as_bytes()).expect("git reads");
    assert!(import.wait().expect("git ends").success());
    // Writing each ref as a file first would take longer than the whole benchmark.
    let marks = fs::read_to_string(fixture.project.join(".git/marks")).expect("the commits");
    let refs = marks.lines().filter_map(|line| line[1..].split_once(' '));
    add_packed_refs(fixture, refs.map(|(mark, sha)| format!("{sha} refs/remotes/origin/b{mark}\n")));
}
