//! git's version.

use std::path::Path;

use super::{Git, Repo};
use crate::{Error, ErrorCode, Result};

#[derive(Debug, PartialEq)]
pub(super) struct Version {
    /// As git prints it, such as `2.39.5 (Apple Git-154)`.
    pub text: String,
    major_and_minor: (u32, u32),
}

impl Version {
    pub(super) fn parse(output: &str) -> Option<Self> {
        let text = output.trim().strip_prefix("git version ")?;
        let mut numbers = text.split('.').map(|number| number.parse().ok());
        Some(Self { major_and_minor: (numbers.next()??, numbers.next()??), text: text.to_owned() })
    }

    pub fn is_at_least(&self, major: u32, minor: u32) -> bool {
        self.major_and_minor >= (major, minor)
    }
}

impl Git {
    /// Fails unless this is a git that Kickoff works with, and it accepts the owner of `repo`.
    pub fn check_usable(&self, repo: Option<&Repo>) -> Result<()> {
        self.version()?;
        repo.map_or(Ok(()), |repo| self.check_owner(repo))
    }

    pub(super) fn version(&self) -> Result<Version> {
        let output = self.as_configured(Path::new("/")).args(["--version"]).run()?;
        let message = match Version::parse(&String::from_utf8_lossy(&output.stdout)).filter(|_| output.succeeded()) {
            Some(version) if version.is_at_least(2, 34) => return Ok(version),
            Some(version) => format!("git {} is too old: Kickoff needs 2.34 or newer.", version.text),
            // macOS has a `git` that only says how to install git.
            None if !output.stderr.is_empty() => {
                return Err(output.failure(ErrorCode::GitUnavailable, &format!("run `{}`", self.binary)));
            }
            None => format!("`{}` does not answer as git does.", self.binary),
        };
        Err(Error::new(ErrorCode::GitUnavailable, message).with("git", output.stderr))
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn the_versions_of_all_platforms_are_read() {
        let numbers = |output| Version::parse(output).map(|version| version.major_and_minor);
        assert_eq!(numbers("git version 2.39.5 (Apple Git-154)\n"), Some((2, 39)));
        assert_eq!(numbers("git version 2.47.1.windows.2\r\n"), Some((2, 47)));
        assert_eq!(numbers("git version 3.0.GIT"), Some((3, 0)));
        assert_eq!(numbers("Python 3.12.1"), None);
    }
}
