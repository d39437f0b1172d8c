//! Naming the steps of a preparation, so that a retry knows which are done.

use serde::{Deserialize, Serialize};

use crate::{settings::SetupStep, stamp};

/// Names a step by what it runs, so that correcting one step does not repeat the others.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct StepKey(String);

impl StepKey {
    /// The `post-checkout` hook.
    pub fn hook() -> Self {
        Self("hook".to_owned())
    }

    /// Submodules and copied files.
    pub fn files() -> Self {
        Self("files".to_owned())
    }
}

pub(crate) fn with_keys(steps: &[SetupStep]) -> impl Iterator<Item = (StepKey, &SetupStep)> {
    steps.iter().enumerate().map(|(index, step)| {
        let repeat = steps[..index].iter().filter(|earlier| earlier.command == step.command).count().to_string();
        (StepKey(stamp::digest([&step.command, &repeat].into_iter().chain(step.warm_inputs.iter().flatten()))), step)
    })
}
