//! What Helm answered, for `history`, where a release is the new side of one comparison and the old side of the next.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::input::tools::helm::HelmReply;
use crate::limits::MIB;
use crate::sync::lock;

/// When the replies take this much, all are dropped. A release is needed again soon or never.
const CAPACITY_BYTES: usize = 32 * MIB as usize;

#[derive(Debug, Default)]
pub struct Replies(Mutex<KnownReplies>);

#[derive(Debug, Default)]
struct KnownReplies {
    by_request: HashMap<Vec<u8>, Arc<OnceLock<HelmReply<String>>>>,
    bytes: usize,
}

impl Replies {
    /// `request` is a digest of all that `render` depends on. Another thread with the same request waits for it, so
    /// `render` must not use the pool.
    pub fn get(
        &self,
        request: Vec<u8>,
        render: impl FnOnce() -> HelmReply<String>,
    ) -> HelmReply<String> {
        let slot = {
            let mut known = lock(&self.0);
            if known.bytes > CAPACITY_BYTES {
                *known = KnownReplies::default();
            }
            known.by_request.entry(request).or_default().clone()
        };
        let reply = slot.get_or_init(|| {
            let reply = render();
            if let Ok(Ok(text)) = &reply {
                lock(&self.0).bytes += text.len();
            }
            reply
        });
        reply.clone()
    }
}
