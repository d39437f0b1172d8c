//! The tools for the caller's own workspace.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{About, Effect, NoArguments, Tool};
use crate::{
    Json, Kickoff, Result,
    workspace::{
        DeferredKind::{self, Archive, Switch},
        DeferredRequest, DeferredStatus,
    },
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SwitchTo {
    /// An existing worktree of this repository, or the project's own checkout.
    path: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ArchiveThread {
    /// Also remove the thread's worktree. Its branch stays, and a worktree with unsaved work is kept.
    #[serde(default)]
    remove_worktree: bool,
}

const SWITCH: About = About {
    name: "switch_worktree",
    title: "Switch worktree",
    description: "Asks to move this thread to another existing checkout of the same repository. It happens after this \
        turn and its background jobs end, so finish the turn. A new message or a failed turn cancels it.",
    effect: Effect::Records,
};

const SWITCH_STATUS: About = About {
    name: "worktree_switch_status",
    title: "Worktree switch status",
    description: "Says how this thread's latest request to switch worktree stands.",
    effect: Effect::Reads,
};

const CANCEL_SWITCH: About = About {
    name: "cancel_worktree_switch",
    title: "Cancel worktree switch",
    description: "Cancels this thread's pending request to switch worktree.",
    effect: Effect::Records,
};

const ARCHIVE: About = About {
    name: "archive_thread",
    title: "Archive this thread",
    description: "Asks to archive this thread, when the user wants that. It happens after this turn and its background \
        jobs end, so finish the turn. A new message cancels it.",
    effect: Effect::Removes,
};

const ARCHIVE_STATUS: About = About {
    name: "archive_thread_status",
    title: "Archive status",
    description: "Says how the latest request to archive this thread stands.",
    effect: Effect::Reads,
};

const CANCEL_ARCHIVE: About = About {
    name: "cancel_thread_archive",
    title: "Cancel archive",
    description: "Cancels the pending request to archive this thread.",
    effect: Effect::Records,
};

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::for_thread(SWITCH, |kickoff, thread, SwitchTo { path }| {
            Ok(answer(Some(kickoff.request_switch(thread, &path)?)))
        }),
        Tool::for_thread(SWITCH_STATUS, |kickoff, thread, NoArguments {}| {
            kickoff.deferred_request(thread, Switch).map(answer)
        }),
        Tool::for_thread(CANCEL_SWITCH, |kickoff, thread, NoArguments {}| cancel(kickoff, thread, Switch)),
        Tool::for_thread(ARCHIVE, |kickoff, thread, ArchiveThread { remove_worktree }| {
            Ok(answer(Some(kickoff.request_archive(thread, remove_worktree)?)))
        }),
        Tool::for_thread(ARCHIVE_STATUS, |kickoff, thread, NoArguments {}| {
            kickoff.deferred_request(thread, Archive).map(answer)
        }),
        Tool::for_thread(CANCEL_ARCHIVE, |kickoff, thread, NoArguments {}| cancel(kickoff, thread, Archive)),
    ]
}

/// If it is too late to cancel, the answer says what happened instead.
fn cancel(kickoff: &Kickoff, thread: &str, kind: DeferredKind) -> Result<Json> {
    kickoff.cancel_request(thread, kind)?;
    kickoff.deferred_request(thread, kind).map(answer)
}

fn answer(request: Option<DeferredRequest>) -> Json {
    let Some(request) = request else { return json!({"status": null, "message": "Nothing was requested."}) };
    let mut answer = json!(request);
    if request.status == DeferredStatus::Pending {
        answer["message"] =
            "Nothing has changed yet. It happens once this turn and its background jobs have ended.".into();
    }
    answer
}
