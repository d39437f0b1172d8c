//! The ignored files of the user's checkout that a new worktree gets too.

use std::{
    collections::BTreeMap,
    fs::{self, DirEntry, File},
    io,
    path::{Path, PathBuf},
    sync::mpsc,
};

use crate::{
    Error, ErrorCode, Result,
    files::{Disposable, Patterns, Unreadable, content_digest, exists, make_writable, real_path, walk},
    project::ProjectContext,
    protocol::{Warning, WarningKind},
    read_text_file, stamp,
    store::private_file,
};

pub(super) const INCLUDE_FILE: &str = ".worktreeinclude";
/// A warning names so many paths at most.
const MOST_NAMED: usize = 20;

/// Why something that a pattern names is not in the worktree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LeftOut {
    NotIgnored,
    FolderLink,
    Repository,
    NoFile,
    Blocked,
    LinkTarget,
}

impl LeftOut {
    fn sentence(self) -> &'static str {
        match self {
            Self::NotIgnored => "Not copied, because git does not ignore it",
            Self::FolderLink => "Not copied, because it is a link to a folder",
            Self::Repository => "Not copied, because it is another repository",
            Self::NoFile => "Not copied, because it is neither a file nor a link to one",
            Self::Blocked => "Not copied, because the commit has a file, link or submodule in its way",
            Self::LinkTarget => "Copied as a link, but the worktree lacks what it points at",
        }
    }
}

/// Files to copy. All paths are from the root of the checkout.
#[derive(Default)]
pub(crate) struct IncludedFiles {
    pub from: PathBuf,
    /// Sorted.
    pub paths: Vec<PathBuf>,
    /// The links among them that lead to another place in the checkout, and that place.
    links: BTreeMap<PathBuf, PathBuf>,
    left_out: Vec<(LeftOut, PathBuf)>,
}

impl IncludedFiles {
    /// Finds what the `suggested` patterns, `.worktreeinclude` and the `include` setting name. A later pattern wins.
    pub fn find(project: &ProjectContext, suggested: &[String]) -> Result<Self> {
        let repo = project.repo()?;
        let Some(from) = &repo.checkout else { return Ok(Self::default()) };
        let file = read_include_file(from)?;
        let own = project.settings.include.iter().flatten();
        let lines: Vec<_> =
            suggested.iter().map(String::as_str).chain(file.lines()).chain(own.map(String::as_str)).collect();
        if lines.is_empty() {
            return Ok(Self::default());
        }
        let (patterns, disposable) = (Patterns::new(&lines)?, Disposable::new(&project.settings.disposable)?);
        let named: Vec<_> = lines.iter().filter(|line| !line.starts_with(['#', '!'])).map(Path::new).collect();

        let (found, all) = mpsc::channel();
        walk(from, Unreadable::PassOver, |folder, entry| {
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let path = folder.join(&name);
            let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            let leads_in = |pattern: &&Path| pattern.strip_prefix("/").unwrap_or(pattern).starts_with(&path);
            if name == ".git" {
                return Ok(false);
            }
            if kind.is_dir() && !exists(&entry.path().join(".git")) {
                // `.env` does not mean every `.env` that some package ships in `node_modules`.
                let is_meant =
                    || patterns.matches(&path, true) || named.iter().copied().flatten().any(|part| name == part);
                return Ok(!disposable.is_folder(from, &path) || is_meant());
            }
            if patterns.matches(&path, is_folder) {
                let _ = found.send((path, classify(from, entry)));
            } else if is_folder && named.iter().any(leads_in) {
                let _ = found.send((path, Err(if kind.is_dir() { LeftOut::Repository } else { LeftOut::FolderLink })));
            }
            Ok(false)
        })?;

        let (mut included, mut matching) = (Self { from: from.clone(), ..Self::default() }, Vec::new());
        for (path, kind) in all.try_iter() {
            match kind {
                Ok(link) => {
                    included.links.extend(link.map(|place| (path.clone(), place)));
                    matching.push(path);
                }
                Err(cause) => included.left_out.push((cause, path)),
            }
        }
        if !matching.is_empty() {
            included.paths = project.git.ignored_among(repo, &matching)?;
            included.paths.sort();
        }
        matching.retain(|path| included.paths.binary_search(path).is_err());
        included.links.retain(|path, _| included.paths.binary_search(path).is_ok());
        // Suggested patterns promise ignored files only.
        if lines.len() > suggested.len() {
            included.left_out.extend(matching.into_iter().map(|path| (LeftOut::NotIgnored, path)));
        }
        Ok(included)
    }

    /// What the patterns name and a worktree lacks. `has` says whether it has a path, and `blocked` are the files
    /// that could not be put there.
    pub fn warnings(&self, blocked: &[PathBuf], has: impl Fn(&Path) -> bool) -> Vec<Warning> {
        let dangling = self.links.iter().filter(|(_, place)| !has(place)).map(|(path, _)| (LeftOut::LinkTarget, path));
        let left_out = self.left_out.iter().filter(|(_, path)| !has(path)).map(|(cause, path)| (*cause, path));
        let mut all: Vec<_> =
            left_out.chain(dangling).chain(blocked.iter().map(|path| (LeftOut::Blocked, path))).collect();
        all.sort();
        let warning = |same: &[(LeftOut, &PathBuf)]| {
            let mut names: Vec<_> = same.iter().take(MOST_NAMED).map(|(_, path)| path.display().to_string()).collect();
            names.extend((same.len() > MOST_NAMED).then(|| format!("and {} more", same.len() - MOST_NAMED)));
            Warning::new(WarningKind::FileLeftOut, format!("{}: {}.", same[0].0.sentence(), names.join(", ")))
        };
        all.chunk_by(|one, other| one.0 == other.0).map(warning).collect()
    }

