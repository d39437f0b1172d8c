//! The ways to go on that an error offers.

use crate::wire::{apply, display_as_json_name, names, record};

/// A way to go on after a failure.
#[apply(record!)]
#[cfg_attr(feature = "napi", ts(optional_fields))]
pub struct Choice {
    /// What it does.
    pub kind: ChoiceKind,
    /// The words for its button.
    pub label: String,
    /// Present if the choice weakens the promise. Send the same request again with this token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirm: Option<String>,
    /// What the user gives up or agrees to by confirming.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consequence: Option<String>,
    /// The commit that the choice is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha: Option<String>,
    /// How old that commit is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub age_ms: Option<i64>,
    /// What `approveSetup` would allow to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commands: Option<Vec<String>>,
}

/// The kinds of [`Choice`].
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum ChoiceKind {
    /// Send the same request again.
    Retry,
    /// Call `inspectConnection`.
    InspectConnection,
    /// Start from the commit that was fetched last.
    UseLastKnown,
    /// Start from the checkout's own HEAD.
    UseLocalHead,
    /// Work in the project's own folder.
    UseCurrentCheckout,
    /// Start without running setup.
    SkipSetup,
    /// Allow the repository's commands, until they change.
    ApproveSetup,
    /// Start without the submodules that failed.
    SkipSubmodules,
}
display_as_json_name!(ChoiceKind);

impl From<ChoiceKind> for Choice {
    fn from(kind: ChoiceKind) -> Self {
        let (label, consequence) = match kind {
            ChoiceKind::Retry => ("Try again", None),
            ChoiceKind::InspectConnection => ("Inspect the connection", None),
            ChoiceKind::UseLastKnown => {
                ("Start from the last known commit", Some("The remote may have moved on since it was fetched."))
            }
            ChoiceKind::UseLocalHead => ("Start from the local HEAD", Some("No remote vouches for this commit.")),
            ChoiceKind::UseCurrentCheckout => {
                ("Use the current checkout", Some("The agent is not isolated: it works among your own files."))
            }
            ChoiceKind::SkipSetup => ("Start without setup", Some("The workspace may lack what the project needs.")),
            ChoiceKind::SkipSubmodules => {
                ("Start without those submodules", Some("Their folders stay empty, so the project may not build."))
            }
            ChoiceKind::ApproveSetup => {
                ("Approve setup", Some("Code from the repository will run on this machine with your permissions."))
            }
        };
        let (label, consequence) = (label.to_owned(), consequence.map(str::to_owned));
        Self { kind, label, consequence, confirm: None, sha: None, age_ms: None, commands: None }
    }
}
