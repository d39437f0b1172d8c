//! Locked, atomic, versioned JSON files. Every stored file goes through [`Store`].

mod lock;
mod unknown;

use std::{
    borrow::Cow,
    fs::{self, DirBuilder, File},
    io::{self, Read, Write},
    marker::PhantomData,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

pub(crate) use self::lock::{Lock, private_file};
use crate::{
    Error, ErrorCode, Json, Result,
    error::At,
    json::{PassedOver, read_passing_over},
    stamp, text,
    wire::MAX_JSON_BYTES,
};

/// The `version` field of a stored file. It refuses to be read from a file of a later format.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Version;

impl Version {
    const CURRENT: u64 = 1;
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(Self::CURRENT)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            ..=Self::CURRENT => Ok(Self),
            newer => Err(serde::de::Error::custom(format!("a newer Kickoff wrote it (version {newer})"))),
        }
    }
}

/// One JSON file that holds a `T`.
///
/// A `T` has a [`Version`] field and takes `#[serde(default)]`. Fields that it does not know survive a write, at every
/// depth. So a field that `T` reads but never writes is kept too: to drop one, write it for as long as it has a value.
#[derive(Debug, Clone)]
pub(crate) struct Store<T> {
    path: PathBuf,
    document: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned + Default> Store<T> {
    pub fn new(path: PathBuf) -> Self {
        Self { path, document: PhantomData }
    }

    /// The content, or the default if there is no file. Readers need no lock, since writes are atomic.
    pub fn read(&self) -> Result<T> {
        self.load()?.map_or_else(|| Ok(T::default()), |bytes| Ok(self.parse(&bytes)?.0))
    }

    /// Reads, changes and writes under the lock. Nothing is written if `change` fails or changes nothing.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let (target, _lock) = self.lock()?;
        let stored = self.load()?;
        let (mut document, passed_over) =
            stored.as_ref().map_or_else(|| Ok(Default::default()), |it| self.parse(it))?;
        let before = stored.as_ref().map(|_| encode(&document)).transpose()?;
        let answer = change(&mut document)?;
        let mut after = encode(&document)?;
        // Nearly always the file is just what this version would write, and so has nothing unknown.
        if let Some((stored, before)) = stored.as_ref().zip(before).filter(|(stored, before)| *stored != before) {
            let json = |bytes| serde_json::from_str(&self.decode(bytes)?).map_err(|cause| self.malformed(cause));
            let known: Json = json(&after)?;
            let merged = unknown::keep(json(stored)?, &passed_over, &json(&before)?, known.clone());
            // The fields keep their declared order unless there is something to add.
            if merged != known {
                after = encode(&merged)?;
            }
        }
        if after.len() as u64 > MAX_JSON_BYTES {
            return Err(Error::invalid(format!("{} would grow past {MAX_JSON_BYTES} bytes.", self.path.display())));
        }
        if stored.as_ref() != Some(&after) {
            replace(&target, &after).at(&self.path)?;
        }
        Ok(answer)
    }

    /// Moves the file aside if it is unreadable, and answers with its new path.
    pub fn recover(&self) -> Result<Option<PathBuf>> {
        let unreadable = || self.read().is_err_and(|error| error.code == ErrorCode::StoreUnreadable);
        if !unreadable() {
            return Ok(None);
        }
        let (target, _lock) = self.lock()?;
        if !unreadable() {
            return Ok(None);
        }
        let aside = target.with_added_extension(format!("unreadable-{}-{}", stamp::now_ms(), stamp::random_hex(2)));
        fs::rename(&target, &aside).at(&target)?;
        Ok(Some(aside))
    }

    /// Locks the file that the path leads to, so that two links to one file share one lock.
    fn lock(&self) -> Result<(PathBuf, Lock)> {
        let mut target = self.path.clone();
        // `canonicalize` cannot follow a link whose target is yet to be written.
        for _ in 0..40 {
            match fs::read_link(&target) {
                Ok(link) => target = target.with_file_name("").join(link),
                Err(_) => break,
            }
        }
        let lock = Lock::exclusive(&target.with_added_extension("lock"))?;
        Ok((target, lock))
    }