    /// A digest of what a copy of `path` would be now.
    pub fn digest(&self, path: &Path) -> Result<String> {
        let original = self.from.join(path);
        Ok(match self.links.get(path) {
            Some(place) => stamp::digest([place.as_os_str().as_encoded_bytes()]),
            None => stamp::digest([
                content_digest(&original)?,
                format!("{:?}", original.metadata().map(|it| it.permissions())),
            ]),
        })
    }

    /// Copies one file, unless something is in its place or its way. Answers whether it did.
    pub fn copy(&self, path: &Path, worktree: &Path) -> Result<bool> {
        self.try_copy(path, worktree).map_err(|cause| {
            Error::new(ErrorCode::CheckoutFailed, format!("Could not copy {}: {cause}.", path.display()))
                .with_path(path)
        })
    }

    fn try_copy(&self, path: &Path, worktree: &Path) -> io::Result<bool> {
        let (original, target) = (self.from.join(path), worktree.join(path));
        if !exists(&original) || !self.create_folders(path, worktree)? || exists(&target) {
            return Ok(false);
        }
        if let Some(place) = self.links.get(path) {
            match create_link(&relative_path(path, place), &target, &original) {
                // Windows lets few users make links.
                Err(_) if !cfg!(unix) && !original.is_file() => return Ok(false),
                Err(_) if original.is_file() => {}
                linked => return linked.map(|()| true),
            }
        }
        let mut source = File::open(original)?;
        let mut copy = private_file().write(true).create_new(true).open(&target)?;
        let copied =
            io::copy(&mut source, &mut copy).and_then(|_| copy.set_permissions(source.metadata()?.permissions()));
        copied.inspect_err(|_| drop(fs::remove_file(&target))).map(|()| true)
    }

    /// Answers whether the way to `path` leads through plain folders of this repository only.
    fn create_folders(&self, path: &Path, worktree: &Path) -> io::Result<bool> {
        let mut folder = PathBuf::new();
        for part in path.parent().into_iter().flatten() {
            folder.push(part);
            let inside = worktree.join(&folder);
            match inside.symlink_metadata() {
                Ok(found) if found.is_dir() && !exists(&inside.join(".git")) => {}
                Ok(_) => return Ok(false),
                Err(_) => {
                    fs::create_dir(&inside)?;
                    fs::set_permissions(&inside, self.from.join(&folder).metadata()?.permissions())?;
                    make_writable(&inside);
                }
            }
        }
        Ok(true)
    }
}

/// Empty if the checkout has none.
fn read_include_file(checkout: &Path) -> Result<String> {
    let path = checkout.join(INCLUDE_FILE);
    if !path.is_file() {
        return Ok(String::new());
    }
    let broken = |cause: Error| {
        let message = format!("{INCLUDE_FILE} is broken. {cause}");
        Error { code: ErrorCode::InvalidProjectFile, message, ..cause }.with_path(&path)
    };
    let text = read_text_file(&path, 1 << 20).map_err(broken)?;
    // Beside other line ends a CR is part of a pattern, as in macOS's `Icon` rule.
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
    Patterns::new(text.lines()).map_err(broken)?;
    Ok(text)
}

/// For a link into the checkout, the place that it leads to. For what is copied as a file, `None`.
fn classify(checkout: &Path, entry: &DirEntry) -> Result<Option<PathBuf>, LeftOut> {
    let path = entry.path();
    let place = fs::read_link(&path).ok().and_then(|target| {
        let target = path.with_file_name("").join(target);
        // The last part stays as it is: that may be another link, or not exist.
        let real = match target.file_name() {
            Some(name) => real_path(target.parent()?).ok()?.join(name),
            None => real_path(&target).ok()?,
        };
        real.strip_prefix(checkout).ok().filter(|place| !place.starts_with(".git")).map(Path::to_owned)
    });
    match place {
        Some(place) => Ok(Some(place)),
        None if path.is_file() => Ok(None),
        None if path.is_dir() => Err(if path.is_symlink() { LeftOut::FolderLink } else { LeftOut::Repository }),
        None => Err(LeftOut::NoFile),
    }
}

/// The way from the folder of `link` to `place`.
fn relative_path(link: &Path, place: &Path) -> PathBuf {
    let folder = link.parent().unwrap_or(link);
    let shared = folder.iter().zip(place).take_while(|(one, other)| one == other).count();
    let way: PathBuf = folder.iter().skip(shared).map(|_| "..".as_ref()).chain(place.iter().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

#[cfg(unix)]
fn create_link(target: &Path, link: &Path, _original: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
fn create_link(target: &Path, link: &Path, original: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if original.is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}
