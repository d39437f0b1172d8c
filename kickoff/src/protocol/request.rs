use std::path::PathBuf;

use crate::{
    Result, from_json,
    settings::{Draft, Layers, Strategy},
    wire::{apply, input},
};

/// What a client sends to plan or start a thread.
#[apply(input!)]
#[cfg_attr(feature = "napi", ts(rename = "ThreadRequest"))]
pub struct Request {
    /// The project's folder, which may be a subfolder of a checkout.
    pub project: PathBuf,
    /// The idempotency key: one id names one workspace. Generated if absent.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub thread_id: Option<String>,
    /// This thread's exceptions to the settings.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub draft: Option<Draft>,
    /// Settings that the host or client stores itself.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub layers: Option<Layers>,
    /// The token of a choice that the user has confirmed.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub confirm: Option<String>,
}

/// Reads a request that came from a client. It may carry the `account` and `device` layers only.
pub fn read_request(json: &str) -> Result<Request> {
    let request: Request = from_json(json)?;
    request.layers.iter().try_for_each(Layers::validate_from_client)?;
    Ok(request)
}

impl Request {
    /// A thread in `project` that follows the settings.
    pub fn new(project: impl Into<PathBuf>) -> Self {
        Self { project: project.into(), thread_id: None, draft: None, layers: None, confirm: None }
    }

    /// Names the thread.
    pub fn thread(mut self, id: impl Into<String>) -> Self {
        self.thread_id = Some(id.into());
        self
    }

    /// Chooses where this one thread works.
    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.draft.get_or_insert_default().strategy = Some(strategy);
        self
    }

    /// Names the new branch.
    pub fn branch(mut self, name: impl Into<String>) -> Self {
        self.draft.get_or_insert_default().branch = Some(name.into());
        self
    }

    /// Passes settings that the caller stores itself.
    pub fn layers(mut self, layers: Layers) -> Self {
        self.layers = Some(layers);
        self
    }

    /// Confirms a choice that the last failure offered.
    pub fn confirm(mut self, token: impl Into<String>) -> Self {
        self.confirm = Some(token.into());
        self
    }
}
