//! A remote and a clone of it, shaped like real source.

use std::{
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use kickoff::{
    Json, Kickoff,
    settings::{Context, Scope, SettingChange},
};

use crate::{Cli, link::Link, run};

const WORDS: [&str; 24] = [
    "const", "return", "value", "index", "request", "await", "function", "config", "error", "result", "state",
    "import", "export", "thread", "buffer", "length", "update", "client", "server", "options", "parse", "render",
    "token", "path",
];

/// A remote, a clone and a state directory in one temporary folder.
pub struct Fixture {
    /// The folder.
    pub root: PathBuf,
    /// The clone.
    pub project: PathBuf,
    /// The state directory.
    pub state: PathBuf,
    /// A handle on it.
    pub kickoff: Kickoff,
    paths: Vec<String>,
    random: fastrand::Rng,
    link: Option<Link>,
    _folder: tempfile::TempDir,
}

impl Fixture {
    /// `files` source files, about nine to a folder and up to eight deep, of 2 kB at the median and 6 kB on average.
    pub fn new(files: usize, extra: &[(&str, &str)]) -> Self {
        let mut random = fastrand::Rng::with_seed(files as u64);
        let mut folders = vec![String::new()];
        while folders.len() <= files / 9 {
            let parent = &folders[random.usize(..folders.len())];
            if parent.matches('/').count() < 8 {
                folders.push(format!("{parent}{}{}/", WORDS[random.usize(..WORDS.len())], folders.len()));
            }
        }
        let name = |index| {
            format!("{}{}_{index}.ts", folders[random.usize(..folders.len())], WORDS[random.usize(..WORDS.len())])
        };
        let paths: Vec<_> = (0..files).map(name).collect();

        let mut fixture = Self::empty(paths, random);
        fixture.git(&fixture.root, &["init", "-q", "--bare", "-b", "main", "remote.git"]);
        fixture.commit(
            &fixture.paths.clone(),
            &[&[(".gitignore", "node_modules\n*.log\n.env\n")], extra].concat(),
            true,
        );
        fixture.clone_remote();
        fixture
    }

    /// A copy of a real repository's current branch.
    pub fn copy_of(repository: &Path) -> Self {
        let mut fixture = Self::empty(Vec::new(), fastrand::Rng::with_seed(1));
        let (remote, source) = (fixture.root.join("remote.git"), repository.to_str().expect("a Unicode path"));
        fixture.git(&fixture.root, &["init", "-q", "--bare", "-b", "main", "remote.git"]);
        fixture.git(&remote, &["fetch", "-q", source, "HEAD:refs/heads/main"]);
        fixture.clone_remote();
        // Its own setup would wait for approval, and is no part of the baseline.
        fixture.set("setup", Json::Array(Vec::new()));
        let listing = fixture.git(&fixture.project, &["ls-files", "-z"]);
        fixture.paths =
            listing.split('\0').filter(|path| !path.is_empty() && !path.contains(".git")).map(str::to_owned).collect();
        fixture
    }

    fn empty(paths: Vec<String>, random: fastrand::Rng) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let root = folder.path().canonicalize().expect("its path");
        let (project, state) = (root.join("project"), root.join("state"));
        Self {
            kickoff: Kickoff::open(&state).expect("it opens"),
            root,
            project,
            state,
            paths,
            random,
            link: None,
            _folder: folder,
        }
    }

    fn clone_remote(&self) {
        self.git(
            &self.root,
            &["clone", "-q", "--config", "gc.auto=0", &format!("file://{}/remote.git", self.root.display()), "project"],
        );
    }

    /// How many files the tree has.
    pub fn files(&self) -> usize {
        self.paths.len()
    }

    /// The remote gains a commit that changes 20 files.
    pub fn push(&mut self) {
        let changed = self.random.choose_multiple(self.paths.iter().cloned(), 20);
        self.commit(&changed, &[], false);
    }

    /// The remote gains a commit that writes these files.
    pub fn push_files(&mut self, files: &[(&str, &str)]) {
        self.commit(&[], files, false);
    }

    fn commit(&mut self, paths: &[String], extra: &[(&str, &str)], first: bool) {
        let mut import = Command::new("git");
        import.args(["fast-import", "--quiet"]).current_dir(self.root.join("remote.git"));
        let mut import = import.stdin(Stdio::piped()).spawn().expect("git starts");
        let mut input = BufWriter::new(import.stdin.take().expect("its input"));
        let parent = if first { "" } else { "from refs/heads/main^0\n" };
        let now = std::time::UNIX_EPOCH.elapsed().expect("a sane clock").as_secs();
        write!(input, "commit refs/heads/main\ncommitter Bench <bench@example.invalid> {now} +0000\ndata 0\n{parent}")
            .expect("git reads");
        let sources = paths.iter().map(|path| (path.as_str(), source(&mut self.random)));
        for (path, text) in sources.chain(extra.iter().map(|(path, text)| (*path, text.to_string()))) {
            write!(input, "M 100644 inline {path}\ndata {}\n{text}\n", text.len()).expect("git reads");
        }
        drop(input);
        assert!(import.wait().expect("git ends").success());
    }

    /// Runs git, which must succeed.
    pub fn git(&self, folder: &Path, args: &[&str]) -> String {
        let output = run(Command::new("git").args(args).current_dir(folder));
        String::from_utf8_lossy(&output).trim().to_owned()
    }

    /// Runs the command in the clone, and answers with its JSON.
    pub fn command(&self, cli: &Cli, args: &[&str]) -> Json {
        serde_json::from_slice(&run(cli.command(&self.state, &self.project).args(args))).expect("JSON")
    }

    /// The clone's stored settings.
    pub fn context(&self) -> Context {
        Context::project(&self.project)
    }

    /// Stores a project setting.
    pub fn set(&self, key: &str, value: Json) {
        self.kickoff
            .change_setting(&SettingChange::set(key, value, Scope::Project), &self.context())
            .expect("a valid setting");
    }

    /// From now on, the clone reaches its remote through `link`, which must serve [`Self::root`].
    pub fn use_link(&mut self, link: Link) {
        self.git(&self.project, &["config", link.config.0, &link.config.1]);
        self.git(&self.project, &["remote", "set-url", "origin", &format!("{}/remote.git", link.url)]);
        self.link = Some(link);
    }
}

fn source(random: &mut fastrand::Rng) -> String {
    let spread: f64 = (0..3).map(|_| random.f64() - 0.5).sum();
    let size = (2000.0 * (3.0 * spread).exp()) as usize;
    let mut text = String::with_capacity(size + 80);
    while text.len() < size {
        let [a, b, c] = [(); 3].map(|()| WORDS[random.usize(..WORDS.len())]);
        text += &format!("  {a} {b}{} = {c}({});\n", random.u8(..), random.u16(..));
    }
    text
}

/// Writes out what earlier work left in the page cache, so that the next timing does not pay for it.
pub fn quiesce() {
    run(&mut Command::new("sync"));
}
