#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "config/config.hpp"
#include "config/environment.hpp"

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace levee;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  require(config::expand(config::escape(text)) == text);
  try {
    const config::Config config = config::Config::parse(text, "levee.toml");
    require(config.server.listen.is_local() || config.server.needs_login());
    require(config.server.admin_address().is_local() || !config.server.token().empty());
    for (const auto& [name, cache] : config.node.caches) {
      require(cache.ttl >= Duration::zero() && cache.absent_ttl >= Duration::zero());
      const std::string message = config.locate(OptionError("", {"cache", name, "ttl"})).what();
      const long line = std::stol(message.substr(message.find(':') + 1));
      require(line >= 1 && line <= std::ranges::count(text, '\n') + 1);
    }
  } catch (const OptionError& error) {
    require(std::string_view(error.what()).starts_with("levee.toml:"));
  }
  return 0;
}
