//! Fetching through the connection that an open draft keeps, with the ordinary fetch to fall back on.

use std::time::{Duration, Instant};

use super::ProjectContext;
use crate::{
    CancelToken, Error, ErrorCode, Result,
    control::Cancel,
    drafts::LentConnection,
    git::{Answer, Connection, Fetched, Git, Timing},
    parallel::in_parallel,
};

/// How often a wait for the server looks for a cancellation. The answer itself is noticed at once.
const TICK: Duration = Duration::from_millis(5);

/// A fetch of one ref that opens its own connection.
pub(super) type OrdinaryFetch<'a> = &'a dyn Fn(&Git, &mut dyn FnMut(u32)) -> Result<Fetched>;

/// Asks for the ref `wanted` now, over the waiting connection if there is one that works.
///
/// The commit is fetched into `private_ref`, unless the remote's tracking ref has it already.
pub(super) fn fetch(
    project: &ProjectContext,
    remote: &str,
    wanted: &str,
    private_ref: &str,
    on_percent: &mut dyn FnMut(u32),
    ordinary: OrdinaryFetch,
) -> Result<Fetched> {
    let (repo, git) = (project.repo()?, &project.git);
    let drafts =
        project.kickoff.drafts.of(&repo.common_dir).filter(|_| wanted == "HEAD" || wanted.starts_with("refs/"));
    let Some(slot) = drafts.as_ref().map(|drafts| &drafts.connection) else { return ordinary(git, on_percent) };
    // git keeps all that a ref leads to, so such a commit need not be fetched or checked.
    let is_tracked = |listed: &Fetched| {
        let tracked = listed.branch.as_ref().and_then(|branch| repo.commit_of(&repo.tracking_ref(remote, branch)));
        tracked.as_ref() == Some(&listed.sha)
    };
    let Some(mut lent) = slot.lend(remote) else {
        // The draft has fetched within the last minute, and asking a local remote costs far less than fetching.
        let listed = match (wanted == "HEAD" && slot.is_local(remote)).then(|| git.ask_default(repo, remote)) {
            Some(Ok((sha, branch))) => Some(Fetched { sha, branch: Some(branch), timing: Timing::default() }),
            Some(Err(error)) if is_final(&error) => return Err(error),
            _ => None,
        };
        return listed.filter(is_tracked).map_or_else(|| ordinary(git, on_percent), Ok);
    };
    let listed = match ask(project, &mut lent, wanted, on_percent, ordinary)? {
        Outcome::Listed(listed) => listed,
        Outcome::Fetched(fetched) => return Ok(fetched),
        Outcome::Unusable => return ordinary(git, on_percent),
    };
    if is_tracked(&listed) {
        return Ok(listed);
    }
    match lent.waiting().connection.fetch(git, repo, project.git_config()?, &listed.sha, private_ref, on_percent) {
        Ok(sha) => Ok(Fetched { sha, ..listed }),
        Err(error) if is_final(&error) => Err(error),
        Err(error) => {
            tracing::debug!(%error, "the fetch over the waiting connection failed");
            ordinary(git, on_percent)
        }
    }
}

/// Whether an ordinary fetch after this failure would only make the user wait again.
fn is_final(error: &Error) -> bool {
    matches!(error.code, ErrorCode::Cancelled | ErrorCode::TimedOut)
}

enum Outcome {
    /// The connection has answered.
    Listed(Fetched),
    /// The connection was silent for so long that an ordinary fetch was started, and that came first.
    Fetched(Fetched),
    Unusable,
}

fn ask(
    project: &ProjectContext,
    lent: &mut LentConnection,
    wanted: &str,
    on_percent: &mut dyn FnMut(u32),
    ordinary: OrdinaryFetch,
) -> Result<Outcome> {
    let (asked, patience, cancel) = (Instant::now(), lent.patience, &project.git.launcher.cancel);
    let waiting = lent.waiting();
    // The question leaves first, and git's config is read while it travels.
    let mut answer = waiting.connection.ask(wanted, Duration::ZERO);
    if waiting.conditions != project.git.connection_conditions(project.git_config()?, &waiting.remote) {
        return Ok(Outcome::Unusable);
    }
    while matches!(answer, Answer::Pending) {
        cancel.check()?;
        answer = waiting.connection.ask(wanted, TICK);
        if asked.elapsed() > patience {
            break;
        }
    }
    if matches!(answer, Answer::Pending) {
        // A network can drop a connection without a word. It may also be just slow, so it keeps its chance.
        let (listed, fetch_ended) = (CancelToken::default(), CancelOnDrop::default());
        let stop = Cancel::default().or(&fetch_ended.0);
        let (fetched, late) = in_parallel(
            || {
                let _fetch_ended = fetch_ended;
                ordinary(&project.git.cancelled_by(&listed), on_percent)
            },
            || await_answer(&mut waiting.connection, wanted, &stop, &listed),
        );
        cancel.check()?;
        if fetched.is_ok() || !matches!(late, Answer::Listed(_)) {
            return fetched.map(Outcome::Fetched);
        }
        answer = late;
    }
    let Answer::Listed(listed) = answer else { return Ok(Outcome::Unusable) };
    lent.answered_in = Some(asked.elapsed());
    Ok(Outcome::Listed(listed))
}

/// Waits until `stop`, and cancels `listed` if the ref is listed before that.
fn await_answer(connection: &mut Connection, wanted: &str, stop: &Cancel, listed: &CancelToken) -> Answer {
    loop {
        match connection.ask(wanted, TICK) {
            Answer::Pending if stop.check().is_ok() => {}
            answer @ Answer::Listed(_) => {
                listed.cancel();
                return answer;
            }
            answer => return answer,
        }
    }
}

/// Cancels after a panic in the host's listener too, or the other thread would wait for ever.
#[derive(Default)]
struct CancelOnDrop(CancelToken);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
