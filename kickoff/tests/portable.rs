//! One thread's life through the command, with no shell script. Unlike the workspace suite, it runs on Windows too.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use kickoff::Json;

struct Home(PathBuf);

impl Home {
    fn run(&self, program: &str, folder: &Path, arguments: &[&str]) -> String {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if ["GIT_", "T3CODE_", "KICKOFF_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.env("GIT_CONFIG_GLOBAL", self.0.join("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("KICKOFF_STATE_DIR", self.0.join("state"));
        let output = command.current_dir(self.0.join(folder)).args(arguments).output().unwrap();
        assert!(output.status.success() || output.stdout.starts_with(b"{\"error\""), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn git(&self, folder: impl AsRef<Path>, arguments: &str) -> String {
        self.run("git", folder.as_ref(), &Vec::from_iter(arguments.split(' ')))
    }

    fn kickoff(&self, arguments: &[&str]) -> Json {
        let answer = self.run(env!("CARGO_BIN_EXE_kickoff"), "my project".as_ref(), &[&["--json"], arguments].concat());
        serde_json::from_str(&answer).unwrap()
    }

    fn push(&self, file: &str, text: &str) -> String {
        fs::write(self.0.join("remote").join(file), text).unwrap();
        self.git("remote", "add -A");
        self.git("remote", "commit -qm Change");
        self.git("remote", "rev-parse HEAD")
    }
}

#[test]
fn a_thread_starts_fresh_is_set_up_keeps_its_work_and_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home(dunce::canonicalize(folder.path()).unwrap());
    fs::write(home.0.join("gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n").unwrap();
    home.git("", "init -q -b main remote");
    home.push(".gitignore", "installed\n");
    home.run("git", "".as_ref(), &["clone", "-q", "remote", "my project"]);

    // Every platform's shell reads these lines alike.
    home.kickoff(&["settings", "set", "setup", "git no-such-command"]);
    assert_eq!(home.kickoff(&["new", "--thread", "t"])["error"]["code"], "SetupFailed");
    home.kickoff(&["settings", "set", "setup", "git config --file installed step.ran yes"]);
    assert_eq!(home.kickoff(&["warm"])["error"], Json::Null);

    let latest = home.push("new.txt", "one");
    let workspace = home.kickoff(&["new", "--thread", "t"]);
    assert_eq!((&workspace["freshness"], &workspace["sha"]), (&"fetched".into(), &latest.into()), "{workspace}");
    let path = PathBuf::from(workspace["path"].as_str().unwrap());
    assert_eq!(home.git(&path, "config --file installed step.ran"), "yes");

    fs::write(path.join("new.txt"), "edited").unwrap();
    assert_eq!(home.kickoff(&["remove", "t"])["error"]["code"], "WorkspaceKept");
    home.git(&path, "commit -qam Work");
    assert_eq!(home.kickoff(&["remove", "t"])["error"], Json::Null);
    assert!(!path.exists());

    let resumed = PathBuf::from(home.kickoff(&["resume", "t"])["path"].as_str().unwrap());
    assert_eq!(fs::read_to_string(resumed.join("new.txt")).unwrap(), "edited");
    assert!(resumed.join("installed").exists());

    fs::rename(home.0.join("remote"), home.0.join("away")).unwrap();
    assert_eq!(home.kickoff(&["new"])["error"]["code"], "RemoteUnreachable");
}

#[cfg(not(unix))]
#[test]
#[ignore = "the workspace suite and the command's tests are written in sh, and run on Unix only"]
fn the_workspace_suite() {
    panic!("It cannot run on this system.");
}
