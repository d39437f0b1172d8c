//! Naming the steps of a preparation, and telling which parts of them may run ahead of Send.

use serde::{Deserialize, Serialize};

use super::{Script, line::InstallLine};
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

/// One step of a script.
pub(crate) struct Step<'a> {
    pub key: StepKey,
    pub written: &'a SetupStep,
    /// Present if its line starts with a plain install.
    pub line: Option<InstallLine<'a>>,
    /// The part that runs in a spare: all of it, the install, or nothing.
    pub ahead: Option<AheadPart<'a>>,
}

#[derive(Debug, Clone)]
pub(crate) struct AheadPart<'a> {
    /// The step's own key, if this is all of it.
    pub key: StepKey,
    pub written: &'a SetupStep,
    pub command: String,
}

impl<'a> Step<'a> {
    pub fn all(script: &'a Script) -> Vec<Self> {
        let mut steps = Vec::<Self>::new();
        for written in &script.steps {
            let repeat = steps.iter().filter(|earlier| earlier.written.command == written.command).count().to_string();
            let inputs = written.warm_inputs.iter().flatten();
            let key = StepKey(stamp::digest([&written.command, &repeat].into_iter().chain(inputs)));
            let line = InstallLine::split(&written.command);
            let is_marked_warm =
                (written.warm == Some(true) || written.warm_inputs.is_some()) && written.is_async != Some(true);
            let none_waits = steps.iter().all(Self::runs_whole_ahead);
            let ahead = match &line {
                _ if written.warm == Some(false) => None,
                _ if is_marked_warm => Some((key.clone(), written.command.clone())),
                Some(InstallLine { install, rest: None }) if none_waits => Some((key.clone(), install.clone())),
                Some(InstallLine { install, .. }) if none_waits => {
                    Some((StepKey(stamp::digest(["install", install])), install.clone()))
                }
                _ => None,
            };
            let ahead = ahead.map(|(key, command)| AheadPart { key, written, command });
            steps.push(Self { key, written, line, ahead });
        }
        steps
    }

    /// The parts of a script that run in a spare, in order.
    pub fn ahead_parts(script: &'a Script) -> Vec<AheadPart<'a>> {
        Self::all(script).into_iter().filter_map(|step| step.ahead).collect()
    }

    fn runs_whole_ahead(&self) -> bool {
        self.ahead.as_ref().is_some_and(|ahead| ahead.key == self.key)
    }

    /// What is left to run at send, when `done` has run: the command to wait for, and then the one only to start.
    pub fn remaining(&self, done: &[StepKey]) -> (Option<&str>, Option<&str>) {
        let is_installed = self.ahead.as_ref().is_some_and(|ahead| done.contains(&ahead.key));
        match (&self.line, self.written.is_async == Some(true)) {
            _ if done.contains(&self.key) => (None, None),
            (Some(line), true) => (Some(line.install.as_str()).filter(|_| !is_installed), line.rest),
            (None, true) => (None, Some(&self.written.command)),
            (Some(line), false) if is_installed => (line.rest, None),
            (_, false) => (Some(&self.written.command), None),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_install_runs_ahead_only_if_no_earlier_step_waits_for_send() {
        for (steps, expected) in [
            (json!([{"command": "npm ci"}, {"command": "uv sync && a"}, {"command": "yarn"}]), "npm ci|uv sync"),
            (json!([{"command": "a"}, {"command": "npm ci"}, {"command": "b", "warm": true}]), "b"),
            (json!([{"command": "npm ci && a", "warmInputs": []}, {"command": "yarn"}]), "npm ci && a|yarn"),
            (json!([{"command": "npm ci", "warm": false, "warmInputs": []}, {"command": "yarn"}]), ""),
            (json!([{"command": "npm ci && serve", "warm": true, "async": true}]), "npm ci"),
        ] {
            let mut steps = steps;
            steps.as_array_mut().unwrap().iter_mut().for_each(|step| step["name"] = "step".into());
            let script = Script { steps: serde_json::from_value(steps).unwrap(), ..Script::default() };
            let ahead: Vec<_> = Step::ahead_parts(&script).into_iter().map(|part| part.command).collect();
            assert_eq!(ahead.join("|"), expected);
        }
    }
}
