//! Where a new worktree's commit comes from, and pinning it.

use serde::{Deserialize, Serialize};

use super::{BranchName, ProjectContext, SharedFetch, known_default_branch, remote_name, remote_names};
use crate::{
    Error, ErrorCode, Result,
    git::Sha,
    protocol::{Freshness, Stage, Strategy, validate_branch},
};

/// A pinned commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Base {
    pub sha: Sha,
    pub remote: Option<String>,
    /// What people call it, such as `origin/main`.
    pub name: String,
    pub freshness: Freshness,
    /// A branch of the project's remote, or a tag, is known to reach it.
    pub vouched: bool,
    /// The branch that it is the tip of, here or on `remote`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<BranchName>,
}

impl Base {
    pub fn local(sha: Sha, name: &str) -> Self {
        Self { sha, remote: None, name: name.to_owned(), freshness: Freshness::Local, vouched: false, branch: None }
    }
}

pub(crate) enum BaseSource {
    Pinned(Base),
    /// The first of `refs` that the remote has. `HEAD` is its default branch.
    Remote {
        remote: String,
        refs: Vec<String>,
    },
}

fn not_found(name: &str) -> Error {
    Error::new(ErrorCode::RefNotFound, format!("There is no branch, tag or commit `{name}`.")).with("ref", name)
}

/// Reads a strategy that makes a worktree, without the network.
pub(crate) fn resolve_source(project: &ProjectContext, strategy: &Strategy) -> Result<BaseSource> {
    match strategy {
        Strategy::WorktreeFromRef { base, start_from_origin } => named_source(project, base, *start_from_origin),
        Strategy::ExistingBranch { branch } => branch_source(project, branch),
        _ => default_source(project),
    }
}

fn default_source(project: &ProjectContext) -> Result<BaseSource> {
    let name =
        project.settings.default_branch.as_ref().map_or("HEAD".to_owned(), |branch| format!("refs/heads/{branch}"));
    Ok(BaseSource::Remote { remote: remote_name(project)?, refs: vec![name] })
}

/// The local branch of that name, else the remote's.
fn branch_source(project: &ProjectContext, name: &str) -> Result<BaseSource> {
    let branch = BranchName::new(name);
    if let Some(sha) = branch.tip(project.repo()?) {
        return Ok(BaseSource::Pinned(Base { branch: Some(branch), ..Base::local(sha, name) }));
    }
    match remote_name(project) {
        Err(error) if error.code == ErrorCode::NoRemote => Err(not_found(name)),
        remote => Ok(BaseSource::Remote { remote: remote?, refs: vec![branch.to_ref()] }),
    }
}

fn named_source(project: &ProjectContext, name: &str, from_remote: bool) -> Result<BaseSource> {
    let repo = project.repo()?;
    let local = |sha: Option<Sha>| match sha {
        Some(sha) => Ok(BaseSource::Pinned(Base::local(sha, name))),
        None if repo.has_commits() => Err(not_found(name)),
        None => Err(Error::new(ErrorCode::NoCommits, "The repository has no commit yet.")),
    };
    let fetched = |refs: Vec<String>| match remote_name(project) {
        Err(error) if error.code == ErrorCode::NoRemote && !from_remote => Err(not_found(name)),
        remote => Ok(BaseSource::Remote { remote: remote?, refs }),
    };
    if matches!(name, "HEAD" | "@") {
        return if from_remote { default_source(project) } else { local(repo.head()) };
    }
    if name.contains(['~', '^']) || name.contains("@{") {
        return local(repo.revision(name)?);
    }
    validate_branch(name).map_err(|_| not_found(name))?;

    // A local branch may be called `origin/main`, and a tag may have a branch's name.
    let short = |prefix: &str| name.strip_prefix(prefix).or((!name.starts_with("refs/")).then_some(name));
    let own = ["refs/heads/", "refs/tags/"].map(|prefix| Some(format!("{prefix}{}", short(prefix)?)));
    let mut found: Vec<_> =
        own.iter().flatten().filter(|_| !from_remote).filter_map(|own| Some((own, repo.commit_of(own)?))).collect();
    found.dedup_by(|one, other| one.1 == other.1);
    let remotes = remote_names(project)?;
    let on_remote = short("refs/remotes/").and_then(|name| {
        let branches =
            remotes.into_iter().filter_map(|remote| Some((name.strip_prefix(&remote)?.strip_prefix('/')?, remote)));
        branches.min_by_key(|(branch, _)| branch.len())
    });
    match (&found[..], on_remote) {
        ([(own, sha)], None) => {
            return Ok(BaseSource::Pinned(Base {
                branch: BranchName::from_ref(own),
                ..Base::local(sha.clone(), name)
            }));
        }
        ([], Some(("HEAD", remote))) => return Ok(BaseSource::Remote { remote, refs: vec!["HEAD".to_owned()] }),
        ([], Some((branch, remote))) => {
            return Ok(BaseSource::Remote { remote, refs: vec![format!("refs/heads/{branch}")] });
        }
        ([], None) => {}
        (_, on_remote) => {
            let remote = on_remote.map(|_| format!("refs/remotes/{name}"));
            let meanings = found.iter().map(|(own, _)| own.as_str()).chain(remote.as_deref()).collect::<Vec<_>>();
            let message = format!("`{name}` could mean {}. Give the full name.", meanings.join(" or "));
            return Err(Error::new(ErrorCode::AmbiguousRef, message).with("refs", meanings.join(",")));
        }
    }
    if name.starts_with("refs/") {
        return fetched(vec![name.to_owned()]);
    }
    // Fewer digits than git ever prints are more likely a branch, such as `1234`.
    if name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        match repo.revision(name)? {
            None if Sha::parse(name).is_none() => {}
            None => return fetched(vec![name.to_owned()]),
            sha => return local(sha),
        }
    }
    fetched(own.into_iter().flatten().collect())
}

