//! The open draft: a connection that waits for Send, and a spare that is watched.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    thread::{self, JoinHandle},
};

use kickoff::{
    CancelToken, ErrorCode, Kickoff,
    settings::Context,
    workspace::{OpenDraft, Warmed},
};
use serde_json::json;

use crate::{servers::*, world::*};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Over {
    Ssh,
    Http,
}

const BOTH: [Over; 2] = [Over::Ssh, Over::Http];

/// Puts the world's remote behind a real server.
fn serve(w: &World, over: Over, newest_protocol: u8) -> Network {
    let network = Network::to(match over {
        Over::Ssh => Server::ssh_up_to(w, newest_protocol),
        Over::Http => Server::http_up_to(w, newest_protocol),
    });
    let port = network.entrance.port;
    if over == Over::Ssh {
        use_key(w, "key", "known");
        use_url(w, &format!("ssh://127.0.0.1:{port}{}", w.remote.display()));
    } else {
        w.sh(&w.project, "git config credential.helper '!f() { echo username=me; echo password=right-password; }; f'");
        use_url(w, &format!("http://127.0.0.1:{port}/remote.git"));
    }
    network
}

/// A draft with a thread that runs it.
struct Draft {
    handle: Arc<OpenDraft>,
    thread: Option<JoinHandle<()>>,
}

impl Draft {
    fn open(w: &World) -> Self {
        Self::open_on(&w.kickoff, &w.context())
    }

    fn open_on(kickoff: &Kickoff, context: &Context) -> Self {
        let handle = Arc::new(kickoff.open_draft(context).unwrap());
        let running = handle.clone();
        Self { handle, thread: Some(thread::spawn(move || running.run())) }
    }

    /// Waits for the spare, and answers with its path.
    #[track_caller]
    fn spare(&self) -> PathBuf {
        until(|| self.handle.status().warmed.is_some());
        match self.handle.status().warmed {
            Some(Warmed::Ready { path, .. }) => path,
            other => panic!("{other:?}"),
        }
    }

    /// Waits for the spare, and then for a connection that is the only one.
    #[track_caller]
    fn connected(self, w: &World, network: &Network) -> Self {
        self.spare();
        until(|| self.is_connected(&w.state) && network.open() == 1);
        self
    }

    fn is_connected(&self, state: &Path) -> bool {
        // On a very busy machine a handshake can look like a key that waits for a touch.
        let _ = fs::remove_dir_all(state.join("t3x-kickoff/paused-remotes"));
        self.handle.status().connected
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.handle.close();
        self.thread.take().unwrap().join().unwrap();
    }
}

#[test]
fn a_push_between_opening_and_sending_is_in_the_workspace_on_every_protocol() {
    needs!("sshd");
    for over in BOTH {
        for (server, client) in [(2, 2), (1, 2), (0, 2), (2, 1), (2, 0)] {
            let w = World::new();
            let network = serve(&w, over, server);
            w.sh(&w.project, &format!("git config protocol.version {client}"));
            let mut draft = Draft::open(&w);
            draft.spare();
            if (server, client) == (2, 2) {
                draft = draft.connected(&w, &network);
                network.lose_new();
            } else {
                // Such a server has listed its refs already.
                until(|| network.open() == 0);
                assert!(!draft.handle.status().connected);
            }
            let sha = w.push(&[("new", "text")]);
            let workspace = w.starts_at(&w.request("t"), &sha);
            assert!(workspace.warm, "{over:?} {server} {client}");
            assert_eq!(read(workspace.path.join("new")), "text");
            assert_eq!(w.sh(&w.project, "git rev-parse origin/main; git for-each-ref refs/kickoff/fetch"), sha);
        }
    }
}

#[test]
fn each_send_asks_again_and_hears_of_a_force_push_a_new_default_and_other_refs() {
    needs!("sshd");
    for over in BOTH {
        let w = World::new();
        let first = w.sh(&w.project, "git rev-parse HEAD");
        w.push(&[]);
        let network = serve(&w, over, 2);
        let mut draft = Draft::open(&w).connected(&w, &network);
        w.sh(&w.remote, &format!("git update-ref refs/heads/main {first}"));
        w.starts_at(&w.request("back"), &first);

        draft = draft.connected(&w, &network);
        let next = w.push_to("refs/heads/next", &[]);
        w.sh(&w.remote, "git symbolic-ref HEAD refs/heads/next");
        assert_eq!(w.starts_at(&w.request("default"), &next).base_ref.unwrap(), "origin/next");

        draft = draft.connected(&w, &network);
        w.fails(&w.request_from("missing", "origin/nothing"), ErrorCode::RefNotFound);

        let _draft = draft.connected(&w, &network);
        network.lose_new();
        let tagged = w.commit(&w.teammate, &[]);
        w.sh(&w.teammate, "git tag -am one v1; git push -q origin v1");
        w.starts_at(&w.request_from("tag", "refs/tags/v1"), &tagged);
    }
}

