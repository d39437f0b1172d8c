//! All use of git. Nothing else starts git or imports git2.
//!
//! [`Repo`] reads in process, with git2. [`Git`] runs the user's own git for the network, checkouts, status and
//! every write, since libgit2 runs no hooks or filters, misreads sparse checkouts and ignores ssh config.

mod branches;
mod command;
mod config;
#[cfg(unix)]
mod connection;
mod download;
mod failure;
mod filters;
mod git_crypt;
mod hooks;
mod network;
mod refs;
mod registration;
mod repo;
mod status;
mod submodules;
mod transport;
mod version;
mod worktree;

use std::{fmt, path::PathBuf};

use serde::{Deserialize, Serialize};

pub use self::transport::Transport;
pub(crate) use self::{
    command::Git,
    config::GitConfig,
    network::Fetched,
    registration::Registration,
    repo::{Change, Landing, Repo},
    submodules::failed_submodules,
};
#[cfg(unix)]
pub(crate) use self::{
    connection::{Answer, Connection, Handshake},
    network::Timing,
};

/// A full object id, in hex.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Sha(String);

impl Sha {
    pub fn parse(text: &str) -> Option<Self> {
        let valid = matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        valid.then(|| Self(text.to_ascii_lowercase()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..10]
    }
}

impl TryFrom<String> for Sha {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not an object id")
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A path as git prints it with `-z`.
fn path_from(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// A relative path as git spells it, with `/`.
fn path_bytes(path: &std::path::Path) -> Vec<u8> {
    path.iter().map(|part| part.as_encoded_bytes()).collect::<Vec<_>>().join(&b'/')
}

/// The fields of `-z` output.
fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

#[cfg(any(test, fuzzing))]
pub(crate) fn fuzz(output: &[u8]) {
    let text = String::from_utf8_lossy(output);
    status::fuzz(output);
    network::fuzz(&text);
    #[cfg(unix)]
    connection::fuzz(output);
    assert!(failure::cause(&text).is_none_or(|cause| !cause.contains('\n')));
    version::Version::parse(&text);
    Transport::of(&text);
}
