//! Real servers on loopback: sshd, HTTP in front of `git http-backend`, and a network that can fail.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    path::Path,
    process::Stdio,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

use crate::world::*;

/// Serves each connection on a thread until it is dropped.
pub struct Server {
    pub port: u16,
    connections: Arc<AtomicUsize>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn new(serve: impl Fn(TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { port: listener.local_addr().unwrap().port(), connections: Arc::default(), stopped: Arc::default() };
        let (serve, connections, stopped) = (Arc::new(serve), server.connections.clone(), server.stopped.clone());
        thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !stopped.load(SeqCst)) {
                connections.fetch_add(1, SeqCst);
                let serve = serve.clone();
                thread::spawn(move || serve(stream.unwrap()));
            }
        });
        server
    }

    fn connect(&self) -> TcpStream {
        TcpStream::connect(("127.0.0.1", self.port)).unwrap()
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }

    /// It takes `me:right-password`.
    pub fn http(w: &World) -> Self {
        Self::http_up_to(w, 2)
    }

    /// A client that asks for a newer protocol gets `newest_protocol`.
    pub fn http_up_to(w: &World, newest_protocol: u8) -> Self {
        let root = w.root.clone();
        Self::new(move |stream| {
            let mut reader = BufReader::new(stream);
            while serve_http(&root, newest_protocol, &mut reader).is_some() {}
        })
    }

    /// A real sshd for each connection, which takes the key `$ROOT/key`.
    pub fn ssh(w: &World) -> Self {
        Self::ssh_up_to(w, 2)
    }

    pub fn ssh_up_to(w: &World, newest_protocol: u8) -> Self {
        w.sh(&w.root, "for key in key other-key host-key; do ssh-keygen -q -t ed25519 -N '' -f $key; done");
        w.sh(&w.root, "ssh-keygen -q -t ed25519 -N passphrase -f locked-key; cat key.pub locked-key.pub >authorized");
        w.sh(&w.root, "[ \"$(id -u)\" != 0 ] || mkdir -p /run/sshd");
        let (root, path) = (w.root.display(), std::env::var("PATH").unwrap());
        let config = w.root.join("sshd_config");
        let (accepted, forced) = match newest_protocol {
            0 => ("NOTHING", ""),
            1 => ("NOTHING", "GIT_PROTOCOL=version=1"),
            _ => ("GIT_PROTOCOL", ""),
        };
        write(
            &config,
            &format!(
                "HostKey {root}/host-key\nAuthorizedKeysFile {root}/authorized\nStrictModes no\nUsePAM no\nAcceptEnv {accepted}\nSetEnv \"PATH={path}\" HOME={root}/home {forced}\n"
            ),
        );
        let server = Self::new(move |stream| {
            let end = || Stdio::from(std::os::fd::OwnedFd::from(stream.try_clone().unwrap()));
            let mut sshd = std::process::Command::new("/usr/sbin/sshd");
            sshd.args(["-i", "-f"]).arg(&config).stdin(end()).stdout(end()).stderr(Stdio::null()).status().unwrap();
        });
        w.sh(&w.root, "echo \"[127.0.0.1]:* $(cat host-key.pub)\" >known");
        w.sh(&w.project, &format!("git remote set-url origin \"ssh://127.0.0.1:{}$ROOT/remote.git\"", server.port));
        server
    }

    pub fn silent() -> Self {
        Self::new(|mut stream| drop(std::io::copy(&mut stream, &mut std::io::sink())))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

/// Answers one request. `None` once the client has left.
fn serve_http(root: &Path, newest_protocol: u8, reader: &mut BufReader<TcpStream>) -> Option<()> {
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let [method, target, _] = head.first()?.split(' ').collect::<Vec<_>>()[..] else { panic!("{head:?}") };
    let header =
        |name: &str| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default();
    let mut body = vec![0; header("Content-Length").parse().unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    let mut respond = |status: &str, headers: &[u8], body: &[u8]| {
        let start = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n", body.len());
        reader.get_mut().write_all(&[start.as_bytes(), headers, b"\r\n\r\n", body].concat()).ok()
    };
    if header("Authorization") != "Basic bWU6cmlnaHQtcGFzc3dvcmQ=" {
        return respond("401 Unauthorized", b"WWW-Authenticate: Basic realm=\"git\"", b"");
    }
    let protocol = header("Git-Protocol").replace('2', &newest_protocol.to_string());
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut backend = std::process::Command::new("git");
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", root).env("HOME", root).env("GIT_HTTP_EXPORT_ALL", "1");
    backend.envs([
        ("REQUEST_METHOD", method),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", header("Content-Type")),
    ]);
    backend.envs([("GIT_PROTOCOL", protocol.as_str()), ("HTTP_CONTENT_ENCODING", header("Content-Encoding"))]);
    let mut backend = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    backend.stdin.take().unwrap().write_all(&body).unwrap();
    let output = backend.wait_with_output().unwrap().stdout;
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n")?;
    respond("200 OK", &output[..end], &output[end + 4..])
}

/// The network between git and a server.
pub struct Network {
    pub entrance: Server,
    state: Arc<NetworkState>,
}

#[derive(Default)]
struct NetworkState {
    /// Every connection's socket to the client, and whether its bytes are being lost.
    clients: Mutex<Vec<(TcpStream, Arc<AtomicBool>)>>,
    loses_new: AtomicBool,
    open: AtomicUsize,
}

impl Network {
    pub fn to(server: Server) -> Self {
        let state = Arc::<NetworkState>::default();
        let shared = state.clone();
        let entrance = Server::new(move |client| {
            let lost = Arc::new(AtomicBool::new(shared.loses_new.load(SeqCst)));
            shared.clients.lock().unwrap().push((client.try_clone().unwrap(), lost.clone()));
            shared.open.fetch_add(1, SeqCst);
            let server = server.connect();
            thread::scope(|scope| {
                scope.spawn(|| {
                    forward(&server, &client, &lost);
                    if !lost.load(SeqCst) {
                        let _ = client.shutdown(Shutdown::Write);
                    }
                });
                forward(&client, &server, &lost);
                shared.open.fetch_sub(1, SeqCst);
                let _ = server.shutdown(Shutdown::Both);
            });
        });
        Self { entrance, state }
    }

    /// How many connections their clients have not closed.
    pub fn open(&self) -> usize {
        self.state.open.load(SeqCst)
    }

    /// Closes the connections that are open, as a server does with idle ones.
    pub fn close_open(&self) {
        self.state.clients.lock().unwrap().iter().for_each(|(client, _)| drop(client.shutdown(Shutdown::Both)));
    }

    /// Loses all bytes of the connections that are open, and tells neither end.
    pub fn lose_open(&self) {
        self.state.clients.lock().unwrap().iter().for_each(|(_, lost)| lost.store(true, SeqCst));
    }

    /// From now on only the connections that are open already work.
    pub fn lose_new(&self) {
        self.state.loses_new.store(true, SeqCst);
    }
}

fn forward(mut from: &TcpStream, mut to: &TcpStream, lost: &AtomicBool) {
    let mut buffer = [0; 16 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if !lost.load(SeqCst) {
            let _ = to.write_all(&buffer[..length]);
        }
    }
}

pub fn use_url(w: &World, url: &str) {
    w.sh(&w.project, &format!("git remote set-url origin '{url}'"));
}

pub fn use_key(w: &World, key: &str, known_hosts: &str) {
    let ssh = format!(
        "ssh -F /dev/null -o KexAlgorithms=curve25519-sha256 -o IdentitiesOnly=yes -o IdentityAgent=none -o UserKnownHostsFile=$ROOT/{known_hosts} -i $ROOT/{key}"
    );
    w.sh(&w.project, &format!("git config core.sshCommand \"{ssh}\""));
}