#[test]
fn an_unmoved_remote_costs_no_fetch_and_no_new_index() {
    needs!("sshd");
    let w = World::new();
    let network = serve(&w, Over::Ssh, 2);
    script(w.root.join("git"), "echo \"$*\" >>\"$ROOT/commands\"; exec git \"$@\"");
    w.set_for_environment("gitBinary", w.root.join("git").to_str().unwrap());
    let draft = Draft::open(&w).connected(&w, &network);
    network.lose_new();
    let index = |tree: &Path| w.sh(tree, "ls -i \"$(git rev-parse --git-path index)\"");
    let before = index(&draft.spare());
    write(w.root.join("commands"), "");

    let workspace = w.starts_at(&w.request("t"), &w.sh(&w.project, "git rev-parse HEAD"));
    assert_eq!(index(&workspace.path), before);
    let commands = read(w.root.join("commands"));
    // On a busy machine the answer can be so late that an ordinary fetch is started, in vain.
    assert!(commands.contains("update-ref") && !commands.contains("fd::"), "{commands}");
}

#[test]
fn a_local_remote_is_asked_at_each_send() {
    let w = World::new();
    let draft = Draft::open(&w);
    draft.spare();
    w.starts_at(&w.request("unmoved"), &w.sh(&w.project, "git rev-parse HEAD"));
    w.starts_at(&w.request("moved"), &w.push(&[]));
    w.go_offline();
    w.fails(&w.request("gone"), ErrorCode::RemoteUnreachable);
}

#[test]
fn shallow_partial_and_sha256_clones_fetch_over_the_connection() {
    needs!("sshd");
    for (init, clone) in [("", "--depth=1"), ("", "--filter=blob:limit=1k"), ("--object-format=sha256", "")] {
        let w = World::cloned(init, clone, &[]);
        let network = serve(&w, Over::Ssh, 2);
        let _draft = Draft::open(&w).connected(&w, &network);
        network.lose_new();
        w.push(&[("large", &"x".repeat(5000))]);
        fs::remove_file(w.teammate.join("large")).unwrap();
        let config = read(w.project.join(".git/config"));
        w.starts_at(&w.request("t"), &w.push(&[("small", "text")]));

        let missing = w.sh(&w.project, "git fsck --no-dangling; git rev-list --objects --missing=print origin/main");
        assert_eq!(missing.contains('?'), clone.contains("filter"), "{clone}");
        assert_eq!(read(w.project.join(".git/config")), config);
    }
}

#[test]
fn the_ordinary_fetch_serves_when_the_connection_was_closed_or_silently_dropped() {
    needs!("sshd");
    for over in BOTH {
        for fault in [Network::close_open, Network::lose_open] {
            let w = World::new();
            let network = serve(&w, over, 2);
            // A send that waited for the dead connection would fail the test by hanging.
            w.set("networkSilenceMs", 3_600_000);
            let _draft = Draft::open(&w).connected(&w, &network);
            let sha = w.push(&[]);
            fault(&network);
            w.starts_at(&w.request("t"), &sha);
        }
    }
}

#[test]
fn a_send_fails_closed_when_the_network_has_gone_behind_the_connection() {
    needs!("sshd");
    let w = World::new();
    let network = serve(&w, Over::Ssh, 2);
    let _draft = Draft::open(&w).connected(&w, &network);
    network.lose_open();
    network.lose_new();
    w.set("networkSilenceMs", 500);
    w.fails(&w.request("t"), ErrorCode::TimedOut);
}

#[test]
fn a_connection_that_the_server_closed_is_opened_again() {
    needs!("sshd");
    let w = World::new();
    let network = serve(&w, Over::Ssh, 2);
    let draft = Draft::open(&w).connected(&w, &network);
    let before = network.entrance.connections();
    network.close_open();
    until(|| network.entrance.connections() > before);
    let _draft = draft.connected(&w, &network);
    network.lose_new();
    w.starts_at(&w.request("t"), &w.push(&[]));
}

