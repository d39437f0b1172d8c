//! `kickoff prompt`.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process,
    time::UNIX_EPOCH,
};

use clap::{Subcommand, ValueEnum};
use kickoff::{
    Error, ErrorCode, Result,
    prompt::{self, PromptChange, PromptImport, PromptPlaces, PromptSource, PromptState},
};
use serde::Serialize;

use crate::{
    input,
    invocation::{Invocation, variable},
    output::{Answer, lines, one_line},
    review, time,
};

#[derive(Subcommand)]
pub enum Command {
    /// Print the prompt as it goes into the composer
    Show,
    /// Replace the prompt
    Set {
        /// The text, or - for standard input
        file: PathBuf,
    },
    /// Edit the prompt in $VISUAL or $EDITOR
    Edit,
    /// Go back to the shipped prompt
    Reset,
    /// List the versions that `revert` can bring back
    History,
    /// Make an earlier version live again
    Revert {
        /// The version's savedAtMs, from `history`
        #[arg(value_name = "MS")]
        saved_at_ms: i64,
    },
    /// Let models propose a new prompt, or stop them
    ModelEditing { switch: Switch },
    /// Show what the pending proposal would change
    Review,
    /// Make the proposal that you reviewed the prompt
    Accept { id: String },
    /// Drop the proposal that you reviewed
    Reject { id: String },
    /// Show who did what to the prompt
    Log,
    /// Put the prompt before a draft
    Prefill {
        /// The draft, or - for standard input
        #[arg(allow_hyphen_values = true)]
        text: Option<String>,
    },
    /// Take the prompt from a Claude command or skill, a Codex prompt or a .prompt.md file
    Import {
        /// The file, or - for standard input [default: your own `kickoff` command, skill or prompt]
        file: Option<PathBuf>,
    },
    /// Print the snapshot that `merge` reads
    Export,
    /// Merge another environment's snapshot: the newer edit wins
    Merge {
        /// The snapshot, or - for standard input
        file: PathBuf,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Answer> {
    use Command::{Export, History, Log, Prefill, Review, Show};
    if !matches!(command, Show | History | Review | Log | Prefill { .. } | Export) {
        invocation.require_user("Changing the kickoff prompt")?;
    }
    let (kickoff, context) = (&invocation.kickoff, invocation.context());
    let change = |change: PromptChange, done: &str| report(&kickoff.change_prompt(&change, &context)?, done);
    match command {
        Show => Answer::new(&kickoff.prompt(&context)?, |state| state.resolved_text.clone()),
        History => history(&kickoff.prompt(&context)?),
        Review => review::answer(&kickoff.review_prompt()?),
        Log => log(invocation),
        Prefill { text } => {
            let draft =
                if text.as_deref() == Some("-") { input::prompt("-".as_ref())? } else { text.unwrap_or_default() };
            Answer::new(&kickoff.prefill(&draft, &context)?, |filled| filled.text.clone())
        }
        Export => Answer::document(&kickoff.export_prompt()?),
        Command::Set { file } => change(PromptChange::text(input::prompt(&file)?), "Saved."),
        Command::Edit => edit(invocation),
        Command::Reset => change(PromptChange::reset(), "The shipped prompt is live. Earlier ones are in the history."),
        Command::Revert { saved_at_ms } => change(PromptChange::revert(saved_at_ms), "That version is live again."),
        Command::ModelEditing { switch: Switch::On } => {
            change(PromptChange::model_editing(true), "Models may propose a new prompt. Only you can accept one.")
        }
        Command::ModelEditing { switch: Switch::Off } => {
            change(PromptChange::model_editing(false), "Models may not propose a new prompt.")
        }
        Command::Accept { id } => change(PromptChange::accept(id), "The proposal is now the prompt."),
        Command::Reject { id } => change(PromptChange::reject(id), "The proposal is dropped."),
        Command::Import { file } => import(file, invocation),
        Command::Merge { file } => {
            report(&kickoff.merge_prompt(input::json(&file, "a snapshot from `prompt export`")?, &context)?, "Merged.")
        }
    }
}

fn report(state: &PromptState, done: &str) -> Result<Answer> {
    Answer::new(state, |state| format!("{done}{}", masked(state)))
}

fn masked(state: &PromptState) -> &'static str {
    match state.resolved_source {
        PromptSource::Project => "\nThis project uses its own `kickoffPrompt` setting instead.",
        PromptSource::ProjectFile => "\nThis project uses the prompt in its t3.json instead.",
        _ => "",
    }
}

fn history(state: &PromptState) -> Result<Answer> {
    Answer::new(&serde_json::json!({ "history": state.history }), |_| {
        lines(&state.history, "", |version| {
            let start = version.text.trim_start().lines().next().unwrap_or_default();
            format!("{:<13}  {:<14}  {start:.60}", version.saved_at_ms, version.source.to_string())
        })
    })
}

fn ago(at_ms: i64) -> String {
    let now_ms = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
    format!("{} ago", time::age(now_ms.saturating_sub(at_ms).max(0)))
}

fn log(invocation: &Invocation) -> Result<Answer> {
    let entries = invocation.kickoff.prompt_audit()?;
    Answer::new(&serde_json::json!({ "entries": entries }), |_| {
        lines(&entries, "Nothing has been done to the prompt.", |entry| {
            let about = [("proposal", &entry.proposal_id), ("thread", &entry.thread_id)];
            let about = about.iter().filter_map(|(name, id)| Some(format!("  {name} {}", one_line(id.as_ref()?))));
            format!(
                "{:>10}  {:<5}  {}{}",
                ago(entry.at_ms),
                entry.actor.to_string(),
                entry.action,
                about.collect::<String>()
            )
        })
    })
}

fn edit(invocation: &Invocation) -> Result<Answer> {
    let (kickoff, context) = (&invocation.kickoff, invocation.context());
    let before = kickoff.prompt(&context)?;
    let failed = |cause: io::Error| Error::new(ErrorCode::StorageFailed, format!("No file to edit in: {cause}."));
    let file = tempfile::Builder::new().prefix("kickoff-prompt-").suffix(".md").tempfile().map_err(failed)?;
    let mut file = file.into_temp_path();
    fs::write(&file, &before.text).map_err(failed)?;
    // An editor adds a last line end by itself.
    let is_unchanged = |text: &str| text.trim_end() == before.text.replace("\r\n", "\n").trim_end();

    let saved = run_editor(&file).and_then(|()| input::prompt(&file)).and_then(|text| {
        if is_unchanged(&text) {
            return report(&before, "Nothing was changed.");
        }
        report(&kickoff.change_prompt(&PromptChange::text(text).expecting(before.updated_at_ms), &context)?, "Saved.")
    });
    saved.map_err(|mut error| {
        if !input::prompt(&file).is_ok_and(|text| text.trim().is_empty() || is_unchanged(&text)) {
            file.disable_cleanup(true);
            error.message += &format!(" Your text is in {}.", file.display());
            error.detail.insert("draft".into(), file.to_string_lossy().into());
        }
        error
    })
}

fn run_editor(file: &Path) -> Result<()> {
    let fallback = if cfg!(windows) { "notepad" } else { "vi" };
    let editor = variable("VISUAL").or_else(|| variable("EDITOR")).unwrap_or_else(|| fallback.into());
    let words = if editor.is_file() { None } else { editor.to_str().and_then(shlex::split) };
    let mut command = match words.as_deref() {
        Some([program, arguments @ ..]) => {
            let mut command = process::Command::new(program);
            command.args(arguments);
            command
        }
        _ => process::Command::new(&editor),
    };
    // stdout is for the answer.
    match command.arg(file).stdout(io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => {
            Err(Error::new(ErrorCode::Cancelled, format!("The editor ended with {status}. Nothing was saved.")))
        }
        Err(cause) => Err(Error::invalid(format!("Could not start {}: {cause}. Set EDITOR.", editor.display()))),
    }
}

#[derive(Serialize)]
struct Imported {
    path: String,
    #[serde(flatten)]
    import: PromptImport,
}

fn import(file: Option<PathBuf>, invocation: &Invocation) -> Result<Answer> {
    let file = file.map_or_else(|| own_prompt_file(invocation), Ok)?;
    let import = invocation.kickoff.import_prompt(&input::prompt(&file)?, &invocation.context())?;
    Answer::new(&Imported { path: file.to_string_lossy().into_owned(), import }, |Imported { path, import }| {
        let mut text = format!("Imported {}.", if path == "-" { "standard input" } else { path });
        if !import.imported.placeholders.is_empty() {
            text +=
                &format!("\nLeft as plain text, never filled in or run: {}", import.imported.placeholders.join(", "));
        }
        if import.imported.has_hidden_characters {
            text += "\nIt has invisible characters, which a model will read.";
        }
        text + masked(&import.prompt)
    })
}

fn own_prompt_file(invocation: &Invocation) -> Result<PathBuf> {
    let found = prompt::find_files(&PromptPlaces {
        home: env::home_dir(),
        claude_dir: variable("CLAUDE_CONFIG_DIR"),
        codex_dir: variable("CODEX_HOME"),
        project: Some(invocation.project.clone()),
    });
    match found.into_iter().next() {
        Some(file) if !file.in_project => Ok(file.path),
        Some(file) => Err(Error::invalid(format!(
            "Only the project has a kickoff prompt, and others may have written it. Read {}, then name it: \
             kickoff prompt import FILE",
            file.path.display()
        ))),
        None => Err(Error::invalid(
            "Found no kickoff command, skill or prompt, such as ~/.claude/commands/kickoff.md. \
             Name a file: kickoff prompt import FILE",
        )),
    }
}
