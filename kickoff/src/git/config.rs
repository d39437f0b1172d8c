//! git's config as git itself sees it. libgit2 misses what comes from the environment.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use super::{Git, Repo, fields};
use crate::{ErrorCode, Result, stamp};

#[derive(Debug)]
pub(crate) struct GitConfig {
    entries: Vec<(String, String)>,
    version: String,
    /// Where the user's checkout has its hooks.
    pub(super) hooks: PathBuf,
    /// The files and variables outside config that change what a checkout writes.
    outside: Vec<Vec<u8>>,
}

impl Git {
    fn variable(&self, name: &str) -> Option<OsString> {
        self.launcher.variables.get(name).map(Into::into).or_else(|| std::env::var_os(name))
    }

    /// Whether git reads config that libgit2 does not.
    pub fn has_config_from_environment(&self) -> bool {
        ["COUNT", "GLOBAL", "PARAMETERS", "SYSTEM"]
            .iter()
            .any(|name| self.variable(&format!("GIT_CONFIG_{name}")).is_some())
    }

    /// Checks git's version, and reads its config for `repo`.
    pub fn config(&self, repo: &Repo) -> Result<GitConfig> {
        let version = self.version()?;
        let listing = self.in_repo(repo).args(["config", "--list", "-z"]);
        let listing = listing.succeed(ErrorCode::NotARepository, "read git's config")?;
        let entries = fields(&listing).map(String::from_utf8_lossy).map(|entry| {
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
            (key.to_owned(), value.to_owned())
        });
        let hooks = repo.common_dir.join("hooks");
        let mut config = GitConfig { entries: entries.collect(), version, hooks, outside: Vec::new() };

        let home = self.variable("HOME").map(PathBuf::from).or_else(std::env::home_dir).unwrap_or_default();
        let path = |value: &str| match Path::new(value).strip_prefix("~") {
            Ok(rest) => home.join(rest),
            Err(_) => repo.root().join(value),
        };
        if let Some(hooks) = config.get("core.hookspath") {
            config.hooks = path(hooks);
        }
        let xdg =
            self.variable("XDG_CONFIG_HOME").filter(|xdg| !xdg.is_empty()).map_or(home.join(".config"), Into::into);
        let files = [
            config.get("core.attributesfile").map_or(xdg.join("git/attributes"), path),
            "/etc/gitattributes".into(),
            repo.common_dir.join("info/attributes"),
            repo.git_dir.join("info/sparse-checkout"),
        ];
        let variables = ["GIT_LFS_SKIP_SMUDGE", "GIT_LFS_SKIP_DOWNLOAD_ERRORS", "GIT_ATTR_NOSYSTEM"];
        config.outside.extend(files.map(|file| fs::read(file).unwrap_or_default()));
        config.outside.extend(variables.map(|name| self.variable(name).unwrap_or_default().into_encoded_bytes()));
        Ok(config)
    }
}

impl GitConfig {
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The last value of `key`, whose section and name are in lower case.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// The subsections and values of `section.*.name`. An entry without a subsection has an empty one.
    fn each<'a>(&'a self, section: &'a str, name: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.entries.iter().filter_map(move |(key, value)| {
            let middle = key.strip_prefix(section)?.strip_suffix(name)?.strip_prefix('.')?;
            Some((if middle.is_empty() { middle } else { middle.strip_suffix('.')? }, value.as_str()))
        })
    }

    pub fn remotes(&self) -> Vec<String> {
        let names: BTreeSet<_> =
            self.each("remote", "url").map(|(name, _)| name).filter(|name| !name.is_empty()).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    /// The names of the credential helpers. Their arguments may be secret.
    pub fn credential_helpers(&self) -> Vec<String> {
        let name = |helper: &str| match helper.starts_with('!') {
            true => Some("a shell command".to_owned()),
            false => helper.split_whitespace().next().map(str::to_owned),
        };
        self.each("credential", "helper").filter_map(|(_, helper)| name(helper)).collect()
    }

    /// Whether a filter's output may depend on more than the blob. LFS's is addressed by content.
    pub fn has_unpredictable_filters(&self) -> bool {
        ["smudge", "clean", "process"]
            .into_iter()
            .flat_map(|kind| self.each("filter", kind))
            .any(|(name, _)| name != "lfs")
    }

    /// The `post-checkout` hook's file, if git would run it.
    pub(super) fn post_checkout_file(&self) -> Option<PathBuf> {
        let file = self.hooks.join("post-checkout");
        let found = fs::metadata(&file).ok().filter(fs::Metadata::is_file);
        #[cfg(unix)]
        let found = found.filter(|file| std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0);
        found.map(|_| file)
    }

    /// Whether `post-checkout` hooks are declared in config, which git reads from 2.54 on.
    pub(super) fn post_checkout_in_config(&self) -> bool {
        let mut numbers = self.version.split('.').map(|number| number.parse().unwrap_or(0));
        (numbers.next(), numbers.next()) >= (Some(2), Some(54))
            && self.each("hook", "event").any(|(_, event)| event == "post-checkout")
    }

    /// `git restore` knows no sparse patterns, fetches a partial clone's blobs one by one, and runs declared hooks.
    pub(super) fn can_restore_by_path(&self) -> bool {
        let partial = self.each("remote", "promisor").next().is_some() || self.get("extensions.partialclone").is_some();
        !partial
            && self.get("core.sparsecheckout").is_none_or(|sparse| sparse == "false")
            && !self.post_checkout_in_config()
    }

    pub fn has_post_checkout(&self) -> bool {
        self.post_checkout_file().is_some() || self.post_checkout_in_config()
    }

    /// A digest of all that decides how a commit becomes files. `None` if the branch's name has a say in that.
    pub fn checkout_conditions(&self) -> Option<String> {
        if self.entries.iter().any(|(key, _)| key.starts_with("includeif.onbranch:")) {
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
        let entries = relevant.flat_map(|(key, value)| [key.as_bytes(), value.as_bytes()]);
        Some(stamp::digest(entries.chain(self.outside.iter().map(Vec::as_slice)).chain([self.version.as_bytes()])))
    }
}
