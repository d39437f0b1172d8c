//! Small questions about paths.

use std::path::{Path, PathBuf};

use crate::{Error, ErrorCode, Result, stamp};

pub(crate) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// A file name that stands for some paths.
pub(crate) fn path_id<const N: usize>(paths: [&Path; N]) -> String {
    stamp::digest(paths.map(|path| path.as_os_str().as_encoded_bytes()))
}

/// Some text as a short part of a file name that git and every system leave as it is. `None` if nothing is left of it.
pub(crate) fn plain_name(text: &str) -> Option<String> {
    let text = text.replace('/', "-");
    let plain = text.chars().filter(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_'));
    let name: String = plain.skip_while(|letter| !letter.is_ascii_alphanumeric()).take(32).collect();
    (!name.is_empty()).then_some(name)
}

/// A path with all links resolved, spelt as in Kickoff's answers.
///
/// On Windows, `std::fs::canonicalize` gives `\\?\C:\…` or `\\?\UNC\server\…`, which git and many programs that
/// setup runs do not understand. This gives `C:\…` or `\\server\…`.
pub fn real_path(path: impl AsRef<Path>) -> std::io::Result<PathBuf> {
    dunce::canonicalize(path).map(plain_network_path)
}

/// dunce removes the prefix only from the paths of drives.
fn plain_network_path(path: PathBuf) -> PathBuf {
    let on_server = path.to_str().and_then(|text| text.strip_prefix(r"\\?\UNC\"));
    on_server.map(|rest| format!(r"\\{rest}").into()).unwrap_or(path)
}

/// The real path of a folder that a caller named.
pub(crate) fn real_folder(path: &Path) -> Result<PathBuf> {
    let folder = real_path(path).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
        Error::new(ErrorCode::NotARepository, format!("There is no folder {}.", path.display())).with_path(path)
    })?;
    match folder.to_str() {
        Some(_) => Ok(folder),
        None => Err(Error::invalid(format!("The path {folder:?} is not Unicode, so JSON cannot carry it."))),
    }
}

#[cfg(test)]
mod tests {
    use super::plain_network_path;

    #[test]
    fn a_network_path_loses_its_verbatim_prefix() {
        assert_eq!(plain_network_path(r"\\?\UNC\server\share\a".into()).to_str(), Some(r"\\server\share\a"));
        assert_eq!(plain_network_path(r"C:\UNC\a".into()).to_str(), Some(r"C:\UNC\a"));
    }
}
