#include "engine/upkeep/state_file.hpp"

#include <stdexcept>

#include "coherence/event.hpp"

namespace levee::engine {
namespace {

constexpr std::string_view signature = "LEVEEKEYS";
constexpr char state_format = 1;
constexpr std::size_t checksum_size = 8;

}  // namespace

std::string encode_state(const KeyList& keys) {
  std::string file = std::string(signature) + state_format + keys.bytes;
  text::put_word(file, coherence::stable_hash(file));
  return file;
}

KeyList decode_state(std::string_view file) try {
  text::Bytes bytes(file);
  if (bytes.take(signature.size()) != signature) throw text::Malformed();
  const std::uint8_t format = bytes.byte();
  if (bytes.rest().size() < checksum_size) throw text::Malformed();
  KeyList keys{std::string(bytes.take(bytes.rest().size() - checksum_size))};
  if (text::take_word(bytes) != coherence::stable_hash(file.substr(0, file.size() - checksum_size)))
    throw text::Malformed();
  if (format != state_format) throw std::runtime_error("it is of a newer release of Levee");
  for (text::Bytes ids(keys.bytes); !ids.empty(); ++keys.count) text::take_text(ids);
  return keys;
} catch (const text::Malformed&) {
  throw std::runtime_error("it is damaged");
}

}  // namespace levee::engine
