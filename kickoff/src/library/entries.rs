//! All the entries of one library, and the changes that a user makes to them.

use std::collections::{BTreeMap, btree_map::Entry};

use serde::{Deserialize, Serialize, Serializer};

use super::{
    LibraryEntry, LibrarySnapshot, SavedPrompt,
    entry::{Row, SNAPSHOT_VERSION, SeenRow},
};
use crate::{Error, Result, stamp, text::quote};

/// The distance between neighbours, which leaves room for 20 moves into one gap before the others must shift.
const GAP: i64 = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(from = "Vec<LibraryEntry>")]
pub(super) struct Entries {
    entries: BTreeMap<String, LibraryEntry>,
    /// No position is greater.
    end: i64,
}

impl From<Vec<LibraryEntry>> for Entries {
    fn from(entries: Vec<LibraryEntry>) -> Self {
        let mut library = Self::default();
        library.merge_from(entries);
        library
    }
}

impl Serialize for Entries {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.entries.values())
    }
}

impl Entries {
    pub fn merge_from(&mut self, entries: Vec<LibraryEntry>) {
        for mut entry in entries {
            self.end = self.end.max(entry.position);
            match self.entries.entry(entry.id.clone()) {
                Entry::Occupied(known) if *known.get() == entry => {}
                Entry::Occupied(known) => known.into_mut().merge_from(&mut entry),
                Entry::Vacant(place) => drop(place.insert(entry)),
            }
        }
        self.entries.values_mut().for_each(LibraryEntry::normalize);
    }

    pub fn into_snapshot(self) -> LibrarySnapshot {
        LibrarySnapshot { version: SNAPSHOT_VERSION, entries: self.entries.into_values().collect() }
    }

