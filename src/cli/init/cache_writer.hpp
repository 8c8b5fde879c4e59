#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "follow/changes.hpp"
#include "source/database.hpp"

namespace levee::cli {

/// Hands out each name once, numbering those that come again.
class NameClaims {
 public:
  std::string claim(const std::string& wanted) {
    std::string name = wanted;
    for (int n = 2; !taken_.insert(name).second; ++n) name = fmt::format("{}_{}", wanted, n);
    return name;
  }

 private:
  std::set<std::string> taken_;
};

/// Writes the `[cache.NAME]` sections of one source.
class CacheWriter {
 public:
  CacheWriter(source::Database& database, std::string source)
      : database_(database), source_(std::move(source)) {}

  /// Throws OptionError, saying why the table cannot be cached.
  std::string section(const source::Table& table);

  /// What following the caches so far would watch.
  [[nodiscard]] const std::vector<follow::Watch>& watches() const { return watches_; }

 private:
  source::Database& database_;
  std::string source_;
  NameClaims names_;
  NameClaims prefixes_;
  std::vector<follow::Watch> watches_;
};

}  // namespace levee::cli
