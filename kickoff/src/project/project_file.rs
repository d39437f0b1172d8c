//! `t3.json`, as it stands in one commit.

use std::collections::HashSet;

use jsonc_parser::ParseOptions;
use serde::Deserialize;

use super::ProjectContext;
use crate::{
    Error, ErrorCode, Result,
    git::Sha,
    settings::{SetupStep, Submodules},
    text,
};

const MAX_BYTES: usize = 1 << 20;

/// What the file asks for. Whoever can push wrote it, so none of it applies by being here.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct ProjectFile {
    pub setup: Option<SetupStep>,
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
}

impl ProjectFile {
    /// The file in `commit`, from the objects at hand.
    pub fn read(project: &ProjectContext, commit: &Sha) -> Result<ProjectFile> {
        let path = project.location.subfolder.join("t3.json");
        let Some(bytes) = project.repo()?.read_file(commit, &path, MAX_BYTES)? else {
            return Ok(ProjectFile::default());
        };
        ProjectFile::parse(&bytes).map_err(|error| error.with_path(&path).with("sha", commit.as_str()))
    }

    /// The file in `commit`, fetched first if a partial clone lacks it.
    pub fn fetch_and_read(project: &ProjectContext, commit: &Sha) -> Result<ProjectFile> {
        let mut fetched = HashSet::new();
        loop {
            let outcome = Self::read(project, commit);
            let unread = outcome.as_ref().err().filter(|error| error.code != ErrorCode::InvalidProjectFile);
            match unread.and_then(|error| error.detail.get("path")?.as_str()) {
                Some(path) if fetched.insert(path.to_owned()) => {
                    project.git.fetch_missing(project.repo()?, commit, path.as_ref())?
                }
                _ => return outcome,
            }
        }
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let broken = |cause: &dyn std::fmt::Display, line: usize, column: usize| {
            let message = format!("t3.json is broken at line {line}, column {column}: {:.300}.", cause.to_string());
            Error::new(ErrorCode::InvalidProjectFile, message).with("line", line).with("column", column)
        };
        if bytes.len() > MAX_BYTES {
            return Err(broken(&"it is larger than 1 MiB", 1, 1));
        }
        let text = text::decode(bytes).ok_or_else(|| broken(&"it is not UTF-8 text", 1, 1))?;
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let written: Option<Written> = jsonc_parser::parse_to_serde_value(&text, &options)
            .map_err(|cause| broken(cause.kind(), cause.line_display(), cause.column_display()))?;
        let written = written.unwrap_or_default();

        let script = written.scripts.into_iter().flatten().find(|script| script.run_on_worktree_create == Some(true));
        let usable = |text: &String| !text.trim().is_empty() && !text.contains('\0');
        let setup = script.map(|script| {
            let command =
                script.command.filter(usable).ok_or_else(|| broken(&"the setup script has no command", 1, 1))?;
            Ok(SetupStep { name: script.name.filter(usable).unwrap_or("setup".into()), command, warm_inputs: None })
        });
        Ok(Self {
            setup: setup.transpose()?,
            prompt: written.kickoff_prompt.filter(usable),
            mode: written.default_thread_env_mode,
            submodules: written.worktree_submodules,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "{ // set-up\n \"icon\": [1],\n \"scripts\": [{\"name\": \"dev\"},\n {\"command\": \"make é\", \"runOnWorktreeCreate\": true},], }";

    #[test]
    fn saved_forms_of_one_file_read_alike() {
        let clean = ProjectFile::parse(SAMPLE.as_bytes()).unwrap();
        assert_eq!(clean.setup.as_ref().unwrap().command, "make é");
        let windows = format!("\u{feff}\r\n{}\r\n\r\n", SAMPLE.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(ProjectFile::parse(windows.as_bytes()).unwrap(), clean);
        assert_eq!(ProjectFile::parse(&utf16).unwrap(), clean);
    }

    #[test]
    fn a_broken_file_names_its_place() {
        for text in ["{\n  \"a\": 1\n  \"b\": 2}", "{\n\n  \"worktreeSubmodules\": \"some\"}", "{\n\n \"scripts\": 3}"]
        {
            let error = ProjectFile::parse(text.as_bytes()).unwrap_err();
            assert_eq!(error.code, ErrorCode::InvalidProjectFile);
            assert!(error.detail["line"].as_u64().unwrap() >= 2, "{error:?}");
        }
    }

    #[test]
    fn deep_large_and_mangled_files_are_errors_not_crashes() {
        for text in [format!("{{\"a\":{}", "[".repeat(500_000)), " ".repeat(MAX_BYTES + 1)] {
            assert_eq!(ProjectFile::parse(text.as_bytes()).unwrap_err().code, ErrorCode::InvalidProjectFile);
        }
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..10_000 {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            assert!(ProjectFile::parse(&bytes).err().is_none_or(|error| error.detail.contains_key("line")));
        }
    }
}
