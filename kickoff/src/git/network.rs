//! Exchanges with a remote.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{
    Git, Repo, Sha, Transport,
    command::{Invocation, Output, retry_on_worktree_race},
};
use crate::{Error, ErrorCode, Result, process::Limit};

/// What a remote said that a ref holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fetched {
    pub sha: Sha,
    /// The remote's branch, if the ref was one or led to one.
    pub branch: Option<String>,
    #[serde(skip)]
    pub timing: Timing,
}

/// How long a server took.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Timing {
    /// Up to its first packet.
    pub handshake: Duration,
    /// From a question to its answer. Zero if that is not known.
    pub round_trip: Duration,
}

impl Timing {
    /// The part of the handshake that a slow link does not explain: ssh needs about twelve round trips.
    pub fn signing_in(self) -> Duration {
        self.handshake.saturating_sub(self.round_trip * 12)
    }
}

impl Git {
    /// Fetches the remote's default branch into `landing`, and learns its name.
    ///
    /// The name and the commit normally come over one connection, so that a slow link is crossed once and a
    /// security key touched once: the remote says what its HEAD points to, which git shows only in its trace.
    pub fn fetch_default(
        &self,
        repo: &Repo,
        remote: &str,
        landing: &str,
        on_percent: &mut dyn FnMut(u32),
    ) -> Result<Fetched> {
        let mut named = None;
        let mut listen = |packet: &str| named = advertised_head(packet).or(named.take());
        match self.fetch_into(repo, remote, "HEAD", landing, on_percent, &mut listen) {
            Ok(fetched) => {
                if let Some((_, branch)) = named.filter(|(advertised, _)| *advertised == fetched.sha) {
                    return Ok(Fetched { branch: Some(branch), ..fetched });
                }
            }
            Err(error) if error.code != ErrorCode::RefNotFound => return Err(error),
            Err(_) => {}
        }
        let (_, branch) = self.ask_default(repo, remote)?;
        self.fetch(repo, remote, &format!("refs/heads/{branch}"), landing, on_percent)
    }

    /// Fetches one ref or commit into `landing`, a ref of this call's own: fetches into a shared ref collide.
    pub fn fetch(
        &self,
        repo: &Repo,
        remote: &str,
        source: &str,
        landing: &str,
        on_percent: &mut dyn FnMut(u32),
    ) -> Result<Fetched> {
        self.fetch_into(repo, remote, source, landing, on_percent, &mut |_| {})
    }

    /// The commit and name of the remote's default branch, without fetching.
    pub fn ask_default(&self, repo: &Repo, remote: &str) -> Result<(Sha, String)> {
        let listing = self.list_remote(repo, remote, &["--symref"], &["HEAD"])?;
        // The pattern matches `refs/remotes/origin/HEAD` too.
        let about_head = || listing.lines().filter_map(|line| line.strip_suffix("\tHEAD"));
        let branch = about_head().find_map(|line| line.strip_prefix("ref: refs/heads/"));
        if let (Some(sha), Some(branch)) = (about_head().find_map(Sha::parse), branch) {
            return Ok((sha, branch.to_owned()));
        }
        let empty = self.list_remote(repo, remote, &[], &["refs/heads/*"])?.is_empty();
        Err(match (empty, repo.has_commits()) {
            (true, false) => {
                Error::new(ErrorCode::NoCommits, format!("There is no commit yet, here or on `{remote}`."))
            }
            (true, true) => {
                Error::new(ErrorCode::DefaultBranchUnknown, format!("`{remote}` has no branch yet. Push one."))
            }
            (false, _) => Error::new(
                ErrorCode::DefaultBranchUnknown,
                format!("`{remote}` names no default branch. Choose one with the `defaultBranch` setting."),
            ),
        })
    }

    /// The remote's URL, after `insteadOf`.
    pub fn remote_url(&self, repo: &Repo, remote: &str) -> Result<String> {
        let url = self.in_repo(repo).args(["ls-remote", "--get-url", "--", remote]);
        Ok(String::from_utf8_lossy(&url.succeed(ErrorCode::NoRemote, "read the remote's URL")?).trim_end().to_owned())
    }

