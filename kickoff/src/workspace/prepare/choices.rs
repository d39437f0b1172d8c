//! Failing closed: undoing an attempt, offering ways on, and redeeming the one that the user confirms.

use serde::{Deserialize, Serialize};

use super::{Job, checkout::tear_down, recipe::Question};
use crate::{
    Error, ErrorCode, Result,
    protocol::{Choice, ChoiceKind, Strategy, Workspace},
    stamp,
    workspace::{
        approval::Decision,
        record::{Phase, Record},
        site::Site,
        source::{Base, Source},
    },
};

/// The ways in which the user has agreed to weaken the promise. They add up from one offer to the next.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::workspace) struct Grants {
    pub base: Option<Base>,
    pub current_checkout: bool,
    pub skip_setup: bool,
    pub approve: Option<String>,
    #[serde(skip)]
    pub token: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::workspace) struct Offer {
    token: String,
    grants: Grants,
}

impl Grants {
    pub(super) fn redeem(record: &Record, token: Option<&str>, same_request: bool) -> Result<Self> {
        let Some(token) = token else { return Ok(Self::default()) };
        match record.offers.iter().find(|offer| offer.token == token && same_request) {
            Some(offer) => Ok(Self { token: Some(token.to_owned()), ..offer.grants.clone() }),
            None if record.redeemed.as_deref() == Some(token) => Ok(Self::default()),
            None => Err(Error::new(
                ErrorCode::InvalidConfirmation,
                "The token is not from this thread's latest offer, or the request has changed since that offer.",
            )),
        }
    }
}

/// What the choices after a failure depend on.
pub(in crate::workspace) struct Situation<'a> {
    pub site: &'a Site<'a>,
    pub strategy: &'a Strategy,
    pub question: Option<&'a Question>,
    /// The thread has a worktree, so it is too late to choose another commit or place.
    pub has_tree: bool,
}

impl Situation<'_> {
    pub fn kinds(&self, error: &Error) -> Vec<ChoiceKind> {
        self.choices(error, &Grants::default()).into_iter().map(|(choice, _)| choice.kind).collect()
    }

    /// Each choice, with what confirming it would grant.
    fn choices(&self, error: &Error, so_far: &Grants) -> Vec<(Choice, Grants)> {
        use ChoiceKind::*;
        use ErrorCode::*;
        let in_step = error.detail.contains_key("step");
        let in_fetch = error.detail.get("stage").is_some_and(|stage| stage == "fetch");
        let kinds: &[ChoiceKind] = match error.code {
            TimedOut if in_step => &[Retry, SkipSetup],
            TimedOut if !in_fetch => &[Retry, UseCurrentCheckout],
            RemoteUnreachable | AuthenticationFailed | TimedOut => {
                &[Retry, InspectConnection, UseLastKnown, UseCurrentCheckout]
            }
            DefaultBranchUnknown => &[Retry, InspectConnection, UseLastKnown, UseLocalHead, UseCurrentCheckout],
            NoRemote | AmbiguousRemote => &[UseLocalHead, UseCurrentCheckout],
            NoCommits | NotARepository | GitUnavailable => &[UseCurrentCheckout],
            // The thread's own branch has the broken `t3.json`, and its worktree is the place to mend it.
            InvalidProjectFile if self.has_tree && error.detail.contains_key("sha") => &[Retry, SkipSetup],
            CheckoutFailed | InvalidProjectFile => &[Retry, UseCurrentCheckout],
            SetupNotApproved => &[ApproveSetup, SkipSetup],
            SetupFailed => &[Retry, SkipSetup],
            Cancelled | StorageFailed => &[Retry],
            _ => &[],
        };
        kinds.iter().filter_map(|&kind| self.choice(kind, Grants { approve: None, ..so_far.clone() })).collect()
    }

    fn choice(&self, kind: ChoiceKind, mut grants: Grants) -> Option<(Choice, Grants)> {
        let mut choice = Choice::from(kind);
        let may_move = !self.has_tree && self.strategy.is_isolated();
        match kind {
            ChoiceKind::Retry | ChoiceKind::InspectConnection => {}
            ChoiceKind::UseLastKnown | ChoiceKind::UseLocalHead if may_move => {
                let repo = self.site.repo().ok()?;
                let base = match (kind, self.site.source(self.strategy)) {
                    (ChoiceKind::UseLocalHead, _) => Base::local(repo.head()?, "HEAD"),
                    (_, Ok(source @ Source::Remote { .. })) => self.site.last_known(&source).ok()??,
                    _ => return None,
                };
                choice.sha = Some(base.sha.to_string());
                choice.age_ms = repo.committed_at_ms(&base.sha).map(|then| stamp::now_ms().saturating_sub(then).max(0));
                grants.base = Some(base);
            }
            ChoiceKind::UseCurrentCheckout if may_move => grants.current_checkout = true,
            ChoiceKind::SkipSetup => grants.skip_setup = true,
            ChoiceKind::ApproveSetup => {
                let question = self.question?;
                (choice.sha, choice.commands) = (Some(question.sha.to_string()), Some(question.commands.clone()));
                grants.approve = Some(question.id.clone());
            }
            _ => return None,
        }
        Some((choice, grants))
    }
}

impl Job<'_> {
    /// Runs the attempt. If it fails, removes what is half made and replaces the thread's offer.
    pub(super) fn conclude(&self, attempt: impl FnOnce(&Self) -> Result<Workspace>) -> Result<Workspace> {
        if let Some(id) = &self.grants.approve {
            self.site.decide(std::slice::from_ref(id), Decision::Approved)?;
        }
        attempt(self).map_err(|mut error| {
            let Ok(record) = self.thread.store.read() else { return error };
            let has_tree = record.has_workspace();
            let half_made = record.tree.filter(|tree| matches!(tree.phase, Phase::Building | Phase::Rebuilding));
            // If this fails, the record stays as it is for the next call or gc.
            let undone = half_made.and_then(|tree| tear_down(self.site, tree).ok());

            let situation =
                Situation { site: self.site, strategy: &self.intent.strategy, question: self.question.get(), has_tree };
            let mut offers = Vec::new();
            for (mut choice, grants) in situation.choices(&error, &self.grants) {
                if choice.consequence.is_some() {
                    let token = choice.confirm.insert(stamp::random_hex(16)).clone();
                    offers.push(Offer { token, grants });
                }
                error.choices.push(choice);
            }
            let saved = self.record(|record| {
                record.offers = offers;
                record.tree = undone.unwrap_or(record.tree.take());
            });
            if saved.is_err() {
                error.choices.retain(|choice| choice.confirm.is_none());
            }
            error
        })
    }
}
