//! The T3 fork's library: one list with one time, and no record of deletes or of what an edit replaced.
//!
//! Both are worked out by comparing a document with the one that was imported before it. An export proves nothing
//! about what the fork has: it may never be delivered.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{SavedPrompt, entries::Entries, entry::SeenRow, validate_count, validate_incoming};
use crate::{
    Error, Kickoff, Result, stamp,
    text::quote,
    wire::{MAX_TIME_MS, apply, fixed_record, record},
};

/// The library in the T3 fork's shape.
#[apply(fixed_record!)]
pub struct ForkLibrary {
    /// When it last changed, in epoch milliseconds.
    pub updated_at: i64,
    /// The prompts, in order.
    pub prompts: Vec<SavedPrompt>,
}

/// What importing the fork's library did.
#[apply(record!)]
#[derive(Default)]
pub struct ForkImport {
    /// Whether the document was passed over, because one as new has been imported or it is the last export.
    pub stale: bool,
    /// How many prompts are new.
    pub added: u32,
    /// How many have another text.
    pub edited: u32,
    /// The prompts that have gone, as they were.
    pub removed: Vec<SavedPrompt>,
}

/// The last documents that went each way. They stay on this replica.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ForkState {
    imported: Option<Document>,
    /// Only while no later document has come back.
    exported: Option<Document>,
    /// Each prompt that no import has had, as it was first exported. If the fork has it, it has at least this text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    first_exported: Vec<SeenRow>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    updated_at: i64,
    prompts: Vec<SeenRow>,
}

fn by_id(document: Option<&Document>) -> HashMap<&str, &SeenRow> {
    document.iter().flat_map(|document| &document.prompts).map(|seen| (seen.id.as_str(), seen)).collect()
}

impl ForkState {
    pub fn is_empty(&self) -> bool {
        self.imported.is_none() && self.exported.is_none()
    }

    fn export(&mut self, library: &Entries) -> ForkLibrary {
        let rows = library.list();
        let prompts: Vec<_> = rows.iter().map(|row| row.seen()).collect();
        let same = |a: &SeenRow, b: &SeenRow| a.id == b.id && a.digest == b.digest;
        // An unchanged library keeps its time, or it would beat a real edit that the fork has yet to send.
        let updated_at = match self.exported.as_mut().or(self.imported.as_mut()) {
            Some(last)
                if last.prompts.len() == prompts.len()
                    && last.prompts.iter().zip(&prompts).all(|(a, b)| same(a, b)) =>
            {
                last.prompts = prompts;
                last.updated_at
            }
            None if prompts.is_empty() => 0,
            last => {
                let updated_at = stamp::after(last.map_or(0, |last| last.updated_at));
                let mut known = by_id(self.imported.as_ref());
                known.extend(self.first_exported.iter().map(|seen| (seen.id.as_str(), seen)));
                let new = Vec::from_iter(prompts.iter().filter(|seen| !known.contains_key(&*seen.id)).cloned());
                self.first_exported.extend(new);
                self.exported = Some(Document { updated_at, prompts });
                updated_at
            }
        };
        ForkLibrary { updated_at, prompts: rows.iter().map(|row| row.to_prompt()).collect() }
    }

