//! The user's filters whose program is a file of the repository.
//!
//! git runs a filter in the worktree, so `./tools/decrypt` or `python -m strip` runs the commit's own version of that
//! file. For a stranger's commit that must wait for approval.

use std::{
    collections::BTreeSet,
    fs,
    path::{Component, Path, PathBuf},
};

use super::{GitConfig, Registration, Repo, Sha, command::Invocation};
use crate::{Result, error::At};

/// In a registration: the filters that Kickoff's git does not run in that worktree, one name on each line.
const DISABLED_FILE: &str = "kickoff-disabled-filters";

/// The paths in a worktree that a shell command may name, as a program, an argument or a Python module.
fn named_paths(command: &str) -> Vec<PathBuf> {
    let words = command.split(|letter: char| letter.is_whitespace() || "\"'`;|&<>=()".contains(letter));
    let (mut paths, mut previous) = (Vec::new(), "");
    for word in words.filter(|word| !word.is_empty()) {
        if previous == "-m" {
            let package = word.split('.').next().unwrap_or(word);
            paths.extend([package.into(), format!("{package}.py").into()]);
        } else if !previous.is_empty() || word.contains('/') {
            // A bare program name is looked for in `PATH`. A leading `/` may follow `$(git rev-parse --show-toplevel)`.
            let parts = Path::new(word.strip_prefix("$PWD").unwrap_or(word)).components();
            paths.push(parts.filter(|part| matches!(part, Component::Normal(_))).collect());
        }
        previous = word;
    }
    paths.retain(|path: &PathBuf| path != Path::new(""));
    paths
}

impl GitConfig {
    /// The names of the filters whose command names a file that `commit` has.
    pub fn filters_that_run_files_of(&self, repo: &Repo, commit: &Sha) -> BTreeSet<&str> {
        let commands = ["smudge", "clean", "process"].into_iter().flat_map(|kind| self.entries.each("filter", kind));
        // A tree that a partial clone has not fetched may have the file.
        let is_in_commit = |path: &PathBuf| repo.has_path(commit, path).unwrap_or(true);
        let own = commands.filter(|(name, command)| *name != "lfs" && named_paths(command).iter().any(is_in_commit));
        own.map(|(name, _)| name).collect()
    }
}

impl Registration {
    /// Keeps Kickoff's git from running these filters in this worktree, for as long as it exists.
    pub fn disable_filters(&self, names: BTreeSet<&str>) -> Result<()> {
        let file = self.git_dir.join(DISABLED_FILE);
        if names.is_empty() { Ok(()) } else { fs::write(&file, Vec::from_iter(names).join("\n")).at(&file) }
    }
}

impl Invocation<'_> {
    pub fn without_disabled_filters(mut self, tree: &Path) -> Self {
        let names = Registration::git_dir_of(tree).and_then(|dir| fs::read_to_string(dir.join(DISABLED_FILE)).ok());
        for name in names.unwrap_or_default().lines() {
            for (key, value) in [("smudge", ""), ("clean", ""), ("process", ""), ("required", "false")] {
                self = self.config(&format!("filter.{name}.{key}"), value);
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_names_its_script_however_it_is_written() {
        for (command, path) in [
            ("./tools/decrypt %f", "tools/decrypt"),
            ("node filter.js --in=%f", "filter.js"),
            ("\"$(git rev-parse --show-toplevel)\"/bin/crypt", "bin/crypt"),
            ("cat | \"$PWD/crypt\"", "crypt"),
            ("'/usr/bin/python3' -m nbstripout", "nbstripout.py"),
        ] {
            assert!(named_paths(command).contains(&path.into()), "{command}");
        }
        assert_eq!(named_paths("cat"), [] as [PathBuf; 0]);
    }
}
