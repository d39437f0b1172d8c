//! The keys, with their scopes, defaults and valid values.

use std::{collections::BTreeMap, path::Path};

use serde::de::DeserializeOwned;
use serde_json::json;

use super::{
    Scope::{self, Account, Device, Environment, Project},
    Strategy, validate_branch,
};
use crate::{
    Error, ErrorCode, Result,
    text::quote,
    wire::{Json, MAX_JSON_DEPTH, apply, input, names},
};

/// No value is larger than this as JSON, which leaves room for a 1 MiB prompt with escapes.
const MAX_VALUE_BYTES: usize = 4 << 20;
const MINUTE_MS: u64 = 60_000;
const DAY_MS: u64 = 24 * 60 * MINUTE_MS;

/// A key that a host adds, such as a theme.
#[apply(input!)]
pub struct KeyDefinition {
    /// Its name.
    pub key: String,
    /// Where it may be stored.
    pub scopes: Vec<Scope>,
    /// Its value until one is set. Unless this is `null`, every value must have the same JSON type.
    #[serde(rename = "default")]
    pub default_value: Json,
    /// Leave its values out of the exported view.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub secret: Option<bool>,
}

/// One command of `setup` or `teardown`.
#[apply(input!)]
pub struct SetupStep {
    /// What progress and errors call it.
    pub name: String,
    /// What the shell runs.
    pub command: String,
    /// `true` is your word that the whole step may run before Send, again, and for a thread that never comes. `false`
    /// keeps even a plain install for Send.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub warm: Option<bool>,
    /// Gitignore-style patterns of files that are inputs whether or not the step reads them. They imply `warm`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warm_inputs: Option<Vec<String>>,
    /// Start the step and do not wait for it, apart from an install at its head.
    #[serde(default, rename = "async", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub is_async: Option<bool>,
}

impl SetupStep {
    /// A step with no options.
    pub fn new(name: impl Into<String>, command: impl Into<String>) -> Self {
        Self { name: name.into(), command: command.into(), warm: None, warm_inputs: None, is_async: None }
    }

    /// Reads a list of steps, or one command, whose step is then called `name`.
    pub(crate) fn list(name: &str, value: &Json) -> Result<Vec<Self>> {
        value.as_str().map_or_else(|| parse(value), |command| Ok(vec![Self::new(name, command)]))
    }
}

/// The default of `shell`. Where that program is missing, steps run under a shell that every machine has.
pub(crate) const PREFERRED_SHELL: &[&str] =
    if cfg!(windows) { &["pwsh", "-NoProfile", "-NonInteractive", "-Command"] } else { &["bash", "-c"] };

/// Which submodules a new worktree gets.
#[apply(names!)]
#[serde(rename_all = "kebab-case")]
pub enum Submodules {
    /// All, and theirs.
    Recursive,
    /// Those of the repository itself.
    TopLevel,
    /// None.
    None,
}

type Check = fn(&Json) -> Result<()>;

/// A key of Kickoff's or the host's.
pub(super) struct Key<'a> {
    pub name: &'a str,
    pub scopes: &'a [Scope],
    pub default: Json,
    pub secret: bool,
    check: Option<Check>,
}

/// Kickoff's keys, then the host's.
pub(super) fn all(host_keys: &[KeyDefinition]) -> Vec<Key<'_>> {
    let key = |name, scopes, default, check: Check| Key { name, scopes, default, secret: false, check: Some(check) };
    let local: &[Scope] = &[Environment, Project];
    let mut keys = vec![
        key("workspaceStrategy", &[Account, Environment, Project][..], json!({"kind": "freshWorktree"}), strategy),
        key("branchPrefix", &[Account, Project], json!("t3code/"), |value| {
            validate_branch(&(parse::<String>(value)? + "1a2b3c4d"))
        }),
        key("autoArmKickoff", &[Account, Device], json!(false), is::<bool>),
        key("workspaceRoot", local, Json::Null, folder),
        key("remote", &[Project], Json::Null, |value| {
            validate_branch(&parse::<String>(value)?).map_err(|_| Error::invalid("Give the name of a remote."))
        }),
        key("defaultBranch", &[Project], Json::Null, |value| validate_branch(&parse::<String>(value)?)),
        key("setup", &[Project], Json::Null, steps),
        key("teardown", &[Project], Json::Null, steps),
        key("include", &[Project], Json::Null, is::<Vec<String>>),
        key("submodules", &[Project], json!("recursive"), is::<Submodules>),
        key("kickoffPrompt", &[Project], Json::Null, |value| {
            let text = parse::<String>(value)?;
            require(!text.trim().is_empty() && text.len() <= 1 << 20, "Give a text of at most 1 MiB.")
        }),
        key("gitBinary", &[Environment], json!("git"), |value| word(&parse::<String>(value)?)),
        key("shell", local, json!(PREFERRED_SHELL), |value| {
            word(parse::<Vec<String>>(value)?.first().map_or("", String::as_str))
        }),
        Key { secret: true, ..key("env", local, json!({}), variables) },
        key("networkSilenceMs", local, json!(MINUTE_MS / 2), duration),
        key("checkoutSilenceMs", local, json!(5 * MINUTE_MS), duration),
        key("setupTimeoutMs", local, json!(60 * MINUTE_MS), duration),
        key("spareCount", local, json!(1), |value| require(parse::<u32>(value)? <= 8, "Give a number from 0 to 8.")),
        key("spareMaxAgeMs", local, json!(7 * DAY_MS), duration),
        key("fetchAhead", local, json!(true), is::<bool>),
        key("draftIdleMs", local, json!(600_000), duration),
        key("retentionMs", local, json!(14 * DAY_MS), is::<u64>),
        key("disposable", local, json!(["node_modules", "__pycache__/", ".DS_Store"]), is::<Vec<String>>),
    ];
    keys.extend(host_keys.iter().map(|host| Key {
        name: &host.key,
        scopes: &host.scopes,
        default: host.default_value.clone(),
        secret: host.secret.unwrap_or(false),
        check: None,
    }));
    keys
}

