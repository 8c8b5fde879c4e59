#pragma once

#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "engine/dependent.hpp"
#include "engine/links.hpp"

namespace levee::engine {

/// One of an engine's caches.
struct Cache {
  std::string name;
  CacheOptions options;
  Source* source = nullptr;
  /// Null for an app's loader.
  std::unique_ptr<source::Query> query{};
  /// As `LinkRequest::parts`.
  std::vector<std::string> parts{};
  /// Null if no feed bears on it.
  std::unique_ptr<Dependent> dependent{};
  std::vector<std::string> advice{};
  std::optional<std::type_index> opened_as{};
  std::unique_ptr<detail::Loader> loader{};
};

}  // namespace levee::engine