    fn list_remote(&self, repo: &Repo, remote: &str, options: &[&str], patterns: &[&str]) -> Result<String> {
        let output =
            self.online(repo, remote).args(["ls-remote"]).args(options).args(["--", remote]).args(patterns).run();
        let output = output.map_err(|error| self.explain_silence(repo, remote, error))?;
        match output.code {
            Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            _ => Err(refusal(&output, remote, "HEAD")),
        }
    }

    fn fetch_into(
        &self,
        repo: &Repo,
        remote: &str,
        source: &str,
        landing: &str,
        on_percent: &mut dyn FnMut(u32),
        on_packet: &mut dyn FnMut(&str),
    ) -> Result<Fetched> {
        let (started, mut first_packet, mut first_ref) = (Instant::now(), None, None);
        let output = retry_on_worktree_race(|| {
            self.online(repo, remote).fetch_ref(remote, source, landing, on_percent, &mut |packet| {
                first_packet.get_or_insert_with(|| started.elapsed());
                if received_ref(packet).is_some() {
                    first_ref.get_or_insert_with(|| started.elapsed());
                }
                on_packet(packet);
            })
        });
        let output = output.map_err(|error| self.explain_silence(repo, remote, error))?;
        if output.code != Some(0) {
            return Err(refusal(&output, remote, source));
        }
        let sha = repo.commit_of(landing).ok_or_else(|| {
            output.failure(ErrorCode::RefNotFound, &format!("get a commit for `{source}` from `{remote}`"))
        })?;
        let branch = source.strip_prefix("refs/heads/").map(str::to_owned);
        let handshake = first_packet.unwrap_or_default();
        let round_trip = first_ref.unwrap_or_default().saturating_sub(handshake);
        Ok(Fetched { sha, branch, timing: Timing { handshake, round_trip } })
    }

    /// ssh prints nothing while an agent or a security key waits for the user.
    fn explain_silence(&self, repo: &Repo, remote: &str, mut error: Error) -> Error {
        if error.code == ErrorCode::TimedOut
            && self.remote_url(repo, remote).is_ok_and(|url| Transport::of(&url) == Transport::Ssh)
        {
            error.message += " Your ssh key may be waiting for a touch, or for approval in its agent.";
        }
        error
    }

    pub(super) fn online(&self, repo: &Repo, remote: &str) -> Invocation<'_> {
        let mut git = self.in_repo(repo).env("LC_ALL", "C").env("GIT_TRACE_PACKET", "2").env("GIT_TRACE_BARE", "1");
        git.process.limit = Limit::Silence(self.network_silence);
        git.process.name = format!("The remote `{remote}`");
        git
    }
}

impl Invocation<'_> {
    /// Runs `git fetch` for one ref or commit, and has it write no ref but `landing`.
    pub(super) fn fetch_ref(
        self,
        remote: &str,
        source: &str,
        landing: &str,
        on_percent: &mut dyn FnMut(u32),
        on_packet: &mut dyn FnMut(&str),
    ) -> Result<Output> {
        let mut fetch = self.watching_downloads()?.args([
            "fetch",
            "--progress",
            "--no-tags",
            "--no-prune",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--no-write-commit-graph",
            "--no-auto-gc",
            "--refmap=",
            "--",
            remote,
            &format!("+{source}:{landing}"),
        ]);
        // A damaged ref of the user's, such as a sync tool's `main 2`, would fail the fetch. Nothing is pruned here.
        fetch = fetch.env("GIT_REF_PARANOIA", "0");
        fetch.watch(on_percent, on_packet)
    }
}

pub(super) fn refusal(output: &Output, remote: &str, source: &str) -> Error {
    match classify(&output.stderr) {
        ErrorCode::RefNotFound => Error::new(ErrorCode::RefNotFound, format!("`{remote}` has no `{source}`."))
            .with("git", output.stderr.as_str()),
        ErrorCode::AuthenticationFailed => {
            output.failure(ErrorCode::AuthenticationFailed, &format!("sign in to `{remote}`"))
        }
        code => output.failure(code, &format!("fetch from `{remote}`")),
    }
    .with("remote", remote)
}

