#include "engine/row_fetcher.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include <levee/detail/app_loader.hpp>

namespace levee::engine {
namespace {

using detail::Entry;
using detail::Loaded;

Loaded load(detail::Space& space, const Entry& key, source::Fetched row,
            const detail::Binding& binding, bool keeps_bytes) {
  using enum source::Fetched::Status;
  if (row.status == failed) return {.error = std::make_shared<Error>(ErrorCode::source, row.text)};
  if (row.status == absent) return {.cacheable = row.cacheable};
  const std::size_t size = row.text.size();
  try {
    return {.entry = binding.make_entry(space, key, row.text),
            .cacheable = row.cacheable,
            .bytes = keeps_bytes ? std::move(row.text) : "",
            .size = size};
  } catch (...) {
    return {.error = detail::current_source_error()};
  }
}

}  // namespace

void check_fit(const key::Pattern& pattern, const detail::KeyBinding& binding) {
  const std::vector<bool>& integer_parts = binding.integer_parts;
  const auto placeholders = pattern.placeholders();
  if (integer_parts.size() != placeholders.size()) {
    throw OptionError(fmt::format("{} has {} placeholders and the key type has {} parts",
                                  pattern.text(), placeholders.size(), integer_parts.size()),
                      {"key"});
  }
  for (std::size_t i = 0; i < placeholders.size(); ++i) {
    // As text, "7" and "007" would be two entries for one row.
    if (placeholders[i].type == key::PartType::integer && !integer_parts[i]) {
      throw OptionError(fmt::format("{{{}}} is an integer, so the key type needs one there",
                                    placeholders[i].name),
                        {"key"});
    }
  }
}

detail::Fetcher make_row_fetcher(source::Query& query, detail::Binding binding, Duration timeout,
                                 bool keeps_bytes) {
  auto fetch = [&query, binding = std::move(binding), keeps_bytes](
                   detail::Space& space, std::span<const Entry* const> keys,
                   const source::Cancelled& cancelled) {
    std::vector<key::Parts> parts;
    parts.reserve(keys.size());
    for (const Entry* key : keys) parts.push_back(binding.key.parts_of(*key));

    std::vector<source::Fetched> rows = query.fetch(parts, cancelled);
    std::vector<Loaded> loaded;
    loaded.reserve(keys.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      // Each row's text goes as soon as it is copied, since a batch of large rows is large.
      loaded.push_back(load(space, *keys[i], std::exchange(rows[i], {}), binding, keeps_bytes));
    }
    return loaded;
  };
  return {.fetch = std::move(fetch),
          .max_batch = query.takes_batches() ? detail::max_batch_keys : 1,
          .quick = source::longest_batch(timeout) / 2};
}

}  // namespace levee::engine
