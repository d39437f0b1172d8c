use super::Warning;
use crate::wire::{apply, display_as_json_name, names, record};

/// What a project's `t3.json` asks for, and what Kickoff suggests for it.
#[apply(record!)]
pub struct ProjectFileReview {
    /// The commit that was read: the last fetched one of the default branch.
    pub sha: Option<String>,
    /// The parts that apply only once approved.
    pub items: Vec<ProjectFileItem>,
    /// The files that could not be read.
    #[serde(default)]
    pub warnings: Vec<Warning>,
}

/// Something from the repository that needs the user's approval.
#[apply(record!)]
pub struct ProjectFileItem {
    /// Names this exact content, so that a decision covers only what was read.
    pub id: String,
    /// What it is.
    pub kind: ProjectFileItemKind,
    /// The very text that will run or be sent: commands, patterns of files, the prompt, or `local`.
    pub content: String,
    /// The files that it comes from, such as `t3.json` or `pnpm-lock.yaml`.
    #[serde(default)]
    pub source: String,
    /// Whether Kickoff suggests it. An undecided suggestion runs nothing and blocks nothing.
    #[serde(default)]
    pub suggested: bool,
    /// What the user has said, if anything.
    pub decision: Option<Decision>,
}

/// The kinds of [`ProjectFileItem`].
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum ProjectFileItemKind {
    /// Commands that run in each new worktree.
    Setup,
    /// The project's kickoff prompt.
    KickoffPrompt,
    /// Threads working in the current checkout by default.
    LocalDefault,
    /// Commands that run before a worktree is removed.
    Teardown,
    /// Patterns of ignored files, which are copied from the user's checkout into each new worktree.
    Include,
}

/// The user's word on a [`ProjectFileItem`].
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum Decision {
    /// It applies.
    Approved,
    /// It does not apply, and is not asked about again.
    Refused,
}
display_as_json_name!(ProjectFileItemKind, Decision);
