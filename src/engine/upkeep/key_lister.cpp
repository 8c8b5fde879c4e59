#include "engine/upkeep/key_lister.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/cache.hpp"
#include "engine/source.hpp"
#include "engine/validate.hpp"
#include "source/table_scan.hpp"

namespace levee::engine {
namespace {

source::TableScan scan_of(const Cache& cache) {
  return {*cache.source->database(), cache.options.table, cache.query->pattern().placeholders()};
}

void check_ttl_by(const Cache& cache) {
  const auto& [name, values] = cache.options.ttl_by;
  if (name.empty() || cache.options.table.empty()) return;
  const source::Table table = cache.source->database()->table(cache.options.table, "table");
  const source::Column& column = table.column(name, "ttl_by");
  if (column.name != name)
    throw OptionError(fmt::format("ttl_by: the column is spelled '{}'", column.name), {"ttl_by"});
  if (values.empty() && column.holds == source::Column::Holds::text)
    throw OptionError(
        fmt::format(R"(ttl_by: '{0}' holds no seconds; write ttl_by.{0} = {{ VALUE = "1h" }})",
                    name),
        {"ttl_by"});
}

source::Cancelled end_of_scan(const Cache& cache) {
  return [&cache, is_late = source::after(source::longest_scan)] {
    return cache.is_closed() || is_late();
  };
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
      knows_all_keys_(can_list_all(cache.options, binding, !cache.parts.empty())),
      has_warm_keys_(ways_to_warm(cache.options, binding) > 0),
      integer_parts_(binding.key.integer_parts) {
  if (!cache.query) return;
  for (std::size_t i = 0; const key::Placeholder& part : cache.query->pattern().placeholders())
    integer_parts_[i++] = part.type == key::PartType::integer;
}

void KeyLister::list_all(const OnId& on_id) const {
  if (all_keys_) return list_from(all_keys_, on_id);
  if (!cache_.options.all_keys.empty()) return list_from(cache_.options.all_keys, on_id);
  Dispatcher& dispatcher = cache_.source->dispatcher();
  source::TableScan scan = scan_of(cache_);
  for (bool has_more = true; has_more;) {
    dispatcher.scan([&] {
      has_more = scan.step(end_of_scan(cache_), [&](key::Parts& parts) { emit(parts, on_id); });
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

std::optional<source::TableScan> KeyLister::table() const {
  return cache_.options.table.empty() ? std::nullopt : std::optional(scan_of(cache_));
}

void KeyLister::list_from(const detail::Binding::Keys& callback, const OnId& on_id) const {
  Dispatcher& dispatcher = cache_.source->dispatcher();
  dispatcher.scan([&] {
    callback(*cache_.tier->space(), [&](const detail::Entry& key) {
      if (cache_.is_closed()) throw Error(*detail::shutdown_error());
      on_id(cache_.tier->id_of(key));
    });
  });
}

void KeyLister::list_from(const std::string& select, const OnId& on_id) const {
  Dispatcher& dispatcher = cache_.source->dispatcher();
  dispatcher.scan([&] {
    cache_.source->database()->scan(select, end_of_scan(cache_), [&](key::Parts& parts) {
      if (!emit(parts, on_id))
        throw std::runtime_error("the query of keys gives text where the key has an integer");
    });
  });
}

bool KeyLister::emit(key::Parts& parts, const OnId& on_id) const {
  if (cache_.is_closed()) throw Error(*detail::shutdown_error());
  if (parts.size() != integer_parts_.size())
    throw std::runtime_error("the query does not give a column for each part of the key");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!integer_parts_[i]) continue;
    std::optional<std::string> integer = key::canonical_integer(parts[i]);
    if (!integer) return false;
    parts[i] = std::move(*integer);
  }
  on_id(id_of(parts));
  return true;
}

std::string id_of_listed(const Cache& cache, const std::string& key) {
  const std::optional<key::Pattern> pattern = pattern_of(cache);
  if (const auto id = pattern ? id_in(*pattern, key) : key) return *id;
  throw OptionError(
      fmt::format("warm has '{}', which is no key of the form {}", key, pattern->describe()),
      {"warm"});
}

std::string check_key_sources(const Cache& cache) {
  const CacheOptions& options = cache.options;
  for (const std::string& key : options.warm.keys) id_of_listed(cache, key);
  check_select(cache, options.warm.query, "warm");
  check_select(cache, options.all_keys, "all_keys");
  check_ttl_by(cache);
  return options.bloom && !options.table.empty() ? why_unfilterable(scan_of(cache).columns()) : "";
}

std::string why_unfilterable(const std::vector<source::Column>& columns) {
  const auto loose = std::ranges::find_if(columns, &source::Column::is_loose);
  if (loose == columns.end()) return "";
  return fmt::format(
      "the filter is off, since column '{}' finds a row under more than one spelling of its key",
      loose->name);
}

}  // namespace levee::engine