    fn import(&mut self, library: &mut Entries, theirs: &ForkLibrary) -> ForkImport {
        let time = theirs.updated_at;
        let is_our_export = |last: &Document| {
            let texts = theirs.prompts.iter().map(SavedPrompt::revision);
            time == last.updated_at && texts.eq(last.prompts.iter().map(|seen| &*seen.digest))
        };
        if self.imported.as_ref().is_some_and(|last| time <= last.updated_at)
            || self.exported.as_ref().is_some_and(is_our_export)
        {
            return ForkImport { stale: true, ..ForkImport::default() };
        }
        let (mut gone, exported) = (by_id(self.imported.as_ref()), by_id(self.exported.as_ref()));
        let first_exported: HashMap<_, _> = self.first_exported.iter().map(|seen| (seen.id.as_str(), seen)).collect();
        let ours: HashMap<_, _> =
            library.rows().map(|row| (row.id.to_string(), (row.seen(), row.to_prompt()))).collect();

        let mut report = ForkImport::default();
        let mut prompts = Vec::with_capacity(theirs.prompts.len());
        for prompt in &theirs.prompts {
            let (id, digest) = (prompt.id.as_str(), prompt.revision());
            // The oldest first: the fork's edit replaces only what the fork is sure to have had.
            let sent = [gone.remove(id), first_exported.get(id).copied(), exported.get(id).copied()];
            let mut known = ours.get(id).map(|(seen, _)| seen).into_iter().chain(sent.into_iter().flatten());
            prompts.push(match (known.find(|seen| seen.digest == digest), sent.into_iter().flatten().next()) {
                (Some(unchanged), _) => unchanged.clone(),
                (None, Some(base)) => library.rewrite(base, prompt),
                (None, None) => library.add(prompt),
            });
        }
        gone.values().for_each(|seen| library.delete(seen));
        let documents = Vec::from_iter(self.imported.iter().chain(&self.exported));
        if !documents.is_empty() && !documents.iter().any(|earlier| keeps_order(earlier, theirs)) {
            follow_order(library, theirs);
        }

        let mut left: HashMap<_, _> = library.rows().map(|row| (row.id.to_string(), row.seen().digest)).collect();
        for (id, (seen, prompt)) in ours {
            match left.remove(&id) {
                Some(digest) => report.edited += u32::from(digest != seen.digest),
                None => report.removed.push(prompt),
            }
        }
        report.added = left.len() as u32;
        report.removed.sort_by(|a, b| a.id.cmp(&b.id));
        let named: HashSet<_> = prompts.iter().map(|seen| &seen.id).collect();
        self.first_exported.retain(|seen| !named.contains(&seen.id));
        self.exported.take_if(|last| time >= last.updated_at);
        self.imported = Some(Document { updated_at: time, prompts });
        report
    }
}

/// Whether the fork has only deleted from `earlier`, and appended to it.
fn keeps_order(earlier: &Document, theirs: &ForkLibrary) -> bool {
    let ids = || theirs.prompts.iter().map(|prompt| &prompt.id);
    let named: HashSet<_> = ids().collect();
    let kept = earlier.prompts.iter().map(|seen| &seen.id).filter(|id| named.contains(id));
    kept.zip(ids()).all(|(before, now)| before == now)
}

/// Takes the fork's order. Prompts that it lacks keep their places.
fn follow_order(library: &mut Entries, theirs: &ForkLibrary) {
    let ids = || theirs.prompts.iter().map(|prompt| &prompt.id);
    let named: HashSet<_> = ids().collect();
    let order = library.order();
    let listed: HashSet<_> = order.iter().collect();
    let mut next = ids().filter(|id| listed.contains(id));
    let new = order.iter().map(|id| if named.contains(id) { next.next().unwrap_or(id) } else { id }.clone());
    library.arrange(&new.collect::<Vec<_>>());
}

impl ForkLibrary {
    fn validate(&self) -> Result<()> {
        validate_count(self.prompts.len())?;
        if !(0..=MAX_TIME_MS).contains(&self.updated_at) {
            return Err(Error::invalid(format!("`updatedAt` is not a time: {}.", self.updated_at)));
        }
        let mut ids = HashSet::new();
        self.prompts.iter().try_for_each(|SavedPrompt { id, title, content }| {
            validate_incoming(id, title, content)?;
            if ids.insert(id) { Ok(()) } else { Err(Error::invalid(format!("Two prompts have the id {}.", quote(id)))) }
        })
    }
}

impl Kickoff {
    /// The library in the fork's shape. An export that is never delivered costs nothing.
    #[tracing::instrument(skip_all)]
    pub fn export_fork_library(&self) -> Result<ForkLibrary> {
        self.update_library(|library| Ok(library.fork.export(&library.entries)))
    }

    /// Applies what the fork has changed since the last import. Only an id that an import had can count as deleted.
    #[tracing::instrument(skip_all)]
    pub fn import_fork_library(&self, theirs: &ForkLibrary) -> Result<ForkImport> {
        theirs.validate()?;
        self.update_library(|library| Ok(library.fork.import(&mut library.entries, theirs)))
    }
}