/// What the source held when it was last fetched.
pub(crate) fn last_known_base(project: &ProjectContext, source: &BaseSource) -> Result<Option<Base>> {
    let (remote, wanted) = match source {
        BaseSource::Pinned(base) => return Ok(Some(base.clone())),
        BaseSource::Remote { remote, refs } => (remote, refs[0].as_str()),
    };
    let branch = match wanted {
        "HEAD" => known_default_branch(project, remote)?,
        _ => wanted.strip_prefix("refs/heads/").map(str::to_owned),
    };
    let repo = project.repo()?;
    Ok(branch.and_then(|branch| {
        let sha = repo.commit_of(&repo.tracking_ref(remote, &branch))?;
        Some(Base { freshness: Freshness::LastKnown, ..remote_base(project, remote, wanted, sha, Some(&branch)) })
    }))
}

/// Asks the remote, now. The caller finishes the fetch, which can run beside the checkout.
pub(crate) fn pin_base<'a>(
    project: &'a ProjectContext,
    source: &BaseSource,
) -> Result<(Base, Option<SharedFetch<'a>>)> {
    let (remote, refs) = match source {
        BaseSource::Pinned(base) => {
            // A commit that this call has fetched already had its stage.
            if base.freshness != Freshness::Fetched {
                project.skip(Stage::Fetch);
            }
            return Ok((base.clone(), None));
        }
        BaseSource::Remote { remote, refs } => (remote, refs),
    };
    let before = last_known_base(project, source)?.map(|known| known.sha);
    project.stage(Stage::Fetch, |on_percent| {
        let mut missing = None;
        for wanted in refs {
            match SharedFetch::run(project, remote, wanted, before.clone(), on_percent) {
                Ok(fetch) => {
                    let (sha, branch) = (fetch.fetched.sha.clone(), fetch.fetched.branch.as_deref());
                    return Ok((remote_base(project, remote, wanted, sha, branch), Some(fetch)));
                }
                Err(error) if error.code == ErrorCode::RefNotFound => missing = missing.or(Some(error)),
                Err(error) => return Err(error),
            }
        }
        Err(match (missing, &refs[..]) {
            (Some(error), [_]) => error,
            // A short name was tried as a branch and as a tag. It may also be a mistyped commit.
            _ => not_found(refs[0].trim_start_matches("refs/heads/")).with("remote", remote.as_str()),
        })
    })
}

fn remote_base(project: &ProjectContext, remote: &str, wanted: &str, sha: Sha, branch: Option<&str>) -> Base {
    let own_remote = remote_name(project).is_ok_and(|own| own == remote);
    Base {
        sha,
        remote: Some(remote.to_owned()),
        name: branch.map_or_else(|| wanted.to_owned(), |branch| format!("{remote}/{branch}")),
        freshness: Freshness::Fetched,
        vouched: own_remote && (branch.is_some() || wanted.starts_with("refs/tags/")),
        branch: branch.map(BranchName::new),
    }
}
