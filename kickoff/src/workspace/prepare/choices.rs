//! Failing closed: undoing what is half made, and offering ways to go on.

use super::Preparation;
use crate::{
    Error, ErrorCode, Result,
    project::{Base, BaseSource, ProjectContext, last_known_base, resolve_source},
    protocol::{Choice, ChoiceKind, Decision, Strategy, Workspace},
    setup::ApprovalRequest,
    stamp,
    thread::{Confirmations, Offer, SkippedSubmodules, discard_half_written},
    trust::Approvals,
};

/// What the choices after a failure depend on.
pub(crate) struct Situation<'a> {
    pub project: &'a ProjectContext<'a>,
    pub strategy: &'a Strategy,
    pub approval_request: Option<&'a ApprovalRequest>,
    /// The thread has had a workspace, so it is too late to choose another commit.
    pub was_handed_out: bool,
}

impl Situation<'_> {
    pub fn kinds(&self, error: &Error) -> Vec<ChoiceKind> {
        self.choices(error, &Confirmations::default()).into_iter().map(|(choice, _)| choice.kind).collect()
    }

    /// Each choice, with what confirming it would grant.
    fn choices(&self, error: &Error, so_far: &Confirmations) -> Vec<(Choice, Confirmations)> {
        use ChoiceKind::*;
        use ErrorCode::*;
        let in_step = error.detail.contains_key("step");
        let in_stage = |name: &str| error.detail.get("stage").is_some_and(|stage| stage == name);
        let kinds: &[ChoiceKind] = match error.code {
            TimedOut if in_step => &[Retry, SkipSetup],
            CheckoutFailed | TimedOut if in_stage("submodules") => &[Retry, SkipSubmodules, UseCurrentCheckout],
            TimedOut if !in_stage("fetch") => &[Retry, UseCurrentCheckout],
            RemoteUnreachable | AuthenticationFailed | TimedOut => {
                &[Retry, InspectConnection, UseLastKnown, UseCurrentCheckout]
            }
            DefaultBranchUnknown => &[Retry, InspectConnection, UseLastKnown, UseLocalHead, UseCurrentCheckout],
            NoRemote | AmbiguousRemote => &[UseLocalHead, UseCurrentCheckout],
            NoCommits | NotARepository | GitUnavailable => &[UseCurrentCheckout],
            RefNotFound if self.was_handed_out => &[UseCurrentCheckout],
            // A commit's `t3.json`, and not the checkout's `.worktreeinclude`.
            InvalidProjectFile if error.detail.contains_key("sha") => &[Retry, SkipSetup, UseCurrentCheckout],
            CheckoutFailed | InvalidProjectFile => &[Retry, UseCurrentCheckout],
            SetupNotApproved => &[ApproveSetup, SkipSetup],
            SetupFailed => &[Retry, SkipSetup],
            Cancelled | StorageFailed => &[Retry],
            _ => &[],
        };
        kinds
            .iter()
            .filter_map(|&kind| {
                self.choice(kind, error, Confirmations { approve: None, approve_keys: Vec::new(), ..so_far.clone() })
            })
            .collect()
    }

    fn choice(&self, kind: ChoiceKind, error: &Error, mut confirmed: Confirmations) -> Option<(Choice, Confirmations)> {
        let mut choice = Choice::from(kind);
        let may_move = !self.was_handed_out && self.strategy.is_isolated();
        // The thread's workspace cannot be brought back, and its project is still there.
        let is_lost = self.was_handed_out
            && matches!(error.code, ErrorCode::NotARepository | ErrorCode::RefNotFound)
            && self.project.location.folder.is_dir();
        match kind {
            ChoiceKind::Retry | ChoiceKind::InspectConnection => {}
            ChoiceKind::UseLastKnown | ChoiceKind::UseLocalHead if may_move => {
                let repo = self.project.repo().ok()?;
                let base = match (kind, resolve_source(self.project, self.strategy)) {
                    (ChoiceKind::UseLocalHead, _) => Base::local(repo.head()?, "HEAD"),
                    (_, Ok(source @ BaseSource::Remote { .. })) => last_known_base(self.project, &source).ok()??,
                    _ => return None,
                };
                choice.sha = Some(base.sha.to_string());
                choice.age_ms = repo.committed_at_ms(&base.sha).map(|then| stamp::now_ms().saturating_sub(then).max(0));
                confirmed.base = Some(base);
            }
            ChoiceKind::UseCurrentCheckout if may_move || is_lost => confirmed.current_checkout = true,
            ChoiceKind::SkipSetup => {
                confirmed.skip_setup = true;
                confirmed.skip_hook |= error.detail.get("step").is_some_and(|step| step == "post-checkout");
            }
            ChoiceKind::SkipSubmodules => {
                confirmed.skip_submodules = Some(SkippedSubmodules::after(confirmed.skip_submodules, error));
            }
            ChoiceKind::ApproveSetup => {
                let request = self.approval_request?;
                (choice.sha, choice.commands) = (Some(request.sha.to_string()), Some(request.commands.clone()));
                confirmed.approve_keys.clone_from(&request.keys);
            }
            _ => return None,
        }
        Some((choice, confirmed))
    }
}

/// Runs the preparation. If it fails, removes what is half made and replaces the thread's offer.
pub(super) fn fail_closed(
    job: &Preparation,
    work: impl FnOnce(&Preparation) -> Result<Workspace>,
) -> Result<Workspace> {
    let approved = job.confirmed.approvals(&job.project.location.subfolder);
    if !approved.is_empty() {
        Approvals::record(job.project, &approved, Decision::Approved)?;
    }
    work(job).map(|workspace| job.with_warnings(workspace)).map_err(|mut error| {
        let Ok(record) = job.thread.read() else { return error };
        let situation = Situation {
            project: job.project,
            strategy: &job.intent.strategy,
            approval_request: job.approval_request.get(),
            was_handed_out: record.was_handed_out(),
        };
        if let Some(worktree) = record.into_worktree().filter(|own| own.state().is_half_written()) {
            // If this fails, the record stays as it is for the next call or gc.
            let _ = discard_half_written(job.thread, job.project, worktree);
        }
        let mut offers = Vec::new();
        for (mut choice, confirmed) in situation.choices(&error, &job.confirmed) {
            if choice.consequence.is_some() {
                offers.push(Offer { token: choice.confirm.insert(stamp::random_hex(16)).clone(), confirmed });
            }
            error.choices.push(choice);
        }
        let saved = job.thread.change(|record| {
            job.write_intent(record);
            record.offers = offers;
        });
        if saved.is_err() {
            error.choices.retain(|choice| choice.confirm.is_none());
        }
        error
    })
}
