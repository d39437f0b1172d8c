//! A home, a state directory, a remote and two clones of it.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use kickoff::{
    Error, ErrorCode, Json, Kickoff,
    protocol::{ChoiceKind, Freshness, Request, Strategy, Workspace},
    settings::{Context, Scope, SettingChange},
    workspace::{KeepReason, KeepReasonKind},
};
use serde_json::json;

pub(crate) use crate::needs::needs;

const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n[protocol \"file\"]\nallow = always\n\
    [init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[pull]\nrebase = false\n";

pub type Files<'a> = &'a [(&'a str, &'a str)];

pub struct World {
    pub root: PathBuf,
    pub remote: PathBuf,
    pub teammate: PathBuf,
    pub project: PathBuf,
    pub state: PathBuf,
    pub kickoff: Kickoff,
    _folder: tempfile::TempDir,
}

impl World {
    /// No repository yet.
    pub fn empty() -> Self {
        let folder = tempfile::Builder::new().prefix("kickoff-test-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        write(root.join("home/.gitconfig"), GIT_CONFIG);
        let [remote, teammate, project, state] =
            ["remote.git", "teammate", "project", "state"].map(|name| root.join(name));
        let world =
            Self { kickoff: Kickoff::open(&state).unwrap(), root, remote, teammate, project, state, _folder: folder };
        world.set_variables(&[]);
        world
    }

    pub fn new() -> Self {
        Self::with(&[])
    }

    pub fn with(files: Files) -> Self {
        Self::cloned("", "", files)
    }

    pub fn cloned(init_flags: &str, clone_flags: &str, files: Files) -> Self {
        let w = Self::empty();
        w.sh(&w.root, &format!("git init -q --bare {init_flags} remote.git && git init -q {init_flags} teammate"));
        w.sh(
            &w.teammate,
            "git remote add origin \"$ROOT/remote.git\"; git -C ../remote.git config uploadpack.allowFilter true",
        );
        w.push(&[&[("README.md", "one\n")], files].concat());
        w.sh(&w.root, &format!("git clone -q {clone_flags} \"file://$ROOT/remote.git\" project"));
        w
    }

    /// The flags of `git clone` for each ref format that this git has.
    pub fn ref_formats() -> Vec<&'static str> {
        let w = Self::empty();
        let has_reftable = w.sh(&w.root, "git init -q --ref-format=reftable probe 2>&1 || true").is_empty();
        ["", "--ref-format=reftable"].into_iter().take(1 + usize::from(has_reftable)).collect()
    }

    fn variables(&self) -> BTreeMap<&'static str, String> {
        let root = self.root.to_str().unwrap();
        let home = format!("{root}/home");
        [("ROOT", root), ("HOME", &home), ("XDG_CONFIG_HOME", &home), ("GIT_CONFIG_NOSYSTEM", "1")]
            .map(|(name, value)| (name, value.to_owned()))
            .into()
    }

    /// Keeps the library's git away from this machine's config, without touching the test's own environment.
    pub fn set_variables(&self, more: Files) {
        let mut variables = json!(self.variables());
        more.iter().for_each(|(name, value)| variables[name] = json!(value));
        self.set_for_environment("env", variables);
    }

    pub fn set_for_environment(&self, key: &str, value: impl Into<Json>) {
        self.kickoff.change_setting(&SettingChange::set(key, value, Scope::Environment), &Context::default()).unwrap();
    }

    pub fn set(&self, key: &str, value: impl Into<Json>) {
        self.kickoff.change_setting(&SettingChange::set(key, value, Scope::Project), &self.context()).unwrap();
    }

    pub fn set_setup(&self, commands: &[&str]) {
        self.set("setup", commands.iter().map(|command| json!({"name": "step", "command": command})).collect::<Json>());
    }

    pub fn context(&self) -> Context {
        Context::project(&self.project)
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).envs(self.variables());
        command.current_dir(folder).stdin(Stdio::null());
        command
    }

    /// Runs a script that must succeed, and answers with its output. `$ROOT` is the world's folder.
    #[track_caller]
    pub fn sh(&self, folder: &Path, script: &str) -> String {
        let output = self.program("sh", folder).args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    #[track_caller]
    pub fn commit(&self, folder: &Path, files: Files) -> String {
        files.iter().for_each(|(name, text)| write(folder.join(name), text));
        self.sh(
            folder,
            &format!("git add -A; git commit -q --allow-empty -m {}; git rev-parse HEAD", fastrand::u64(..)),
        )
    }

    /// Moves the remote's main, as someone else would.
    #[track_caller]
    pub fn push(&self, files: Files) -> String {
        self.push_to("refs/heads/main", files)
    }

    #[track_caller]
    pub fn push_to(&self, name: &str, files: Files) -> String {
        let sha = self.commit(&self.teammate, files);
        self.sh(&self.teammate, &format!("git push -qf origin 'HEAD:{name}'"));
        sha
    }

    /// Adds the repository `library` as a submodule at `vendor`, and has the project pull that.
    pub fn add_submodule(&self) {
        self.sh(&self.root, "git init -q library");
        self.commit(&self.root.join("library"), &[("lib.c", "one"), (".gitignore", "*.local\n")]);
        self.sh(&self.teammate, "git submodule -q add \"$ROOT/library\" vendor");
        self.push(&[]);
        self.sh(&self.project, "git pull -q");
    }

    pub fn hook(&self, body: &str) {
        script(self.project.join(".git/hooks/post-checkout"), body);
    }

    pub fn go_offline(&self) {
        fs::rename(&self.remote, self.root.join("away.git")).unwrap();
    }

    pub fn request(&self, thread: &str) -> Request {
        Request::new(&self.project).thread(thread)
    }

    pub fn request_from(&self, thread: &str, base: &str) -> Request {
        self.request(thread).strategy(Strategy::WorktreeFromRef { base: base.to_owned(), start_from_origin: false })
    }

    #[track_caller]
    pub fn start(&self, thread: &str) -> Workspace {
        self.kickoff.prepare(&self.request(thread)).unwrap()
    }

    /// Prepares, and has git confirm the commit and the branch.
    #[track_caller]
    pub fn starts_at(&self, request: &Request, sha: &str) -> Workspace {
        let workspace = self.kickoff.prepare(request).unwrap();
        self.check(&workspace, sha);
        workspace
    }

    #[track_caller]
    pub fn check(&self, workspace: &Workspace, sha: &str) {
        let expected = format!("{sha}\nrefs/heads/{}", workspace.branch.as_ref().unwrap());
        assert_eq!(self.sh(&workspace.path, "git rev-parse HEAD; git symbolic-ref HEAD"), expected);
        assert_eq!(workspace.sha.as_deref(), Some(sha));
        assert!(workspace.isolated && workspace.path != self.project);
    }

    #[track_caller]
    pub fn fails(&self, request: &Request, code: ErrorCode) -> Error {
        let error = self.kickoff.prepare(request).unwrap_err();
        assert_eq!(error.code, code, "{error:?}");
        error
    }

    #[track_caller]
    pub fn starts_nothing(&self, request: &Request, code: ErrorCode) -> Error {
        let before = self.footprint();
        let error = self.fails(request, code);
        assert_eq!(self.footprint(), before, "something was left behind");
        error
    }

    /// All that an attempt could leave behind: branches, private refs, registrations and directories.
    pub fn footprint(&self) -> String {
        let git = "git for-each-ref refs/heads refs/kickoff; git worktree list --porcelain; ls -A .git/worktrees";
        self.sh(
            &self.project,
            &format!("({git}) 2>/dev/null || true; ls -A \"$ROOT/state/worktrees\" 2>/dev/null || true"),
        )
    }

    /// The reasons for which a removal is refused.
    #[track_caller]
    pub fn kept(&self, thread: &str) -> Vec<KeepReasonKind> {
        reasons(&self.kickoff.remove(thread, &self.context()).unwrap_err())
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command =
            self.program(env!("CARGO_BIN_EXE_kickoff"), if self.project.exists() { &self.project } else { &self.root });
        command.arg("--state-dir").arg(&self.state).args(args).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, args: &[&str]) -> Child {
        self.command(args).arg("--json").spawn().unwrap()
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Json {
        answer(self.spawn(args))
    }

    /// The files that `git worktree add` gives for a commit.
    pub fn oracle(&self, sha: &str) -> BTreeMap<PathBuf, String> {
        let path = self.root.join("oracle");
        self.sh(
            &self.project,
            &format!(
                "git worktree add -q --detach ../oracle {sha}; git -C ../oracle submodule -q update --init --recursive"
            ),
        );
        let files = snapshot(&path);
        self.sh(&self.project, "git worktree remove -f -f ../oracle");
        files
    }
}

/// What a later call says of a workspace that was just made.
pub fn resumed(first: &Workspace) -> Workspace {
    assert!(!first.resumed);
    let mut later = first.clone();
    later.resumed = true;
    if later.freshness == Freshness::Fetched {
        later.freshness = Freshness::LastKnown;
    }
    later
}

#[track_caller]
pub fn reasons(error: &Error) -> Vec<KeepReasonKind> {
    assert_eq!(error.code, ErrorCode::WorkspaceKept, "{error:?}");
    KeepReason::of(error).iter().map(|reason| reason.kind).collect()
}

/// The one document that the command printed, whose exit code must agree with it.
#[track_caller]
pub fn answer(child: Child) -> Json {
    let output = child.wait_with_output().unwrap();
    let answer: Json = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(output.status.code(), Some(i32::from(answer.get("error").is_some())), "{answer}");
    answer
}

#[track_caller]
pub fn token(error: &Error, kind: ChoiceKind) -> String {
    let choice = error.choices.iter().find(|choice| choice.kind == kind).unwrap_or_else(|| panic!("{error:?}"));
    choice.confirm.clone().unwrap()
}

pub fn kinds(error: &Error) -> Vec<ChoiceKind> {
    error.choices.iter().map(|choice| choice.kind).collect()
}

pub fn write(path: impl AsRef<Path>, text: &str) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// A shell writes it: a file that this process had open while another test forked could not be executed.
pub fn script(path: impl AsRef<Path>, body: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-ec", r#"mkdir -p "${1%/*}"; printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod +x "$1""#, "-"]);
    assert!(shell.arg(path.as_ref()).arg(body).status().unwrap().success());
}

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(&path).unwrap_or_else(|cause| panic!("{}: {cause}", path.as_ref().display()))
}

