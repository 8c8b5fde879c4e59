#include "engine/group/advice.hpp"

#include <algorithm>
#include <utility>

#include "engine/validate.hpp"
#include "log/log.hpp"
#include "shared/store.hpp"

namespace levee::engine {

std::vector<std::string> advise_on(const SharedOptions& options) {
  return within("shared", [&] {
    validate(options);
    if (options.url.empty()) return std::vector<std::string>();
    std::vector<std::string> advice = shared::open(options)->advice();
    if (!options.log.empty() && options.log != options.url)
      std::ranges::move(log::Log(options).advice(), std::back_inserter(advice));
    return advice;
  });
}

}  // namespace levee::engine
