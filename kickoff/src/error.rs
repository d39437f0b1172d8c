//! The one error type, as every interface reports it.

use std::{fmt, fmt::Display, io, path::Path};

use crate::{
    protocol::Choice,
    text::{redact, reveal, shorten},
    wire::{Json, JsonObject, apply, display_as_json_name, names, record},
};

/// The last guard against a message that repeats a huge input.
const MAX_MESSAGE_CHARS: usize = 4000;

/// The result of any Kickoff call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed, and what the user can do next.
#[apply(record!)]
#[cfg_attr(feature = "napi", ts(rename = "ErrorData"))]
pub struct Error {
    /// What a program branches on.
    pub code: ErrorCode,
    /// What a person reads.
    pub message: String,
    /// The thread that the call was about.
    pub thread_id: Option<String>,
    /// Flat facts, such as a `path` or git's own words under `git`.
    pub detail: JsonObject,
    /// The ways to go on.
    pub choices: Vec<Choice>,
    /// A uniffi record can hold only what Swift and Kotlin can.
    #[cfg(not(feature = "uniffi"))]
    #[serde(skip)]
    pub(crate) source: Source,
}

/// The error that led to an [`Error`]. It is not part of the JSON form, so it does not count for equality.
#[cfg(not(feature = "uniffi"))]
#[derive(Debug, Clone, Default)]
pub(crate) struct Source(Option<std::sync::Arc<dyn std::error::Error + Send + Sync>>);

#[cfg(not(feature = "uniffi"))]
impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    #[cfg(not(feature = "uniffi"))]
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.0.as_deref().map(|source| source as _)
    }
}

/// The kinds of failure that a caller treats differently.
#[apply(names!)]
pub enum ErrorCode {
    /// An argument is malformed, unknown or past a limit.
    InvalidInput,
    /// The setting cannot be stored in that scope.
    WrongScope,
    /// The state has changed since the caller read it, or does not allow the call now.
    Conflict,
    /// A stored file is damaged or newer than this Kickoff. It was left as it is.
    StoreUnreadable,
    /// A file could not be read or written, as on a full disk.
    StorageFailed,
    /// `t3.json` or `.worktreeinclude` is broken.
    InvalidProjectFile,
    /// git is missing or older than 2.34.
    GitUnavailable,
    /// The folder is not a usable git checkout.
    NotARepository,
    /// There is no commit to start from.
    NoCommits,
    /// The repository has no remote, or not the one that the settings name.
    NoRemote,
    /// There are several remotes and none is `origin`.
    AmbiguousRemote,
    /// The exchange with the remote failed.
    RemoteUnreachable,
    /// The remote refused the credentials, or its host key is not trusted.
    AuthenticationFailed,
    /// The remote names no default branch.
    DefaultBranchUnknown,
    /// No such branch, tag or commit.
    RefNotFound,
    /// The name could mean several commits.
    AmbiguousRef,
    /// The branch name is taken.
    BranchExists,
    /// The worktree or its submodules could not be checked out.
    CheckoutFailed,
    /// The repository asks to run something that the user has not decided on.
    SetupNotApproved,
    /// The `post-checkout` hook or a setup step failed.
    SetupFailed,
    /// git fell silent, or setup ran past its limit.
    TimedOut,
    /// The caller cancelled.
    Cancelled,
    /// The token is not one of the thread's latest offer.
    InvalidConfirmation,
    /// Removing the workspace could lose work or disturb someone.
    WorkspaceKept,
    /// The user has not allowed models to propose prompts.
    ModelEditingDisabled,
    /// The text has characters that a reviewer cannot see.
    HiddenCharacters,
    /// The proposal that was read is no longer the pending one.
    ProposalChanged,
    /// The decision is the user's, and an agent asked for it.
    UserOnly,
    /// A fault in Kickoff itself, or a code that only a newer Kickoff knows.
    #[serde(other)]
    Internal,
}
display_as_json_name!(ErrorCode);

impl Error {
    /// An error with no detail or choices. The message loses the credentials in URLs, and shows hidden characters.
    pub fn new(code: ErrorCode, message: impl Display) -> Self {
        Self {
            code,
            message: reveal(&shorten(&redact(&message.to_string()), MAX_MESSAGE_CHARS)).into_owned(),
            thread_id: None,
            detail: JsonObject::new(),
            choices: Vec::new(),
            #[cfg(not(feature = "uniffi"))]
            source: Source::default(),
        }
    }

    /// Keeps `cause` as the error's [source](std::error::Error::source). It is not redacted, so it must hold no URL.
    #[cfg(not(feature = "uniffi"))]
    pub(crate) fn caused_by(self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Source(Some(std::sync::Arc::new(cause))), ..self }
    }

    #[cfg(feature = "uniffi")]
    pub(crate) fn caused_by(self, _: impl std::error::Error + Send + Sync + 'static) -> Self {
        self
    }

    /// An [`ErrorCode::InvalidInput`].
    pub fn invalid(message: impl Display) -> Self {
        Self::new(ErrorCode::InvalidInput, message)
    }

    /// The same error in other words, which are taken as they are.
    pub fn with_message(self, message: String) -> Self {
        Self { message, ..self }
    }

    /// The same error, about this thread.
    pub fn with_thread(self, thread_id: impl Into<String>) -> Self {
        Self { thread_id: Some(thread_id.into()), ..self }
    }

    /// Adds a flat fact to `detail`.
    pub(crate) fn with(mut self, key: &str, value: impl Into<Json>) -> Self {
        let value = match value.into() {
            Json::String(text) => redact(&text).into(),
            other => other,
        };
        self.detail.insert(key.to_owned(), value);
        self
    }

    pub(crate) fn with_path(self, path: &Path) -> Self {
        self.with("path", path.to_string_lossy())
    }
}

/// Names the file that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let message = format!("Could not use {}: {cause}.", shorten(&path.to_string_lossy(), 500));
            Error::new(ErrorCode::StorageFailed, message).with_path(path).caused_by(cause)
        })
    }
}
