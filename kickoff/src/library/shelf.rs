//! All the entries of one library, and the changes that a user makes to them.

use std::collections::{BTreeMap, btree_map::Entry};

use serde::{Deserialize, Serialize, Serializer};

use super::{
    LibraryEntry, LibrarySnapshot, SavedPrompt,
    entry::{SNAPSHOT_VERSION, Seen, Shown},
};
use crate::{Error, Result, stamp};

/// The distance between neighbours, which leaves room for 20 moves into one gap before the others must shift.
const GAP: i64 = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(from = "Vec<LibraryEntry>")]
pub(super) struct Shelf {
    entries: BTreeMap<String, LibraryEntry>,
    /// No position is greater.
    end: i64,
}

impl From<Vec<LibraryEntry>> for Shelf {
    fn from(entries: Vec<LibraryEntry>) -> Self {
        let mut shelf = Self::default();
        shelf.absorb(entries);
        shelf
    }
}

impl Serialize for Shelf {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.entries.values())
    }
}

impl Shelf {
    pub fn absorb(&mut self, entries: Vec<LibraryEntry>) {
        for mut entry in entries {
            self.end = self.end.max(entry.position);
            match self.entries.entry(entry.id.clone()) {
                Entry::Occupied(known) if *known.get() == entry => {}
                Entry::Occupied(known) => known.into_mut().absorb(&mut entry),
                Entry::Vacant(place) => drop(place.insert(entry)),
            }
        }
        self.entries.values_mut().for_each(LibraryEntry::settle);
    }

    pub fn into_snapshot(self) -> LibrarySnapshot {
        LibrarySnapshot { version: SNAPSHOT_VERSION, entries: self.entries.into_values().collect() }
    }

