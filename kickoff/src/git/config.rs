//! git's config as git itself sees it. libgit2 misses what comes from the environment, and some conditional includes.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use super::{Git, Repo, command::Invocation, fields, git_crypt, hooks::Hook, path_from, version::Version};
use crate::{ErrorCode, Result, stamp};

/// The keys and values that `git config --list` prints. Sections and names are in lower case.
#[derive(Debug)]
pub(super) struct Entries(Vec<(String, String)>);

#[derive(Debug)]
pub(crate) struct GitConfig {
    pub(super) entries: Entries,
    pub(super) version: Version,
    /// Where the user's checkout has its hooks.
    pub hooks: PathBuf,
    pub(super) post_checkout: Vec<Hook>,
    /// A digest of the files and variables, apart from config, that change what a checkout writes.
    other_inputs: String,
}

impl Entries {
    /// Lists the config of the repository that `git` runs in, or of the `--file` or `--blob` that `source` names.
    pub fn read(git: Invocation, source: Option<&str>) -> Result<Self> {
        let (code, what) = match source {
            None => (ErrorCode::NotARepository, "read git's config"),
            Some(_) => (ErrorCode::CheckoutFailed, "read .gitmodules"),
        };
        let listing = git.args(["config", "--list", "-z"]).args(source).succeed(code, what)?;
        let entries = fields(&listing).map(String::from_utf8_lossy).map(|entry| {
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
            (key.to_owned(), value.to_owned())
        });
        Ok(Self(entries.collect()))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// The last value of `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().rfind(|(name, _)| *name == key).map(|(_, value)| value)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(false))
    }

    /// The subsections and values of `section.*.name`. An entry without a subsection has an empty one.
    pub fn each<'a>(&'a self, section: &'a str, name: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.iter().filter_map(move |(key, value)| {
            let middle = key.strip_prefix(section)?.strip_suffix(name)?.strip_prefix('.')?;
            Some((if middle.is_empty() { middle } else { middle.strip_suffix('.')? }, value))
        })
    }

    /// Whether a filter's output may depend on more than the blob. That of LFS does not.
    pub fn has_unpredictable_filters(&self) -> bool {
        let mut filters = ["smudge", "clean", "process"].into_iter().flat_map(|kind| self.each("filter", kind));
        filters.any(|(name, _)| name != "lfs")
    }

    /// Whether a conditional include may apply in one worktree of the repository and not in another.
    pub fn varies_by_worktree(&self) -> bool {
        self.each("includeif", "path").any(|(condition, _)| {
            condition.starts_with("onbranch:")
                || condition.starts_with("worktree")
                || (condition.starts_with("gitdir") && condition.contains("worktrees"))
        })
    }
}

impl Git {
    pub(super) fn variable(&self, name: &str) -> Option<OsString> {
        self.launcher.environment.get(name).map(ToOwned::to_owned)
    }

    /// Checks git's version and that git accepts `repo`, and reads its config.
    pub fn config(&self, repo: &Repo) -> Result<GitConfig> {
        let version = self.version()?;
        self.check_owner(repo)?;
        let entries = Entries::read(self.as_configured(&repo.root_as_given).selecting(repo), None)?;
        self.declared_hooks.remember(&entries);
        let (hooks, other_inputs) = (self.hooks_folder(repo, &entries)?, self.other_checkout_inputs(repo, &entries)?);
        let config = GitConfig { entries, version, hooks, post_checkout: Vec::new(), other_inputs };
        Ok(GitConfig { post_checkout: self.find_post_checkout(repo, &config)?, ..config })
    }

    /// Asks git whether `safe.directory` allows a repository that another user owns.
    pub(super) fn check_owner(&self, repo: &Repo) -> Result<()> {
        if repo.has_other_owner {
            let find = self.as_configured(&repo.root_as_given).args(["rev-parse", "--git-dir"]);
            find.succeed(ErrorCode::NotARepository, "use a repository that `safe.directory` does not list")?;
        }
        Ok(())
    }

    fn other_checkout_inputs(&self, repo: &Repo, entries: &Entries) -> Result<String> {
        let home = self.variable("HOME").map(PathBuf::from).or_else(std::env::home_dir).unwrap_or_default();
        let xdg = self.variable("XDG_CONFIG_HOME").filter(|xdg| !xdg.is_empty());
        let mut files = vec![
            xdg.map_or(home.join(".config"), Into::into).join("git/attributes"),
            Path::new("/etc/gitattributes").to_owned(),
            repo.common_dir.join("info/attributes"),
            repo.git_dir.join("info/sparse-checkout"),
        ];
        if entries.get("core.attributesfile").is_some() {
            let git = self.as_configured(&repo.root_as_given).selecting(repo);
            let paths = git.args(["config", "-z", "--type=path", "--get-all", "core.attributesFile"]).run()?;
            files.extend(fields(&paths.stdout).map(|path| repo.root().join(path_from(path))));
        }
        files.extend(git_crypt::keys(repo)?);
        let variables = ["GIT_LFS_SKIP_SMUDGE", "GIT_LFS_SKIP_DOWNLOAD_ERRORS", "GIT_ATTR_NOSYSTEM"];
        let variables = variables.map(|name| self.variable(name).unwrap_or_default().into_encoded_bytes());
        Ok(stamp::digest(files.iter().map(|file| fs::read(file).unwrap_or_default()).chain(variables)))
    }
}

impl GitConfig {
    pub fn version(&self) -> &str {
        &self.version.text
    }

    /// The last value of `key`, whose section and name are in lower case.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries.get(key)
    }

    pub fn remotes(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.entries.each("remote", "url").map(|(name, _)| name).collect();
        names.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }

    /// The names of the credential helpers. Their arguments may be secret.
    pub fn credential_helpers(&self) -> Vec<String> {
        let name = |helper: &str| match helper.starts_with('!') {
            true => Some("a shell command".to_owned()),
            false => helper.split_whitespace().next().map(str::to_owned),
        };
        self.entries.each("credential", "helper").filter_map(|(_, helper)| name(helper)).collect()
    }

    pub fn has_unpredictable_filters(&self) -> bool {
        self.entries.has_unpredictable_filters()
    }

    pub(super) fn is_partial_clone(&self) -> bool {
        self.entries.each("remote", "promisor").next().is_some() || self.get("extensions.partialclone").is_some()
    }

    pub fn has_post_checkout(&self) -> bool {
        !self.post_checkout.is_empty()
    }

    /// A digest of all that decides how a commit becomes files. `None` if that depends on the worktree or its branch.
    pub fn checkout_conditions(&self) -> Option<String> {
        if self.entries.varies_by_worktree() {
            return None;
        }
        let relevant = self.entries.iter().filter(|(key, _)| {
            let (section, name) = (key.split('.').next(), key.rsplit('.').next());
            match (section.unwrap_or(""), name.unwrap_or("")) {
                ("core", "hookspath" | "sshcommand" | "editor" | "pager" | "askpass") => false,
                // Checkouts register these themselves.
                ("submodule", "url" | "active") | ("lfs", "repositoryformatversion" | "access") => false,
                (
                    "attr" | "core" | "extensions" | "feature" | "filter" | "index" | "lfs" | "sparse" | "submodule",
                    _,
                ) => true,
                _ => false,
            }
        });
        let entries = relevant.flat_map(|(key, value)| [key, value]);
        Some(stamp::digest(entries.chain([self.other_inputs.as_str(), self.version()])))
    }
}
