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
    const auto store = shared::open(options);
    std::vector<std::string> advice = log::Log(options).advice();
    for (std::string& sentence : store->advice()) {
      if (std::ranges::count(advice, sentence) == 0) advice.push_back(std::move(sentence));
    }
    return advice;
  });
}

}  // namespace levee::engine
