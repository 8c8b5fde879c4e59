#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "follow/backlog.hpp"
#include "follow/tap.hpp"
#include "text/bytes.hpp"

namespace levee::test {

/// Taps of each kind on `table`, whose columns have the names "" and "a".
inline follow::Taps taps_on(const std::string& table) {
  using source::Column;
  using Kind = source::sql::Format::Kind;
  const std::vector<Column> columns{
      {.name = "",
       .holds = Column::Holds::integers,
       .type = "int unsigned",
       .format = {Kind::number}},
      {.name = "",
       .holds = Column::Holds::text,
       .type = "enum('x','y')",
       .format = {Kind::time},
       .charset = "latin1"},
      {.name = "", .holds = Column::Holds::uuids, .format = {Kind::real}},
      {.name = "a", .holds = Column::Holds::bytes, .format = {Kind::hex}}};
  follow::Taps taps{{table, {.watch = columns.size(), .used = {{"a"}}, .layout = {"", "a"}}}};
  for (std::size_t i = 0; i < columns.size(); ++i)
    taps.emplace(table, follow::Tap{.watch = i, .keys = {columns[i]}, .layout = {"", "a"}});
  return taps;
}

/// Gives `decode` the input as messages, each after a byte of length, until it refuses one.
template <class Decode>
void decode_stream(const std::uint8_t* data, std::size_t size, const follow::Taps& taps,
                   Decode decode) {
  follow::Backlog backlog(0);
  try {
    for (std::size_t at = 0; at < size; at += 1U + data[at]) {
      decode(std::string(data + at + 1, data + std::min<std::size_t>(size, at + 1 + data[at])),
             backlog);
    }
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a feed then starts afresh
  }
  backlog.close({});
  const follow::News news = backlog.publish([](const follow::Commit&) { return true; });
  for (const auto& [watch, changed] : news.changes.by_watch()) {
    const bool has_one_part =
        std::ranges::all_of(changed.keys, [](const auto& key) { return key.first.size() == 1; });
    if (watch >= taps.size() || !has_one_part || (changed.is_whole && !changed.keys.empty()))
      std::abort();
  }
}

}  // namespace levee::test
