//! Streamable HTTP, for a Rust host to mount.

use std::{
    convert::Infallible,
    fmt::Display,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode, Uri, header, request::Parts};
use http_body_util::{BodyExt, Full, combinators::BoxBody};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};

use super::{MAX_MESSAGE_BYTES, Server};
use crate::{Error, Kickoff, Result, text::quote, tools::Caller};

type Pending<T> = Pin<Box<dyn Future<Output = T> + Send>>;
type Answer = Response<BoxBody<Bytes, Infallible>>;

/// Where requests may come from.
#[derive(Debug, Clone, Default)]
pub struct HttpOptions {
    /// The pages that may call, such as `https://app.example.com`. A request with any other `Origin` is refused.
    /// One with none, as from an agent, is not a page's.
    pub origins: Vec<String>,
    /// The names in `Host` that the service answers to, besides those of loopback.
    pub hosts: Vec<String>,
}

/// A tower service that speaks MCP's streamable HTTP.
///
/// It keeps no sessions. Every request shows its own bearer token, so a revoked token stops working at once.
#[derive(Clone)]
pub struct HttpService {
    mcp: StreamableHttpService<Server, NeverSessionManager>,
    authenticate: Arc<dyn Fn(String) -> Pending<Option<Caller>> + Send + Sync>,
}

impl HttpService {
    /// `authenticate` turns a request's bearer token into its caller. With `None` the answer is 401.
    pub fn new<F: Future<Output = Option<Caller>> + Send + 'static>(
        kickoff: Kickoff,
        options: HttpOptions,
        authenticate: impl Fn(String) -> F + Send + Sync + 'static,
    ) -> Result<Self> {
        let origins = options.origins.iter().map(|origin| with_port(origin)).collect::<Result<Vec<_>>>()?;
        let mut config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_MESSAGE_BYTES)
            .with_allowed_origins(origins)
            .enforce_origin_validation();
        config.allowed_hosts.extend(options.hosts);
        let server = Server { kickoff, caller: None };
        Ok(Self {
            mcp: StreamableHttpService::new(move || Ok(server.clone()), Arc::default(), config),
            authenticate: Arc::new(move |token| Box::pin(authenticate(token))),
        })
    }
}

impl<B> tower_service::Service<Request<B>> for HttpService
where
    B: http_body::Body<Data: Send, Error: Display> + Send + 'static,
{
    type Response = Answer;
    type Error = Infallible;
    type Future = Pending<Result<Answer, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<B>) -> Self::Future {
        let (mcp, asked) = (self.mcp.clone(), bearer_token(request.headers()).map(&*self.authenticate));
        Box::pin(async move {
            let Some(asked) = asked else { return Ok(unauthorized()) };
            let Some(caller) = asked.await else { return Ok(unauthorized()) };
            request.extensions_mut().insert(caller);
            Ok(mcp.handle(request).await)
        })
    }
}

/// The caller that the request's token named.
pub(super) fn caller(extensions: &rmcp::model::Extensions) -> Option<Caller> {
    extensions.get::<Parts>()?.extensions.get().cloned()
}

fn bearer_token(headers: &HeaderMap) -> Option<String> {
    let mut values = headers.get_all(header::AUTHORIZATION).iter();
    let (scheme, token) = values.next()?.to_str().ok()?.trim().split_once(' ')?;
    (scheme.eq_ignore_ascii_case("bearer") && values.next().is_none()).then(|| token.trim_start().to_owned())
}

fn unauthorized() -> Answer {
    let mut response = Response::new(Full::from("Unauthorized: a valid bearer token is needed").boxed());
    *response.status_mut() = StatusCode::UNAUTHORIZED;
    response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    response
}

/// rmcp lets an origin without a port stand for every port, which would admit other servers on that host.
fn with_port(origin: &str) -> Result<String> {
    let uri = origin.parse::<Uri>().ok().filter(|uri| uri.path() == "/");
    match uri.as_ref().and_then(|uri| Some((uri.scheme_str()?, uri.host()?, uri.port_u16()))) {
        Some((scheme, host, Some(port))) => Ok(format!("{scheme}://{host}:{port}")),
        Some(("http", host, None)) => Ok(format!("http://{host}:80")),
        Some(("https", host, None)) => Ok(format!("https://{host}:443")),
        Some((scheme, host, None)) => Ok(format!("{scheme}://{host}")),
        None => Err(Error::invalid(format!("{} is not an origin such as https://app.example.com.", quote(origin)))),
    }
}
