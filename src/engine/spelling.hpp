#pragma once

#include <span>
#include <vector>

#include <levee/detail/loader.hpp>

#include "engine/links.hpp"

namespace levee::engine {

/// A change invalidates a key as the row spells it, so an entry under another spelling, such as
/// `042` or `ADA`, would outlive it. This marks those as not to be kept, and returns for each key
/// whether it is kept although no row spells it.
std::vector<bool> check_spellings(std::span<const Link> links, std::span<const key::Parts> keys,
                                  std::span<detail::Loaded> loaded,
                                  const source::Cancelled& cancelled);

}  // namespace levee::engine
