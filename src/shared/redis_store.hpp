#pragma once

#include <memory>

#include "shared/store.hpp"

namespace levee::shared {

std::unique_ptr<Store> open_redis(const SharedOptions& options);

}  // namespace levee::shared
