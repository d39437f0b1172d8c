//! The [tools] as an MCP server, over stdio or streamable HTTP.

mod http;
mod stdio;

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use serde::{Serialize, de::DeserializeOwned};

pub use self::{
    http::{HttpOptions, HttpService},
    stdio::serve_stdio,
};
use crate::{
    Json, Kickoff, Result,
    text::quote,
    tools::{self, Caller},
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/mcp.md")]
struct Manual;

/// Room for a prompt of the greatest size in which every character is escaped.
const MAX_MESSAGE_BYTES: usize = 8 << 20;

#[derive(Clone)]
struct Server {
    kickoff: Kickoff,
    /// None over HTTP, where each request has a caller of its own.
    caller: Option<Caller>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("kickoff", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(translate(tools::definitions())?))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !tools::exists(&request.name) {
            return Err(ErrorData::invalid_params(format!("There is no tool {}.", quote(&request.name)), None));
        }
        let caller = self.caller.clone().or_else(|| http::caller(&context.extensions));
        let caller = caller.ok_or_else(|| internal("The request has no caller."))?;
        let (kickoff, arguments) = (self.kickoff.clone(), request.arguments.map_or(Json::Null, Json::Object));
        // A tool waits for locks and the disk, which must not hold up the runtime's other requests.
        let call = tokio::task::spawn_blocking(move || kickoff.call_tool(&request.name, arguments, &caller));
        Ok(translate::<CallToolResult>(call.await.map_err(internal)?)?.into())
    }
}

/// The core's types have MCP's JSON form.
fn translate<T: DeserializeOwned>(value: impl Serialize) -> Result<T, ErrorData> {
    serde_json::to_value(value).and_then(serde_json::from_value).map_err(internal)
}

fn internal(cause: impl ToString) -> ErrorData {
    ErrorData::internal_error(cause.to_string(), None)
}
