//! The setup files of other tools that make worktrees.

use std::{collections::BTreeMap, ffi::OsString, path::Path};

use serde::Deserialize;

use super::line;
use crate::{
    Result,
    project::{CommitFolder, broken, parse_json, parse_toml},
};

/// The files, in the order in which they are looked for.
pub(super) const FILES: [(&str, Tool); 5] = [
    (".codex/environments/environment.toml", Tool::Codex),
    (".conductor/settings.toml", Tool::Conductor),
    ("conductor.json", Tool::Conductor),
    (".cursor/worktrees.json", Tool::Cursor),
    (".superset/config.json", Tool::Superset),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Tool {
    Codex,
    Conductor,
    Cursor,
    Superset,
}

/// What one tool's file gives. A script that does nothing is empty.
#[derive(Debug, Default, PartialEq)]
pub(super) struct ToolFile {
    pub setup: String,
    pub teardown: String,
    /// The variables that the file itself sets for its scripts.
    pub variables: BTreeMap<String, String>,
    /// Patterns of ignored files to copy.
    pub include: Vec<String>,
}

/// The values of the variables that the tools document.
pub(super) struct ToolValues<'a> {
    /// The folder that has the tool's file, in the user's checkout.
    pub checkout: &'a Path,
    /// The same folder in the worktree.
    pub worktree: &'a Path,
    pub name: &'a str,
    pub default_branch: Option<String>,
    pub port: Option<u16>,
}

impl Tool {
    pub(super) fn read(self, folder: &CommitFolder, name: &str) -> Result<Option<ToolFile>> {
        let Some(bytes) = folder.read(name)? else { return Ok(None) };
        let shown = folder.display(name);
        let mut file = match self {
            Self::Codex => parse_toml::<Codex>(&shown, &bytes)?.into(),
            Self::Conductor if name.ends_with(".toml") => parse_toml::<Conductor>(&shown, &bytes)?.into(),
            Self::Conductor => parse_json::<Conductor>(&shown, &bytes)?.into(),
            Self::Cursor => parse_json::<Cursor>(&shown, &bytes)?.resolve(folder)?,
            Self::Superset => parse_json::<Superset>(&shown, &bytes)?.into(),
        };
        let ToolFile { setup, teardown, variables, .. } = &mut file;
        let is_name = |name: &String| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        if [&*setup, teardown].into_iter().chain(variables.values()).any(|text| text.contains('\0')) {
            return Err(broken(&shown, "it has a NUL character", [1, 1]));
        }
        if !variables.keys().all(is_name) {
            return Err(broken(&shown, "a variable's name may have only letters, digits and `_`", [1, 1]));
        }
        Ok(Some(file))
    }

