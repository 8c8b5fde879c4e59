#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <levee/clock.hpp>
#include <levee/detail/entry.hpp>
#include <levee/detail/hit_log.hpp>
#include <levee/detail/segmented_array.hpp>
#include <levee/detail/table_view.hpp>
#include <levee/stats.hpp>

namespace levee::local {
class Store;
}

namespace levee::detail {

class Space;

struct Discard {
  Space* space = nullptr;
  void operator()(Entry* entry) const noexcept;
};

/// An entry that no other thread can see yet.
using NewEntry = std::unique_ptr<Entry, Discard>;

/// What code that knows neither the key's type nor the value's must be able to do with an entry.
struct EntryType {
  std::uint64_t (*hash)(const Entry&, std::uint64_t seed);
  bool (*same_key)(const Entry&, const void* other_entry);
  /// Null if the key cannot be copied.
  NewEntry (*copy_key)(Space&, const Entry&);
  /// The bytes after the header.
  std::size_t (*payload_size)(const Entry&) noexcept;
  /// Null if key and value are plain bytes, which need no destructor and can be moved.
  void (*destroy)(Entry&) noexcept;
};

/// How long a space's entries live.
struct Lifetimes {
  Duration ttl = Duration::max();
  std::optional<Duration> idle_ttl{};
  Duration absent_ttl{0};
  double jitter = 0;
  std::optional<Duration> refresh_after{};
  /// If set, an entry serves only this long after its load began or after the latest proof.
  std::optional<Duration> max_staleness{};
  /// Whether a loaded entry is as old as the start of its load rather than the end.
  bool age_from_load_start = false;
  /// How long a value is kept for `peek_stale` after it has expired or lost its proof.
  Duration grace{0};
};

/// A count that one thread raises and any thread reads.
class Tally {
 public:
  void add(std::int64_t amount = 1) noexcept { set(get() + amount); }
  void set(std::int64_t value) noexcept { value_.store(value, std::memory_order_relaxed); }
  [[nodiscard]] std::int64_t get() const noexcept { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::int64_t> value_;
};

/// One thread's share of a space's statistics.
struct alignas(64) Tallies {
  Tally hits, misses, entries, weight, evictions, expirations;
  /// These are the `HitWatcher`'s.
  Tally next_noted;
  HitLog* hit_log;
  Tally last_noted, note_scale;
  Tally loads, loaded_keys, failed_keys, load_nanoseconds, shared_hits, foreign_entries;
  Tally stale_reads, fallback_reads, filtered_reads, shed_keys, big_values, oversized_values;
};

/// Is told of a space's hits, once a thread's have reached its `next_noted`, unless its
/// `hit_log` takes them.
class HitWatcher {
 public:
  virtual void note(Tallies& tallies, std::uint64_t hash, const Entry& entry) = 0;

 protected:
  ~HitWatcher() = default;
};

/// One cache's entries in a store, whose table and memory many spaces may share.
class Space {
 public:
  struct Options {
    const EntryType* type = nullptr;
    Lifetimes lifetimes{};
    /// Whether entries know their age. They must in a store with other spaces, and for proofs or
    /// refresh.
    bool keeps_origin = true;
    bool has_tags = false;
    /// Whether only `read_confirmed` finds entries.
    bool is_strict = false;
    /// It stays hidden, and no reader joins a load that has started.
    bool is_shadow = false;
    /// Pools of the store: where values and where absent keys are counted and evicted.
    std::uint16_t value_pool = 0;
    std::uint16_t absent_pool = 0;
    /// Called for values, with no lock held. What it throws is ignored.
    std::function<void(const Entry&, RemovalCause)> on_removal{};
  };

  Space(local::Store& store, std::uint16_t id, Options options);

  [[nodiscard]] std::uint16_t pool_of(const Entry& entry) const noexcept {
    return entry.has_value() ? options_.value_pool : options_.absent_pool;
  }
  [[nodiscard]] std::uint16_t id() const noexcept { return id_; }
  [[nodiscard]] std::uint64_t seed() const noexcept { return seed_; }
  [[nodiscard]] Instant now() const noexcept { return read_clock(clock_); }
  /// No earlier than `now`, and cheaper.
  [[nodiscard]] Instant latest() const noexcept {
    return clock_ != nullptr ? clock_->now().count() : clock_bound();
  }
  [[nodiscard]] Era era() const noexcept { return era_.load(std::memory_order_acquire); }
  [[nodiscard]] const Options& options() const noexcept { return options_; }
  [[nodiscard]] const TableView& table() const noexcept { return table_; }
  [[nodiscard]] local::Store& store() const noexcept { return store_; }
  [[nodiscard]] Tallies& tallies(const ThreadRecord& thread) { return tallies_.at(thread.index); }

