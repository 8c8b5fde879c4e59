#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "coherence/wire.hpp"

namespace levee::engine {

/// The ids of many keys, in little more room than their text.
struct KeyList {
  void add(std::string_view id) {
    coherence::put_text(bytes, id);
    ++count;
  }

  /// Each as `coherence::take_text` reads it.
  std::string bytes{};
  std::size_t count = 0;
};

}  // namespace levee::engine
