#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "key/pattern.hpp"

namespace levee::source::http {

/// A URL with placeholders, such as `https://api.example.com/users/{id}`.
class Address {
 public:
  /// Throws OptionError naming `setting` unless its placeholders are those of the key, and all come
  /// after the host.
  Address(std::string_view text, const key::Pattern& key, const char* setting);

  /// Throws std::invalid_argument for parts that would lead to another path.
  [[nodiscard]] std::string fill(const key::Parts& parts) const;

 private:
  std::vector<std::string> literals_;  // one before each placeholder and one after the last
  std::vector<std::size_t> parts_;
};

/// For any place in a URL.
std::string escaped(std::string_view part);

/// The scheme, host and port. Empty if `url` is not an HTTP one.
std::string origin_of(const std::string& url);

}  // namespace levee::source::http
