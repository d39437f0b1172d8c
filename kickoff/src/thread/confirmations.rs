//! The choices that a failure offered, and those that the user has confirmed.

use serde::{Deserialize, Serialize};

use super::ThreadRecord;
use crate::{Error, ErrorCode, Result, project::Base};

/// The ways in which the user has agreed to weaken the promise. They add up from one offer to the next.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Confirmations {
    pub base: Option<Base>,
    pub current_checkout: bool,
    pub skip_setup: bool,
    pub approve: Option<String>,
    #[serde(skip)]
    pub token: Option<String>,
}

/// One choice of the latest failure, with all that its token confirms.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub token: String,
    #[serde(rename = "grants")]
    pub confirmed: Confirmations,
}

impl Confirmations {
    /// What a token confirms. It must be one of the thread's latest offer, or the one that led to its workspace.
    pub fn of(record: &ThreadRecord, token: Option<&str>) -> Result<Self> {
        let Some(token) = token else { return Ok(Self::default()) };
        match record.offers.iter().find(|offer| offer.token == token) {
            Some(offer) => Ok(Self { token: Some(token.to_owned()), ..offer.confirmed.clone() }),
            None if record.used_token.as_deref() == Some(token) => Ok(Self::default()),
            None => Err(Error::new(
                ErrorCode::InvalidConfirmation,
                "The token is not from this thread's latest offer, or the request has changed since that offer.",
            )),
        }
    }
}
