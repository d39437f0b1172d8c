//! What crashes and finished threads leave behind, apart from worktrees.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{GcAction, GcEntry, GcKind, GcOptions, Report, branches::check_refs_are_unlocked, report::stays};
use crate::{
    Kickoff, Result,
    files::exists,
    locks::LockName,
    project::{ProjectContext, fetch_ref_prefix},
    setup::Ports,
    spare::{SPARES_FOLDER, SpareRecord},
    state::entries,
    store::Lock,
    thread::{THREADS_FOLDER, Thread, ThreadRecord, other_users},
    workspace::KeepReasonKind,
    worktree::{SALVAGE_FOLDER, TRASH_FOLDER, Trash, USERS_FOLDER, WorktreeUsers},
};

/// A file that is younger may belong to a call that began after the records were read.
fn is_old(file: &Path) -> bool {
    let modified = file.metadata().and_then(|file| file.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > Duration::from_secs(3600)))
}

/// Clears the refs that killed fetches left.
pub(super) fn clear_fetch_refs(project: &ProjectContext, options: &GcOptions) -> Result<Option<GcEntry>> {
    let Ok(repo) = project.repo() else { return Ok(None) };
    let prefix = fetch_ref_prefix(project.kickoff);
    let (left, locks) = (repo.refs_under(&prefix)?, repo.ref_locks_under(&prefix)?);
    let is_fetching =
        || Lock::try_exclusive(&LockName::Fetching(&repo.common_dir).path(project.kickoff)).map(|lock| lock.is_none());
    if (left.is_empty() && locks.is_empty()) || is_fetching()? {
        return Ok(None);
    }
    // No other program writes these names.
    for lock in locks.iter().filter(|_| options.apply) {
        let _ = fs::remove_file(lock);
    }
    if !left.is_empty() {
        check_refs_are_unlocked(repo)?;
    }
    for name in left.iter().filter(|_| options.apply) {
        let Some(target) = repo.target_of(name) else { continue };
        if let Err(error) = project.git.delete_ref(repo, name, &target) {
            return stays(KeepReasonKind::CheckFailed, error.message);
        }
    }
    Ok(Some(GcEntry::new(GcKind::Leftover, GcAction::Mend, &repo.common_dir)))
}

/// `records` are the threads as gc found them.
pub(super) fn clear(
    kickoff: &Kickoff,
    options: &GcOptions,
    records: &[ThreadRecord],
    report: &mut Report,
) -> Result<()> {
    for trash in Trash::all(kickoff)?.iter().filter(|_| !options.delete_later) {
        let deleted = if options.apply { trash.try_delete(kickoff) } else { Ok(true) };
        let entry = deleted.map(|deleted| deleted.then(|| GcEntry::new(GcKind::Leftover, GcAction::Mend, &trash.path)));
        report.note(GcKind::Leftover, &trash.path, None, entry)?;
    }
    list_lost_salvage(kickoff, options, records, report)?;
    if options.apply {
        // These take no room and hold nothing, so they get no entries, and what cannot be deleted stays.
        let _ = delete_unused_files(kickoff);
        let _ = Ports::of(kickoff).prune();
        kickoff.scratch().clear_abandoned()?;
    }
    Ok(())
}

/// Gives a thread the salvage folders that are named after its worktree, and that a crash kept out of its record.
fn list_lost_salvage(
    kickoff: &Kickoff,
    options: &GcOptions,
    records: &[ThreadRecord],
    report: &mut Report,
) -> Result<()> {
    let locations = || records.iter().filter_map(|record| Some((record, &record.worktree()?.location)));
    let parents: HashSet<_> = locations().map(|(_, location)| location.path.with_file_name(SALVAGE_FOLDER)).collect();
    let listed: HashSet<_> = records.iter().flat_map(|record| &record.salvage).collect();
    for folder in
        parents.iter().flat_map(|parent| entries(parent).unwrap_or_default()).filter(|folder| !listed.contains(folder))
    {
        let name = folder.file_name().and_then(|name| Some(name.to_str()?.rsplit_once('-')?.0));
        let Some((record, _)) = locations().find(|(_, location)| Some(location.name.as_str()) == name) else {
            continue;
        };
        let thread = Thread::new(kickoff, &record.thread_id)?;
        let Some(thread) = thread.try_lock()? else { continue };
        if thread.read().is_ok_and(|now| now.worktree().is_some() && !now.salvage.contains(&folder)) {
            let mended =
                options.apply.then(|| thread.change(|record| record.salvage.insert(0, folder.clone()))).transpose();
            let entry =
                GcEntry { salvage: Some(folder.clone()), ..GcEntry::new(GcKind::Salvage, GcAction::Mend, &folder) };
            report.note(GcKind::Salvage, &folder, Some(&record.thread_id), mended.map(|_| Some(entry)))?;
        }
    }
    Ok(())
}

