#pragma once

#include <map>
#include <string>
#include <string_view>

#include "key/pattern.hpp"

namespace levee::key {

/// Patterns by their prefixes, so that a new one is compared only with those that begin as it does.
class PatternIndex {
 public:
  struct Named {
    std::string name;
    Pattern pattern;
  };

  void add(std::string name, const Pattern& pattern);
  /// One of another name that shares a key with `pattern`, or null.
  [[nodiscard]] const Named* find_overlap(std::string_view name, const Pattern& pattern) const;

 private:
  std::multimap<std::string, Named, std::less<>> by_prefix_;
};

}  // namespace levee::key
