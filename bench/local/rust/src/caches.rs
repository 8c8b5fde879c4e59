//! The caches and their settings.

use std::hash::Hash;
use std::time::Duration;

/// Keys and values are arrays, stored inline: no allocation of their own, no pointer to follow.
pub type Value = [u8; 100];

pub trait Key: Copy + Eq + Hash + Send + Sync + 'static {
    const WIDTH: usize = size_of::<Self>();

    fn decode(bytes: &[u8]) -> Self;
}

impl Key for u64 {
    fn decode(bytes: &[u8]) -> Self {
        Self::from_le_bytes(Key::decode(bytes))
    }
}

impl<const N: usize> Key for [u8; N] {
    fn decode(bytes: &[u8]) -> Self {
        bytes.try_into().expect("a whole key")
    }
}

pub trait Cache<K>: Sync {
    fn bounded(capacity: usize) -> Self;
    fn read(&self, key: &K) -> Option<Value>;
    fn write(&self, key: K, value: Value);
}

/// Has statistics (a crate feature) but no expiry. Its default hasher is foldhash.
pub type QuickCache<K> = quick_cache::sync::Cache<K, Value>;

impl<K: Key> Cache<K> for QuickCache<K> {
    fn bounded(capacity: usize) -> Self {
        let cache = Self::new(capacity);
        cache.reserve(capacity);
        cache
    }

    fn read(&self, key: &K) -> Option<Value> {
        self.get(key)
    }

    fn write(&self, key: K, value: Value) {
        self.insert(key, value);
    }
}

/// Has expiry but no statistics. The `quanta` feature gives it a faster clock.
pub type Moka<K> = moka::sync::Cache<K, Value, foldhash::fast::RandomState>;

impl<K: Key> Cache<K> for Moka<K> {
    fn bounded(capacity: usize) -> Self {
        moka::sync::Cache::builder()
            .initial_capacity(capacity)
            .max_capacity(capacity as u64)
            .time_to_live(Duration::from_secs(600))
            .build_with_hasher(foldhash::fast::RandomState::default())
    }

    fn read(&self, key: &K) -> Option<Value> {
        self.get(key)
    }

    fn write(&self, key: K, value: Value) {
        self.insert(key, value);
    }
}