    fn load(&self) -> Result<Option<Vec<u8>>> {
        let read = File::open(&self.path).and_then(|file| {
            let size = file.metadata()?.len();
            if size > MAX_JSON_BYTES {
                return Err(io::Error::other(format!("it is larger than {MAX_JSON_BYTES} bytes")));
            }
            let mut bytes = Vec::with_capacity(size as usize + 1);
            file.take(MAX_JSON_BYTES).read_to_end(&mut bytes).map(|_| bytes)
        });
        match read {
            Ok(bytes) => Ok(Some(bytes)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => match cause.kind() {
                io::ErrorKind::PermissionDenied | io::ErrorKind::IsADirectory | io::ErrorKind::Other => {
                    Err(self.unreadable(&cause).caused_by(cause))
                }
                // Running out of descriptors, say, is no reason for `recover` to move a sound file.
                _ => Err(cause).at(&self.path),
            },
        }
    }

    fn parse(&self, bytes: &[u8]) -> Result<(T, PassedOver)> {
        read_passing_over(&self.decode(bytes)?).map_err(|cause| self.malformed(cause))
    }

    fn decode<'a>(&self, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
        text::decode(bytes).ok_or_else(|| self.unreadable("it is not UTF-8 text"))
    }

    fn malformed(&self, cause: serde_json::Error) -> Error {
        let error = self.unreadable(text::shorten(&cause.to_string(), 300));
        error.with("line", cause.line()).with("column", cause.column()).caused_by(cause)
    }

    fn unreadable(&self, cause: impl std::fmt::Display) -> Error {
        let path = self.path.display();
        let message =
            format!("Cannot read {path}: {cause}. It was left as it is. Mend it, or set it aside with `recover`.");
        Error::new(ErrorCode::StoreUnreadable, message).with_path(&self.path)
    }
}

#[cfg(feature = "workspace")]
impl<T> Store<T> {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn name(&self) -> &str {
        self.path.file_stem().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// Deletes the file, if it is there, and its lock.
    pub fn delete_for_good(&self) -> Result<()> {
        if self.path.exists() {
            let lock = Lock::exclusive(&self.path.with_added_extension("lock"))?;
            fs::remove_file(&self.path)
                .or_else(|cause| if self.path.exists() { Err(cause) } else { Ok(()) })
                .at(&self.path)?;
            lock.delete();
        }
        Ok(())
    }

    /// The earlier contents that [`Self::recover`] set aside.
    pub fn set_aside_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = set_aside_in(&self.path.with_file_name(""))?;
        files.retain(|file| file.with_extension("") == self.path);
        Ok(files)
    }
}

/// The files that [`Store::recover`] set aside in a folder. Each is named as its store, with one more extension.
#[cfg(feature = "workspace")]
pub(crate) fn set_aside_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = crate::state::entries(folder)?;
    files.retain(|file| file.extension().is_some_and(|it| it.as_encoded_bytes().starts_with(b"unreadable-")));
    Ok(files)
}

fn encode(document: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(document).map_err(|cause| Error::invalid(&cause).caused_by(cause))?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// Replaces `target` durably. The caller holds its lock, so the temporary file can always have the same name.
fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let temporary = target.with_added_extension("draft");
    let _ = fs::remove_file(&temporary);
    let written = private_file().write(true).create_new(true).open(&temporary).and_then(|mut file| {
        file.write_all(bytes)?;
        file.sync_all()
    });
    if let Err(cause) = written.and_then(|()| fs::rename(&temporary, target)) {
        let _ = fs::remove_file(&temporary);
        return Err(cause);
    }
    #[cfg(unix)]
    File::open(target.with_file_name("."))?.sync_all()?;
    Ok(())
}

/// Adds another replica's unknown fields. Where both have one, the outcome is the same in either order.
pub(crate) fn merge_unknown_fields(ours: &mut crate::JsonObject, theirs: crate::JsonObject) {
    for (key, value) in theirs {
        if ours.get(&key).map(ToString::to_string) < Some(value.to_string()) {
            ours.insert(key, value);
        }
    }
}

