//! Ten ports for each worktree, so that two threads' servers do not collide.

use std::{
    fs,
    io::{ErrorKind, Write},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    path::{Path, PathBuf},
};

use socket2::{Domain, Socket, Type};

use crate::{
    Kickoff, Result,
    error::At,
    files::exists,
    locks::LockName,
    stamp,
    state::entries,
    store::{Lock, create_private_dir, private_file},
};

const PER_WORKTREE: u16 = 10;
/// Above the ports that development servers like, and below those that systems hand out to outgoing connections.
const FIRST: u16 = 10_010;
const RANGES: u16 = 2_270;

/// The ranges that are given out: one file each, named by its first port, which holds its worktree's path.
///
/// A range is free again once its worktree is gone. The files are not synced, since the worktree's record has the
/// port too, and takes it again.
pub(crate) struct Ports {
    folder: PathBuf,
    lock: PathBuf,
}

impl Ports {
    pub fn of(kickoff: &Kickoff) -> Self {
        Self { folder: kickoff.own_path("ports"), lock: LockName::Ports.path(kickoff) }
    }

    /// The first port of an existing worktree: the one that it `had`, unless another has that now. `None` if no
    /// range is free.
    pub fn assign(&self, worktree: &Path, had: Option<u16>) -> Result<Option<u16>> {
        let name = worktree.as_os_str().as_encoded_bytes();
        if had.is_some_and(|port| fs::read(self.file(port)).is_ok_and(|owner| owner == name)) {
            return Ok(had);
        }
        let _lock = Lock::exclusive(&self.lock)?;
        // Starting anywhere makes it unlikely that two state directories choose the same.
        let start = u16::from_str_radix(&stamp::random_hex(2), 16).unwrap_or_default() % RANGES;
        let all = (0..RANGES).map(|offset| FIRST + (start + offset) % RANGES * PER_WORKTREE);
        let is_unassigned = |port: &u16| !is_in_use(&self.file(*port));
        let is_unbound = |port: &u16| (*port..port + PER_WORKTREE).all(can_bind);
        let Some(port) = had.filter(is_unassigned).or_else(|| all.filter(is_unassigned).find(is_unbound)) else {
            return Ok(None);
        };
        create_private_dir(&self.folder)?;
        let file = private_file().write(true).create(true).truncate(true).open(self.file(port));
        file.and_then(|mut file| file.write_all(name)).at(&self.file(port)).map(|()| Some(port))
    }

    /// Deletes the files of the ranges whose worktrees are gone.
    pub fn prune(&self) -> Result<()> {
        let _lock = Lock::exclusive(&self.lock)?;
        for file in entries(&self.folder)?.iter().filter(|file| !is_in_use(file)) {
            let _ = fs::remove_file(file);
        }
        Ok(())
    }

    fn file(&self, port: u16) -> PathBuf {
        self.folder.join(port.to_string())
    }
}

fn is_in_use(file: &Path) -> bool {
    fs::read_to_string(file).is_ok_and(|worktree| exists(Path::new(&worktree)))
}

/// It only binds. Listening would make a firewall ask the user.
fn can_bind(port: u16) -> bool {
    let addresses: [IpAddr; 4] = [
        Ipv4Addr::UNSPECIFIED.into(),
        Ipv4Addr::LOCALHOST.into(),
        Ipv6Addr::UNSPECIFIED.into(),
        Ipv6Addr::LOCALHOST.into(),
    ];
    // On Linux a wildcard collides with every address.
    addresses.into_iter().filter(|address| address.is_unspecified() || !cfg!(target_os = "linux")).all(|address| {
        let address = SocketAddr::new(address, port);
        // A machine may have no IPv6, and a sandbox no sockets. Windows denies the ports that it has reserved.
        Socket::new(Domain::for_address(address), Type::STREAM, None).map_or(true, |socket| {
            socket.bind(&address.into()).err().is_none_or(|cause| {
                cause.kind() != ErrorKind::AddrInUse && !(cfg!(windows) && cause.kind() == ErrorKind::PermissionDenied)
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_that_a_server_has_is_not_free() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        assert!(!can_bind(server.local_addr().unwrap().port()));
    }

    #[test]
    fn a_range_belongs_to_one_worktree_for_as_long_as_that_exists() {
        let [state, one, other] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let ports = Ports::of(&Kickoff::open(state.path()).unwrap());
        let port = ports.assign(one.path(), None).unwrap();
        assert!(port.is_some());
        assert_eq!(ports.assign(one.path(), port).unwrap(), port);
        assert_ne!(ports.assign(other.path(), port).unwrap(), port);
        drop(one);
        assert_eq!(ports.assign(other.path(), port).unwrap(), port);
        drop(other);
        ports.prune().unwrap();
        assert_eq!(entries(&ports.folder).unwrap().len(), 0);
    }
}