#[test]
fn a_changed_remote_or_setting_discards_the_connection() {
    needs!("sshd");
    let changes: [fn(&World); 5] = [
        |w| drop(w.sh(&w.project, "git remote set-url origin \"$ROOT/other.git\"")),
        |w| {
            drop(w.sh(
                &w.project,
                "git config --global \"url.$ROOT/other.git.insteadOf\" $(git config remote.origin.url)",
            ))
        },
        |w| drop(w.sh(&w.project, "git config core.sshCommand \"$ROOT/to-other\"")),
        |w| w.set_variables(&[("GIT_SSH_COMMAND", "\"$ROOT/to-other\"")]),
        |w| {
            w.sh(&w.project, "git remote add other \"$ROOT/other.git\"");
            w.set("remote", "other");
        },
    ];
    for change in changes {
        let w = World::new();
        let network = serve(&w, Over::Ssh, 2);
        w.sh(&w.project, "git config ssh.variant ssh");
        script(w.root.join("to-other"), "exec git upload-pack \"$ROOT/other.git\"");
        let sha = w.commit(&w.teammate, &[]);
        w.sh(&w.root, "git clone -q --bare teammate other.git");
        let _draft = Draft::open(&w).connected(&w, &network);
        change(&w);
        w.starts_at(&w.request("t"), &sha);
        until(|| network.open() == 0);
    }
}

#[test]
fn the_users_ssh_program_carries_the_connection() {
    needs!("sshd");
    let w = World::new();
    let network = serve(&w, Over::Ssh, 2);
    let ssh = w.sh(&w.project, "git config core.sshCommand; git config --unset core.sshCommand");
    let program = w.root.join("my tools/it's ssh");
    script(&program, &format!("exec {ssh} \"$@\""));
    w.set_variables(&[("GIT_SSH", program.to_str().unwrap())]);
    let _draft = Draft::open(&w).connected(&w, &network);
    network.lose_new();
    w.starts_at(&w.request("t"), &w.push(&[]));
}

#[test]
fn many_drafts_share_one_connection_which_ends_with_the_last() {
    needs!("sshd");
    for over in BOTH {
        let w = World::with(&[("app/file", "")]);
        let network = serve(&w, over, 2);
        let first = Draft::open(&w).connected(&w, &network);
        let before = network.entrance.connections();
        let others = [Draft::open(&w), Draft::open_on(&w.kickoff.clone(), &w.context())];
        thread::sleep(std::time::Duration::from_millis(600));
        assert!(others.iter().all(|draft| draft.handle.status().connected));
        assert_eq!((network.entrance.connections(), network.open()), (before, 1));

        drop(first);
        let subfolder = Draft::open_on(&w.kickoff, &Context::project(w.project.join("app"))).connected(&w, &network);
        // Without a network, ssh would not end by itself.
        network.lose_open();
        drop((others, subfolder));
        assert_eq!(processes_of(&w), "");
        until(|| network.open() == 0);
    }
}

/// The clients that run for this world's repository.
fn processes_of(w: &World) -> String {
    let listing = w.sh(&w.root, "ps -A -ww -o args=");
    let known_hosts = format!("UserKnownHostsFile={}/", w.root.display());
    listing.lines().filter(|line| line.contains(&known_hosts)).collect()
}

#[test]
fn an_idle_draft_has_no_connection_until_the_user_is_back() {
    needs!("sshd");
    let w = World::new();
    let network = serve(&w, Over::Ssh, 2);
    let draft = Draft::open(&w).connected(&w, &network);
    w.set("draftIdleMs", 1000);
    until(|| network.open() == 0 && !draft.handle.status().connected);
    until(|| {
        draft.handle.mark_active();
        draft.is_connected(&w.state)
    });
}

#[test]
fn without_fetch_ahead_nothing_connects_before_send() {
    needs!("sshd");
    let w = World::new();
    let network = serve(&w, Over::Ssh, 2);
    w.set("fetchAhead", false);
    let draft = Draft::open(&w);
    draft.spare();
    assert_eq!(network.entrance.connections(), 0);
    assert!(w.starts_at(&w.request("t"), &w.push(&[])).warm);
}

#[test]
fn a_refused_key_is_tried_once_by_all_drafts() {
    needs!("sshd");
    let w = World::new();
    let network = serve(&w, Over::Ssh, 2);
    use_key(&w, "other-key", "known");
    for _ in 0..2 {
        Draft::open(&w).spare();
    }
    assert_eq!(network.entrance.connections(), 1);
    w.fails(&w.request("t"), ErrorCode::AuthenticationFailed);
}

