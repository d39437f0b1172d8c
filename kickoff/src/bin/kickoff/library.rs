//! `kickoff library`.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use kickoff::{
    Kickoff, Result,
    library::{FilesImport, SavedPrompt, SavedPromptEdit},
};
use serde::Serialize;

use crate::{
    input,
    invocation::Invocation,
    output::{Answer, lines, one_line},
};

#[derive(Subcommand)]
pub enum Command {
    /// Show the saved prompts
    List,
    /// Print one prompt's content
    Show {
        /// Its id or title
        prompt: String,
    },
    /// Find prompts by title or content, best first
    Search {
        #[arg(allow_hyphen_values = true)]
        query: String,
        /// Show at most this many
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
    /// Save a prompt
    Add {
        title: String,
        /// The content, or - for standard input
        file: PathBuf,
    },
    /// Change a prompt's content or title
    Edit {
        /// Its id or title
        prompt: String,
        /// The new content, or - for standard input
        #[arg(required_unless_present = "title")]
        file: Option<PathBuf>,
        /// The new title
        #[arg(long)]
        title: Option<String>,
    },
    /// Delete a prompt
    Remove {
        /// Its id or title
        prompt: String,
    },
    /// Move a prompt to the end, or before another
    Move {
        /// Its id or title
        prompt: String,
        #[arg(long, value_name = "PROMPT")]
        before: Option<String>,
    },
    /// Import a folder of prompt files, one such file, or the T3 fork's JSON
    Import { path: PathBuf },
    /// Print the snapshot that `merge` reads
    Export {
        /// Print the T3 fork's shape
        #[arg(long)]
        t3: bool,
    },
    /// Merge another replica's snapshot
    Merge {
        /// The snapshot, or - for standard input
        file: PathBuf,
    },
}

#[derive(Serialize)]
struct Listing<T> {
    prompts: Vec<T>,
}

pub fn run(command: Command, invocation: &Invocation) -> Result<Answer> {
    if !matches!(command, Command::List | Command::Show { .. } | Command::Search { .. } | Command::Export { .. }) {
        invocation.require_user("Changing the saved prompts")?;
    }
    let kickoff = &invocation.kickoff;
    let id_of = |name: &str| kickoff.find_saved_prompt(name).map(|prompt| prompt.id);
    match command {
        Command::List => list(kickoff.saved_prompts()?),
        Command::Show { prompt } => Answer::new(&kickoff.find_saved_prompt(&prompt)?, |prompt| prompt.content.clone()),
        Command::Search { query, limit } => {
            Answer::new(&Listing { prompts: kickoff.search_saved_prompts(&query, limit)? }, |hits| {
                lines(&hits.prompts, "No saved prompt matches.", |hit| {
                    format!("{}  {}\n    {}", one_line(&hit.id), one_line(&hit.title), hit.preview)
                })
            })
        }
        Command::Add { title, file } => done("Added", &kickoff.add_saved_prompt(&title, &input::prompt(&file)?)?),
        Command::Edit { prompt, file, title } => {
            let content = file.as_deref().map(input::prompt).transpose()?;
            done(
                "Saved",
                &kickoff
                    .edit_saved_prompt(&id_of(&prompt)?, &SavedPromptEdit { title, content, ..Default::default() })?,
            )
        }
        Command::Remove { prompt } => done("Removed", &kickoff.remove_saved_prompt(&id_of(&prompt)?)?),
        Command::Move { prompt, before } => {
            kickoff.move_saved_prompt(&id_of(&prompt)?, before.as_deref().map(id_of).transpose()?.as_deref())?;
            list(kickoff.saved_prompts()?)
        }
        Command::Import { path } if path.is_dir() || FilesImport::takes(&path) => import_files(kickoff, &path),
        Command::Import { path } => import_fork(kickoff, &path),
        Command::Export { t3: false } => Answer::document(&kickoff.export_library()?),
        Command::Export { t3: true } => Answer::document(&kickoff.export_fork_library()?),
        Command::Merge { file } => {
            let theirs =
                input::json(&file, "a snapshot from `library export` (`library import` reads the fork's shape)")?;
            Answer::new(&Listing { prompts: kickoff.merge_library(theirs)? }, |merged| {
                format!("Merged. Saved prompts: {}.", merged.prompts.len())
            })
        }
    }
}

fn line(prompt: &SavedPrompt) -> String {
    format!("{}  {}", one_line(&prompt.id), one_line(&prompt.title))
}

fn list(prompts: Vec<SavedPrompt>) -> Result<Answer> {
    Answer::new(&Listing { prompts }, |listing| lines(&listing.prompts, "There are no saved prompts.", line))
}

fn done(verb: &str, prompt: &SavedPrompt) -> Result<Answer> {
    Answer::new(prompt, |prompt| format!("{verb} {}", line(prompt)))
}

fn import_files(kickoff: &Kickoff, path: &Path) -> Result<Answer> {
    Answer::new(&kickoff.import_prompt_files(path)?, |import| {
        let skipped = import.skipped.iter().map(|file| format!("\nSkipped {}: {}", file.path.display(), file.reason));
        let (added, updated) = (import.added.len(), import.updated.len());
        format!("Added {added}, updated {updated}, had {} already.{}", import.known, skipped.collect::<String>())
    })
}

fn import_fork(kickoff: &Kickoff, file: &Path) -> Result<Answer> {
    let theirs = input::json(file, "the T3 fork's library (`library merge` reads a snapshot)")?;
    Answer::new(&kickoff.import_fork_library(&theirs)?, |import| {
        if import.stale {
            return "Nothing was imported: its `updatedAt` is no later than that of a document already exchanged."
                .into();
        }
        let removed: String = import.removed.iter().map(|prompt| format!("\nRemoved {}", line(prompt))).collect();
        format!("Added {}, edited {}, removed {}.{removed}", import.added, import.edited, import.removed.len())
    })
}
