//! Fetching from real servers on loopback.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    process::Stdio,
    thread,
};

use kickoff::{
    ErrorCode::*,
    workspace::{Probe, Transport},
};

use crate::{servers::*, world::*};

/// Runs `kickoff new` on a real terminal, where a prompt would show and wait. Answers with all that appeared.
fn on_a_terminal(w: &World) -> String {
    let command = format!("'{}' --state-dir \"$ROOT/state\" --json new", env!("CARGO_BIN_EXE_kickoff"));
    let mut terminal = w.program("script", &w.project);
    let mut terminal = crate::needs::on_terminal(&mut terminal, &command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let _keyboard = terminal.stdin.take();
    String::from_utf8(terminal.wait_with_output().unwrap().stdout).unwrap()
}

#[track_caller]
fn refused_without_a_prompt(w: &World) {
    let screen = on_a_terminal(w);
    let answer: kickoff::Json = serde_json::from_str(&screen).unwrap_or_else(|_| panic!("{screen}"));
    assert_eq!(answer["error"]["code"], "AuthenticationFailed", "{screen}");
}

#[test]
fn ssh_takes_one_connection_and_never_prompts() {
    needs!("sshd", "script");
    let w = World::new();
    let server = Server::ssh(&w);
    use_key(&w, "key", "known");
    w.starts_at(&w.request("t"), &w.push(&[]));
    assert_eq!(server.connections(), 1);
    // ssh would ask for a password, for a passphrase, and whether to trust the host.
    for (key, known_hosts) in [("other-key", "known"), ("locked-key", "known"), ("key", "unknown")] {
        use_key(&w, key, known_hosts);
        refused_without_a_prompt(&w);
    }
}

#[test]
fn http_uses_the_credential_helper_and_never_prompts() {
    needs!("script");
    let w = World::new();
    let server = Server::http(&w);
    use_url(&w, &format!("http://127.0.0.1:{}/remote.git", server.port));
    refused_without_a_prompt(&w);
    let helper = |password| {
        w.sh(
            &w.project,
            &format!("git config credential.helper '!f() {{ echo username=me; echo password={password}; }}; f'"),
        )
    };
    helper("wrong");
    w.starts_nothing(&w.request("t"), AuthenticationFailed);
    helper("right-password");
    w.starts_at(&w.request("t"), &w.push(&[]));

    let connection = w.kickoff.inspect_connection(&w.context()).unwrap();
    assert_eq!(
        (connection.transport, connection.credential_helper.as_deref()),
        (Transport::Http, Some("a shell command"))
    );
    assert!(matches!(connection.probe, Probe::Reached { default_branch, .. } if default_branch == "main"));
}

#[test]
fn a_closed_port_is_unreachable_and_a_silent_server_times_out() {
    let w = World::new();
    use_key(&w, "none", "none");
    let silent = Server::silent();
    // An open connection's own port is taken, and has no listener.
    let holder = TcpStream::connect(("127.0.0.1", silent.port)).unwrap();
    for (port, limit_ms, code) in
        [(holder.local_addr().unwrap().port(), 30_000, RemoteUnreachable), (silent.port, 500, TimedOut)]
    {
        w.set("networkSilenceMs", limit_ms);
        for scheme in ["http", "ssh", "git"] {
            use_url(&w, &format!("{scheme}://127.0.0.1:{port}/remote.git"));
            assert!(w.starts_nothing(&w.request("t"), code).choices.iter().any(|choice| choice.sha.is_some()));
        }
    }
}

#[test]
fn a_slow_fetch_lives_for_as_long_as_bytes_arrive() {
    let w = World::new();
    // One large object, for which git shows no progress, at 64 KiB every tenth of a second.
    w.use_link(
        "git upload-pack \"$ROOT/remote.git\" | while dd bs=65536 count=1 2>/dev/null | tee \"$ROOT/chunk\"; [ -s \"$ROOT/chunk\" ]; do sleep 0.1; done; exit",
    );
    w.sh(&w.teammate, "head -c 4000000 /dev/urandom >large");
    w.set("networkSilenceMs", 3000);
    w.starts_at(&w.request("t"), &w.push(&[]));
}

#[test]
fn a_slow_download_over_dumb_http_lives_too() {
    let w = World::new();
    w.sh(&w.teammate, "head -c 600000 /dev/urandom >large");
    let sha = w.push(&[]);
    w.sh(&w.remote, "git repack -adq; git update-server-info");
    let root = w.root.clone();
    // 10 kB every tenth of a second, so the pack takes twice the limit.
    let server = Server::new(move |mut stream| {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let Some(path) = head.first().and_then(|request| request.split([' ', '?']).nth(1)) else { return };
        let Ok(file) = std::fs::read(root.join(&path[1..])) else {
            return drop(stream.write_all(b"HTTP/1.0 404 Not Found\r\n\r\n"));
        };
        let _ = stream.write_all(b"HTTP/1.0 200 OK\r\n\r\n");
        for piece in file.chunks(10_000) {
            let _ = stream.write_all(piece);
            thread::sleep(std::time::Duration::from_millis(100));
        }
    });
    use_url(&w, &format!("http://127.0.0.1:{}/remote.git", server.port));
    w.set("networkSilenceMs", 3000);
    w.starts_at(&w.request("t"), &sha);
}

#[test]
fn credentials_in_the_url_reach_no_answer_and_no_file() {
    let w = World::new();
    let server = Server::http(&w);
    let mut said = String::new();
    for secret in ["me:wrong-secret", "secret-token", "me:right-password"] {
        use_url(&w, &format!("http://{secret}@127.0.0.1:{}/remote.git", server.port));
        w.set_setup(&["git remote -v; false"]);
        said.extend(["new", "doctor", "plan", "list"].map(|command| w.json(&[command]).to_string()));
    }
    said += &w.sh(&w.state, "find t3x-kickoff -type f | xargs cat");
    assert!(said.contains("http://***@127.0.0.1"));
    assert!(!said.contains("secret") && !said.contains("right-password"), "{said}");
}
