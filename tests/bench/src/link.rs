//! Real git servers on loopback, behind a proxy that delays every byte as a long cable would.
//!
//! They need OpenSSH's server, `openssl`, and lighttpd with its OpenSSL module.

use std::{
    env, fs,
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use crate::run;

/// A server for the repositories in one folder, and the way to it. Both end when this is dropped.
pub struct Link {
    /// The URL of the folder. Append `/NAME.git`.
    pub url: String,
    /// The git config key and value that a client needs to sign in or to trust the server.
    pub config: (&'static str, String),
    server: Child,
    _proxy: Proxy,
}

impl Link {
    /// sshd, with key authentication.
    pub fn ssh(repositories: &Path, round_trip: Duration) -> Self {
        let (folder, port) = (server_folder(repositories, "sshd"), free_port());
        let keys = "for key in key host-key; do ssh-keygen -q -t ed25519 -N '' -f $key; done
            [ \"$(id -u)\" != 0 ] || mkdir -p /run/sshd";
        run(Command::new("sh").args(["-ec", keys]).current_dir(&folder));
        let (at, path) = (folder.display(), env::var("PATH").expect("a PATH"));
        // With a home of its own, the server's shell does not run this user's start-up files.
        let config = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {at}/host-key\nAuthorizedKeysFile {at}/key.pub\nPidFile none\n\
             StrictModes no\nUsePAM no\nAcceptEnv GIT_PROTOCOL\nSetEnv \"PATH={path}\" HOME={at}\n"
        );
        let server = start(Command::new("/usr/sbin/sshd").arg("-D"), &folder, &config, port);
        let proxy = Proxy::new(port, round_trip);
        let host_key = fs::read_to_string(folder.join("host-key.pub")).expect("the host's key");
        fs::write(folder.join("known"), format!("[127.0.0.1]:{} {host_key}", proxy.port)).expect("known hosts");
        let ssh = format!(
            "ssh -F /dev/null -o IdentitiesOnly=yes -o IdentityAgent=none -o UserKnownHostsFile={at}/known -i {at}/key"
        );
        let url = format!("ssh://127.0.0.1:{}{}", proxy.port, repositories.display());
        Self { url, config: ("core.sshCommand", ssh), server, _proxy: proxy }
    }

    /// lighttpd in front of `git http-backend`, with TLS and no authentication.
    pub fn https(repositories: &Path, round_trip: Duration) -> Self {
        let (folder, port) = (server_folder(repositories, "lighttpd"), free_port());
        let certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench \
            -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
            mkdir trusted; cp certificate.pem trusted; openssl rehash trusted";
        run(Command::new("sh").args(["-ec", certificate]).current_dir(&folder));
        let programs = String::from_utf8(run(Command::new("git").arg("--exec-path"))).expect("a Unicode path");
        let (at, root, programs) = (folder.display(), repositories.display(), programs.trim());
        let config = format!(
            r#"server.modules = ("mod_alias", "mod_setenv", "mod_cgi", "mod_openssl")
            server.bind = "127.0.0.1"
            server.port = {port}
            server.document-root = "{at}"
            server.max-keep-alive-idle = 75
            ssl.engine = "enable"
            ssl.pemfile = "{at}/certificate.pem"
            ssl.privkey = "{at}/key.pem"
            alias.url = ("/git" => "{programs}/git-http-backend")
            cgi.assign = ("" => "")
            setenv.set-environment = ("GIT_PROJECT_ROOT" => "{root}", "GIT_HTTP_EXPORT_ALL" => "1")
            "#
        );
        let server = start(Command::new("/usr/sbin/lighttpd").arg("-D"), &folder, &config, port);
        let proxy = Proxy::new(port, round_trip);
        let url = format!("https://127.0.0.1:{}/git", proxy.port);
        // A folder adds to the certificates that the machine trusts. A file would lose to `GIT_SSL_CAINFO`.
        Self { url, config: ("http.sslCAPath", format!("{at}/trusted")), server, _proxy: proxy }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn server_folder(repositories: &Path, name: &str) -> PathBuf {
    let folder = repositories.join(name);
    fs::create_dir(&folder).expect("the server's folder");
    folder
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).expect("a free port").port()
}

/// Starts a server with `-f CONFIG`, and waits until it listens.
fn start(server: &mut Command, folder: &Path, config: &str, port: u16) -> Child {
    fs::write(folder.join("config"), config).expect("the server's config");
    let log = fs::File::create(folder.join("log")).expect("the server's log");
    server.arg("-f").arg(folder.join("config")).stdin(Stdio::null()).stderr(log);
    let mut child = server.spawn().unwrap_or_else(|cause| panic!("Could not start {server:?}: {cause}."));
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        let exit = child.try_wait().expect("the server's state");
        assert!(exit.is_none(), "{server:?}: {}", fs::read_to_string(folder.join("log")).unwrap_or_default());
        thread::sleep(Duration::from_millis(10));
    }
    child
}

/// Adds latency to TCP connections. It does not limit their bandwidth.
struct Proxy {
    port: u16,
    stopped: Arc<AtomicBool>,
}

impl Proxy {
    fn new(server_port: u16, round_trip: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
        let proxy = Self { port: listener.local_addr().expect("its number").port(), stopped: Arc::default() };
        let stopped = proxy.stopped.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                thread::spawn(move || connect(&client, server_port, round_trip));
            }
        });
        proxy
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn connect(client: &TcpStream, server_port: u16, round_trip: Duration) {
    // TCP's own handshake takes one round trip, which loopback has answered at once.
    thread::sleep(round_trip);
    let Ok(server) = TcpStream::connect(("127.0.0.1", server_port)) else { return };
    thread::scope(|scope| {
        scope.spawn(|| forward(client, &server, round_trip / 2));
        forward(&server, client, round_trip / 2);
    });
}

/// Copies one direction. Each piece leaves `delay` after it came, however many are under way.
fn forward(mut from: &TcpStream, mut to: &TcpStream, delay: Duration) {
    let _ = to.set_nodelay(true);
    let (queue, pieces) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::scope(|scope| {
        scope.spawn(move || {
            for (due, piece) in pieces {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                if piece.is_empty() || to.write_all(&piece).is_err() {
                    break;
                }
            }
            let _ = to.shutdown(Shutdown::Write);
        });
        let mut buffer = vec![0; 64 << 10];
        loop {
            let length = from.read(&mut buffer).unwrap_or(0);
            if queue.send((Instant::now() + delay, buffer[..length].to_vec())).is_err() || length == 0 {
                break;
            }
        }
    });
}