pub(super) fn find<'k, 'a>(keys: &'k [Key<'a>], name: &str) -> Result<&'k Key<'a>> {
    keys.iter()
        .find(|key| key.name == name)
        .ok_or_else(|| Error::invalid(format!("There is no setting {}.", quote(name))))
}

pub(crate) fn validate_host_keys(host_keys: &[KeyDefinition]) -> Result<()> {
    let mut names = std::collections::BTreeSet::new();
    for Key { name, scopes, .. } in all(host_keys) {
        if name.is_empty() || scopes.is_empty() || !names.insert(name) {
            return Err(Error::invalid(format!("The key {name:?} needs a name of its own and at least one scope.")));
        }
    }
    Ok(())
}

impl Key<'_> {
    pub fn scope_names(&self) -> String {
        self.scopes.iter().map(Scope::to_string).collect::<Vec<_>>().join(", ")
    }

    pub fn validate_scope(&self, scope: Scope) -> Result<()> {
        if self.scopes.contains(&scope) {
            return Ok(());
        }
        let scopes = self.scope_names();
        let message = format!("`{}` cannot be set in the {scope} scope. Its scopes are: {scopes}.", self.name);
        Err(Error::new(ErrorCode::WrongScope, message).with("key", self.name).with("scopes", scopes))
    }

    pub fn validate(&self, value: &Json, source: impl std::fmt::Display) -> Result<()> {
        let same_type =
            self.default.is_null() || std::mem::discriminant(value) == std::mem::discriminant(&self.default);
        validate_size(value)
            .and_then(|()| match self.check {
                Some(check) => check(value),
                None => require(same_type, "It must have the JSON type of its default."),
            })
            .map_err(|cause| {
                let (name, example) = (self.name, super::typed::example(self));
                let help = if example.is_null() { String::new() } else { format!(" For example: {example}") };
                Error::invalid(format!("The {source} value of `{name}` is not valid. {cause}{help}")).with("key", name)
            })
    }
}

/// Refuses a value that could be stored but not read back.
pub(super) fn validate_size(value: &Json) -> Result<()> {
    fn is_shallow(value: &Json, levels: usize) -> bool {
        let mut inner = value
            .as_array()
            .into_iter()
            .flatten()
            .chain(value.as_object().into_iter().flat_map(|fields| fields.values()));
        inner.all(|inner| levels > 0 && is_shallow(inner, levels - 1))
    }
    require(is_shallow(value, MAX_JSON_DEPTH), "It is nested more than 100 deep.")?;
    require(value.to_string().len() <= MAX_VALUE_BYTES, "It is larger than 4 MiB.")
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(otherwise)) }
}

fn parse<T: DeserializeOwned>(value: &Json) -> Result<T> {
    T::deserialize(value).map_err(|cause| {
        // serde speaks of Rust's types. Only the names that it puts in backticks help a person.
        let words = cause.to_string();
        let mut names = words.split('`').skip(1).step_by(2).map(quote);
        let (name, known) = (names.next().unwrap_or_default(), Vec::from_iter(names).join(", "));
        Error::invalid(match words.split(" `").next() {
            Some("unknown field") => format!("It cannot have the field {name}."),
            Some("missing field") => format!("It lacks the field {name}."),
            Some("unknown variant") => format!("{name} is not one of {known}."),
            _ => "It has the wrong form.".to_owned(),
        })
    })
}

fn is<T: DeserializeOwned>(value: &Json) -> Result<()> {
    parse::<T>(value).map(drop)
}

fn word(text: &str) -> Result<()> {
    require(!text.trim().is_empty() && !text.contains('\0'), "A name or command is empty or has a NUL in it.")
}

fn duration(value: &Json) -> Result<()> {
    require((1..=3650 * DAY_MS).contains(&parse(value)?), "Give a positive number of milliseconds, under ten years.")
}

fn strategy(value: &Json) -> Result<()> {
    match parse(value)? {
        one @ (Strategy::ExistingWorktree { .. } | Strategy::ExistingBranch { .. }) => {
            Err(Error::invalid(format!("`{}` can be chosen for one thread, and not as a setting.", one.kind())))
        }
        other => other.validate(),
    }
}

fn folder(value: &Json) -> Result<()> {
    let text = parse::<String>(value)?;
    // A phone checks the paths of an environment that may run Windows.
    let anchored = Path::new(&text).starts_with("~") || text.starts_with(['/', '\\']) || text.get(1..2) == Some(":");
    require(anchored && !text.contains('\0'), "Give an absolute path, or one that starts with `~/`.")
}

fn steps(value: &Json) -> Result<()> {
    let steps = SetupStep::list("step", value)?;
    require(steps.len() <= 100, "There may be 100 steps at most.")?;
    steps.iter().try_for_each(|step| word(&step.name).and(word(&step.command)))
}

fn variables(value: &Json) -> Result<()> {
    // serde's own message would quote the value, which may be a secret.
    let variables = parse::<BTreeMap<String, Option<String>>>(value)
        .map_err(|_| Error::invalid("Give an object of strings and nulls."))?;
    let sound = variables.iter().all(|(name, text)| {
        !name.is_empty() && !name.contains(['=', '\0']) && !text.as_ref().is_some_and(|text| text.contains('\0'))
    });
    require(sound, "A name is empty or has `=` in it, or there is a NUL.")
}
