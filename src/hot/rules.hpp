#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <levee/hot_keys.hpp>

namespace levee::hot {

using detail::Instant;

inline constexpr std::size_t longest_key = 1000;

/// What a rule asks of its keys.
struct Terms {
  bool operator==(const Terms&) const = default;

  std::uint32_t threshold = 0;
  Duration window{0};
  Duration hold{0};
};

/// Throws OptionError naming the setting at fault.
void validate(const HotRule& rule);
/// What a rule is about, as `prefix:TEXT` or `key:TEXT`. Throws OptionError.
std::string scope_of(const HotRule& rule);
/// The rest of it, as three numbers.
std::string terms_text(const HotRule& rule);

/// A node's own rules, and those that were set for the group while it ran. It has no locks.
class Rules {
 public:
  static constexpr std::size_t most = 256;

  /// Throws OptionError.
  explicit Rules(const std::vector<HotRule>& own);

  /// Takes the other's own rules, and keeps those of the group.
  void take_own(const Rules& other);
  /// Any text that is not `terms_text`'s brings the node's own rule back.
  void override_with(const std::string& scope, std::string_view terms);

  [[nodiscard]] const std::vector<HotRule>& all() const { return all_; }
  /// With a threshold of 0 if the key cannot be hot.
  [[nodiscard]] Terms terms_for(std::string_view key) const;
  /// The lowest threshold and the longest window of any key that starts so.
  [[nodiscard]] Terms loosest_under(std::string_view prefix) const;

 private:
  void merge();

  std::map<std::string, HotRule> own_;
  std::map<std::string, HotRule> overrides_;
  /// The first that matches is the one.
  std::vector<HotRule> all_;
};

}  // namespace levee::hot
