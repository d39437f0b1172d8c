//! The tools for the kickoff prompt.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{About, Effect, NoArguments, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Propose {
    /// The whole new prompt, not a diff.
    text: String,
    /// What you changed and why, in a few sentences. The user reads this beside the diff.
    rationale: String,
}

const GET: About = About {
    name: "t3x_kickoff_prompt_get",
    title: "Read the kickoff prompt",
    description: "Reads the user's kickoff prompt: the text that they put before the first message of a new project. \
        Read it before you propose a new one.",
    effect: Effect::Reads,
};

const PROPOSE: About = About {
    name: "t3x_kickoff_prompt_propose",
    title: "Propose a kickoff prompt",
    description: "Suggests a better kickoff prompt. Nothing changes until the user reviews the diff and accepts it, \
        and no tool can accept for them. The prompt serves all their projects, so keep this project's details out. \
        A new proposal replaces a pending one. It works only if the user has switched model editing on.",
    effect: Effect::Records,
};

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::for_model(GET, |model, NoArguments {}| model.read()),
        Tool::for_model(PROPOSE, |model, Propose { text, rationale }| {
            let message = "The proposal waits for the user. Nothing changes until they accept it. \
                           Tell them that there is one to review.";
            Ok(json!({"status": "pending", "proposalId": model.propose(&text, &rationale)?.id, "message": message}))
        }),
    ]
}
