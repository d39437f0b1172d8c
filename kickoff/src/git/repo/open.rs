//! Opening a repository with libgit2, including those that git accepts and libgit2 does not.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError, RwLock},
};

use git2::{Repository, RepositoryOpenFlags, string_array::StringArray};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::Repo;
use crate::{
    Error, ErrorCode, Result,
    error::At,
    files::real_path,
    git::{Registration, path_from},
    state::entries,
};

/// Extensions that libgit2 does not know, and that change nothing which Kickoff reads through it.
const HARMLESS_EXTENSIONS: [&str; 4] = ["compatobjectformat", "noop-v1", "partialclone", "submodulepathconfig"];

/// Guards libgit2's process-wide list of extensions, which it reads while it opens a repository.
static EXTENSIONS: RwLock<()> = RwLock::new(());

/// Where a repository is.
struct Location {
    git_dir: PathBuf,
    checkout: Option<PathBuf>,
}

impl Repo {
    /// The repository that `folder` is in. Links in `folder` should be left as the user gave them.
    pub fn discover(folder: &Path) -> Result<Self> {
        let real = real_path(folder).unwrap_or_else(|_| folder.to_owned());
        let mut repo = Self::open_with(&real, RepositoryOpenFlags::empty())?;
        // Like git, take the current directory as the shell spells it.
        let relative = std::env::current_dir().ok().and_then(|current| folder.strip_prefix(current).ok());
        let in_shell = std::env::var_os("PWD").map(|shell| Path::new(&shell).join(relative.unwrap_or(folder)));
        let spellings = in_shell.into_iter().chain(std::path::absolute(folder));
        let leads_to = |path: &Path, real: &Path| real_path(path).is_ok_and(|found| found == real);
        if let Some(given) = spellings.filter(|path| path.is_absolute()).find(|path| leads_to(path, &real))
            && let Some(root) = given.ancestors().find(|ancestor| leads_to(ancestor, repo.root()))
        {
            repo.root_as_given = root.components().collect();
        }
        Ok(repo)
    }

    /// The repository whose checkout or git directory is exactly `path`.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, RepositoryOpenFlags::NO_SEARCH)
    }

    /// A git directory, whatever has become of its files.
    pub fn open_git_dir(path: &Path) -> Result<Self> {
        Self::open_with(path, RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::BARE)
    }

    fn open_with(path: &Path, flags: RepositoryOpenFlags) -> Result<Self> {
        let failed = |cause: git2::Error| not_opened(path, &cause);
        let (opened, nearest) = (open_in_libgit2(path, flags), Location::nearest(path, flags));
        let has_other_owner = opened.as_ref().is_err_and(|cause| cause.code() == git2::ErrorCode::Owner);
        let (inner, location, stand_in) = match nearest {
            Some(location) if has_other_owner || linked_ref(&location.git_dir.join("HEAD")).is_some() => {
                let stand_in = stand_in_for(&location.git_dir).at(&location.git_dir)?;
                let flags = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::BARE;
                (open_in_libgit2(stand_in.path(), flags).map_err(failed)?, location, Some(stand_in))
            }
            _ => {
                let inner = opened.map_err(failed)?;
                let location = Location { git_dir: inner.path().into(), checkout: inner.workdir().map(Into::into) };
                (inner, location, None)
            }
        };
        let real = |path: &Path| real_path(path).at(path);
        let (git_dir, checkout) = (real(&location.git_dir)?, location.checkout.and_then(|root| real(&root).ok()));
        Ok(Self {
            common_dir: real(inner.commondir())?,
            root_as_given: checkout.clone().unwrap_or_else(|| git_dir.clone()),
            git_dir,
            checkout,
            has_other_owner,
            inner: Mutex::new(inner),
            _stand_in: stand_in,
        })
    }
}

fn not_opened(path: &Path, cause: &git2::Error) -> Error {
    let place = path.display();
    let message = match (unsupported_extension(cause), cause.code()) {
        (Some(name), _) => format!("The repository at {place} uses `extensions.{name}`, which Kickoff cannot read."),
        (None, git2::ErrorCode::NotFound) => format!("{place} is not in a git repository."),
        (None, _) => format!("Could not open the repository at {place}: {}.", cause.message()),
    };
    Error::new(ErrorCode::NotARepository, message).with_path(path)
}

fn unsupported_extension(cause: &git2::Error) -> Option<&str> {
    cause.message().strip_prefix("unsupported extension name extensions.")
}