    /// The rows, by the id of their entry. A copy that has become an entry of its own is shown as that.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let rows = self.entries.values().flat_map(LibraryEntry::rows);
        rows.filter(|row| !row.is_copy || self.entries.get(&*row.id).is_none_or(LibraryEntry::has_only_a_position))
    }

    /// The rows in the user's order.
    pub fn list(&self) -> Vec<Row<'_>> {
        let mut rows: Vec<_> = self.rows().collect();
        rows.sort_by_cached_key(|row| self.own_position_of(row).unwrap_or(row.entry).position);
        rows
    }

    pub fn prompts(&self) -> Vec<SavedPrompt> {
        self.list().iter().map(Row::to_prompt).collect()
    }

    pub fn count(&self) -> usize {
        self.rows().count()
    }

    /// The row with this id, or else the only one with this title. Case counts only where it must.
    pub fn find_named(&self, name: &str) -> Result<Row<'_>> {
        let lower_case = name.to_lowercase();
        let tests: [&dyn Fn(&Row) -> bool; 3] =
            [&|row| row.id == name, &|row| row.title() == name, &|row| row.title().to_lowercase() == lower_case];
        for test in tests {
            let mut rows = Vec::from_iter(self.rows().filter(test));
            if rows.len() > 1 {
                let ids = Vec::from_iter(rows.iter().take(10).map(|row| &*row.id)).join(", ");
                let (count, title) = (rows.len(), quote(name));
                return Err(Error::invalid(format!(
                    "{count} saved prompts have the title {title}. Give an id: {ids}."
                )));
            }
            if let Some(row) = rows.pop() {
                return Ok(row);
            }
        }
        self.find(name)
    }

    pub fn find(&self, id: &str) -> Result<Row<'_>> {
        let row = self.rows().find(|row| row.id == id);
        row.ok_or_else(|| Error::invalid(format!("There is no saved prompt {}.", quote(id))))
    }

    /// Adds a text that replaces nothing. A new id goes to the end.
    pub fn add(&mut self, prompt: &SavedPrompt) -> SeenRow {
        self.write(prompt, &[])
    }

    /// Adds a text that other replicas may add too. Its id is its digest, so that their lists merge into one.
    pub fn add_shared(&mut self, title: &str, content: &str) -> SeenRow {
        let mut prompt = SavedPrompt { id: String::new(), title: title.to_owned(), content: content.to_owned() };
        prompt.id = prompt.revision();
        if self.entries.contains_key(&prompt.id) {
            prompt.id = stamp::random_hex(8);
        }
        self.add(&prompt)
    }

    /// Replaces what was seen. A copy becomes a prompt of its own, under the id that it was shown with.
    pub fn rewrite(&mut self, seen: &SeenRow, prompt: &SavedPrompt) -> SeenRow {
        let seen = self.detach_copy(seen);
        let written = self.write(prompt, &seen.revisions);
        self.entry_mut(&seen.id).mark_replaced(&seen);
        written
    }

    pub fn delete(&mut self, seen: &SeenRow) {
        let seen = self.detach_copy(seen);
        let entry = self.entry_mut(&seen.id);
        entry.deleted = true;
        entry.mark_replaced(&seen);
        entry.replaced.push(seen.digest);
        entry.normalize();
    }

    pub fn move_before(&mut self, id: &str, before: Option<&str>) -> Result<()> {
        self.find(id)?;
        if before.map(|before| self.find(before)).transpose()?.is_some_and(|row| row.id == id) {
            return Ok(());
        }
        let mut order = self.order();
        order.retain(|other| other != id);
        let index = order.iter().position(|other| Some(other.as_str()) == before).unwrap_or(order.len());
        self.position_copies();

        let position = |index: Option<usize>| Some(self.entries.get(order.get(index?)?)?.position);
        let (low, high) = match (position(index.checked_sub(1)), position(Some(index))) {
            (Some(low), Some(high)) => (low, high),
            (None, Some(high)) => (high.saturating_sub(2 * GAP), high),
            (_, None) => (self.end, self.end.saturating_add(2 * GAP)),
        };
        // Only the moved prompt changes if there is room, so that another replica's moves survive a merge.
        if high.saturating_sub(low) > 1 {
            self.set_position(id, low.midpoint(high));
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
            self.set_position(id, index * GAP);
        }
    }

    fn set_position(&mut self, id: &str, position: i64) {
        self.end = self.end.max(position);
        let entry = self.entry_mut(id);
        if entry.position != position {
            (entry.position, entry.moved_at_ms) = (position, stamp::after(entry.moved_at_ms));
        }
    }

    /// The entry that holds a copy's own place. Without one, a copy follows the prompt that it conflicted with.
    fn own_position_of(&self, row: &Row) -> Option<&LibraryEntry> {
        if row.is_copy { self.entries.get(&*row.id) } else { None }
    }

    /// Gives every copy a place of its own, where it is now.
    fn position_copies(&mut self) {
        let loose = self.rows().filter(|row| row.is_copy && self.own_position_of(row).is_none());
        let loose: Vec<_> = loose.map(|row| (row.id.into_owned(), row.entry.position)).collect();
        if loose.is_empty() {
            return;
        }
        let order = self.order();
        for (id, position) in loose {
            self.set_position(&id, position.saturating_add(1));
        }
        if self.order() != order {
            self.arrange(&order);
        }
    }

    /// Takes a copy out of the entry that it conflicted with, and gives its id an entry just behind that one.
    ///
    /// Answers with the row as that entry has it on any replica: a first revision is the digest of its text.
    fn detach_copy(&mut self, seen: &SeenRow) -> SeenRow {
        let Some(original) = &seen.copy_of else { return seen.clone() };
        let original = self.entry_mut(original);
        original.mark_replaced(seen);
        let position = original.position.saturating_add(1);
        if !self.entries.contains_key(&seen.id) {
            self.set_position(&seen.id, position);
        }
        SeenRow { copy_of: None, revisions: vec![seen.digest.clone()], ..seen.clone() }
    }

    fn write(&mut self, prompt: &SavedPrompt, parents: &[String]) -> SeenRow {
        if !self.entries.contains_key(&prompt.id) {
            self.set_position(&prompt.id, self.end.saturating_add(GAP));
        }
        let entry = self.entry_mut(&prompt.id);
        let revision = entry.write(prompt, parents, entry.next_time());
        entry.normalize();
        SeenRow { id: prompt.id.clone(), copy_of: None, revisions: vec![revision], digest: prompt.revision() }
    }

    fn entry_mut(&mut self, id: &str) -> &mut LibraryEntry {
        let new = || LibraryEntry { id: id.to_owned(), ..LibraryEntry::default() };
        self.entries.entry(id.to_owned()).or_insert_with(new)
    }
}
