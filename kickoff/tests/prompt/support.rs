use std::{
    fs,
    ops::Deref,
    path::{Path, PathBuf},
};

use fastrand::Rng;
use kickoff::{
    ErrorCode, Json, Kickoff, Result,
    library::{SavedPrompt, SavedPromptEdit},
    prompt::{Caller, PromptChange, PromptState, Proposal},
    settings::Context,
};
use tempfile::TempDir;

pub const PROMPT_FILE: &str = "state/t3x-kickoff-prompt.json";
pub const LIBRARY_FILE: &str = "state/t3x-kickoff/library/prompts.json";
/// A time in the year 2223, which every clock that runs these tests is behind.
pub const FUTURE: i64 = 8_000_000_000_000;
pub const GLOBAL: &Context = &Context { project: None, layers: None };

/// A home folder with a state directory in it.
pub struct World {
    home: TempDir,
    kickoff: Kickoff,
}

impl Deref for World {
    type Target = Kickoff;

    fn deref(&self) -> &Kickoff {
        &self.kickoff
    }
}

impl World {
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        Self { kickoff: Kickoff::open(home.path().join("state")).unwrap(), home }
    }

    pub fn with_prompt_file(content: Json) -> Self {
        let world = Self::new();
        world.write(PROMPT_FILE, content.to_string());
        world
    }

    /// The prompt is `text`, and models may propose.
    pub fn open_to_models(text: &str) -> Self {
        let world = Self::new();
        world.change(PromptChange { model_editing_enabled: Some(true), ..PromptChange::text(text) }).unwrap();
        world
    }

    /// The same files on a second machine.
    pub fn copy(&self) -> Self {
        let copy = Self::new();
        for name in [PROMPT_FILE, LIBRARY_FILE] {
            if let Ok(content) = fs::read(self.path(name)) {
                copy.write(name, content);
            }
        }
        copy
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read_json(&self, name: &str) -> Json {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Json)) {
        let mut content = self.read_json(name);
        edit(&mut content);
        self.write(name, content.to_string());
    }

    pub fn state(&self) -> PromptState {
        self.prompt(GLOBAL).unwrap()
    }

    pub fn history(&self) -> Vec<String> {
        self.state().history.into_iter().map(|version| version.text).collect()
    }

    pub fn change(&self, change: PromptChange) -> Result<PromptState> {
        self.change_prompt(&change, GLOBAL)
    }

    pub fn set(&self, text: &str) -> PromptState {
        self.change(PromptChange::text(text)).unwrap()
    }

    pub fn propose(&self, text: &str) -> Result<Proposal> {
        self.for_model(Caller::thread("t1")).propose(text, "clearer")
    }

    pub fn add(&self, content: &str) -> String {
        self.add_saved_prompt("title", content).unwrap().id
    }

    pub fn edit(&self, id: &str, content: &str) {
        let edit = SavedPromptEdit { content: Some(content.into()), ..SavedPromptEdit::default() };
        self.edit_saved_prompt(id, &edit).unwrap();
    }

    pub fn list(&self) -> Vec<SavedPrompt> {
        self.saved_prompts().unwrap()
    }

    pub fn contents(&self) -> Vec<String> {
        self.list().into_iter().map(|prompt| prompt.content).collect()
    }

    /// Merges the libraries both ways.
    pub fn sync(&self, other: &Self) {
        self.merge_library(other.export_library().unwrap()).unwrap();
        assert_eq!(other.merge_library(self.export_library().unwrap()).unwrap(), self.list());
    }
}

#[cfg(unix)]
impl World {
    /// `program` in the home folder, which is no repository, with `$KICKOFF` naming the command.
    pub fn process(&self, program: &str) -> std::process::Command {
        let mut command = std::process::Command::new(program);
        command.current_dir(self.path("")).stdin(std::process::Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("KICKOFF", env!("CARGO_BIN_EXE_kickoff"));
        command.env("HOME", self.path("")).env("TMPDIR", self.path("")).env("KICKOFF_STATE_DIR", self.path("state"));
        command
    }

    pub fn command(&self, arguments: &str) -> std::process::Command {
        let mut command = self.process(env!("CARGO_BIN_EXE_kickoff"));
        command.args(arguments.split(' '));
        command
    }
}

/// The one document that a command prints with `--json`.
#[cfg(unix)]
pub fn answer(command: &mut std::process::Command) -> Json {
    let output = command.arg("--json").output().unwrap();
    let answer: Json = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(output.status.code(), Some(answer.get("error").is_some().into()), "{answer}");
    answer
}

pub fn code<T: std::fmt::Debug>(outcome: Result<T>) -> ErrorCode {
    outcome.unwrap_err().code
}

pub fn saved(id: &str, title: &str, content: &str) -> SavedPrompt {
    SavedPrompt { id: id.into(), title: title.into(), content: content.into() }
}

/// Up to `most` pieces of what text code gets wrong.
pub fn awkward_text(random: &mut Rng, most: usize) -> String {
    let pieces = ["Plan", "a", " ", ".", "\n", "\n\n", "\r\n", "\t", "🚀", "É", "e\u{301}", "計画", "İ", "👩‍💻"];
    (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}
