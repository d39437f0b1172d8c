//! `t3.json`, as it stands in one commit.

use serde::Deserialize;

use super::{CommitFolder, broken, parse_json};
use crate::{
    Result,
    settings::{SetupStep, Submodules},
};

pub(crate) const PROJECT_FILE: &str = "t3.json";

/// What the file asks for. Whoever can push wrote it, so none of it applies by being here.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct ProjectFile {
    pub setup: Option<SetupStep>,
    pub teardown: Option<SetupStep>,
    pub prompt: Option<String>,
    pub mode: Option<Mode>,
    pub submodules: Option<Submodules>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Mode {
    Local,
    Worktree,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
struct Written {
    scripts: Option<Vec<Script>>,
    default_thread_env_mode: Option<Mode>,
    worktree_submodules: Option<Submodules>,
    kickoff_prompt: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a script")]
struct Script {
    name: Option<String>,
    command: Option<String>,
    run_on_worktree_create: Option<bool>,
    run_on_settle: Option<bool>,
    warm: Option<bool>,
    #[serde(rename = "async")]
    is_async: Option<bool>,
}

fn is_usable(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains('\0')
}

impl Script {
    fn step(&self, default_name: &str) -> Option<SetupStep> {
        let name = self.name.as_deref().filter(|name| is_usable(name)).unwrap_or(default_name);
        Some(SetupStep::new(name, self.command.as_deref().filter(|command| is_usable(command))?))
    }
}

impl ProjectFile {
    /// A folder without the file asks for nothing.
    pub fn read(folder: &CommitFolder) -> Result<Self> {
        let Some(bytes) = folder.read(PROJECT_FILE)? else { return Ok(Self::default()) };
        Self::parse(&folder.display(PROJECT_FILE), &bytes)
            .map_err(|error| error.with_path(&folder.path.join(PROJECT_FILE)).with("sha", folder.commit.as_str()))
    }

    fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let written: Written = parse_json(name, bytes)?;
        let scripts = written.scripts.unwrap_or_default();
        let setup = scripts.iter().find(|script| script.run_on_worktree_create == Some(true)).map(|script| {
            let step = script.step("setup").ok_or_else(|| broken(name, "the setup script has no command", [1, 1]))?;
            Ok(SetupStep { warm: script.warm, is_async: script.is_async, ..step })
        });
        let mut on_settle = scripts.iter().filter(|script| script.run_on_settle == Some(true));
        Ok(Self {
            setup: setup.transpose()?,
            teardown: on_settle.find_map(|script| script.step("teardown")),
            prompt: written.kickoff_prompt.filter(|prompt| is_usable(prompt)),
            mode: written.default_thread_env_mode,
            submodules: written.worktree_submodules,
        })
    }
}

#[cfg(any(test, fuzzing))]
pub(crate) fn fuzz(bytes: &[u8]) {
    let setup = ProjectFile::parse("", bytes).ok().and_then(|file| file.setup);
    assert!(setup.is_none_or(|step| is_usable(&step.command)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ErrorCode, project::formats::MAX_BYTES};

    const SAMPLE: &str = "{ // set-up\n \"icon\": [1],\n \"scripts\": [{\"name\": \"dev\"},\n {\"command\": \"make é\", \"runOnWorktreeCreate\": true},], }";

    #[test]
    fn saved_forms_of_one_file_read_alike() {
        let clean = ProjectFile::parse(PROJECT_FILE, SAMPLE.as_bytes()).unwrap();
        assert_eq!(clean.setup.as_ref().unwrap().command, "make é");
        let windows = format!("\u{feff}\r\n{}\r\n\r\n", SAMPLE.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(ProjectFile::parse(PROJECT_FILE, windows.as_bytes()).unwrap(), clean);
        assert_eq!(ProjectFile::parse(PROJECT_FILE, &utf16).unwrap(), clean);
    }

    #[test]
    fn a_broken_file_names_its_place() {
        for text in ["{\n  \"a\": 1\n  \"b\": 2}", "{\n\n  \"worktreeSubmodules\": \"some\"}", "{\n\n \"scripts\": 3}"]
        {
            let error = ProjectFile::parse(PROJECT_FILE, text.as_bytes()).unwrap_err();
            assert_eq!(error.code, ErrorCode::InvalidProjectFile);
            assert!(error.detail["line"].as_u64().unwrap() >= 2, "{error:?}");
        }
    }

    #[test]
    fn deep_large_and_mangled_files_are_errors_not_crashes() {
        for text in [format!("{{\"a\":{}", "[".repeat(500_000)), " ".repeat(MAX_BYTES + 1)] {
            assert_eq!(
                ProjectFile::parse(PROJECT_FILE, text.as_bytes()).unwrap_err().code,
                ErrorCode::InvalidProjectFile
            );
        }
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..10_000 {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            assert!(
                ProjectFile::parse(PROJECT_FILE, &bytes).err().is_none_or(|error| error.detail.contains_key("line"))
            );
        }
    }
}
