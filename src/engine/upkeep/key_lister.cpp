#include "engine/upkeep/key_lister.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/cache.hpp"
#include "engine/source.hpp"
#include "source/table_scan.hpp"

namespace levee::engine {
namespace {

source::TableScan scan_of(const Cache& cache) {
  return {*cache.source->database(), cache.options.table, cache.query->pattern().placeholders()};
}

std::vector<source::Column> key_columns_of(const Cache& cache) {
  return cache.options.table.empty() ? std::vector<source::Column>() : scan_of(cache).columns();
}

void check_select(const Cache& cache, const std::string& select, const char* setting) {
  if (select.empty()) return;
  try {
    if (cache.source->database() == nullptr) throw OptionError("the cache's source has no url");
    if (const std::size_t columns = cache.source->database()->count_columns(select);
        columns != cache.parts.size()) {
      throw OptionError(
          fmt::format("it must select the key's {} parts, in order, and has {} columns",
                      cache.parts.size(), columns));
    }
  } catch (const source::Unreachable&) {
    throw;
  } catch (const OptionError& error) {
    throw OptionError(fmt::format("{}: {}", setting, error.what()), {setting});
  }
}

}  // namespace

KeyLister::KeyLister(const Cache& cache, const detail::Binding& binding)
    : cache_(cache),
      all_keys_(binding.all_keys),
      warm_(binding.warm),
      integer_parts_(binding.key.integer_parts) {
  if (!cache.query) return;
  for (std::size_t i = 0; const key::Placeholder& part : cache.query->pattern().placeholders())
    integer_parts_[i++] = part.type == key::PartType::integer;
}

bool KeyLister::knows_all_keys() const {
  return all_keys_ || !cache_.options.all_keys.empty() ||
         (!cache_.options.table.empty() && !cache_.parts.empty());
}

bool KeyLister::has_warm_keys() const {
  const Warm& warm = cache_.options.warm;
  return warm_ || warm.all || !warm.keys.empty() || !warm.query.empty();
}

void KeyLister::list_all(const OnId& on_id) const {
  if (all_keys_) return list_from(all_keys_, on_id);
  if (!cache_.options.all_keys.empty()) return list_from(cache_.options.all_keys, on_id);
  Dispatcher& dispatcher = cache_.source->dispatcher();
  source::TableScan scan = scan_of(cache_);
  for (bool has_more = true; has_more;) {
    dispatcher.scan([&] {
      const source::Cancelled is_late = source::after(source::longest_scan);
      has_more = scan.step([&] { return dispatcher.is_closed() || is_late(); },
                           [&](key::Parts& parts) { emit(parts, on_id); });
    });
  }
}

void KeyLister::list_warm(const OnId& on_id) const {
  const Warm& warm = cache_.options.warm;
  if (warm_) return list_from(warm_, on_id);
  if (!warm.query.empty()) return list_from(warm.query, on_id);
  if (warm.keys.empty()) return list_all(on_id);
  for (const std::string& key : warm.keys) on_id(id_of_listed(cache_, key));
}

std::vector<source::Column> KeyLister::key_columns() const { return key_columns_of(cache_); }

void KeyLister::list_from(const detail::Binding::Keys& callback, const OnId& on_id) const {
  Dispatcher& dispatcher = cache_.source->dispatcher();
  dispatcher.scan([&] {
    callback(*cache_.tier->space(), [&](const detail::Entry& key) {
      if (dispatcher.is_closed()) throw Error(*detail::shutdown_error());
      on_id(cache_.tier->id_of(key));
    });
  });
}

void KeyLister::list_from(const std::string& select, const OnId& on_id) const {
  Dispatcher& dispatcher = cache_.source->dispatcher();
  dispatcher.scan([&] {
    const source::Cancelled is_late = source::after(source::longest_scan);
    cache_.source->database()->scan(
        select, [&] { return dispatcher.is_closed() || is_late(); },
        [&](key::Parts& parts) { emit(parts, on_id); });
  });
}

void KeyLister::emit(key::Parts& parts, const OnId& on_id) const {
  if (cache_.source->dispatcher().is_closed()) throw Error(*detail::shutdown_error());
  if (parts.size() != integer_parts_.size())
    throw std::runtime_error("the query does not give a column for each part of the key");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!integer_parts_[i]) continue;
    std::optional<std::string> integer = key::canonical_integer(parts[i]);
    if (!integer) return;
    parts[i] = std::move(*integer);
  }
  on_id(id_of(parts));
}

std::string id_of_listed(const Cache& cache, const std::string& key) {
  if (cache.options.key.empty()) return key;
  const key::Pattern pattern =
      cache.query ? cache.query->pattern() : key::Pattern(cache.options.key);
  std::string scratch;
  const std::optional<std::string_view> id = pattern.match(key, scratch);
  if (id) return id_of(pattern.split(*id));
  throw OptionError(
      fmt::format("warm has '{}', which is no key of the form {}", key, pattern.describe()),
      {"warm"});
}

std::string check_key_sources(const Cache& cache) {
  const CacheOptions& options = cache.options;
  for (const std::string& key : options.warm.keys) id_of_listed(cache, key);
  check_select(cache, options.warm.query, "warm");
  check_select(cache, options.all_keys, "all_keys");
  return options.bloom ? why_unfilterable(key_columns_of(cache)) : "";
}

std::string why_unfilterable(const std::vector<source::Column>& columns) {
  const auto loose = std::ranges::find_if(columns, &source::Column::is_loose);
  if (loose == columns.end()) return "";
  return fmt::format(
      "the filter is off, since column '{}' finds a row under more than one spelling of its key",
      loose->name);
}

}  // namespace levee::engine