    pub(super) fn variables(self, values: ToolValues) -> Vec<(&'static str, OsString)> {
        let ToolValues { checkout, worktree, name, default_branch, port } = values;
        match self {
            Self::Codex => vec![("CODEX_SOURCE_TREE_PATH", checkout.into()), ("CODEX_WORKTREE_PATH", worktree.into())],
            Self::Conductor => vec![
                ("CONDUCTOR_ROOT_PATH", checkout.into()),
                ("CONDUCTOR_WORKSPACE_PATH", worktree.into()),
                ("CONDUCTOR_WORKSPACE_NAME", name.into()),
                ("CONDUCTOR_DEFAULT_BRANCH", default_branch.unwrap_or_default().into()),
                ("CONDUCTOR_PORT", port.map(|port| port.to_string()).unwrap_or_default().into()),
                ("CONDUCTOR_IS_LOCAL", "1".into()),
            ],
            Self::Cursor => vec![("ROOT_WORKTREE_PATH", checkout.into())],
            Self::Superset => vec![
                ("SUPERSET_ROOT_PATH", checkout.into()),
                ("SUPERSET_WORKSPACE_PATH", worktree.into()),
                ("SUPERSET_WORKSPACE_NAME", name.into()),
            ],
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a script must be text, or a list of texts")]
enum Script {
    One(String),
    List(Vec<String>),
}

fn line_of(script: Option<Script>) -> String {
    match script {
        Some(Script::One(command)) => line::join(&[command]),
        Some(Script::List(commands)) => line::join(&commands),
        None => String::new(),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Codex {
    setup: CodexScripts,
    cleanup: CodexScripts,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table with a `script`")]
struct CodexScripts {
    script: Option<Script>,
    #[cfg_attr(target_os = "macos", serde(rename = "darwin"))]
    #[cfg_attr(windows, serde(rename = "win32"))]
    #[cfg_attr(not(any(target_os = "macos", windows)), serde(rename = "linux"))]
    this_platform: Option<Box<Self>>,
}

impl CodexScripts {
    fn line(self) -> String {
        self.this_platform.map(|own| own.line()).filter(|line| !line.is_empty()).unwrap_or_else(|| line_of(self.script))
    }
}

impl From<Codex> for ToolFile {
    fn from(file: Codex) -> Self {
        Self { setup: file.setup.line(), teardown: file.cleanup.line(), ..Self::default() }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object")]
struct Conductor {
    scripts: Option<ConductorScripts>,
    environment_variables: serde_json::Map<String, serde_json::Value>,
    file_include_globs: String,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with `setup` and `archive`")]
struct ConductorScripts {
    setup: Option<Script>,
    archive: Option<Script>,
}

impl From<Conductor> for ToolFile {
    fn from(file: Conductor) -> Self {
        let scripts = file.scripts.unwrap_or_default();
        // The tables `local` and `cloud` stand among the variables that both have.
        let local = file.environment_variables.get("local").and_then(|local| local.as_object());
        let variables = file.environment_variables.iter().chain(local.into_iter().flatten());
        let variables = variables
            .filter(|(_, value)| !value.is_object())
            .map(|(name, value)| (name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
        let patterns = file.file_include_globs.lines().map(str::trim);
        Self {
            setup: line_of(scripts.setup),
            teardown: line_of(scripts.archive),
            variables: variables.collect(),
            include: patterns.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "an object")]
struct Cursor {
    setup_worktree: Option<Script>,
    #[cfg_attr(windows, serde(rename = "setup-worktree-windows"))]
    #[cfg_attr(not(windows), serde(rename = "setup-worktree-unix"))]
    this_platform: Option<Script>,
}

impl Cursor {
    fn resolve(self, folder: &CommitFolder) -> Result<ToolFile> {
        for script in [self.this_platform, self.setup_worktree] {
            let setup = match script {
                Some(Script::One(text)) => script_file(folder, text.trim())?.unwrap_or_else(|| line::join(&[text])),
                list => line_of(list),
            };
            if !setup.is_empty() {
                return Ok(ToolFile { setup, ..ToolFile::default() });
            }
        }
        Ok(ToolFile::default())
    }
}

/// The command that runs a script which Cursor's file names by its path from `.cursor`, if there is such a file.
fn script_file(folder: &CommitFolder, path: &str) -> Result<Option<String>> {
    let path = path.trim_start_matches("./");
    let path = path.strip_prefix("../").map_or_else(|| format!(".cursor/{path}"), str::to_owned);
    let Some(script) = folder.read(&path)? else { return Ok(None) };
    let first_line = script.split(|byte| *byte == b'\n').next().unwrap_or_default().trim_ascii_end();
    // Naming the shell also runs a script that was committed without its executable bit.
    let program = if path.ends_with(".ps1") {
        "powershell -NoProfile -ExecutionPolicy Bypass -File "
    } else if !first_line.starts_with(b"#!") || first_line.ends_with(b"bash") || first_line.ends_with(b"/sh") {
        "bash "
    } else {
        ""
    };
    Ok(shlex::try_quote(&format!("./{path}")).ok().map(|path| format!("{program}{path}")))
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object")]
struct Superset {
    setup: Option<Script>,
    teardown: Option<Script>,
}

impl From<Superset> for ToolFile {
    fn from(file: Superset) -> Self {
        Self { setup: line_of(file.setup), teardown: line_of(file.teardown), ..Self::default() }
    }
}

#[cfg(any(test, fuzzing))]
pub(crate) fn fuzz(bytes: &[u8]) {
    let _ = parse_toml::<Codex>("", bytes).map(ToolFile::from);
    let _ = parse_toml::<Conductor>("", bytes).map(ToolFile::from);
    let _ = parse_json::<Conductor>("", bytes).map(ToolFile::from);
    let _ = parse_json::<Cursor>("", bytes).map(|file| line_of(file.setup_worktree));
    let _ = parse_json::<Superset>("", bytes).map(ToolFile::from);
}