  /// The one rule for whether an entry may be served.
  [[nodiscard]] bool is_usable(const Entry& entry, Instant now) const noexcept {
    return is_sound(entry, now) && !is_hidden_.load(std::memory_order_acquire);
  }
  /// Whether it could be, were the space not hidden.
  [[nodiscard]] bool is_sound(const Entry& entry, Instant now) const noexcept {
    // The proof is read first: it vouches only for the era that was current when it was given.
    return is_proven(entry.written(), now) && entry.is_of(era()) && now < entry.deadline() &&
           is_upheld(entry, now);
  }

  /// False once a clear has ended the entry. One that is only doubted is still held.
  [[nodiscard]] bool holds(const Entry& entry) const noexcept {
    const Era first = first_held_era_.load(std::memory_order_acquire);
    return Entry::kept_of(entry.era() - first) <= era() - first;
  }
  /// When it is of no more use, even stale.
  [[nodiscard]] Instant held_until(const Entry& entry) const noexcept {
    return after(entry.deadline(), entry.has_value() ? options_.lifetimes.grace : Duration(0));
  }

  /// Whether a fade has got to the key of an entry or a load that dates from `written`.
  [[nodiscard]] bool has_faded(const Entry& key, Instant written, Instant now) const noexcept {
    return written <= fading_up_to() && is_past_its_turn(key, written, now);
  }
  /// Negative if there has been no fade.
  [[nodiscard]] Instant fading_up_to() const noexcept {
    return fading_up_to_.load(std::memory_order_acquire);
  }

  /// Whether what was read from the source at `loaded` can still be trusted.
  [[nodiscard]] bool is_proven(Instant loaded, Instant now) const noexcept {
    return now < proven_until_.load(std::memory_order_acquire) ||
           now < after(loaded, *options_.lifetimes.max_staleness);
  }

  /// A read that counts: in the statistics, for eviction, and against idle expiry.
  ///
  /// The usual hit and the usual miss are settled here in as few instructions as can be, since the
  /// fewer there are, the more reads the processor has waiting for memory at once. Anything else
  /// goes the general way, for which `key()` gives the key that `has_key` compares.
  ///
  /// It is no later than `latest`. A space is `alone` if it has its store to itself and needs no
  /// proofs.
  template <bool alone, class HasKey, class Key>
  [[gnu::always_inline]] Guard read(std::uint64_t hash, Instant latest, HasKey has_key, Key key) {
    Hazard& hazard = *thread_locals.quick_hazard;
    if (hazard.load(std::memory_order_acquire) == nullptr) [[likely]] {
      const auto [cell, is_absent] = table_.glance(hash);
      if (is_absent && (alone || !options_.is_strict)) {
        tallies_.at(thread_locals.index).misses.add();
        return {};
      }
      if (const Slot slot = cell != nullptr ? cell->load() : Slot(); slot.holds_entry())
          [[likely]] {
        const Entry& entry = *slot.entry();
        hazard.store(&entry, std::memory_order_release);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        Guard guard(&entry, &hazard);
        // Still in the table after the hazard was set: whoever removes it will see the hazard.
        if (cell->load() == slot && (alone || entry.space() == id_) && has_key(entry) &&
            (alone || (latest < proven_until_.load(std::memory_order_acquire) &&
                       entry.written() > fading_up_to())) &&
            entry.era() == quick_era_.load(std::memory_order_acquire) && latest < entry.expires())
            [[likely]] {
          cell->count_hit(slot);
          Tallies& counts = tallies_.at(thread_locals.index);
          alone ? counts.hits.add() : count_hit(counts, hash, entry);
          return guard;
        }
      }
    }
    const Guard::Parts found = read_generally(key());
    return {found.entry, found.hazard};
  }

  /// A read that counts, by a reader who has made sure that the space is up to date.
  [[nodiscard]] Guard read_confirmed(const KeyRef& key);

  /// A read that leaves no trace.
  [[nodiscard]] Guard peek(const KeyRef& key) const;

  /// The key's value if it is usable or within its grace, and is not known to be invalid.
  [[nodiscard]] Guard peek_stale(const KeyRef& key) const;

  /// A header with room for `payload_size` bytes. In a store bounded by bytes it weighs its memory.
  [[nodiscard]] Entry* allocate(std::size_t payload_size, bool has_value);
  /// Takes back what `allocate` gave, if the payload could not be made.
  void deallocate(Entry* entry, std::size_t payload_size) noexcept;
  [[nodiscard]] bool weighs_bytes() const noexcept { return weighs_bytes_; }

  /// The size of the block that holds `entry`.
  [[nodiscard]] std::size_t block_size(const Entry& entry) const noexcept {
    return entry.header_size() + options_.type->payload_size(entry);
  }

