//! The T3 fork's library: one list with one time, and no record of deletes or of what an edit replaced.
//!
//! Both are worked out by comparing a document with the one that the fork had before it.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{SavedPrompt, entry::Seen, shelf::Shelf, validate_count, validate_incoming};
use crate::{
    Error, Kickoff, Result,
    prompt::MAX_TIME_MS,
    stamp,
    wire::{JsonObject, apply, record},
};

/// The library in the T3 fork's shape.
#[apply(record!)]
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
#[serde(default)]
pub(super) struct Exchanges {
    imported: Option<Exchange>,
    /// Only while no later document has come back.
    exported: Option<Exchange>,
    #[serde(flatten)]
    unknown: JsonObject,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exchange {
    updated_at: i64,
    prompts: Vec<Seen>,
}

fn by_id(exchange: Option<&Exchange>) -> HashMap<&str, &Seen> {
    exchange.iter().flat_map(|exchange| &exchange.prompts).map(|seen| (seen.id.as_str(), seen)).collect()
}

impl Exchanges {
    pub fn is_empty(&self) -> bool {
        self.imported.is_none() && self.exported.is_none() && self.unknown.is_empty()
    }

    fn export(&mut self, shelf: &Shelf) -> ForkLibrary {
        let rows = shelf.list();
        let prompts: Vec<_> = rows.iter().map(|row| row.seen()).collect();
        let same = |a: &Seen, b: &Seen| a.id == b.id && a.digest == b.digest;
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
                self.exported = Some(Exchange { updated_at, prompts });
                updated_at
            }
        };
        ForkLibrary { updated_at, prompts: rows.iter().map(|row| row.to_prompt()).collect() }
    }

    fn import(&mut self, shelf: &mut Shelf, theirs: &ForkLibrary) -> ForkImport {
        let time = theirs.updated_at;
        if self.imported.as_ref().is_some_and(|last| time <= last.updated_at)
            || self.exported.as_ref().is_some_and(|last| time == last.updated_at)
        {
            return ForkImport { stale: true, ..ForkImport::default() };
        }
        // A document from before the last export was written without it, so what it lacks of that is no delete.
        let exported = self.exported.take_if(|last| time > last.updated_at);
        let base = exported.as_ref().or(self.imported.as_ref());
        let (mut gone, earlier) = (by_id(base), by_id(self.imported.as_ref()));
        let ours: HashMap<_, _> = shelf.rows().map(|row| (row.id.to_string(), (row.seen(), row.to_prompt()))).collect();

        let mut report = ForkImport::default();
        let mut prompts = Vec::with_capacity(theirs.prompts.len());
        for prompt in &theirs.prompts {
            let (id, digest) = (prompt.id.as_str(), prompt.revision());
            prompts.push(match (gone.remove(id), ours.get(id)) {
                (_, Some((seen, _))) if seen.digest == digest => seen.clone(),
                (Some(seen), _) if seen.digest == digest => seen.clone(),
                // The fork has undone our exported edit, or never got it. Keeping both is right either way.
                (Some(seen), _) if earlier.get(id).is_some_and(|earlier| earlier.digest == digest) => {
                    shelf.add_beside(seen, prompt)
                }
                (Some(seen), _) => shelf.rewrite(seen, prompt),
                (None, _) => shelf.add(prompt),
            });
        }
        gone.values().for_each(|seen| shelf.delete(seen));
        follow_order(shelf, base, theirs);

        let mut left: HashMap<_, _> = shelf.rows().map(|row| (row.id.to_string(), row.seen().digest)).collect();
        for (id, (seen, prompt)) in ours {
            match left.remove(&id) {
                Some(digest) => report.edited += u32::from(digest != seen.digest),
                None => report.removed.push(prompt),
            }
        }
        report.added = left.len() as u32;
        report.removed.sort_by(|a, b| a.id.cmp(&b.id));
        self.imported = Some(Exchange { updated_at: time, prompts });
        report
    }
}

/// Takes the fork's order if it did more than delete and append. Prompts that it lacks keep their places.
fn follow_order(shelf: &mut Shelf, base: Option<&Exchange>, theirs: &ForkLibrary) {
    let ids = || theirs.prompts.iter().map(|prompt| &prompt.id);
    let named: HashSet<_> = ids().collect();
    let kept = base.iter().flat_map(|base| &base.prompts).map(|seen| &seen.id).filter(|id| named.contains(id));
    if kept.zip(ids()).all(|(before, now)| before == now) {
        return;
    }
    let order = shelf.order();
    let listed: HashSet<_> = order.iter().collect();
    let mut next = ids().filter(|id| listed.contains(id));
    let new = order.iter().map(|id| if named.contains(id) { next.next().unwrap_or(id) } else { id }.clone());
    shelf.arrange(&new.collect::<Vec<_>>());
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
            if ids.insert(id) { Ok(()) } else { Err(Error::invalid(format!("Two prompts have the id {id:?}."))) }
        })
    }
}

impl Kickoff {
    /// The library in the fork's shape. Deliver it: the fork's next document is compared with this one.
    pub fn export_fork_library(&self) -> Result<ForkLibrary> {
        self.update_library(|library| Ok(library.fork.export(&library.entries)))
    }

    /// Applies what the fork has changed since the last document that was exchanged with it.
    pub fn import_fork_library(&self, theirs: &ForkLibrary) -> Result<ForkImport> {
        theirs.validate()?;
        self.update_library(|library| Ok(library.fork.import(&mut library.entries, theirs)))
    }
}
