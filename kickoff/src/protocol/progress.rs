use crate::wire::{apply, display_as_json_name, names, record};

/// News from a preparation that is under way.
#[apply(record!)]
pub struct Progress {
    /// The stage that it is about.
    pub stage: Stage,
    /// How the stage stands.
    pub status: StageStatus,
    /// From 0 to 100, where known.
    pub percent: Option<u32>,
    /// One line of setup's output.
    pub line: Option<String>,
}

/// The stages of a preparation, in order.
#[apply(names!)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// Asking the remote.
    Fetch,
    /// Writing the files.
    Checkout,
    /// Checking out submodules.
    Submodules,
    /// Running the project's setup.
    SetupScript,
}

/// How a [`Stage`] stands.
#[apply(names!)]
#[serde(rename_all = "camelCase")]
pub enum StageStatus {
    /// Under way.
    Running,
    /// Finished.
    Done,
    /// Not needed.
    Skipped,
    /// Failed or cancelled.
    Failed,
}
display_as_json_name!(Stage, StageStatus);