/// Creates a folder and its missing parents, for the user alone.
pub(crate) fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(Debug, Default, Serialize, Deserialize)]
    #[serde(default)]
    struct Counter {
        version: Version,
        count: u32,
        colour: Option<Colour>,
        phase: Colour,
        #[serde(skip_serializing_if = "Option::is_none")]
        first: Option<Item>,
        items: Vec<Item>,
    }

    #[derive(Debug, Default, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Item {
        id: u32,
        kind: Colour,
        #[serde(default)]
        shade: Colour,
    }

    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    enum Colour {
        #[default]
        Red,
        Green,
    }

    /// The file after `change`, with `count`, `phase` and `version` left out.
    fn changed(stored: Json, change: fn(&mut Counter)) -> Json {
        let (_folder, store) = store_with(&stored.to_string());
        store
            .update(|counter| {
                change(counter);
                Ok(())
            })
            .unwrap();
        let mut file: Json = serde_json::from_slice(&fs::read(&store.path).unwrap()).unwrap();
        file.as_object_mut().unwrap().retain(|key, _| !["count", "phase", "version"].contains(&key.as_str()));
        file
    }

    fn item(id: u32, kind: &str, shade: &str) -> Json {
        json!({"id": id, "kind": kind, "shade": shade, "later": {"of": id}})
    }

    #[test]
    fn unknown_fields_follow_their_item_through_a_list_and_unknown_names_stay() {
        let items = [item(1, "Red", "Red"), item(2, "Blue", "Red"), item(3, "Red", "Blue"), item(4, "Red", "Red")];
        let file = changed(json!({"colour": "Blue", "items": items}), |counter| {
            assert_eq!((&counter.colour, counter.items.len()), (&None, 3));
            counter.items.reverse();
            counter.items[0].shade = Colour::Green;
            counter.items[2] = Item { id: 5, ..Item::default() };
        });
        let new = json!({"id": 5, "kind": "Red", "shade": "Red"});
        assert_eq!(file, json!({"colour": "Blue", "items": [item(4, "Red", "Green"), items[1], items[2], new]}));
    }

    #[test]
    fn what_was_removed_or_replaced_does_not_come_back() {
        let stored = json!({"colour": "Blue", "first": item(1, "Red", "Red"), "items": [item(2, "Red", "Red")]});
        let removed = changed(stored.clone(), |it| *it = Counter { colour: Some(Colour::Green), ..Counter::default() });
        assert_eq!(removed, json!({"colour": "Green", "items": []}));
        let replaced = changed(stored, |counter| counter.first = Some(Item::default()));
        assert_eq!(replaced["first"], json!({"id": 0, "kind": "Red", "shade": "Red"}));
    }

    fn bump(store: &Store<Counter>) -> Result<()> {
        store.update(|counter| {
            counter.count += 1;
            Ok(())
        })
    }

    fn store_with(content: &str) -> (tempfile::TempDir, Store<Counter>) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path().join("counter.json"));
        fs::write(&store.path, content).unwrap();
        (folder, store)
    }

    #[test]
    fn concurrent_writers_lose_nothing_and_keep_unknown_fields() {
        let (_folder, store) = store_with("\u{feff}{\r\n\"later\": [1]}\r\n");
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..10).for_each(|_| bump(&store).unwrap()));
            }
        });
        let file: Json = serde_json::from_slice(&fs::read(&store.path).unwrap()).unwrap();
        assert_eq!((&file["count"], &file["later"]), (&json!(80), &json!([1])));
    }

    #[test]
    fn only_recover_moves_a_damaged_or_newer_file() {
        for content in ["{\n\"count\": 1", "{\n\"version\": 2}", "{\n\"phase\": \"Blue\"}"] {
            let (_folder, store) = store_with(content);
            let error = bump(&store).unwrap_err();
            assert_eq!((error.code, &error.detail["line"]), (ErrorCode::StoreUnreadable, &2.into()));
            assert!(cfg!(feature = "uniffi") || std::error::Error::source(&error).is_some());
            assert_eq!(fs::read_to_string(store.recover().unwrap().unwrap()).unwrap(), content);
            bump(&store).unwrap();
            assert_eq!(store.recover().unwrap(), None);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_write_is_private_and_goes_through_a_link() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (link, real) = (folder.path().join("link.json"), folder.path().join("real.json"));
        symlink("real.json", &link).unwrap();
        bump(&Store::new(link.clone())).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
