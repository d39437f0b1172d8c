//! A start with 20 submodules over a slow link, against T3 Code's commands.

use std::{
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use kickoff::protocol::Request;
use kickoff_bench::{Targets, link::Link, median, repository::Fixture, run, table};

const SUBMODULES: usize = 20;
const ROUND_TRIP: Duration = Duration::from_millis(60);
const ROUNDS: usize = 3;

/// Runs a script in the clone, with the link's config. A submodule's clone reads no config of its superproject.
fn shell(fixture: &Fixture, script: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(&fixture.project).env("GIT_CONFIG_GLOBAL", fixture.root.join("gitconfig"));
    run(&mut shell);
}

/// A project of 2,000 files whose submodules have 200 each. The user has not checked them out.
fn project(link: fn(&std::path::Path, Duration) -> Link) -> Fixture {
    let (mut fixture, library) = (Fixture::new(2000, &[]), Fixture::new(200, &[]));
    let link = link(&fixture.root, ROUND_TRIP);
    let config = fixture.root.join("gitconfig");
    for (key, value) in
        [(link.config.0, &*link.config.1), ("user.name", "Bench"), ("user.email", "bench@example.invalid")]
    {
        fixture.git(&fixture.root, &["config", "--file", config.to_str().expect("a Unicode path"), key, value]);
    }
    fixture.set("env", serde_json::json!({"GIT_CONFIG_GLOBAL": config}));
    let add = format!(
        "for n in $(seq {SUBMODULES}); do
            git clone -q --bare --no-local '{}/remote.git' ../library$n.git
            git config -f .gitmodules submodule.library$n.path vendor/$n
            git config -f .gitmodules submodule.library$n.url ../library$n.git
            mkdir -p vendor/$n; git update-index --add --cacheinfo 160000,$(git -C ../library$n.git rev-parse HEAD),vendor/$n
        done
        git add .gitmodules; git commit -qm 'Add submodules'; git push -q",
        library.root.display()
    );
    shell(&fixture, &add);
    fixture.use_link(link);
    fixture
}

fn t3s_commands(fixture: &Fixture) -> Duration {
    let started = Instant::now();
    shell(
        fixture,
        "git fetch --quiet --no-tags -- origin +refs/heads/main:refs/remotes/origin/main
        git branch --no-track t3 $(git rev-parse origin/main)
        git -c checkout.workers=0 worktree add -q ../t3 t3; git -C ../t3 submodule -q update --init --recursive",
    );
    let time = started.elapsed();
    shell(fixture, "git worktree remove -f -f ../t3; git branch -qD t3");
    time
}

fn start(fixture: &Fixture) -> Duration {
    let started = Instant::now();
    let workspace = fixture.kickoff.prepare(&Request::new(&fixture.project)).expect("a workspace");
    let time = started.elapsed();
    let status =
        fixture.git(&workspace.path, &["submodule", "foreach", "-q", "git status --porcelain; echo checked out"]);
    assert_eq!(Vec::from_iter(status.lines()), ["checked out"; SUBMODULES]);
    // The next start must not find the submodules here.
    fixture.kickoff.remove(&workspace.thread_id, &fixture.context()).expect("a removal");
    time
}

fn main() -> ExitCode {
    let mut targets = Targets::default();
    table(
        &format!("{SUBMODULES} submodules, {ROUND_TRIP:?} a round trip"),
        &["Link", "Submodules", "T3's commands", "Kickoff", "Faster"],
    );
    for (name, link) in [("ssh", Link::ssh as fn(&_, _) -> _), ("HTTPS", Link::https)] {
        let fixture = project(link);
        // T3's commands clone each submodule again, whatever the user's checkout has.
        let baseline = t3s_commands(&fixture);
        let mut measure = |case: &str| {
            let time = median((0..ROUNDS).map(|_| start(&fixture)).collect());
            let ratio = targets.ratio(baseline.as_secs_f64() / time.as_secs_f64(), 2.0);
            println!("| {name} | {case} | {baseline:.1?} | {time:.1?} | {ratio} |");
        };
        measure("Only on the server");
        shell(&fixture, "git submodule -q update --init --jobs 8");
        measure("In the user's checkout");
    }
    targets.outcome()
}
