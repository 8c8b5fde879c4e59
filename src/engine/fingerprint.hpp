#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <levee/options.hpp>

namespace levee::engine {

/// Of all that decides a cache's values and what invalidates them. Nodes use each other's entries
/// and heartbeats only where it is the same. A name that is no source's has empty options.
std::uint64_t fingerprint_of(const std::string& name, const CacheOptions& cache,
                             const std::function<SourceOptions(const std::string&)>& source_named);

}  // namespace levee::engine
