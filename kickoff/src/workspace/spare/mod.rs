//! Spares: worktrees that are checked out and installed before Send. A spare is only a cache.

mod advance;
mod seal;
mod warm;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::seal::Seal;
pub use self::warm::Warmed;
use super::{
    plot::Plot,
    project::Place,
    record::{Phase, Tree},
    site::Site,
};
use crate::{
    Error, ErrorCode, JsonObject, Result,
    git::Sha,
    process::end_tagged,
    settings::Submodules,
    stamp,
    store::{Lock, Store, Version},
};

pub(super) const FOLDER: &str = "spares";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct SpareRecord {
    version: Version,
    pub project: Place,
    pub plot: Plot,
    created_at_ms: i64,
    sha: Option<Sha>,
    /// A digest of the config and settings that it was made under.
    conditions: String,
    submodules: Option<Submodules>,
    /// The steps that have run in it, whether or not they succeeded.
    steps: Vec<Ran>,
    /// The tracked files that those steps changed.
    edited: Vec<String>,
    /// By path.
    copies: BTreeMap<String, Copied>,
    /// Absent while it is being worked on.
    seal: Option<Seal>,
    #[serde(flatten)]
    unknown: JsonObject,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Ran {
    name: String,
    key: String,
    /// It succeeded, and its inputs have not changed since.
    current: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Copied {
    /// The original's fingerprint.
    original: String,
    content: String,
}

/// A spare that this call alone may use.
pub(super) struct Spare<'a> {
    site: &'a Site<'a>,
    record: SpareRecord,
    _reserved: Lock,
}

impl Site<'_> {
    /// The project's spares, as they were a moment ago.
    pub fn spares(&self) -> Result<Vec<SpareRecord>> {
        let project = self.project.place.id();
        let stores = self.kickoff.stores::<SpareRecord>(FOLDER)?;
        // A record that cannot be read is a spare that cannot be used, and no reason not to start.
        let records =
            stores.iter().filter(|store| store.name().starts_with(&project)).filter_map(|store| store.read().ok());
        Ok(records.filter(|record| !record.plot.owner.is_empty()).collect())
    }
}

impl SpareRecord {
    fn store(&self, site: &Site) -> Store<Self> {
        site.kickoff.store(FOLDER, &format!("{}-{}", self.project.id(), self.plot.name))
    }

    fn lock_path(&self, site: &Site) -> std::path::PathBuf {
        site.kickoff.lock_path("spare", &self.plot.owner)
    }

    /// Whether it is finished and young enough.
    pub fn is_usable(&self, site: &Site) -> bool {
        let age_ms = stamp::now_ms().saturating_sub(self.created_at_ms);
        self.seal.is_some() && age_ms <= site.config.spare_max_age_ms && site.config.spare_count > 0
    }
}

impl<'a> Spare<'a> {
    /// A usable spare that no other call has, if there is one. This never waits for warming.
    pub fn reserve(site: &'a Site<'a>) -> Result<Option<Self>> {
        let mut usable = site.spares()?.into_iter().filter(|record| record.is_usable(site));
        usable
            .find_map(|record| {
                Self::lock(site, &record).map(|spare| spare.filter(|it| it.record.seal.is_some())).transpose()
            })
            .transpose()
    }

    /// `None` if another call has it, or has had it.
    pub fn lock(site: &'a Site<'a>, seen: &SpareRecord) -> Result<Option<Self>> {
        let Some(reserved) = Lock::try_exclusive(&seen.lock_path(site))? else { return Ok(None) };
        let record = seen.store(site).read()?;
        Ok((record.plot == seen.plot).then_some(Self { site, record, _reserved: reserved }))
    }

    pub fn plot(&self) -> &Plot {
        &self.record.plot
    }

    /// Whether it is as it was sealed.
    pub fn check(&self) -> Result<bool> {
        self.record.is_untouched(self.site)
    }

    /// Sets it aside unless [`Self::check`] was sure.
    pub fn unless_touched(self, checked: Result<bool>) -> Result<Option<Self>> {
        match checked {
            Ok(true) => Ok(Some(self)),
            Err(error) if matches!(error.code, ErrorCode::Cancelled | ErrorCode::GitUnavailable) => Err(error),
            _ => self.set_aside().map(|()| None),
        }
    }

    /// Makes it a thread's. From here on nothing deletes it as a spare, even if its record outlives a crash.
    pub fn hand_over(&self, owner: &str) -> Result<()> {
        self.record.plot.registration(&self.site.repo()?.common_dir).set_owner(owner)?;
        self.forget()
    }

    /// Deletes it, or sets it aside if somebody has touched it.
    pub fn retire(self) -> Result<()> {
        if self.record.seal.is_none() {
            end_tagged(&self.record.plot.owner);
            return self.discard();
        }
        let checked = self.check();
        self.unless_touched(checked)?.map_or(Ok(()), Self::discard)
    }

    fn discard(self) -> Result<()> {
        self.record.plot.discard(self.repository()?)?;
        let _ = std::fs::remove_file(self.site.kickoff.log_path(&self.record.plot));
        self.forget()
    }

    /// Somebody's work may be in it, so it becomes a released workspace, which only a checked removal deletes.
    fn set_aside(self) -> Result<()> {
        let SpareRecord { plot, project, .. } = &self.record;
        let registration = plot.registration(self.repository()?);
        let claimed = registration.owner().is_some_and(|owner| owner != plot.owner);
        if !claimed && (registration.exists() || plot.path.exists()) {
            let _ = registration.distrust_index();
            self.site.kickoff.thread(&format!("spare-{}", plot.name))?.change(|record| {
                record.project = project.clone();
                record.released_at_ms = Some(stamp::now_ms());
                record.tree = Some(Tree { plot: plot.clone(), phase: Phase::Finishing, ..Tree::default() });
            })?;
        }
        self.forget()
    }

    fn repository(&self) -> Result<&std::path::Path> {
        self.record.project.repository.as_deref().ok_or_else(|| Error::invalid("A spare's record names no repository."))
    }

    fn save(&self) -> Result<()> {
        self.record.store(self.site).update(|stored| {
            stored.clone_from(&self.record);
            Ok(())
        })
    }

    fn forget(&self) -> Result<()> {
        self.record.store(self.site).delete_for_good()?;
        let _ = std::fs::remove_file(self.record.lock_path(self.site));
        Ok(())
    }
}