fn classify(words: &str) -> ErrorCode {
    let words = words.to_lowercase();
    let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
    if says(&["couldn't find remote ref", "not our ref", "unadvertised object", "no such remote ref"]) {
        ErrorCode::RefNotFound
    } else if says(&[
        "authentication failed",
        "authentication failures",
        "could not read username",
        "could not read password",
        "unable to get password",
        "permission denied (",
        "permission denied, please",
        "host key verification failed",
        "returned error: 401",
        "returned error: 403",
        "access denied",
    ]) {
        ErrorCode::AuthenticationFailed
    } else {
        ErrorCode::RemoteUnreachable
    }
}

/// Reads a traced packet in which a ref was listed: the object id, and the name with all that follows it.
fn received_ref(packet: &str) -> Option<(Sha, &str)> {
    let (sha, rest) = packet.trim_start().split_once(' ').filter(|(who, _)| who.ends_with('<'))?.1.split_once(' ')?;
    Some((Sha::parse(sha)?, rest))
}

/// Reads HEAD's commit and branch from a traced packet that was received, in either version of the protocol.
fn advertised_head(packet: &str) -> Option<(Sha, String)> {
    let (sha, rest) = received_ref(packet)?;
    let attributes = rest.strip_prefix("HEAD ").or_else(|| rest.strip_prefix("HEAD\\0"))?;
    let branch = attributes.split(' ').find_map(|attribute| {
        attribute
            .strip_prefix("symref-target:refs/heads/")
            .or_else(|| attribute.strip_prefix("symref=HEAD:refs/heads/"))
    })?;
    // The trace escapes bytes beyond ASCII, which leaves a backslash and so no valid name.
    crate::protocol::validate_branch(branch).ok()?;
    Some((sha, branch.to_owned()))
}

#[cfg(any(test, fuzzing))]
pub(super) fn fuzz(text: &str) {
    classify(text);
    let branches = text.lines().filter_map(advertised_head);
    branches.for_each(|(_, branch)| assert!(!branch.starts_with('-') && !branch.contains("..")));
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHA: &str = "0123456789012345678901234567890123456789";

    #[test]
    fn head_is_read_from_both_protocols_and_nothing_else() {
        let head = |packet: String| advertised_head(&packet).map(|(_, branch)| branch);
        assert_eq!(head(format!("   fetch< {SHA} HEAD symref-target:refs/heads/a/b")).unwrap(), "a/b");
        assert_eq!(
            head(format!("   fetch< {SHA} HEAD\\0thin-pack symref=HEAD:refs/heads/dev agent=x")).unwrap(),
            "dev"
        );
        for other in [
            format!("   fetch< {SHA} refs/remotes/origin/HEAD symref-target:refs/heads/x"),
            format!("upload-pack> {SHA} HEAD symref-target:refs/heads/x"),
            format!("   fetch< {SHA} HEAD symref-target:refs/heads/caf\\303\\251"),
            "   fetch< unborn HEAD symref-target:refs/heads/main".to_owned(),
        ] {
            assert_eq!(head(other), None);
        }
    }

    #[test]
    fn mangled_packets_never_yield_an_invalid_name() {
        let mut random = fastrand::Rng::with_seed(7);
        let sample = format!("   fetch< {SHA} HEAD\\0thin-pack symref=HEAD:refs/heads/main symref-target:refs/heads/é");
        for _ in 0..20_000 {
            let mut bytes = sample.clone().into_bytes();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..sample.len())] = random.u8(..);
            }
            if let Some((_, branch)) = advertised_head(&String::from_utf8_lossy(&bytes)) {
                assert!(git2::Reference::is_valid_name(&format!("refs/heads/{branch}")), "{branch:?}");
            }
        }
    }
}
