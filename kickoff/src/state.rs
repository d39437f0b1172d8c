//! The state directory: opening it, naming its files, and setting damaged ones aside.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Error, Result,
    error::At,
    settings::{KeyDefinition, ScopeFile, validate_host_keys},
    store::Store,
    wire::{apply, input, record},
};

/// Where a [`Kickoff`] keeps its files, and what the host adds to it.
#[apply(input!)]
pub struct Options {
    /// A folder that Kickoff may share with its host. Kickoff's names in it start with `t3x-kickoff`.
    pub state_dir: PathBuf,
    /// The host's home, whose `worktrees` folder is the default `workspaceRoot`. The state directory if absent.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub home: Option<PathBuf>,
    /// Settings of the host's own.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub keys: Option<Vec<KeyDefinition>>,
}

/// The user's handle on one state directory.
///
/// Any number of handles, threads and processes can share the directory. Only open drafts are kept in memory, where
/// the handle and its clones find them.
#[derive(Debug, Clone)]
pub struct Kickoff {
    pub(crate) state_dir: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) host_keys: Arc<[KeyDefinition]>,
    #[cfg(feature = "workspace")]
    pub(crate) control: crate::control::Control,
    #[cfg(feature = "workspace")]
    pub(crate) drafts: Arc<crate::drafts::Drafts>,
}

/// What [`Kickoff::recover`] did.
#[apply(record!)]
pub struct Recovery {
    /// Where the unreadable files are now. Kickoff never deletes them.
    pub set_aside: Vec<PathBuf>,
}

impl Kickoff {
    /// Opens `state_dir`. Nothing is created until something is stored.
    pub fn open(state_dir: impl Into<PathBuf>) -> Result<Self> {
        Self::open_with(Options { state_dir: state_dir.into(), home: None, keys: None })
    }

    /// Opens a state directory with the host's home and keys.
    pub fn open_with(options: Options) -> Result<Self> {
        let state_dir = absolute(&options.state_dir)?;
        let home = absolute(options.home.as_ref().unwrap_or(&state_dir))?;
        let host_keys = options.keys.unwrap_or_default();
        validate_host_keys(&host_keys)?;
        Ok(Self {
            state_dir,
            home,
            host_keys: host_keys.into(),
            #[cfg(feature = "workspace")]
            control: Default::default(),
            #[cfg(feature = "workspace")]
            drafts: Arc::default(),
        })
    }

    /// Moves every unreadable stored file aside, so that a new one can take its place.
    #[tracing::instrument(skip_all)]
    pub fn recover(&self) -> Result<Recovery> {
        let mut set_aside = Vec::new();
        set_aside.extend(self.recover_folder::<ScopeFile>("settings")?);
        set_aside.extend(self.recover_prompt_files()?);
        set_aside.extend(self.recover_library_file()?);
        #[cfg(feature = "workspace")]
        set_aside.extend(self.recover_workspace_files()?);
        Ok(Recovery { set_aside })
    }

    pub(crate) fn recover_folder<T: Serialize + DeserializeOwned + Default>(
        &self,
        folder: &str,
    ) -> Result<Vec<PathBuf>> {
        self.stores::<T>(folder)?.iter().filter_map(|store| store.recover().transpose()).collect()
    }

    /// A path within the folder that is Kickoff's alone.
    pub(crate) fn own_path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.state_dir.join("t3x-kickoff").join(relative)
    }

    pub(crate) fn store<T: Serialize + DeserializeOwned + Default>(&self, folder: &str, name: &str) -> Store<T> {
        Store::new(self.own_path(folder).join(format!("{name}.json")))
    }

    /// Every stored file of one folder.
    pub(crate) fn stores<T: Serialize + DeserializeOwned + Default>(&self, folder: &str) -> Result<Vec<Store<T>>> {
        let mut paths = entries(&self.own_path(folder))?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        Ok(paths.into_iter().map(Store::new).collect())
    }
}

/// The paths in a folder, which need not exist.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Vec::new()),
        listing => listing.and_then(|listing| listing.map(|entry| Ok(entry?.path())).collect()).at(folder),
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    let usable = std::path::absolute(path).ok().filter(|path| path.to_str().is_some_and(|text| !text.contains('\0')));
    usable.ok_or_else(|| Error::invalid(format!("{path:?} is not a usable path: it is empty or not Unicode.")))
}
