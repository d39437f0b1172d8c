//! The installs that a folder's lockfiles call for.

use serde::Deserialize;

use super::managers::{LOCKFILES, Lockfile};
use crate::{
    Error, ErrorCode, Json, Result,
    project::{CommitFolder, parse_json, parse_toml},
};

/// A yarn lockfile is read, for its version, up to this size.
const MOST_YARN_BYTES: usize = 16 << 20;

/// One lockfile for each manifest. Manifests are read only where the names of the lockfiles leave a choice, and
/// those that cannot be read are added to `broken`.
pub(super) fn find(folder: &CommitFolder, broken: &mut Vec<Error>) -> Result<Vec<Lockfile>> {
    let mut present = Vec::new();
    for lockfile in LOCKFILES {
        if folder.has(lockfile.name)? {
            present.push(lockfile);
        }
    }
    present.chunk_by(|one, other| one.manifest == other.manifest).map(|rivals| choose(folder, rivals, broken)).collect()
}

fn choose(folder: &CommitFolder, rivals: &[Lockfile], broken: &mut Vec<Error>) -> Result<Lockfile> {
    if rivals.len() == 1 && rivals[0].manager != "yarn" {
        return Ok(rivals[0]);
    }
    let named = match named_manager(folder, rivals[0].manifest) {
        Err(error) if error.code == ErrorCode::InvalidProjectFile => {
            broken.push(error);
            String::new()
        }
        named => named?,
    };
    let (manager, version) = named.split_once('@').unwrap_or((&named, ""));
    let chosen = *rivals.iter().find(|lockfile| lockfile.manager == manager).unwrap_or(&rivals[0]);
    if chosen.manager == "yarn" && is_yarn_2_or_newer(folder, if manager == "yarn" { version } else { "" })? {
        return Ok(Lockfile { install: "yarn install --immutable", ..chosen });
    }
    Ok(chosen)
}

/// The manager that a manifest names, as `NAME` or `NAME@VERSION`. Empty if it names none.
fn named_manager(folder: &CommitFolder, manifest: &str) -> Result<String> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct PythonProject {
        tool: std::collections::BTreeMap<String, serde::de::IgnoredAny>,
    }

    let Some(bytes) = folder.read(manifest)? else { return Ok(String::new()) };
    if manifest == "pyproject.toml" {
        let tools = parse_toml::<PythonProject>(&folder.display(manifest), &bytes)?.tool;
        return Ok(["uv", "poetry"].into_iter().find(|name| tools.contains_key(*name)).unwrap_or_default().to_owned());
    }
    let package: Json = parse_json(&folder.display(manifest), &bytes)?;
    let places = ["/packageManager", "/devEngines/packageManager/name", "/devEngines/packageManager/0/name"];
    Ok(places.into_iter().find_map(|place| package.pointer(place)?.as_str()).unwrap_or_default().to_owned())
}

fn is_yarn_2_or_newer(folder: &CommitFolder, version: &str) -> Result<bool> {
    if let Some(major) = version.split('.').next().and_then(|major| major.parse::<u32>().ok()) {
        return Ok(major >= 2);
    }
    let has_metadata =
        |lockfile: Vec<u8>| lockfile.split(|byte| *byte == b'\n').take(20).any(|line| line.starts_with(b"__metadata:"));
    Ok(folder.has(".yarnrc.yml")? || folder.read_up_to("yarn.lock", MOST_YARN_BYTES)?.is_some_and(has_metadata))
}
