//! Preparing a thread's workspace, or starting nothing.

mod branch;
mod checkout;
mod choices;
mod finish;
mod recipe;
mod resume;
mod verify;

use std::sync::OnceLock;

pub(super) use self::{
    branch::{check_branch_is_free, find_branch},
    checkout::{reusable_changes, undo_building},
    choices::{Offer, Situation},
    finish::wants_submodules,
    recipe::Recipe,
};
use self::{choices::Grants, recipe::Question};
use super::{
    exchange::Exchange,
    include::Included,
    overlap,
    project::{Project, real_folder},
    record::{Intent, Record, Thread, Tree},
    site::Site,
    source::Source,
};
use crate::{
    CancelToken, Error, ErrorCode, Kickoff, Result,
    protocol::{Request, Strategy, Workspace},
    settings::Context,
    stamp,
};

/// One attempt to get one thread to ready. Its caller occupies the thread.
struct Job<'a> {
    site: &'a Site<'a>,
    thread: &'a Thread<'a>,
    intent: Intent,
    /// What the user has confirmed.
    grants: Grants,
    included: OnceLock<Result<Included>>,
    /// What the user would have to approve, once the attempt has stopped on it.
    question: OnceLock<Question>,
}

impl Kickoff {
    /// Gives a thread its workspace, by default a fresh worktree of the remote's latest default branch.
    ///
    /// Only this call and [`resume`](Self::resume) hand out a directory to start an agent in. A failure starts
    /// nothing, and its [`choices`](Error::choices) say how to go on. The same thread id, from any process, yields
    /// the same workspace or runs on with an unfinished one.
    pub fn prepare(&self, request: &Request) -> Result<Workspace> {
        let id = request.thread_id.clone().unwrap_or_else(|| stamp::random_hex(8));
        let prepared = self.thread(&id).and_then(|thread| {
            let _busy = thread.occupy()?;
            let site = self.site(Project::open(&request.project)?, request.layers.as_ref())?;
            let intent = site.intent(request)?;
            let record = thread.store.read()?;
            if record.has_workspace() {
                let context = Context { project: Some(request.project.clone()), layers: request.layers.clone() };
                return thread.bring_back(&context, request.confirm.as_deref(), Some((&site, &intent)));
            }
            let same_request =
                record.project == site.project.place && record.intent.as_ref().is_some_and(|it| it.agrees(&intent));
            let grants = Grants::redeem(&record, request.confirm.as_deref(), same_request)?;
            Job::new(&site, &thread, intent, grants).conclude(|job| {
                undo_building(&thread, request.layers.as_ref())?;
                job.start()
            })
        });
        prepared.map_err(|error| nothing_started(error, &id))
    }
}

impl<'a> Job<'a> {
    fn new(site: &'a Site<'a>, thread: &'a Thread<'a>, intent: Intent, grants: Grants) -> Self {
        Self { site, thread, intent, grants, included: OnceLock::new(), question: OnceLock::new() }
    }

    fn start(&self) -> Result<Workspace> {
        match &self.intent.strategy {
            _ if self.grants.current_checkout => self.share(None),
            Strategy::CurrentCheckout => self.share(None),
            Strategy::ExistingWorktree { path } => self.share(Some(path)),
            // git's version is checked while the fetch runs, and explains whatever else went wrong.
            _ => self.make_worktree().map_err(|error| self.site.git_config().err().unwrap_or(error)),
        }
    }

    fn make_worktree(&self) -> Result<Workspace> {
        // 1. Validate.
        let source = match self.grants.base.clone() {
            Some(base) => Source::Pinned(base),
            None => self.site.source(&self.intent.strategy)?,
        };
        let mut tree = Tree::building(self.site, self.choose_branch()?)?;

        // 2. Ask the remote, and meanwhile do all that does not depend on its answer.
        let in_vain = CancelToken::default();
        let (pinned, ground) = overlap(
            || self.site.pin(&source).inspect_err(|_| in_vain.cancel()),
            || overlap(|| self.break_ground(&mut tree, &source, &in_vain), || self.included().is_ok()).0,
        );
        let (base, exchange) = pinned?;

        // 3. Once the commit's code is approved, the branch and its files.
        let build = || {
            let recipe = self.recipe(&base)?;
            self.check_out(&mut tree, ground?, &base, &recipe).map(|()| recipe)
        };
        let recipe = overlap(build, || exchange.map(Exchange::settle)).0?;

        // 4. to 6. The hook and submodules, copied files, setup; then verify and report.
        self.finish(tree, &recipe)
    }

    fn included(&self) -> Result<&Included> {
        self.included.get_or_init(|| Included::find(self.site)).as_ref().map_err(Error::clone)
    }

    /// Changes the record, which from now on names this attempt's project and intent.
    fn record(&self, change: impl FnOnce(&mut Record)) -> Result<Record> {
        self.thread.change(|record| {
            if !record.has_workspace() {
                (record.project, record.intent) = (self.site.project.place.clone(), Some(self.intent.clone()));
                record.created_at_ms = stamp::now_ms();
            }
            change(record);
        })
    }

    fn save(&self, tree: &Tree) -> Result<Record> {
        self.record(|record| record.tree = Some(tree.clone()))
    }
}

impl Site<'_> {
    pub(super) fn intent(&self, request: &Request) -> Result<Intent> {
        let mut draft = request.draft.clone().unwrap_or_default();
        if let Some(Strategy::ExistingWorktree { path }) = &mut draft.strategy {
            *path = real_folder(path)?;
        }
        Ok(Intent { strategy: self.strategy(Some(&draft))?.0, draft })
    }
}

fn nothing_started(error: Error, thread_id: &str) -> Error {
    let message = format!("{} Nothing was started, and your checkout is untouched.", error.message);
    let mut error = Error { message, thread_id: Some(format!("{thread_id:.1024}")), ..error };
    if error.code == ErrorCode::Cancelled && error.choices.is_empty() {
        error.choices.push(crate::protocol::ChoiceKind::Retry.into());
    }
    error
}