    /// The rows, by the id of their entry. A copy that has become an entry of its own is shown as that.
    pub fn rows(&self) -> impl Iterator<Item = Shown<'_>> {
        let rows = self.entries.values().flat_map(LibraryEntry::shown);
        rows.filter(|row| !row.is_copy || self.entries.get(&*row.id).is_none_or(LibraryEntry::is_only_a_place))
    }

    /// The rows in the user's order.
    pub fn list(&self) -> Vec<Shown<'_>> {
        let mut rows: Vec<_> = self.rows().collect();
        rows.sort_by_cached_key(|row| self.place_of(row).unwrap_or(row.entry).position);
        rows
    }

    pub fn prompts(&self) -> Vec<SavedPrompt> {
        self.list().iter().map(Shown::to_prompt).collect()
    }

    pub fn count(&self) -> usize {
        self.rows().count()
    }

    pub fn entry(&self, id: &str) -> Option<&LibraryEntry> {
        self.entries.get(id)
    }

    pub fn find(&self, id: &str) -> Result<Shown<'_>> {
        let row = self.rows().find(|row| row.id == id);
        row.ok_or_else(|| Error::invalid(format!("There is no saved prompt {id:.80?}.")))
    }

    /// Adds a text that replaces nothing. A new id goes to the end.
    pub fn add(&mut self, prompt: &SavedPrompt) -> Seen {
        self.write(prompt, &[], None)
    }

    /// Adds a text beside those that the id has, without taking the id from them.
    pub fn add_beside(&mut self, seen: &Seen, prompt: &SavedPrompt) -> Seen {
        self.write(prompt, &seen.revisions, Some(0))
    }

    /// Replaces what was seen. A copy becomes a prompt of its own, under the id that it was shown with.
    pub fn rewrite(&mut self, seen: &Seen, prompt: &SavedPrompt) -> Seen {
        let seen = self.detach_copy(seen);
        let written = self.write(prompt, &seen.revisions, None);
        self.entry_mut(&seen.id).retire(&seen);
        written
    }

    pub fn delete(&mut self, seen: &Seen) {
        let seen = self.detach_copy(seen);
        let entry = self.entry_mut(&seen.id);
        entry.deleted = true;
        entry.retire(&seen);
        entry.replaced.push(seen.digest);
        entry.settle();
    }

    pub fn move_before(&mut self, id: &str, before: Option<&str>) -> Result<()> {
        self.find(id)?;
        if before.map(|before| self.find(before)).transpose()?.is_some_and(|row| row.id == id) {
            return Ok(());
        }
        let mut order = self.order();
        order.retain(|other| other != id);
        let index = order.iter().position(|other| Some(other.as_str()) == before).unwrap_or(order.len());
        self.place_copies();

        let position = |index: Option<usize>| Some(self.entries.get(order.get(index?)?)?.position);
        let (low, high) = match (position(index.checked_sub(1)), position(Some(index))) {
            (Some(low), Some(high)) => (low, high),
            (None, Some(high)) => (high.saturating_sub(2 * GAP), high),
            (_, None) => (self.end, self.end.saturating_add(2 * GAP)),
        };
        // Only the moved prompt changes if there is room, so that moves of others on other replicas stand.
        if high.saturating_sub(low) > 1 {
            self.place(id, low.midpoint(high));
        } else {
            order.insert(index, id.to_owned());
            self.arrange(&order);
        }
        Ok(())
    }

    pub fn order(&self) -> Vec<String> {
        self.list().into_iter().map(|row| row.id.into_owned()).collect()
    }

    /// Puts the rows in `order`, which names them all.
    pub fn arrange(&mut self, order: &[String]) {
        for (id, index) in order.iter().zip(1..) {
            self.place(id, index * GAP);
        }
    }

    fn place(&mut self, id: &str, position: i64) {
        self.end = self.end.max(position);
        let entry = self.entry_mut(id);
        if entry.position != position {
            (entry.position, entry.moved_at_ms) = (position, stamp::after(entry.moved_at_ms));
        }
    }

    /// The entry that holds a copy's own place. Without one, a copy follows the prompt that it conflicted with.
    fn place_of(&self, row: &Shown) -> Option<&LibraryEntry> {
        if row.is_copy { self.entries.get(&*row.id) } else { None }
    }

    /// Gives every copy a place of its own, where it is now.
    fn place_copies(&mut self) {
        let loose = self.rows().filter(|row| row.is_copy && self.place_of(row).is_none());
        let loose: Vec<_> = loose.map(|row| (row.id.into_owned(), row.entry.position)).collect();
        if loose.is_empty() {
            return;
        }
        let order = self.order();
        for (id, position) in loose {
            self.place(&id, position.saturating_add(1));
        }
        if self.order() != order {
            self.arrange(&order);
        }
    }

    /// Takes a copy out of the entry that it conflicted with, and gives its id an entry just behind that one.
    ///
    /// Answers with the row as that entry has it on any replica: a first revision is the digest of its text.
    fn detach_copy(&mut self, seen: &Seen) -> Seen {
        let Some(original) = &seen.copy_of else { return seen.clone() };
        let original = self.entry_mut(original);
        original.retire(seen);
        let position = original.position.saturating_add(1);
        if !self.entries.contains_key(&seen.id) {
            self.place(&seen.id, position);
        }
        Seen { copy_of: None, revisions: vec![seen.digest.clone()], ..seen.clone() }
    }

    fn write(&mut self, prompt: &SavedPrompt, parents: &[String], saved_at_ms: Option<i64>) -> Seen {
        if !self.entries.contains_key(&prompt.id) {
            self.place(&prompt.id, self.end.saturating_add(GAP));
        }
        let entry = self.entry_mut(&prompt.id);
        let revision = entry.write(prompt, parents, saved_at_ms.unwrap_or(entry.next_time()));
        entry.settle();
        Seen { id: prompt.id.clone(), copy_of: None, revisions: vec![revision], digest: prompt.revision() }
    }

    fn entry_mut(&mut self, id: &str) -> &mut LibraryEntry {
        let new = || LibraryEntry { id: id.to_owned(), ..LibraryEntry::default() };
        self.entries.entry(id.to_owned()).or_insert_with(new)
    }
}
