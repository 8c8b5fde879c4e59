#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The Redis commands that are passed through. docs/pass-through.md lists them.

namespace levee::relay {

using Words = std::span<const std::string_view>;

struct Command {
  /// Which of its arguments are keys.
  enum class Keys : std::uint8_t {
    none,
    first,
    second,
    first_two,
    all,
    all_but_first,
    all_but_last,
    every_other,
    counted,              ///< The first says how many follow.
    counted_after_first,  ///< The second does.
    first_and_counted,    ///< That, and the first is one too.
    first_and_stored,     ///< The first, and any after STORE or STOREDIST.
    streams,              ///< The first half of what follows STREAMS.
  };

  enum class Kind : std::uint8_t {
    copied,  ///< A read whose reply may be kept while its key is hot.
    read,
    write,
    blocking,
    // Over a Cluster, these are split by slot.
    gathered,
    counted,
    deleted,
    scattered,
    // These go to every shard.
    listed,
    scanned,
    sized,
    flushed,
    everywhere,
    killing,
    random,
    // These leave something on their connection.
    watch,
    unwatch,
    subscribe,
    unsubscribe,
  };

  [[nodiscard]] bool reads() const {
    return kind == Kind::copied || kind == Kind::read || kind == Kind::gathered ||
           kind == Kind::counted;
  }
  [[nodiscard]] bool writes() const {
    return kind == Kind::write || kind == Kind::blocking || kind == Kind::deleted ||
           kind == Kind::scattered;
  }
  [[nodiscard]] bool is_a_script() const {
    return kind == Kind::write && keys == Keys::counted_after_first;
  }
  [[nodiscard]] bool is_about_all_keys() const {
    return kind >= Kind::listed && kind <= Kind::random;
  }
  [[nodiscard]] bool is_about_channels() const { return kind >= Kind::subscribe; }

  Keys keys;
  Kind kind;
};

/// Null if it is not passed through. `words` begin with its name.
const Command* find_command(Words words);

/// Appends its keys. If its arguments make no sense to Redis either, those may be any of them.
void find_keys(const Command& command, Words words, std::vector<std::string_view>& keys);
bool may_block(const Command& command, Words words);

/// The patterns by which a SORT reads other keys.
std::vector<std::string_view> sort_patterns(Words words);

std::string encode(Words words);
inline std::string encode(std::initializer_list<std::string_view> words) {
  return encode(Words(words.begin(), words.size()));
}

}  // namespace levee::relay
