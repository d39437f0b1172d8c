//! Opening a connection. git starts ssh or its HTTP helper, so all of the user's config applies as for any fetch.

use std::{
    collections::BTreeMap,
    fs, io,
    os::{fd::OwnedFd, unix::net::UnixStream},
    path::{Path, PathBuf},
    process::Stdio,
};

use super::{Carrier, Connection, Phase, packets::Packets};
use crate::{
    Result,
    error::At,
    git::{Git, GitConfig, Repo, Transport, command::Invocation},
    stamp,
};

/// What [`SSH_WRAPPER`] prints instead of connecting.
pub(super) const NO_PROTOCOL_2: &str = "this ssh command cannot ask for protocol 2";

/// git's ssh command: it runs the user's own (`run_ssh`) on descriptor 7 instead of on git's pipes.
///
/// git calls it with `-G` to find out whether it is OpenSSH, and with `-o SendEnv=GIT_PROTOCOL` if it is. The
/// connection may use a shared one, but must not become one: ending it would end the user's other sessions.
const SSH_WRAPPER: &str = r#"
unset GIT_SSH_COMMAND
connect() {
  case $1 in
    -G) run_ssh "$@" 7>&- ;;
    -o) (run_ssh -o ControlMaster=no "$@") <&7 >&7 7>&- ;;
    *) echo "NO_PROTOCOL_2" >&2; false ;;
  esac
  exit
}
connect"#;

impl Git {
    /// Begins to connect to `remote`, and returns at once. `None` if its transport or config rules that out.
    pub fn connect(
        &self,
        repo: &Repo,
        config: &GitConfig,
        remote: &str,
        transport: Transport,
    ) -> Result<Option<Connection>> {
        let has = |name: &str| config.get(&format!("remote.{remote}.{name}")).is_some();
        if has("vcs") || has("serveroption") || config.get("protocol.version").is_some_and(|version| version != "2") {
            return Ok(None);
        }
        let git = self.in_repo(repo).env("LC_ALL", "C");
        let (carrier, git) = match transport {
            Transport::Ssh => {
                (Carrier::Ssh, with_input_on_descriptor_7(self.wrap_ssh(git, config)).args(["ls-remote", "--", remote]))
            }
            Transport::Https => (Carrier::HttpHelper, git.args(["remote-https", remote])),
            Transport::Http => (Carrier::HttpHelper, git.args(["remote-http", remote])),
            // A local remote has no handshake to save, and git's own daemon is rare.
            Transport::Local | Transport::Other => return Ok(None),
        };
        let (packets, [stdin, stdout]) = sockets(carrier).at(&repo.git_dir)?;
        Ok(Some(Connection {
            packets,
            carrier,
            phase: if carrier == Carrier::HttpHelper { Phase::AwaitingHelper } else { Phase::ReadingCapabilities },
            capabilities: Vec::new(),
            object_format: None,
            remote: remote.to_owned(),
            process: git.process.start(stdin, stdout)?,
        }))
    }

    fn wrap_ssh<'a>(&self, git: Invocation<'a>, config: &GitConfig) -> Invocation<'a> {
        let variable = |name: &str| self.variable(name).map(|value| value.to_string_lossy().into_owned());
        let (own, program) = match variable("GIT_SSH_COMMAND").or(config.get("core.sshcommand").map(str::to_owned)) {
            Some(command) => (command.clone(), command.split(' ').next().map(str::to_owned)),
            None => (r#""${GIT_SSH:-ssh}""#.to_owned(), variable("GIT_SSH").or(Some("ssh".to_owned()))),
        };
        let wrapper = SSH_WRAPPER.replace("NO_PROTOCOL_2", NO_PROTOCOL_2);
        let git = git.env("GIT_SSH_COMMAND", format!("run_ssh() {{\n{own} \"$@\"\n}}{wrapper}"));
        // git takes a program called `ssh` for OpenSSH without asking it, and cannot see that name in the wrapper.
        let is_named_ssh = program.is_some_and(|program| Path::new(&program).ends_with("ssh"));
        if is_named_ssh && config.get("ssh.variant").is_none() { git.config("ssh.variant", "ssh") } else { git }
    }

    /// A digest of all that decides which server `remote` is, and how git reaches it and signs in.
    pub fn connection_conditions(&self, config: &GitConfig, remote: &str) -> String {
        let own = format!("remote.{remote}.");
        let sections = [&own, "url.", "http.", "credential.", "protocol.", "ssh.", "core.sshcommand", "core.askpass"];
        let entries = config.entries.iter().filter(|(key, _)| sections.iter().any(|section| key.starts_with(section)));
        let variables = BTreeMap::from_iter(self.launcher.environment.variables());
        let home = self.variable("HOME").map(PathBuf::from).unwrap_or_default();
        let ssh_config = fs::read(home.join(".ssh/config")).unwrap_or_default();
        let facts = format!("{:?}", (remote, &self.binary, Vec::from_iter(entries), variables));
        stamp::digest([facts.as_bytes(), &ssh_config])
    }
}

/// Has git run the rest of the command line with its input as descriptor 7. git gives the programs that it starts
/// pipes for input and output, and leaves higher descriptors alone.
pub(super) fn with_input_on_descriptor_7(git: Invocation) -> Invocation {
    git.config("alias.kickoff-connect", "!exec 7<&0 </dev/null; exec git").args(["kickoff-connect"])
}

/// Kickoff's end of a new socket, and the process's input and output.
fn sockets(carrier: Carrier) -> io::Result<(Packets, [Stdio; 2])> {
    let (near, far) = UnixStream::pair()?;
    let mut packets = Packets::new(near);
    let stdout = match carrier {
        Carrier::Ssh => Stdio::null(),
        Carrier::HttpHelper => {
            packets.send(b"stateless-connect git-upload-pack\n")?;
            OwnedFd::from(far.try_clone()?).into()
        }
    };
    Ok((packets, [OwnedFd::from(far).into(), stdout]))
}
