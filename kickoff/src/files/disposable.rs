//! Which ignored files are a tool's output and not somebody's work.

use std::{ffi::OsStr, fs::File, io::Read, path::Path};

use super::Patterns;
use crate::Result;

/// Folders that hold only what a tool can make again. Those with state, such as `.terraform`, do not belong here.
const TOOL_FOLDERS: [&str; 17] = [
    ".angular",
    ".dart_tool",
    ".docusaurus",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".parcel-cache",
    ".pnpm-store",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit",
    ".tox",
    ".turbo",
    ".vite",
    "__pycache__",
    "node_modules",
];

/// What Python puts into a virtualenv.
const VIRTUALENV_PARTS: [&str; 11] =
    ["bin", "etc", "include", "Include", "lib", "Lib", "lib64", "Scripts", "share", "pyvenv.cfg", ".gitignore"];

/// A folder of these names is build output only beside one of the [`MANIFESTS`].
const OUTPUT_FOLDERS: [&str; 2] = ["dist", "coverage"];
const MANIFESTS: [&str; 10] = [
    "package.json",
    "deno.json",
    "deno.jsonc",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Cargo.toml",
    "go.mod",
    "Gemfile",
    "composer.json",
];

fn is_one_of(name: Option<&OsStr>, names: &[&str]) -> bool {
    name.is_some_and(|name| names.iter().any(|known| name == *known))
}

/// The folders that tools own, and the `disposable` setting.
pub(crate) struct Disposable(Patterns);

impl Disposable {
    pub fn new(setting: &[String]) -> Result<Self> {
        Patterns::new(setting).map(Self)
    }

    /// Whether a folder is disposable itself, whatever those above it are. `path` is relative to `root`.
    pub fn is_folder(&self, root: &Path, path: &Path) -> bool {
        self.0.last_match(path, true).unwrap_or_else(|| {
            let folder = root.join(path);
            is_one_of(path.file_name(), &TOOL_FOLDERS) || is_virtualenv(&folder) || is_tagged_cache(&folder)
        })
    }

    /// Whether a file or link is disposable itself, whatever its folder is.
    pub fn is_file(&self, path: &Path) -> bool {
        self.0.last_match(path, false) == Some(true)
    }
}

/// `python -m venv` can be run over a folder that has other things in it, so the marker alone is not enough.
fn is_virtualenv(folder: &Path) -> bool {
    let is_named_so = || folder.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains("env"));
    let has_nothing_else = || {
        crate::state::entries(folder)
            .is_ok_and(|inside| inside.iter().all(|entry| is_one_of(entry.file_name(), &VIRTUALENV_PARTS)))
    };
    folder.join("pyvenv.cfg").is_file() && (is_named_so() || has_nothing_else())
}

/// See <https://bford.info/cachedir/>.
fn is_tagged_cache(folder: &Path) -> bool {
    const SIGNATURE: &[u8; 43] = b"Signature: 8a477f597d28d172789f06886806bc55";
    let (tag, mut start) = (folder.join("CACHEDIR.TAG"), [0; SIGNATURE.len()]);
    tag.is_file() && File::open(tag).and_then(|mut tag| tag.read_exact(&mut start)).is_ok() && start == *SIGNATURE
}

/// Whether a path is, or is in, a `dist` or `coverage` folder beside a package manifest.
pub(crate) fn is_build_output(root: &Path, path: &Path) -> bool {
    path.ancestors().filter(|folder| is_one_of(folder.file_name(), &OUTPUT_FOLDERS)).any(|folder| {
        let folder = root.join(folder);
        folder.is_dir() && MANIFESTS.iter().any(|manifest| folder.with_file_name(manifest).is_file())
    })
}
