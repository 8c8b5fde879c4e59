#include "redis/slots.hpp"

#include <array>
#include <cstdint>
#include <utility>

#include "redis/replies.hpp"
#include "text/numbers.hpp"

namespace levee::redis {
namespace {

/// CRC-16/XMODEM.
constexpr auto crc_table = [] {
  std::array<std::uint16_t, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    unsigned crc = byte << 8;
    for (int bit = 0; bit < 8; ++bit) crc = (crc << 1) ^ ((crc & 0x8000) != 0 ? 0x1021 : 0);
    table[byte] = static_cast<std::uint16_t>(crc);
  }
  return table;
}();

/// A node that does not know its own address leaves it out.
std::string_view host_or(std::string_view host, std::string_view asked_host) {
  return host.empty() ? asked_host : host;
}

}  // namespace

std::size_t slot_of(std::string_view key) {
  if (const std::size_t open = key.find('{'); open != std::string_view::npos) {
    const std::size_t close = key.find('}', open);
    if (close != std::string_view::npos && close > open + 1) {
      key = key.substr(open + 1, close - open - 1);
    }
  }
  unsigned crc = 0;
  for (const char c : key) {
    crc = (crc << 8) ^ crc_table[((crc >> 8) ^ static_cast<unsigned char>(c)) & 0xFF];
  }
  return crc % slot_count;
}

std::string key_in_slots(std::size_t first, std::size_t last) {
  for (unsigned number = 0;; ++number) {
    std::string key = std::to_string(number);
    if (const std::size_t slot = slot_of(key); slot >= first && slot <= last) return key;
  }
}

std::vector<SlotRange> read_slots(const Reply& reply, std::string_view asked_host) {
  const auto endpoint_of = [&](const Reply& node) {
    return Endpoint::from(host_or(element(node, 0).text, asked_host), element(node, 1).integer);
  };
  std::vector<SlotRange> ranges;
  for (const Reply& each : reply.elements) {
    const auto first = static_cast<std::size_t>(element(each, 0).integer);
    const auto last = static_cast<std::size_t>(element(each, 1).integer);
    const auto primary = endpoint_of(element(each, 2));
    if (!primary || first > last || last >= slot_count) continue;
    SlotRange range{first, last, *primary, {}};
    for (std::size_t i = 3; i < each.elements.size(); ++i) {
      if (const auto replica = endpoint_of(each.elements[i])) range.replicas.push_back(*replica);
    }
    ranges.push_back(std::move(range));
  }
  return ranges;
}

std::optional<Redirect> read_redirect(std::string_view error, std::string_view asked_host) {
  error.remove_prefix(error.find(' ') + 1);
  const std::size_t space = error.find(' ');
  const std::size_t colon = error.rfind(':');
  if (colon == std::string_view::npos || space > colon) return std::nullopt;
  const auto slot = text::read_number<std::size_t>(error.substr(0, space));
  const auto endpoint = Endpoint::from(
      host_or(error.substr(space + 1, colon - space - 1), asked_host), error.substr(colon + 1));
  if (!slot || *slot >= slot_count || !endpoint) return std::nullopt;
  return Redirect{*slot, *endpoint};
}

}  // namespace levee::redis
