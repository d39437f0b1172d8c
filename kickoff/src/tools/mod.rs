//! The tools that a model calls, free of any transport.
//!
//! A host with an MCP server of its own lists [`definitions`] and passes calls to [`Kickoff::call_tool`].

mod prompt;
#[cfg(feature = "workspace")]
mod workspace;

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub use crate::prompt::Caller;
use crate::{
    Error, ErrorCode, Kickoff, Result,
    prompt::ModelHandle,
    text::{quote, shorten},
    wire::{Json, JsonObject, apply, record},
};

/// Every tool.
fn table() -> Vec<Tool> {
    [
        prompt::tools(),
        #[cfg(feature = "workspace")]
        workspace::tools(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A tool, in the shape of an item of MCP's `tools/list`.
#[apply(record!)]
pub struct ToolDefinition {
    /// What a call names.
    pub name: String,
    /// What a person is shown.
    pub title: String,
    /// What the model is told.
    pub description: String,
    /// The JSON Schema of its arguments.
    #[cfg_attr(feature = "napi", ts(type = r#"{ type: "object", [key: string]: JsonValue }"#))]
    pub input_schema: JsonObject,
    /// What kind of effect it has.
    pub annotations: ToolHints,
}

/// MCP's hints about a tool's effect.
#[apply(record!)]
pub struct ToolHints {
    /// It changes nothing.
    pub read_only_hint: bool,
    /// It may remove something.
    pub destructive_hint: bool,
    /// It reaches beyond this machine.
    pub open_world_hint: bool,
}

/// A call's outcome, in the shape of the result of MCP's `tools/call`.
#[apply(record!)]
pub struct ToolAnswer {
    /// The structured content as text, for clients that read only this.
    pub content: Vec<ToolText>,
    /// The result, or a failure's `code`, `message` and `detail`.
    #[cfg_attr(feature = "napi", ts(as = "JsonObject"))]
    pub structured_content: Json,
    /// Whether the call failed.
    pub is_error: bool,
}

/// A block of text in a [`ToolAnswer`].
#[apply(record!)]
pub struct ToolText {
    /// Always `text`.
    #[serde(rename = "type")]
    #[cfg_attr(feature = "napi", ts(type = r#""text""#))]
    pub content_type: String,
    /// The text.
    pub text: String,
}

impl From<Result<Json>> for ToolAnswer {
    fn from(outcome: Result<Json>) -> Self {
        let is_error = outcome.is_err();
        // Choices are left out: their tokens confirm, and that is for the user.
        let structured_content = outcome.unwrap_or_else(
            |Error { code, message, detail, .. }| serde_json::json!({"code": code, "message": message, "detail": detail}),
        );
        let text = ToolText { content_type: "text".to_owned(), text: structured_content.to_string() };
        Self { content: vec![text], structured_content, is_error }
    }
}

/// The tools that this build has.
pub fn definitions() -> Vec<ToolDefinition> {
    table().into_iter().map(Tool::into_definition).collect()
}

/// Whether this build has the tool. MCP answers a call of any other with the protocol error -32602.
pub fn exists(name: &str) -> bool {
    table().iter().any(|tool| tool.about.name == name)
}

impl Kickoff {
    /// Runs a tool for `caller`. It blocks. `null` stands for no arguments, and every failure is an answer.
    #[tracing::instrument(skip_all, fields(tool = name))]
    pub fn call_tool(&self, name: &str, arguments: Json, caller: &Caller) -> ToolAnswer {
        let tool = table().into_iter().find(|tool| tool.about.name == name);
        let tool = tool.ok_or_else(|| Error::invalid(format!("There is no tool {}.", quote(name))));
        tool.and_then(|tool| (tool.run)(self, caller, arguments)).into()
    }
}

/// The arguments of a tool that takes none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NoArguments {}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Reads,
    Records,
    Removes,
}

struct About {
    name: &'static str,
    title: &'static str,
    description: &'static str,
    effect: Effect,
}

type Run = Box<dyn Fn(&Kickoff, &Caller, Json) -> Result<Json>>;

struct Tool {
    about: About,
    schema: fn() -> JsonObject,
    run: Run,
}

impl Tool {
    /// A tool that gets a model's handle on the prompt, and nothing else.
    fn for_model<A: Arguments, R: Serialize + 'static>(about: About, run: fn(&ModelHandle, A) -> Result<R>) -> Self {
        Self::new(about, move |kickoff, caller, arguments| run(&kickoff.for_model(caller.clone()), arguments))
    }

    /// A tool that acts on the caller's own thread, whose id it gets.
    #[cfg(feature = "workspace")]
    fn for_thread<A: Arguments, R: Serialize + 'static>(about: About, run: fn(&Kickoff, &str, A) -> Result<R>) -> Self {
        Self::new(about, move |kickoff, caller, arguments| match &caller.thread_id {
            Some(thread_id) => run(kickoff, thread_id, arguments),
            None => Err(Error::invalid("This tool acts on the caller's own thread, and the host named none.")),
        })
    }

    fn new<A: Arguments, R: Serialize>(
        about: About,
        run: impl Fn(&Kickoff, &Caller, A) -> Result<R> + 'static,
    ) -> Self {
        let run = move |kickoff: &Kickoff, caller: &Caller, arguments: Json| {
            let arguments = match arguments {
                Json::Null => JsonObject::new(),
                Json::Object(arguments) => arguments,
                _ => return Err(Error::invalid("The arguments must be an object.")),
            };
            let arguments = A::deserialize(Json::Object(arguments)).map_err(|cause| {
                Error::invalid(format!("The arguments are not valid: {}.", shorten(&cause.to_string(), 300)))
            })?;
            serde_json::to_value(run(kickoff, caller, arguments)?)
                .map_err(|cause| Error::new(ErrorCode::Internal, cause))
        };
        Self { about, schema: schema::<A>, run: Box::new(run) }
    }

    fn into_definition(self) -> ToolDefinition {
        let About { name, title, description, effect } = self.about;
        ToolDefinition {
            name: name.to_owned(),
            title: title.to_owned(),
            description: description.to_owned(),
            input_schema: (self.schema)(),
            annotations: ToolHints {
                read_only_hint: effect == Effect::Reads,
                destructive_hint: effect == Effect::Removes,
                open_world_hint: false,
            },
        }
    }
}

/// A tool's arguments. They deny unknown fields, so that a `threadId` among them is refused rather than ignored.
trait Arguments: DeserializeOwned + JsonSchema + 'static {}
impl<A: DeserializeOwned + JsonSchema + 'static> Arguments for A {}

fn schema<A: JsonSchema>() -> JsonObject {
    let mut root = SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<A>();
    let mut schema = std::mem::take(root.ensure_object());
    schema.retain(|key, _| !matches!(key.as_str(), "$schema" | "title" | "description"));
    // Some providers refuse an object schema without it.
    schema.entry("properties").or_insert_with(|| JsonObject::new().into());
    schema
}