  /// Sets when an entry was written and, from that, when it ends.
  void date(Entry& entry, Instant written, Duration lifetime) const noexcept;
  [[nodiscard]] std::uint64_t hash_of(const Entry& entry) const {
    return options_.type->hash(entry, seed_);
  }
  [[nodiscard]] KeyRef key_of(const Entry& entry, std::uint64_t hash) const noexcept {
    return {hash, id_, &entry, options_.type->same_key};
  }

  // Each of these disowns the loads in flight that it touches.
  void put(NewEntry entry, std::uint64_t hash, Duration lifetime);
  /// Returns whether there was a usable value.
  bool erase(const KeyRef& key);
  /// Why a space is cleared. What is only in doubt may still be served stale.
  enum class Cause : bool { change, doubt };
  void clear(Cause cause = Cause::change) { clear(std::array{this}, cause); }
  /// For spaces of one store, at about the cost of one.
  static void clear(std::span<Space* const> spaces, Cause cause = Cause::change);
  /// While it is hidden, its entries are kept and none is served.
  void set_hidden(bool is_hidden);

  /// Ends what there is now, key by key over `span`, in constant time. What is left of an earlier
  /// fade ends at once. One thread at a time may call this and `finish_fade`.
  void fade(Duration span) noexcept;
  void finish_fade() noexcept { faded_up_to_ = fading_up_to(); }

  /// Declares that all changes to the source up to `moment` have been applied here.
  void prove(Instant moment) noexcept;

  /// Returns whether there was a usable entry.
  bool set_pinned(const KeyRef& key, bool pinned);
  /// Visits the usable values.
  void for_each(const std::function<void(const Entry&)>& visit) const;

  /// Up to that many sound entries, from among `most_visited` of the store's at random.
  [[nodiscard]] std::vector<Guard> sample(std::size_t count, std::size_t most_visited) const;

  /// Visits what all the spaces of a store hold, with how much in use each is, from 0 to 7.
  static void for_each_held(local::Store& store,
                            const std::function<void(const Entry&, unsigned heat)>& visit);

  /// It is told of each thread's next hit. It must outlive the reads.
  void watch_hits(HitWatcher& watcher);

  /// Who reloads an entry that is read after `refresh_after`. Set before the first read.
  void set_refresher(std::function<void(const Entry&)> refresh) { refresh_ = std::move(refresh); }

  [[nodiscard]] Stats stats() const;
  [[nodiscard]] std::size_t size() const { return total(&Tallies::entries); }
  [[nodiscard]] std::size_t weight() const { return total(&Tallies::weight); }

 private:
  /// When an era's entries stopped being usable.
  struct Doubt {
    Instant since;
    Instant proven_until;
  };

  [[gnu::always_inline]] void count_hit(Tallies& counts, std::uint64_t hash, const Entry& entry) {
    const std::int64_t hits = counts.hits.get() + 1;
    counts.hits.set(hits);
    if (hits < counts.next_noted.get()) return;
    if (counts.hit_log != nullptr && counts.hit_log->add(hash)) return;
    if (HitWatcher* const watcher = watcher_.load(std::memory_order_acquire))
      watcher->note(counts, hash, entry);
  }

  void set_era(Era era) noexcept;
  [[nodiscard]] bool is_upheld(const Entry& entry, Instant now) const noexcept {
    return (entry.tags() == nullptr || are_valid(*entry.tags())) &&
           !has_faded(entry, entry.written(), now);
  }
  [[nodiscard]] std::optional<Doubt> doubt_of(const Entry& entry) const;
  [[nodiscard]] bool is_past_its_turn(const Entry& key, Instant written,
                                      Instant now) const noexcept;
  Guard::Parts read_generally(const KeyRef& key);
  void note_read(const Entry& entry, Instant now) const;
  [[nodiscard]] std::size_t total(Tally Tallies::* tally) const;

  const TableView& table_;
  const Clock* clock_;
  std::uint64_t seed_;
  std::atomic<Era> era_{0};
  /// The era as entries keep it, or one that none has if a read has more to do than be counted.
  std::atomic<std::uint32_t> quick_era_{0};
  std::atomic<Instant> proven_until_;
  std::atomic<Instant> fading_up_to_{-1};
  std::uint16_t id_;

  std::atomic<HitWatcher*> watcher_{nullptr};
  std::atomic<bool> is_hidden_{false};
  std::atomic<Era> first_held_era_{0};
  std::atomic<Instant> faded_up_to_{-1};
  std::atomic<Duration::rep> fade_span_{0};
  bool weighs_bytes_;
  Entry::Prefix prefix_;
  SegmentedArray<Tallies, 2> tallies_;
  local::Store& store_;
  Options options_;
  std::function<void(const Entry&)> refresh_;
  mutable std::mutex doubts_mutex_;
  /// Of the latest eras that ended in doubt, the last first.
  std::vector<Doubt> doubts_;
};

}  // namespace levee::detail
