#include "engine/upkeep/filter.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "engine/cache.hpp"
#include "engine/source.hpp"

namespace levee::engine {
namespace {

/// The most hashes that are held, at 8 bytes each.
constexpr std::size_t most_held = std::size_t{1} << 20U;

guard::Rate rechecks_for(const SourceOptions& source) {
  const std::size_t keys = std::clamp<std::size_t>(source.max_rate.value_or(SIZE_MAX) / 4, 1, 100);
  return {keys, keys};
}

}  // namespace

Filter::Filter(const Cache& cache, const KeyLister& lister, const Surroundings& around)
    : cache_(cache),
      lister_(lister),
      around_(around),
      seed_(random_number()),
      rechecks_(rechecks_for(cache.source->dispatcher().options())) {}

void Filter::start() {
  const std::lock_guard lock(mutex_);
  request_build(around_.timers.now());
}

bool Filter::has_tried() const {
  const std::lock_guard lock(mutex_);
  return has_tried_;
}

std::uint64_t Filter::hash_of(std::string_view id) const {
  return coherence::stable_hash(id, seed_);
}

bool Filter::is_complete() const { return bits_ && era_ == cache_.tier->space()->era(); }

Filter::Verdict Filter::judge(const key::Parts& parts) {
  const std::uint64_t hash = hash_of(id_of(parts));
  const Instant now = cache_.tier->space()->now();
  const std::lock_guard lock(mutex_);
  if (!is_complete()) bits_.reset();
  if (!bits_ || bits_->is_full() || now >= too_old_) request_build(around_.timers.now());
  const bool is_respelled =
      !columns_.empty() && !std::ranges::equal(columns_, parts, &source::Column::spells_alike);
  if (!bits_ || bits_->may_have(hash) || is_respelled || rechecks_.take(1, now) > 0)
    return Verdict::load;
  return now < trusted_until_ ? Verdict::absent : Verdict::unsure;
}

std::optional<bool> Filter::may_have(std::string_view id) const {
  const std::lock_guard lock(mutex_);
  return is_complete() ? std::optional(bits_->may_have(hash_of(id))) : std::nullopt;
}

void Filter::learn(std::string_view id) {
  const std::uint64_t hash = hash_of(id);
  const std::lock_guard lock(mutex_);
  if (bits_) bits_->add(hash);
  if (learned_ && learned_->size() == 4 * most_held) learned_.reset();
  if (learned_) learned_->push_back(hash);
}

void Filter::discard() {
  const std::lock_guard lock(mutex_);
  bits_.reset();
  learned_.reset();
}

FilterStatus Filter::status() const {
  const std::lock_guard lock(mutex_);
  if (!is_complete()) return {.trouble = trouble_};
  return {true, bits_->keys(), bits_->bytes(), trouble_};
}

void Filter::request_build(Instant now) {
  if (is_building_ || now < rests_until_) return;
  is_building_ = true;
  // By way of the timers, since a pool that has closed would run it under this lock.
  around_.timers.add(now, [this] {
    cache_.source->guards().filter_threads.post([this, owner = around_.keep_alive()] { build(); });
  });
}

void Filter::build() {
  const Instant start = around_.timers.now();
  std::unique_lock lock(mutex_);
  learned_.emplace();
  const detail::Era era = cache_.tier->space()->era();
  const std::size_t expected = bits_ ? bits_->keys() : expected_keys_;
  lock.unlock();

  std::optional<guard::Bloom> bits;
  std::vector<source::Column> columns;
  bool hears_all = false;
  std::string trouble;
  try {
    if (cache_.is_closed()) return;
    if (const auto table = lister_.table()) {
      columns = table->columns();
      hears_all = table->is_plain() && cache_.source->follower() != nullptr;
    }
    trouble = why_unfilterable(columns);
    if (trouble.empty()) bits = scan(expected);
  } catch (...) {
    trouble = fmt::format("the filter cannot be built: {}", detail::current_source_error()->what());
  }

  const Instant now = around_.timers.now();
  lock.lock();
  if (bits) expected_keys_ = bits->keys();
  if (bits && learned_) {
    for (const std::uint64_t hash : *learned_) bits->add(hash);
    bits_ = std::move(bits);
    era_ = era;
    columns_ = std::move(columns);
    // If it hears of every insert, a new scan is only to forget deletes.
    too_old_ = detail::after(start, hears_all ? std::chrono::hours(1) : cache_.options.ttl / 2);
    trusted_until_ = hears_all ? detail::never : detail::after(start, cache_.options.ttl);
  }
  learned_.reset();
  // Scans take at most a fifth of the time, however often the cache is cleared.
  rests_until_ = now + std::max<Instant>(4 * (now - start), trouble.empty() ? 1000 : 5000);
  is_building_ = false;
  has_tried_ = true;
  if (std::exchange(trouble_, trouble).empty() == trouble.empty() || cache_.is_closed()) return;
  around_.alerts.raise({cache_.source->name(), cache_.name,
                        trouble.empty() ? Level::healthy : Level::warning,
                        fmt::format("cache '{}': {}", cache_.name,
                                    trouble.empty() ? "the filter is built" : trouble)});
}

// How many keys there are shows only at the end. A few are held until then. More than that take a
// second scan, unless the guess was good.
guard::Bloom Filter::scan(std::size_t expected) const {
  for (bool is_counted = false;; is_counted = true) {
    guard::Bloom bits(expected > most_held ? expected : 0);
    std::vector<std::uint64_t> held;
    std::size_t count = 0;
    lister_.list_all([&](std::string_view id) {
      const std::uint64_t hash = hash_of(id);
      if (expected > most_held) bits.add(hash);
      if (++count <= most_held) held.push_back(hash);
    });
    if (count <= most_held) {
      std::ranges::sort(held);
      held.erase(std::ranges::unique(held).begin(), held.end());
      bits = guard::Bloom(held.size());
      for (const std::uint64_t hash : held) bits.add(hash);
      return bits;
    }
    if (is_counted || (expected > most_held && !bits.is_full() && !bits.is_too_roomy()))
      return bits;
    expected = count;
  }
}

}  // namespace levee::engine
