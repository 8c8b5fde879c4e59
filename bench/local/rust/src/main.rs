//! The `quick_cache` and moka contenders. bench/README.md describes the protocol.

mod caches;

use std::error::Error;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use caches::{Cache, Key, Moka, QuickCache, Value};

// Faster than the system's allocator, and asks for huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BATCH_KEYS: usize = 4096;
const USAGE: &str =
    "usage: contender quick_cache|moka integer|string read|mixed|evict CAPACITY KEY_FILE";

type Outcome = Result<(), Box<dyn Error>>;
type StringKey = [u8; 20];

#[derive(Clone, Copy, PartialEq)]
enum Workload {
    Read,
    Mixed,
    Evict,
}

#[derive(Default)]
struct Tally {
    operations: usize,
    misses: usize,
    checksum: usize,
}

impl Tally {
    fn plus(self, other: Self) -> Self {
        Self {
            operations: self.operations + other.operations,
            misses: self.misses + other.misses,
            checksum: self.checksum + other.checksum,
        }
    }
}

fn fresh_value(seed: usize) -> Value {
    [seed as u8; size_of::<Value>()]
}

struct Contender<K, C> {
    cache: C,
    workload: Workload,
    sequence: Vec<u8>,
    // Boxed, or claiming a batch would disturb the line that holds the cache's fields.
    next_batch: Box<AtomicUsize>,
    key_type: PhantomData<K>,
}

impl<K: Key, C: Cache<K>> Contender<K, C> {
    fn fill(&self, keys: &[u8]) {
        for (i, bytes) in keys.chunks_exact(K::WIDTH).enumerate() {
            self.cache.write(K::decode(bytes), fresh_value(i));
        }
        println!("ok");
    }

    fn run(&self, threads: usize, duration: Duration) {
        let start = Instant::now();
        let total = thread::scope(|scope| {
            let workers: Vec<_> = (0..threads)
                .map(|_| scope.spawn(|| self.replay_until(start + duration)))
                .collect();
            workers
                .into_iter()
                .map(|worker| worker.join().expect("a panic aborts"))
                .fold(Tally::default(), Tally::plus)
        });
        let elapsed = start.elapsed().as_nanos();
        println!(
            "{} {} {elapsed} {}",
            total.operations, total.misses, total.checksum
        );
    }

    fn replay_until(&self, deadline: Instant) -> Tally {
        let batch_bytes = BATCH_KEYS * K::WIDTH;
        let batches = self.sequence.len() / batch_bytes;
        let mut tally = Tally::default();
        while Instant::now() < deadline {
            let offset = self.next_batch.fetch_add(1, Ordering::Relaxed) % batches * batch_bytes;
            tally = tally.plus(self.replay_batch(&self.sequence[offset..][..batch_bytes]));
        }
        tally
    }

    fn replay_batch(&self, keys: &[u8]) -> Tally {
        let mut tally = Tally {
            operations: BATCH_KEYS,
            ..Tally::default()
        };
        for (i, key) in keys.chunks_exact(K::WIDTH).map(K::decode).enumerate() {
            if self.workload == Workload::Mixed && i % 4 == 0 {
                self.cache.write(key, fresh_value(i));
            } else if let Some(hit) = self.cache.read(&key) {
                tally.checksum += usize::from(hit[0]);
            } else {
                tally.misses += 1;
                if self.workload == Workload::Evict {
                    self.cache.write(key, fresh_value(i));
                }
            }
        }
        tally
    }
}

fn serve<K: Key, C: Cache<K>>(workload: Workload, capacity: usize, sequence: Vec<u8>) -> Outcome {
    let contender = Contender {
        cache: C::bounded(capacity),
        workload,
        sequence,
        next_batch: Box::default(),
        key_type: PhantomData,
    };
    for line in io::stdin().lines() {
        let line = line?;
        if let Some(path) = line.strip_prefix("fill ") {
            contender.fill(&fs::read(path)?);
        } else if let ["run", threads, milliseconds] = line.split(' ').collect::<Vec<_>>()[..] {
            let duration = Duration::from_millis(milliseconds.parse()?);
            contender.run(threads.parse()?, duration);
        } else {
            return Err(format!("unknown request: {line}").into());
        }
    }
    Ok(())
}

fn main() -> Outcome {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [cache, key_type, workload, capacity, sequence_path] = &arguments[..] else {
        return Err(USAGE.into());
    };
    let workload = match workload.as_str() {
        "read" => Workload::Read,
        "mixed" => Workload::Mixed,
        "evict" => Workload::Evict,
        _ => return Err(USAGE.into()),
    };
    let serve = match (cache.as_str(), key_type.as_str()) {
        ("quick_cache", "integer") => serve::<u64, QuickCache<_>>,
        ("quick_cache", "string") => serve::<StringKey, QuickCache<_>>,
        ("moka", "integer") => serve::<u64, Moka<_>>,
        ("moka", "string") => serve::<StringKey, Moka<_>>,
        _ => return Err(USAGE.into()),
    };
    serve(workload, capacity.parse()?, fs::read(sequence_path)?)
}
