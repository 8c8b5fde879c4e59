#include "follow/mysql/gtid.hpp"

#include <algorithm>
#include <bit>

#include "source/sql/values.hpp"
#include "text/names.hpp"
#include "text/numbers.hpp"

namespace levee::follow::mysql {
namespace {

/// The low bits of its first byte say how many more bytes it has.
std::uint64_t read_varint(Bytes& bytes) {
  const std::uint8_t first = bytes.byte();
  const auto more = static_cast<unsigned>(std::countr_one(first));
  const std::uint64_t rest = bytes.little_endian(more);
  return more == 8 ? rest : (rest << 8U | first) >> (more + 1);
}

void expect_field(Bytes& bytes, std::uint64_t id) {
  if (read_varint(bytes) != id) throw Malformed();
}

}  // namespace

GtidSet::GtidSet(std::string_view text) {
  constexpr std::size_t uuid_size = 36;
  std::string uuid;
  std::string origin;
  while (!text.empty()) {
    std::string_view item = text.substr(0, text.find_first_of(":,\n "));
    text.remove_prefix(std::min(text.size(), item.size() + 1));
    item = item.substr(0, item.find('#'));
    if (item.empty()) continue;
    if (item.size() == uuid_size && std::ranges::count(item, '-') == 4) {
      origin = uuid = text::lower(item);
    } else if (item[0] < '0' || item[0] > '9') {
      origin = uuid + ":" + text::lower(item);
    } else {
      const auto first = text::read_number<std::uint64_t>(item.substr(0, item.find('-')));
      const auto last = text::read_number<std::uint64_t>(item.substr(item.find('-') + 1));
      if (!first || !last) throw Malformed();
      ranges_.emplace(origin, std::pair(*first, *last));
    }
  }
}

bool GtidSet::contains(const Commit& commit) const {
  const auto [first, last] = ranges_.equal_range(commit.origin);
  return std::any_of(first, last, [&](const auto& range) {
    return range.second.first <= commit.number && commit.number <= range.second.second;
  });
}

std::vector<Commit> GtidSet::members() const {
  std::vector<Commit> commits;
  for (const auto& [origin, range] : ranges_) {
    for (std::uint64_t number = range.first; number <= range.second; ++number)
      commits.push_back({number, origin});
  }
  return commits;
}

std::string uuid_text(std::string_view sixteen_bytes) {
  std::string text = source::sql::to_hex(sixteen_bytes).substr(2);
  for (const std::size_t at : {8U, 13U, 18U, 23U}) text.insert(at, 1, '-');
  return text;
}

Commit read_gtid_event(Bytes body) {
  body.take(1);  // flags
  std::string origin = uuid_text(body.take(16));
  return {body.little_endian(8), std::move(origin)};
}

Commit read_tagged_gtid_event(Bytes body) {
  // A version, a size, the last field that cannot be skipped, and then numbered fields.
  for (int i = 0; i < 3; ++i) read_varint(body);
  expect_field(body, 0);
  read_varint(body);  // flags
  expect_field(body, 1);
  std::string uuid(16, '\0');
  for (char& byte : uuid) byte = static_cast<char>(read_varint(body));
  expect_field(body, 2);
  const std::uint64_t number = read_varint(body) >> 1U;  // the lowest bit is a sign
  expect_field(body, 3);
  const std::string_view tag = body.take(read_varint(body));
  return {number, uuid_text(uuid) + (tag.empty() ? "" : ":") + text::lower(tag)};
}

}  // namespace levee::follow::mysql