/// Deletes the locks, logs and lists of users that belong to no worktree. It fails if any record cannot be read.
fn delete_unused_files(kickoff: &Kickoff) -> Result<()> {
    let (mut locks, mut worktree_names) = (HashSet::from([LockName::HoldProbe.path(kickoff)]), HashSet::new());
    for store in kickoff.stores::<SpareRecord>(SPARES_FOLDER)? {
        let location = store.read()?.location;
        locks.extend(
            [LockName::Spare(&location.owner), LockName::Claim(&location.owner)].map(|lock| lock.path(kickoff)),
        );
        worktree_names.insert(location.name);
    }
    for store in kickoff.stores::<ThreadRecord>(THREADS_FOLDER)? {
        let record = store.read()?;
        let own = record.worktree().filter(|own| !own.is_removed()).map(|own| &own.location);
        let checkouts = Vec::from_iter(own.map(|own| &own.path).into_iter().chain(&record.shared_checkout));
        if !checkouts.is_empty() {
            locks.extend([LockName::Thread(store.name()), LockName::Hold(store.name())].map(|lock| lock.path(kickoff)));
        }
        locks.extend(
            checkouts.iter().flat_map(|path| path.ancestors()).map(|path| LockName::Worktree(path).path(kickoff)),
        );
        worktree_names.extend(own.map(|own| own.name.clone()));
        if let Some(removed) = record.worktree().filter(|own| own.is_removed()) {
            delete_users(&Thread::new(kickoff, &record.thread_id)?, &removed.location.path)?;
        }
    }

    let is_stale_lock = |file: &PathBuf| LockName::is_of_a_worktree(file) && !locks.contains(file);
    let mut stale = Vec::from_iter(entries(&kickoff.own_path("locks"))?.into_iter().filter(is_stale_lock));
    for folder in [THREADS_FOLDER, SPARES_FOLDER, USERS_FOLDER, TRASH_FOLDER] {
        let is_orphan =
            |file: &PathBuf| file.extension().is_some_and(|it| it == "lock") && !exists(&file.with_extension(""));
        stale.extend(entries(&kickoff.own_path(folder))?.into_iter().filter(is_orphan));
    }
    // There is one queue for each ref that was ever fetched. A fetch that finds a slot locked takes the next.
    for queue in entries(&kickoff.own_path("exchanges"))? {
        stale.extend(entries(&queue)?.into_iter().filter(|slot| slot.is_file() && is_old(slot)));
        for ticket in entries(&queue.join("waiting"))?.iter().filter(|ticket| is_old(ticket)) {
            let _ = fs::remove_file(ticket);
        }
    }
    let _probe = Lock::exclusive(&LockName::HoldProbe.path(kickoff))?;
    for file in stale {
        if let Some(lock) = Lock::try_exclusive(&file)? {
            // A store's first write, if that was killed.
            let _ = fs::remove_file(file.with_extension("draft"));
            lock.delete();
        }
    }

    for log in entries(&kickoff.own_path("logs"))? {
        let name = log.file_name().unwrap_or_default().to_string_lossy();
        // A worktree has several files here, and its own name may have a dot in it.
        if is_old(&log) && !name.match_indices('.').any(|(end, _)| worktree_names.contains(&name[..end])) {
            let _ = fs::remove_file(&log);
        }
    }
    Ok(())
}

fn delete_users(owner: &Thread, worktree: &Path) -> Result<()> {
    if WorktreeUsers::exists(owner.kickoff, worktree)
        && let Some(owner) = owner.try_lock()?
        && !exists(worktree)
        && other_users(&owner, worktree)?.is_empty()
    {
        WorktreeUsers::delete(owner.kickoff, worktree)?;
    }
    Ok(())
}
