#include "coherence/item.hpp"

#include "text/wire.hpp"

namespace levee::coherence {
namespace {

constexpr std::uint8_t item_format = 1;
constexpr std::uint8_t mark_format = 1;
constexpr std::size_t checksum_offset = item_header_size - 8;

std::uint64_t checksum_of(std::string_view item, Subject key) {
  return stable_hash(item.substr(item_header_size),
                     stable_hash(item.substr(0, checksum_offset), key));
}

}  // namespace

std::string Item::encode(Subject key) const {
  std::string out{static_cast<char>(item_format), static_cast<char>(kind)};
  out.reserve(64 + 8 * tags.size() + value.size());
  for (const std::uint64_t word : {stamp.lineage, stamp.position, std::uint64_t{0}, fingerprint})
    text::put_word(out, word);
  for (const std::uint64_t number : {loaded, expires, std::uint64_t{tags.size()}})
    text::put_number(out, number);
  for (const Subject tag : tags) text::put_word(out, tag);
  out += value;
  std::string checksum;
  text::put_word(checksum, checksum_of(out, key));
  return out.replace(checksum_offset, checksum.size(), checksum);
}

std::optional<Item> Item::decode(std::string_view text, Subject key) {
  if (text.size() < item_header_size || text[0] != item_format) return std::nullopt;
  text::Bytes bytes(text.substr(1));
  Item item{static_cast<Kind>(bytes.byte()), {take_word(bytes), take_word(bytes)}};
  if (take_word(bytes) != checksum_of(text, key) || item.kind < Kind::lease ||
      item.kind > Kind::absent)
    return std::nullopt;
  try {
    item.fingerprint = take_word(bytes);
    item.loaded = take_number(bytes);
    item.expires = take_number(bytes);
    for (std::uint64_t count = take_number(bytes); count > 0; --count)
      item.tags.push_back(take_word(bytes));
  } catch (const text::Malformed&) {
    return std::nullopt;
  }
  item.value = bytes.rest();
  return item;
}

std::string Mark::encode(std::uint64_t lineage) const {
  std::string out(1, static_cast<char>(mark_format));
  text::put_word(out, from);
  text::put_word(out, through);
  text::put_word(out, stable_hash(out, lineage));
  return out;
}

std::optional<Mark> Mark::decode(std::string_view text, std::uint64_t lineage) {
  constexpr std::size_t size = 25;
  if (text.size() != size || text[0] != mark_format) return std::nullopt;
  text::Bytes bytes(text.substr(1));
  const Mark mark{take_word(bytes), take_word(bytes)};
  return take_word(bytes) == stable_hash(text.substr(0, size - 8), lineage) ? std::optional(mark)
                                                                            : std::nullopt;
}

std::string store_key(std::string_view cache, std::string_view id) {
  std::string key;
  key.reserve(cache.size() + 1 + id.size());
  for (const char c : cache) {
    if (c == ':' || c == '\\') key += '\\';
    key += c;
  }
  return key.append(1, ':').append(id);
}

}  // namespace levee::coherence
