//! `kickoff list`.

use std::{env, path::Path};

use clap::Args;
use kickoff::{
    Result,
    protocol::WorkspaceState,
    workspace::{ListOptions, Listing, WorkspaceSummary},
};
use unicode_width::UnicodeWidthStr;

use crate::{
    invocation::Invocation,
    output::{Answer, one_line, printable},
    shell,
    time::age,
};

#[derive(Args)]
pub struct List {
    /// Show every repository, removed threads and spares, as --json always does
    #[arg(long)]
    all: bool,
    /// Add each thread's status to --json. People always get it
    #[arg(long)]
    status: bool,
    /// Measure each worktree
    #[arg(long)]
    size: bool,
}

pub fn run(List { all, status, size }: List, invocation: &Invocation) -> Result<Answer> {
    let scope = if all || invocation.json { Scope::All } else { Scope::Current };
    let options = ListOptions { sizes: size, status: status || !invocation.json, ..scope.options(invocation) };
    let listing = invocation.kickoff.list_with(&options, &invocation.context())?;
    Answer::new(&listing, |listing| describe(listing, scope, invocation))
}

pub fn of_this_repository(invocation: &Invocation) -> Result<Vec<WorkspaceSummary>> {
    Ok(invocation.kickoff.list_with(&Scope::Current.options(invocation), &invocation.context())?.workspaces)
}

/// What a person calls the thread, and can pass as a `THREAD`.
pub fn label(workspace: &WorkspaceSummary) -> &str {
    workspace.name.as_deref().unwrap_or(&workspace.thread_id)
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Current,
    All,
}

impl Scope {
    fn options(self, invocation: &Invocation) -> ListOptions {
        let repository = (self == Self::Current).then(|| invocation.project.clone());
        ListOptions { repository, ..ListOptions::default() }
    }
}

fn describe(listing: &Listing, scope: Scope, invocation: &Invocation) -> String {
    let (shown, removed): (Vec<_>, Vec<_>) =
        listing.workspaces.iter().partition(|it| scope == Scope::All || it.state != WorkspaceState::Removed);
    let mut lines = if shown.is_empty() { vec![no_thread(invocation).to_owned()] } else { table(&shown, scope) };
    if scope == Scope::All {
        let salvage = shown.iter().flat_map(|it| it.salvage.iter().map(|folder| (label(it), folder)));
        lines.extend(salvage.map(|(thread, folder)| format!("Saved files of {thread}: {}", short_path(folder))));
        lines.extend(listing.spares.iter().map(|path| format!("Spare: {}", short_path(path))));
    } else if let saved @ 1.. = shown.iter().chain(&removed).filter(|it| !it.salvage.is_empty()).count() {
        let threads = if saved == 1 { "1 thread".to_owned() } else { format!("{saved} threads") };
        lines.push(format!("Files were saved from {threads}. --all shows where."));
    }
    lines.extend(listing.problems.iter().map(|problem| problem.message.clone()));
    lines.join("\n")
}

fn no_thread(invocation: &Invocation) -> &'static str {
    match invocation.kickoff.list(false).is_ok_and(|listing| !listing.workspaces.is_empty()) {
        true => "There is no thread here. --all shows other repositories, and removed threads.",
        false => "There is no thread. To start one: kickoff run NAME -- COMMAND",
    }
}

/// A title, and the cell for each workspace.
type Column<'a> = (&'a str, &'a dyn Fn(&WorkspaceSummary) -> Option<String>);

/// A column with no values is left out.
fn table(workspaces: &[&WorkspaceSummary], scope: Scope) -> Vec<String> {
    let here = shell::current_folder();
    let marked =
        |it: &WorkspaceSummary| format!("{} {}", if here.starts_with(&it.path) { '*' } else { ' ' }, label(it));
    let columns: [Column; 7] = [
        ("  THREAD", &|it| Some(marked(it))),
        ("BRANCH", &|it| it.branch.clone().filter(|branch| branch != label(it))),
        ("STATUS", &|it| Some(status(it))),
        ("AGE", &|it| Some(age(it.age_ms))),
        ("SIZE", &|it| it.size_bytes.map(size)),
        ("PROJECT", &|it| (scope == Scope::All).then(|| short_path(&it.project))),
        ("PATH", &|it| Some(short_path(&it.path))),
    ];
    let mut rows = vec![String::new(); workspaces.len() + 1];
    for (title, value) in columns {
        let values = workspaces.iter().map(|it| printable(&one_line(&value(it).unwrap_or_default())));
        let cells: Vec<_> = [title.to_owned()].into_iter().chain(values).collect();
        if cells[1..].iter().any(|cell| !cell.is_empty()) {
            let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0) + 2;
            rows.iter_mut()
                .zip(cells)
                .for_each(|(row, cell)| *row += &format!("{cell}{}", " ".repeat(width - cell.width())));
        }
    }
    rows.iter().map(|row| row.trim_end().to_owned()).collect()
}

fn status(workspace: &WorkspaceSummary) -> String {
    let mut words = Vec::from_iter((workspace.state != WorkspaceState::Ready).then(|| workspace.state.to_string()));
    let Some(status) = &workspace.status else { return words.pop().unwrap_or("unknown".to_owned()) };
    words.extend(status.running.then(|| "running".to_owned()));
    words.extend(status.dirty.then(|| "dirty".to_owned()));
    // After a squash, the commits are still ahead.
    words.extend((status.ahead > 0 && !status.landed).then(|| format!("{} ahead", status.ahead)));
    words.extend(status.landed.then(|| "landed".to_owned()));
    words.extend((!workspace.isolated).then(|| "not isolated".to_owned()));
    if words.is_empty() { "no changes".to_owned() } else { words.join(", ") }
}

fn size(bytes: i64) -> String {
    match bytes as f64 / 1e6 {
        megabytes if megabytes >= 1000.0 => format!("{:.1} GB", megabytes / 1000.0),
        megabytes => format!("{megabytes:.1} MB"),
    }
}

/// With `~` for the home folder, where shells understand that.
fn short_path(path: &Path) -> String {
    let home = env::home_dir().filter(|home| cfg!(unix) && home.parent().is_some());
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) => Path::new("~").join(rest).display().to_string(),
        None => path.display().to_string(),
    }
}
