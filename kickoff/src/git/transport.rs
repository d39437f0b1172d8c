//! How git reaches a remote.

use gix_url::Scheme;

use crate::wire::{apply, display_as_json_name, names};

/// How git reaches a remote.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum Transport {
    /// A path on this machine.
    Local,
    /// ssh.
    Ssh,
    /// HTTPS.
    Https,
    /// Plain HTTP.
    Http,
    /// git's own daemon, or a remote helper.
    Other,
}
display_as_json_name!(Transport);

impl Transport {
    pub(crate) fn of(url: &str) -> Self {
        match gix_url::parse(url).map(|url| url.scheme) {
            Ok(Scheme::File) => Self::Local,
            Ok(Scheme::Ssh) => Self::Ssh,
            Ok(Scheme::Https) => Self::Https,
            Ok(Scheme::Http) => Self::Http,
            _ => Self::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Transport::{self, *};

    #[test]
    fn urls_name_their_transport() {
        let urls = ["../a:b", "file:///a", "git@host:a/b", "[::1]:a", "ssh://h/a", "https://h", "git://h/a", "hg::a"];
        assert_eq!(urls.map(Transport::of), [Local, Local, Ssh, Ssh, Ssh, Https, Other, Other]);
    }
}