fn open_in_libgit2(path: &Path, flags: RepositoryOpenFlags) -> Result<Repository, git2::Error> {
    let open = || {
        let _reading = EXTENSIONS.read().unwrap_or_else(PoisonError::into_inner);
        Repository::open_ext(path, flags, std::iter::empty::<&Path>())
    };
    match open() {
        Err(cause) if unsupported_extension(&cause).is_some_and(|name| HARMLESS_EXTENSIONS.contains(&name)) => {
            allow_harmless_extensions()?;
            open()
        }
        opened => opened,
    }
}

/// Adds to libgit2's list, and keeps what a host that uses libgit2 too has allowed or forbidden there.
#[allow(unsafe_code, reason = "libgit2 has no other way to open a repository that has an extension")]
fn allow_harmless_extensions() -> Result<(), git2::Error> {
    let _writing = EXTENSIONS.write().unwrap_or_else(PoisonError::into_inner);
    let names = |list: StringArray| Vec::from_iter(list.iter().filter_map(|name| Some(name.ok()?.to_owned())));
    // SAFETY: libgit2 reads the list only while it opens a repository, which the lock keeps Kickoff from doing now.
    unsafe {
        let allowed = names(git2::opts::get_extensions()?);
        // libgit2 does not list the built-in extensions that were forbidden. They show once the list is reset.
        git2::opts::set_extensions::<String>(&[])?;
        let built_in = names(git2::opts::get_extensions()?);
        let forbidden = built_in.iter().filter(|name| !allowed.contains(name)).map(|name| format!("!{name}"));
        let list = forbidden.chain(allowed.iter().cloned()).chain(HARMLESS_EXTENSIONS.map(str::to_owned));
        git2::opts::set_extensions::<String>(&Vec::from_iter(list))
    }
}

impl Location {
    /// The first git directory at or above `path`, by its files alone.
    fn nearest(path: &Path, flags: RepositoryOpenFlags) -> Option<Self> {
        let most = if flags.contains(RepositoryOpenFlags::NO_SEARCH) { 1 } else { usize::MAX };
        let mut location = path.ancestors().take(most).find_map(|folder| {
            if let Some(git_dir) = Registration::git_dir_of(folder) {
                return Some(Self { git_dir, checkout: Some(folder.to_owned()) });
            }
            let has = |name: &str| folder.join(name).symlink_metadata().is_ok();
            let checkout = folder.parent().filter(|_| folder.ends_with(".git")).map(Into::into);
            (has("HEAD") && (has("objects") || has("commondir"))).then(|| Self { git_dir: folder.into(), checkout })
        })?;
        location.checkout.take_if(|_| flags.contains(RepositoryOpenFlags::BARE));
        Some(location)
    }
}

/// The target of a symbolic ref that is stored as a link, as it is under `core.preferSymlinkRefs`.
pub(super) fn linked_ref(file: &Path) -> Option<String> {
    fs::read_link(file).ok()?.into_os_string().into_string().ok().filter(|target| target.starts_with("refs/"))
}

/// A private git directory with a copy of one worktree's own refs, which shares all else with the real one.
///
/// libgit2 opens this in place of a git directory that it refuses: one whose HEAD is a link, or one that another user
/// owns. libgit2 knows only some forms of `safe.directory`, and runs no program, so git is asked about the owner.
fn stand_in_for(git_dir: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let stand_in = builder.prefix("kickoff-refs-").tempdir()?;

    let common_dir = fs::read(git_dir.join("commondir")).ok().map(|path| path_from(path.trim_ascii_end()));
    let own_folders: &[&str] = if common_dir.is_some() { &["logs", "refs", "reftable"] } else { &["logs/HEAD"] };
    let common_dir = real_path(git_dir.join(common_dir.unwrap_or_default()))?;
    fs::write(stand_in.path().join("commondir"), common_dir.as_os_str().as_encoded_bytes())?;

    let is_ref_like = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let mut own = entries(git_dir).map_err(io::Error::other)?;
    own.retain(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_ref_like));
    own.extend(["gitdir", "shallow", "config.worktree"].iter().chain(own_folders).map(|name| git_dir.join(name)));
    for start in own.iter().filter(|path| path.symlink_metadata().is_ok()) {
        for entry in WalkDir::new(start).follow_root_links(false) {
            let entry = entry?;
            let copy = stand_in.path().join(entry.path().strip_prefix(git_dir).map_err(io::Error::other)?);
            fs::create_dir_all(copy.with_file_name(""))?;
            match linked_ref(entry.path()) {
                Some(target) => fs::write(copy, format!("ref: {target}\n"))?,
                None if entry.file_type().is_dir() => fs::create_dir_all(copy)?,
                None => drop(fs::copy(entry.path(), copy)?),
            }
        }
    }
    Ok(stand_in)
}
