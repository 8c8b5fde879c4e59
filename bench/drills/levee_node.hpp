#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "drills/instance.hpp"
#include "drills/shop.hpp"

namespace levee::bench {

enum class Way : std::uint8_t { library, server };
inline constexpr std::array ways{Way::library, Way::server};

inline std::string_view name_of(Way way) { return way == Way::library ? "library" : "server"; }

/// Lines of levee.toml, by their table.
struct Settings {
  std::string table;
  std::string cache{};
  std::string source = "follow = true";
  std::string server{};
  /// Without it the node stands alone.
  std::string redis_url{};
};

/// A node with one cache. It stops cleanly.
class LeveeNode : public Instance {
 public:
  struct Counts {
    std::size_t entries = 0;
    std::size_t source_keys = 0;
    std::size_t filter_bytes = 0;
    bool has_filter = false;
  };

  /// Returns once it takes reads.
  static std::unique_ptr<LeveeNode> start(Way way, const Shop& shop, const Settings& settings);

  virtual Counts counts() = 0;
};

}  // namespace levee::bench
