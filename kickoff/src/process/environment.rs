//! The environment variables that git and setup get.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    sync::Arc,
};

/// Variables that name a repository or an index. A host that was started by a git hook has them.
const REPOSITORY_VARIABLES: [&str; 16] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REFERENCE_BACKEND",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// A host inside Electron has this. It would turn every Electron program that setup runs into plain Node.
const ELECTRON_VARIABLE: &str = "ELECTRON_RUN_AS_NODE";

/// A complete set of variables. The core reads variables through this and not from its own process, because a host
/// can give others.
#[derive(Clone)]
pub(crate) struct Environment(Arc<[(OsString, OsString)]>);

fn is_same_name(name: &OsStr, other: &str) -> bool {
    if cfg!(windows) { name.eq_ignore_ascii_case(other) } else { name == other }
}

impl Environment {
    /// The host's variables, without those that children must not inherit.
    pub fn inherit(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self::without_repository_variables(
            variables.into_iter().filter(|(name, _)| !is_same_name(name, ELECTRON_VARIABLE)),
        )
    }

    fn without_repository_variables(variables: impl Iterator<Item = (OsString, OsString)>) -> Self {
        Self(variables.filter(|(name, _)| !REPOSITORY_VARIABLES.iter().any(|own| is_same_name(name, own))).collect())
    }

    /// Applies the `env` setting, in which `None` unsets a variable.
    pub fn changed_by(&self, changes: &BTreeMap<String, Option<String>>) -> Self {
        let kept = self.0.iter().filter(|(name, _)| !changes.keys().any(|changed| is_same_name(name, changed)));
        let set = changes.iter().filter_map(|(name, value)| Some((name.into(), value.as_ref()?.into())));
        Self::without_repository_variables(kept.cloned().chain(set))
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables().filter(|(own, _)| is_same_name(own, name)).last().map(|(_, value)| value)
    }

    pub fn variables(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// `PATH` without relative entries such as `node_modules/.bin`, which lead into the folder that a child runs in.
    pub fn absolute_path_entries(&self) -> Option<OsString> {
        env::join_paths(env::split_paths(self.get("PATH")?).filter(|folder| folder.is_absolute())).ok()
    }

    /// The file that `PATH` gives for a program's bare name.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        let is_bare_name = Path::new(name).components().count() == 1;
        which::which_in_global(name, self.absolute_path_entries().filter(|_| is_bare_name)).ok()?.next()
    }
}

/// Shows no values, since some are secret.
impl std::fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Environment").finish_non_exhaustive()
    }
}
