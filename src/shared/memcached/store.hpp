#pragma once

#include <memory>

#include "shared/store.hpp"

namespace levee::shared {

std::unique_ptr<Store> open_memcached(const SharedOptions& options);

}  // namespace levee::shared
