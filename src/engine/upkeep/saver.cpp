#include "engine/upkeep/saver.hpp"

#include <array>
#include <chrono>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "engine/cache.hpp"
#include "engine/upkeep/state_file.hpp"

namespace levee::engine {
namespace {

/// One cache's keys, by their heat.
using Heats = std::array<KeyList, 8>;

KeyList hottest_first(const Heats& heats) {
  KeyList all;
  for (const KeyList& keys : std::views::reverse(heats)) {
    for (text::Bytes rest(keys.bytes); !rest.empty() && all.bytes.size() < most_state_bytes;)
      all.add(text::take_text(rest));
  }
  return all;
}

}  // namespace

Saver::Saver(const std::string& folder, local::Store& store, const Surroundings& around)
    : folder_(folder), store_(store), around_(around) {
  schedule();
}

KeyList Saver::add(const Cache& cache, const Warmer& warmer) {
  if (!cache.tier->binding().make_key) return {};
  {
    const std::lock_guard lock(mutex_);
    caches_[cache.tier->space()->id()] = {&cache, &warmer};
  }
  try {
    return folder_.read(cache.name);
  } catch (const std::runtime_error& error) {
    around_.alerts.raise(
        {"", cache.name, Level::warning,
         fmt::format("cache '{}' starts cold, as {} cannot be used: {}", cache.name,
                     folder_.file_of(cache.name).string(), error.what())});
    return {};
  }
}

void Saver::schedule() {
  around_.timers.add(around_.timers.after(std::chrono::minutes(1)), [this] {
    thread_.post([this] {
      if (is_closed_) return;
      save();
      schedule();
    });
  });
}

void Saver::close() {
  if (is_closed_.exchange(true)) return;
  thread_.close();
  save();
}

void Saver::save() {
  std::unique_lock lock(mutex_);
  auto caches = caches_;
  lock.unlock();
  std::erase_if(caches, [](const auto& each) { return !each.second.warmer->has_restored(); });
  if (caches.empty()) return;
  try {
    std::map<std::uint16_t, Heats> keys;
    detail::Space::for_each_held(store_, [&](const detail::Entry& entry, unsigned heat) {
      const auto saved = caches.find(entry.space());
      // An absent key that nobody has asked for twice is most likely junk.
      if (saved == caches.end() || (!entry.has_value() && heat < 2)) return;
      keys[entry.space()].at(heat).add(saved->second.cache->tier->id_of(entry));
    });
    for (const auto& [space, heats] : keys)
      folder_.write(caches[space].cache->name, hottest_first(heats));
    has_complained_ = false;
  } catch (const std::exception& error) {
    if (std::exchange(has_complained_, true)) return;
    around_.alerts.raise({.level = Level::warning,
                          .text = fmt::format("cannot save to state_dir: {}", error.what())});
  }
}

}  // namespace levee::engine
