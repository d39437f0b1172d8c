//! What the `send` and `draft` benchmarks measure on, and the commands that they are compared with.

use std::{fs, path::Path, process::Command, time::Duration};

use serde_json::json;

use crate::{link::Link, repository::Fixture, run};

const ROUND_TRIP: Duration = Duration::from_millis(60);
/// The install of [`Kind::Npm`].
pub const NPM_CI: &str = "npm ci --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel=error";
const PACKAGE: &str = r#"{"private": true, "devDependencies": {"eslint": "9", "express": "5", "jest": "29", "lodash": "4", "react": "19", "react-dom": "19", "typescript": "5", "webpack": "5"}}"#;

/// How the remote is reached, or what setup there is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A remote on this machine.
    Local,
    /// A real sshd, 60 ms away.
    Ssh,
    /// A real HTTPS server, 60 ms away.
    Https,
    /// A local remote, and `npm ci` as setup.
    Npm,
}

impl Kind {
    /// What a table calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Ssh => "ssh at 60 ms",
            Self::Https => "HTTPS at 60 ms",
            Self::Npm => "npm ci",
        }
    }

    /// A generated repository of this kind.
    pub fn generate(self, files: usize) -> Fixture {
        if self != Self::Npm {
            return self.connect(Fixture::new(files, &[]));
        }
        let scratch = tempfile::tempdir().expect("a temporary folder");
        fs::write(scratch.path().join("package.json"), PACKAGE).expect("package.json");
        run(Command::new("sh").args(["-c", &NPM_CI.replace(" ci ", " install ")]).current_dir(&scratch));
        let lock = fs::read_to_string(scratch.path().join("package-lock.json")).expect("a lock file");
        let fixture = Fixture::new(files, &[("package.json", PACKAGE), ("package-lock.json", &lock)]);
        fixture.set("setup", json!([{"name": "install", "command": NPM_CI, "warmInputs": ["package.json", "*lock*"]}]));
        fixture
    }

    /// Puts a fixture's remote behind this kind's server.
    pub fn connect(self, mut fixture: Fixture) -> Fixture {
        match self {
            Self::Ssh => fixture.use_link(Link::ssh(&fixture.root, ROUND_TRIP)),
            Self::Https => fixture.use_link(Link::https(&fixture.root, ROUND_TRIP)),
            Self::Local | Self::Npm => {}
        }
        fixture
    }
}

/// A case with the figures that it must reach, and the means to make its repository.
pub struct Case<T> {
    /// What the table calls it.
    pub name: String,
    /// How the remote is reached.
    pub kind: Kind,
    /// The repository.
    pub fixture: Fixture,
    /// What the benchmark must reach.
    pub targets: T,
}

/// The cases that the command line chooses, each made when it is reached.
///
/// An argument chooses by a part of the name. `--repository DIR` puts a real repository behind each kind of remote,
/// with the `real` targets.
pub fn chosen<T: Copy>(generated: &[(usize, Kind, T)], real: T) -> impl Iterator<Item = Case<T>> {
    let mut parts = Vec::from_iter(std::env::args().skip(1));
    let repository = parts.iter().position(|part| part == "--repository").map(|at| {
        let folder = parts.drain(at..).nth(1).expect("a folder after --repository");
        fs::canonicalize(folder).expect("a folder")
    });
    let all = match repository {
        Some(_) => [Kind::Local, Kind::Ssh, Kind::Https].map(|kind| (0, kind, real)).to_vec(),
        None => generated.to_vec(),
    };
    let name = |files: usize, kind: Kind| format!("{files} files, {}", kind.name());
    let is_chosen = move |name: String| parts.is_empty() || parts.iter().any(|part| name.contains(part));
    all.into_iter().filter(move |(files, kind, _)| is_chosen(name(*files, *kind))).map(move |(files, kind, targets)| {
        let copy = |folder: &Path| kind.connect(Fixture::copy_of(folder));
        let fixture = repository.as_deref().map_or_else(|| kind.generate(files), copy);
        Case { name: name(fixture.files(), kind), kind, fixture, targets }
    })
}

impl<T> Case<T> {
    /// Fewer for the slow cases, so that a whole run takes a few minutes.
    pub fn rounds(&self) -> usize {
        match (self.fixture.files(), self.kind) {
            (50_000.., _) | (_, Kind::Npm) => 1,
            (5_000.., _) | (_, Kind::Ssh) => 3,
            _ => 5,
        }
        .max(std::env::var("ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(0))
    }

    /// T3 Code's fetch.
    pub fn fetch(&self) {
        let fetch = ["fetch", "--quiet", "--no-tags", "--", "origin", "+refs/heads/main:refs/remotes/origin/main"];
        self.fixture.git(&self.fixture.project, &fetch);
    }

    /// All of T3 Code's commands. It gives `workers` as 0, which means one for each core.
    pub fn baseline(&self, branch: &str, workers: &str) {
        let fixture = &self.fixture;
        let (project, path) = (&fixture.project, fixture.root.join("baseline").join(branch));
        self.fetch();
        let sha = fixture.git(project, &["rev-parse", "refs/remotes/origin/main"]);
        fixture.git(project, &["branch", "--no-track", branch, &sha]);
        let (workers, folder) = (format!("checkout.workers={workers}"), path.to_str().expect("a Unicode path"));
        fixture.git(project, &["-c", &workers, "worktree", "add", "--quiet", folder, branch]);
        fixture.git(&path, &["submodule", "update", "--init", "--recursive"]);
        if self.kind == Kind::Npm {
            run(Command::new("sh").args(["-c", NPM_CI]).current_dir(&path));
        }
    }
}
