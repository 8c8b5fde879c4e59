#include "engine/guards/guards.hpp"

#include <utility>

#include "engine/group/courier.hpp"
#include "engine/guards/degrade.hpp"

namespace levee::engine {

Guards::Guards(const std::string& name, const SourceOptions& options, bool gathers,
               const Surroundings& around)
    : warden(name, options, around), dispatcher(name, options, gathers, warden, around) {
  Degradable(around.group, "source", name).watch([this](Degrade order) { warden.obey(order); });
  dispatcher.take_share();
  if (Courier* const courier = around.group.courier()) {
    courier->every_round([this] {
      if (dispatcher.options().max_concurrency_total) dispatcher.take_share();
    });
  }
}

void Guards::retune(const SourceOptions& options) {
  warden.retune(options);
  dispatcher.retune(options);
}

SourceOptions without_limits(SourceOptions options) {
  return {.url = std::move(options.url),
          .follow = options.follow,
          .timeout = options.timeout,
          .replicas = std::move(options.replicas),
          .headers = std::move(options.headers),
          .ca_file = std::move(options.ca_file)};
}

}  // namespace levee::engine
