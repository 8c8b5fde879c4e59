#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "text/wire.hpp"

namespace levee::engine {

/// The ids of many keys, in little more room than their text.
struct KeyList {
  void add(std::string_view id) {
    text::put_text(bytes, id);
    ++count;
  }

  /// Each as `text::take_text` reads it.
  std::string bytes{};
  std::size_t count = 0;
};

}  // namespace levee::engine
