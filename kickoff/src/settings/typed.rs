//! Settings as a person types them, and the examples that help after a mistake.

use serde_json::json;

use super::{
    Scope, SettingChange,
    keys::{self, Key},
};
use crate::{Error, Json, Kickoff, Result};

impl Kickoff {
    /// The change that a person typed. `value` is JSON or plain text, and none unsets the key.
    ///
    /// `scope` is needed only if the key has several.
    pub fn parse_setting_change(&self, key: &str, value: Option<&str>, scope: Option<Scope>) -> Result<SettingChange> {
        let keys = keys::all(&self.host_keys);
        let key = keys::find(&keys, key)?;
        let scope = match (scope, key.scopes) {
            (Some(scope), _) | (None, &[scope]) => scope,
            (None, _) => {
                let message = format!("Name the scope in which to change `{}`: {}.", key.name, key.scope_names());
                return Err(Error::invalid(message).with("key", key.name).with("scopes", key.scope_names()));
            }
        };
        let value = value.map(|text| parse_value(key, text, scope)).transpose()?;
        Ok(SettingChange { value, ..SettingChange::unset(key.name, scope) })
    }
}

fn parse_value(key: &Key, text: &str, scope: Scope) -> Result<Json> {
    let plain = match key.name {
        "workspaceStrategy" => json!({ "kind": text }),
        "include" | "disposable" => json!([text]),
        _ => json!(text),
    };
    match serde_json::from_str::<Json>(text) {
        // A branch may be called 2024, and `true` is a command.
        Ok(value @ (Json::Number(_) | Json::Bool(_))) if key.validate(&value, scope).is_err() => Ok(plain),
        Ok(value) => Ok(value),
        // JSON with a typing mistake must not be stored as a command.
        Err(cause) if looks_like_json(text) => Err(Error::invalid(format!(
            "The value of `{}` starts as JSON, and is broken at line {}, column {}. For example: {}",
            key.name,
            cause.line(),
            cause.column(),
            example(key)
        ))
        .with("key", key.name)),
        Err(_) => Ok(plain),
    }
}

/// A shell command may start with `[ ` or `{ `, but not in these ways.
fn looks_like_json(text: &str) -> bool {
    let start = String::from_iter(text.chars().filter(|character| !character.is_whitespace()).take(2));
    start == "[{" || ["[\"", "{\""].iter().any(|opening| text.trim_start().starts_with(opening))
}

/// A valid value of `key`.
pub(super) fn example(key: &Key) -> Json {
    match key.name {
        "workspaceStrategy" => json!({"kind": "worktreeFromRef", "ref": "origin/develop"}),
        "workspaceRoot" => json!("~/worktrees"),
        "remote" => json!("origin"),
        "defaultBranch" => json!("main"),
        "setup" => json!([{"name": "Install", "command": "pnpm install"}]),
        "teardown" => json!([{"name": "Stop", "command": "docker compose down"}]),
        "include" => json!([".env", "config/*.local.json"]),
        "disposable" => json!(["build/", "*.log"]),
        "shell" => json!(["bash", "-c"]),
        "env" => json!({"NODE_ENV": "development"}),
        "kickoffPrompt" => json!("Read CONTRIBUTING.md first."),
        // A secret default stays out of messages.
        _ if key.secret => json!("…"),
        _ => key.default.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_answers_a_bad_value_with_an_example_that_it_accepts() {
        for key in keys::all(&[]) {
            let example = example(&key);
            assert!(!example.is_null() && key.validate(&example, "test").is_ok(), "{}", key.name);
            let message = key.validate(&json!([[-1.5]]), "test").unwrap_err().message;
            assert!(message.ends_with(&example.to_string()) && !message.contains("expected"), "{message}");
        }
    }

    #[test]
    fn a_value_is_json_or_else_text() {
        let kickoff = Kickoff::open("unused").unwrap();
        let parse = |key, text| kickoff.parse_setting_change(key, Some(text), Some(Scope::Project));
        for (key, text, value) in [
            ("branchPrefix", "me/", json!("me/")),
            ("branchPrefix", "\"me/\"", json!("me/")),
            ("defaultBranch", "2024", json!("2024")),
            ("spareCount", "2", json!(2)),
            ("setup", "[ -f .env ] || exit 1", json!("[ -f .env ] || exit 1")),
            ("setup", "[]", json!([])),
            ("workspaceStrategy", "currentCheckout", json!({"kind": "currentCheckout"})),
        ] {
            assert_eq!(parse(key, text).unwrap().value, Some(value), "{text}");
        }
        assert!(parse("setup", r#"[{"name": "a",}]"#).unwrap_err().message.contains("column 15"));
    }

    #[test]
    fn a_scope_is_needed_only_where_a_key_has_several() {
        let kickoff = Kickoff::open("unused").unwrap();
        assert_eq!(kickoff.parse_setting_change("setup", None, None).unwrap().scope, Scope::Project);
        let error = kickoff.parse_setting_change("branchPrefix", None, None).unwrap_err();
        assert_eq!(error.detail["scopes"], "account, project");
    }
}
