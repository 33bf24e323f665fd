//! Work on a file that is done once for each distinct content.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crate::error::Result;
use crate::input::source::File;
use crate::input::source::git::ObjectId;
use crate::limits::MIB;
use crate::sync::lock;

/// A generation is retired when its files reach this size. Two are kept, so a file in steady use never drops out.
const GENERATION_BYTES: usize = 32 * MIB as usize;

type Slot<T> = Arc<OnceLock<Result<Arc<T>>>>;
/// A length and a checksum. Files that share them are compared before they share a result.
type Checksum = (usize, u32);

#[derive(Debug)]
pub struct Cache<T> {
    generations: Mutex<[Generation<T>; 2]>,
    bytes_read: AtomicUsize,
}

#[derive(Debug)]
struct Generation<T> {
    by_blob: HashMap<ObjectId, Slot<T>>,
    by_content: HashMap<Checksum, (File, Slot<T>)>,
    bytes: usize,
}

impl<T> Default for Generation<T> {
    fn default() -> Self {
        Self {
            by_blob: HashMap::new(),
            by_content: HashMap::new(),
            bytes: 0,
        }
    }
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self {
            generations: Mutex::default(),
            bytes_read: AtomicUsize::new(0),
        }
    }
}

impl<T: Send + Sync + 'static> Cache<T> {
    /// Empties the cache, and leaves it to another thread to free the results, which a short run would notice.
    pub fn clear_in_background(&self) {
        let generations = std::mem::take(&mut *lock(&self.generations));
        let entries = generations
            .into_iter()
            .flat_map(|it| it.by_content.into_values());
        let slots: Vec<Slot<T>> = entries.map(|(_, slot)| slot).collect();
        rayon::spawn(|| drop(slots));
    }

    /// The result of `work` on the file's bytes. It must not depend on the file's name, except in errors.
    pub fn get(&self, file: &File, work: impl Fn(&[u8]) -> Result<T>) -> Result<Arc<T>> {
        let known = file
            .blob_id()
            .and_then(|id| lock(&self.generations)[0].by_blob.get(id).cloned());
        if let Some(Ok(done)) = known.as_ref().and_then(|slot| slot.get()) {
            return Ok(done.clone());
        }
        // The bytes are not kept, which saves as much memory as the files take.
        let bytes = file.bytes()?;
        let (first, slot) = self.slot(file, &bytes);
        if first
            .map(|first| first.bytes())
            .transpose()?
            .is_some_and(|theirs| theirs != bytes)
        {
            return work(&bytes).map(Arc::new);
        }
        lock(&self.generations)[0]
            .by_blob
            .extend(file.blob_id().map(|id| (id.clone(), slot.clone())));
        let mut is_own = false;
        let result = slot.get_or_init(|| {
            is_own = true;
            self.bytes_read.fetch_add(bytes.len(), Ordering::Relaxed);
            work(&bytes).map(Arc::new)
        });
        // The cached error names another file with the same content, so it is made again.
        if result.is_ok() || is_own {
            result.clone()
        } else {
            work(&bytes).map(Arc::new)
        }
    }

    /// The size of all the distinct files so far.
    pub fn bytes_read(&self) -> usize {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// The slot for these bytes, and the earlier file that it was made for, if there is one.
    fn slot(&self, file: &File, bytes: &[u8]) -> (Option<File>, Slot<T>) {
        let mut checksum = flate2::Crc::new();
        checksum.update(bytes);
        let key = (bytes.len(), checksum.sum());
        let [current, previous] = &mut *lock(&self.generations);
        if current.bytes > GENERATION_BYTES {
            *previous = std::mem::take(current);
        }
        let earlier = current
            .by_content
            .get(&key)
            .or(previous.by_content.get(&key))
            .cloned();
        let entry = earlier
            .clone()
            .unwrap_or_else(|| (file.clone(), Slot::default()));
        if current.by_content.insert(key, entry.clone()).is_none() {
            current.bytes += bytes.len();
        }
        (earlier.map(|(first, _)| first), entry.1)
    }
}