#[test]
fn a_key_that_takes_seconds_is_asked_once_by_all_drafts() {
    let w = World::new();
    w.use_link("echo >>\"$ROOT/touches\"; sleep 5");
    for _ in 0..2 {
        let draft = Draft::open(&w);
        draft.spare();
        assert!(!draft.handle.status().connected);
    }
    assert_eq!(read(w.root.join("touches")), "\n");
}

/// A warm step that says when it runs, and ends once `$ROOT/go` exists.
fn set_slow_install(w: &World) {
    let command = "echo $$ >>\"$ROOT/install\"; until [ -e \"$ROOT/go\" ]; do sleep 0.05; done";
    w.set("setup", json!([{"name": "install", "command": command, "warmInputs": ["lock"]}]));
}

#[test]
fn closing_or_cancelling_ends_the_warming() {
    for cancels in [false, true] {
        let (w, token) = (World::new(), CancelToken::default());
        set_slow_install(&w);
        let draft = Draft::open_on(&w.kickoff.cancelled_by(&token), &w.context());
        until(|| has_line(w.root.join("install")));
        if cancels {
            token.cancel();
            until(|| draft.thread.as_ref().unwrap().is_finished());
        } else {
            draft.handle.close();
        }
        assert!(!is_alive(w.root.join("install")));
    }
}

#[test]
fn closing_during_a_send_leaves_the_install_to_that_send() {
    let w = World::new();
    set_slow_install(&w);
    let draft = Draft::open(&w);
    until(|| has_line(w.root.join("install")));
    let (handle, go) = (draft.handle.clone(), w.root.join("go"));
    let sending = w.kickoff.on_progress(move |_| {
        handle.close();
        write(&go, "");
    });
    assert!(sending.prepare(&w.request("t")).unwrap().warm);
    assert_eq!(read(w.root.join("install")).lines().count(), 1);
}

#[test]
fn nothing_outlives_the_hosts_death() {
    needs!("sshd");
    const WORLD: &str = "KICKOFF_TEST_HOST_OF";
    // The test starts itself again to be the host.
    if let Some(root) = std::env::var_os(WORLD).map(PathBuf::from) {
        let draft =
            Draft::open_on(&Kickoff::open(root.join("state")).unwrap(), &Context::project(root.join("project")));
        until(|| has_line(root.join("install")) && draft.is_connected(&root.join("state")));
        write(root.join("connected"), "\n");
        until(|| false);
    }
    for over in BOTH {
        let w = World::new();
        let network = serve(&w, over, 2);
        set_slow_install(&w);
        let mut host = w.program(std::env::current_exe().unwrap(), &w.root);
        host.args(["--exact", "open_draft::nothing_outlives_the_hosts_death"]).env(WORLD, &w.root);
        let mut host = host.stdout(std::process::Stdio::null()).spawn().unwrap();
        until(|| has_line(w.root.join("connected")));
        network.lose_open();
        host.kill().unwrap();
        host.wait().unwrap();
        until(|| network.open() == 0 && processes_of(&w).is_empty() && !is_alive(w.root.join("install")));
    }
}

#[test]
fn a_touch_of_a_watched_spare_is_noticed_and_a_look_is_no_touch() {
    let install = "mkdir -p node_modules/a; echo 1 >\"$ROOT/stored\"; ln -f \"$ROOT/stored\" node_modules/a/linked";
    for (script, stays_warm) in [
        ("cat README.md node_modules/a/linked; git status", true),
        ("echo two >README.md", false),
        ("touch node_modules/a/new", false),
        ("echo 2 >\"$ROOT/stored\"", false),
        ("ln README.md \"$ROOT/outside\"; echo two >\"$ROOT/outside\"", false),
    ] {
        let w = World::with(&[(".gitignore", "node_modules\n")]);
        w.set("setup", json!([{"name": "install", "command": install, "warmInputs": ["lock"]}]));
        let draft = Draft::open(&w);
        w.sh(&draft.spare(), script);
        let workspace = w.start("t");
        assert_eq!(
            (workspace.warm, read(workspace.path.join("README.md")).as_str()),
            (stays_warm, "one\n"),
            "{script}"
        );
    }
}

#[test]
fn a_draft_of_a_folder_without_a_repository_does_nothing() {
    let w = World::empty();
    let draft = Draft::open_on(&w.kickoff, &Context::project(&w.root));
    assert!(!draft.handle.status().connected);
    assert_eq!(w.kickoff.open_draft(&Context::default()).unwrap_err().code, ErrorCode::InvalidInput);
}
