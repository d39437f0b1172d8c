//! A working day with nothing configured but an approved `t3.json` line: `prepare` in a running host, against the git
//! commands that T3 Code runs followed by the same line.
//!
//! `FILES` in the environment sets the size of the repository, and `ROUNDS` asks for more than one round.

use std::{
    fs,
    process::{Command, ExitCode},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use kickoff::{
    protocol::{Request, Stage, StageStatus},
    settings::{Scope, SettingChange},
    workspace::{Decision, Warmed},
};
use kickoff_bench::{
    Targets,
    cases::{Case, Kind, NPM_CI},
    median, milliseconds,
    repository::quiesce,
    run, table, timed,
};
use serde_json::json;

type Situation = fn(&mut Day) -> Duration;

/// Each situation, how many threads it starts, and the ratio that it must reach. Each leaves no spare behind.
const SITUATIONS: [(&str, Situation, u32, f64); 6] = [
    ("No spare", Day::no_spare, 1, 0.95),
    ("The remote gained source changes while the user typed", Day::source_changed, 1, 30.0),
    ("The same, with `warm` and no open draft", Day::source_changed_after_warm, 1, 30.0),
    ("The lockfile changed overnight, and typing outlasts the install", Day::lockfile_changed, 1, 30.0),
    ("Sent when the install is 60% done", Day::sent_during_install, 1, 1.8),
    ("Four threads in a row", Day::four_in_a_row, 4, 1.2),
];

fn main() -> ExitCode {
    let number = |name: &str, default| std::env::var(name).ok().and_then(|text| text.parse().ok()).unwrap_or(default);
    let mut day = Day::new(number("FILES", 2_000));
    let title = format!("A working day: {} files, `{}` (medians)", day.case.fixture.files(), day.line);
    table(&title, &["situation", "T3's commands and setup", "Kickoff", "ratio"]);
    let mut targets = Targets::default();
    for (name, situation, threads, least) in SITUATIONS {
        let rounds = (0..number("ROUNDS", 1))
            .map(|_| ((0..threads).map(|_| day.baseline()).sum::<Duration>(), situation(&mut day)));
        let [theirs, ours] = <[Vec<Duration>; 2]>::from(rounds.unzip::<_, _, Vec<_>, Vec<_>>()).map(median);
        let ratio = targets.ratio(theirs.as_secs_f64() / ours.as_secs_f64(), least);
        println!("| {name} | {} | {} | {ratio} |", milliseconds(theirs), milliseconds(ours));
    }
    targets.outcome()
}

struct Day {
    case: Case<()>,
    line: String,
    lockfile: String,
    /// How long the line took when it last ran without Kickoff.
    install_time: Duration,
    baselines: usize,
}

impl Day {
    fn new(files: usize) -> Self {
        let mut fixture = Kind::Npm.generate(files);
        let line = format!("{NPM_CI} && ln -sf \"$T3CODE_PROJECT_ROOT/.env\" .env");
        let file = json!({"scripts": [{"name": "setup", "command": line, "runOnWorktreeCreate": true}]});
        fixture.push_files(&[("t3.json", &file.to_string())]);
        fixture.git(&fixture.project, &["pull", "-q"]);
        fs::write(fixture.project.join(".env"), "KEY=1").expect("a file");

        let (kickoff, context) = (&fixture.kickoff, fixture.context());
        kickoff.change_setting(&SettingChange::unset("setup", Scope::Project), &context).expect("a setting");
        let items = kickoff.review_project_file(&context).expect("a review").items;
        kickoff.decide_project_file(&[items[0].id.clone()], Decision::Approved, &context).expect("an approval");
        let lockfile = fs::read_to_string(fixture.project.join("package-lock.json")).expect("a lockfile");
        let case = Case { name: String::new(), kind: Kind::Local, fixture, targets: () };
        Self { case, line, lockfile, install_time: Duration::ZERO, baselines: 0 }
    }

    fn baseline(&mut self) -> Duration {
        self.baselines += 1;
        let branch = format!("baseline-{}", self.baselines);
        self.case.fixture.push();
        quiesce();
        let checkout = timed(|| self.case.baseline(&branch, "0")).1;
        let (fixture, mut shell) = (&self.case.fixture, Command::new("bash"));
        shell.args(["-c", &self.line]).current_dir(fixture.root.join("baseline").join(branch));
        self.install_time = timed(|| run(shell.env("T3CODE_PROJECT_ROOT", &fixture.project))).1;
        checkout + self.install_time
    }

    /// Times a send, which must give the remote's latest commit with its dependencies.
    fn send(&self) -> (bool, Duration) {
        let fixture = &self.case.fixture;
        let (workspace, time) =
            timed(|| fixture.kickoff.prepare(&Request::new(&fixture.project)).expect("a workspace"));
        assert_eq!(workspace.sha, Some(fixture.git(&fixture.root.join("remote.git"), &["rev-parse", "HEAD"])));
        assert!(workspace.path.join("node_modules/.bin/jest").exists() && workspace.path.join(".env").exists());
        (workspace.warm, time)
    }

    fn send_warm(&self) -> Duration {
        let (was_warm, time) = self.send();
        assert!(was_warm);
        time
    }

    fn warm(&self) {
        let warmed = self.case.fixture.kickoff.warm(&self.case.fixture.context());
        assert!(matches!(warmed, Warmed::Ready { .. }), "{warmed:?}");
    }

    /// Opens a draft, types until its spare is ready, and sends after `meanwhile`.
    fn send_from_draft(&mut self, meanwhile: impl FnOnce(&mut Self)) -> Duration {
        // A handle that has just asked the remote waits a minute before it asks again.
        self.case.fixture.kickoff = kickoff::Kickoff::open(&self.case.fixture.state).expect("it opens");
        let draft = self.case.fixture.kickoff.open_draft(&self.case.fixture.context()).expect("a draft");
        thread::scope(|scope| {
            scope.spawn(|| draft.run());
            while draft.status().warmed.is_none() {
                thread::sleep(Duration::from_millis(20));
            }
            meanwhile(self);
            quiesce();
            let time = self.send_warm();
            draft.close();
            time
        })
    }

    fn no_spare(&mut self) -> Duration {
        self.case.fixture.push();
        quiesce();
        let (was_warm, time) = self.send();
        assert!(!was_warm);
        time
    }

    fn source_changed(&mut self) -> Duration {
        self.send_from_draft(|day| day.case.fixture.push())
    }

    fn source_changed_after_warm(&mut self) -> Duration {
        self.warm();
        self.case.fixture.push();
        quiesce();
        self.send_warm()
    }

    fn lockfile_changed(&mut self) -> Duration {
        self.warm();
        self.lockfile.push('\n');
        self.case.fixture.push_files(&[("package-lock.json", &self.lockfile)]);
        self.send_from_draft(|_| {})
    }

    fn sent_during_install(&mut self) -> Duration {
        let (began, beginning) = mpsc::channel();
        let (fixture, context) = (&self.case.fixture, self.case.fixture.context());
        let watched = fixture.kickoff.on_progress(move |progress| {
            if (progress.stage, progress.status) == (Stage::SetupScript, StageStatus::Running) {
                let _ = began.send(());
            }
        });
        quiesce();
        thread::scope(|scope| {
            scope.spawn(move || watched.warm(&context));
            beginning.recv().expect("the install begins");
            thread::sleep(self.install_time.mul_f64(0.6));
            self.send_warm()
        })
    }

    /// A spare waits for the first. Each of the others is sent a moment after the one before it is ready, while the
    /// host runs `upkeep` in the background.
    fn four_in_a_row(&mut self) -> Duration {
        self.warm();
        quiesce();
        let (fixture, began) = (&self.case.fixture, Instant::now());
        thread::scope(|scope| {
            for _ in 0..3 {
                self.send();
                scope.spawn(|| fixture.kickoff.upkeep(&fixture.context()).expect("upkeep"));
                thread::sleep(Duration::from_millis(100));
            }
            self.send();
            began.elapsed()
        })
    }
}