pub fn mode(path: impl AsRef<Path>) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

/// Every folder, link and file but `.git`, with mode and content.
pub fn snapshot(root: &Path) -> BTreeMap<PathBuf, String> {
    let entries =
        walkdir::WalkDir::new(root).min_depth(1).into_iter().filter_entry(|entry| entry.file_name() != ".git");
    let describe = |entry: walkdir::DirEntry| {
        let content = match entry.file_type() {
            kind if kind.is_symlink() => format!("-> {:?}", fs::read_link(entry.path()).unwrap()),
            kind if kind.is_dir() => "folder".to_owned(),
            _ => format!("{:o} {:?}", mode(entry.path()), String::from_utf8_lossy(&fs::read(entry.path()).unwrap())),
        };
        (entry.path().strip_prefix(root).unwrap().to_owned(), content)
    };
    entries.map(|entry| describe(entry.unwrap())).collect()
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
pub fn until(mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Whether the process whose id a script wrote to `file` is running.
pub fn is_alive(file: impl AsRef<Path>) -> bool {
    let output = Command::new("ps").args(["-o", "stat=", "-p", read(file).trim()]).output().unwrap();
    output.status.success() && !output.stdout.trim_ascii().starts_with(b"Z")
}

/// Whether a script has finished writing a line to `file`.
pub fn has_line(file: impl AsRef<Path>) -> bool {
    fs::read_to_string(file).is_ok_and(|text| text.ends_with('\n'))
}

impl World {
    /// Reaches the remote through a stand-in for ssh, which runs `before` and then serves it from this machine.
    pub fn use_link(&self, before: &str) {
        script(self.root.join("link"), &format!("{before}\nfor last; do :; done; exec sh -c \"git ${{last#git-}}\""));
        self.sh(&self.project, "git config core.sshCommand \"$ROOT/link\"; git config ssh.variant ssh");
        self.sh(&self.project, "git remote set-url origin \"localhost:$ROOT/remote.git\"");
    }
}
