//! The attributes that let one declaration serve Rust, JSON, TypeScript, Swift and Kotlin.

pub(crate) use macro_rules_attribute::apply;

/// Any JSON value.
pub type Json = serde_json::Value;
/// A JSON object.
pub type JsonObject = serde_json::Map<String, Json>;

/// No message or stored file is larger than this.
pub(crate) const MAX_JSON_BYTES: u64 = 256 << 20;

/// serde_json reads 128 levels, and a stored file wraps a value in a few of its own.
pub(crate) const MAX_JSON_DEPTH: usize = 100;

/// The last date that JavaScript has. A new time is later than any that is stored, and must stay exact as a JSON number.
pub(crate) const MAX_TIME_MS: i64 = 8_640_000_000_000_000;

macro_rules_attribute::attribute_alias! {
    // A struct that Kickoff answers with. It may gain fields, and readers ignore those that they do not know.
    #[apply(record!)] = #[apply(crate::wire::fixed_record!)] #[non_exhaustive];

    // A record that callers build too, so that a new field would break them.
    #[apply(fixed_record!)] =
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
        #[cfg_attr(feature = "napi", derive(ts_rs::TS, schemars::JsonSchema))]
        #[serde(rename_all = "camelCase")];

    // A struct that callers fill in. A misspelt field must not select a default.
    #[apply(input!)] =
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
        #[cfg_attr(feature = "napi", derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields = nullable))]
        #[serde(rename_all = "camelCase", deny_unknown_fields)];

    // An enum with fields, tagged with `kind`.
    #[apply(tagged!)] =
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
        #[cfg_attr(feature = "napi", derive(ts_rs::TS, schemars::JsonSchema))]
        #[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
        #[non_exhaustive];

    // An enum without fields, which is a string in JSON. It may gain variants. The declaration chooses the casing.
    #[apply(names!)] = #[apply(crate::wire::fixed_names!)] #[non_exhaustive];

    // The same, for a set that is complete.
    #[apply(fixed_names!)] =
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
        #[cfg_attr(feature = "napi", derive(ts_rs::TS, schemars::JsonSchema))];
}

/// Displays enums without fields by their JSON names.
macro_rules! display_as_json_name {
    ($($name:ty),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, formatter)
            }
        }
    )+};
}
pub(crate) use display_as_json_name;
