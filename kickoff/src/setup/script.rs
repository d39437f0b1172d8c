//! The steps of a setup or a teardown, and the folder that they belong to.

use std::{collections::BTreeMap, path::PathBuf};

use super::other_tools::Tool;
use crate::{settings::SetupStep, trust::Approvable};

#[derive(Debug, Clone, Default)]
pub(crate) struct Script {
    pub steps: Vec<SetupStep>,
    /// Where the steps run, from the root of the worktree.
    pub folder: PathBuf,
    /// The tool whose file has the steps, and whose variables they therefore get.
    pub tool: Option<Tool>,
    /// The variables that the source sets for them.
    pub variables: BTreeMap<String, String>,
    /// Absent for the user's own steps, which need none.
    pub approval: Option<Approvable>,
}

impl Script {
    /// What is shown for approval. A variable can change what a command does, so those come first.
    pub fn commands(&self) -> Vec<String> {
        let assignment =
            |(name, value): (_, &String)| format!("{name}={}", shlex::try_quote(value).unwrap_or_default());
        let variables = self.variables.iter().filter(|_| !self.steps.is_empty()).map(assignment);
        variables.chain(self.steps.iter().map(|step| step.command.clone())).collect()
    }

    /// Itself, less any steps that the user has not approved.
    pub fn allowed(&self) -> Self {
        let is_allowed = self.approval.as_ref().is_none_or(Approvable::is_approved);
        Self { steps: if is_allowed { self.steps.clone() } else { Vec::new() }, ..self.clone() }
    }
}
