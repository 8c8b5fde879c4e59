#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include <levee/error.hpp>
#include <levee/options.hpp>

// The ranges of settings, and the clashes within one table. Each throws OptionError naming the
// setting within that table.

namespace levee::engine {

void validate(const SourceOptions& source);
/// `source` is null if there is none of that name.
void validate_sql_cache(const CacheOptions& cache, const SourceOptions* source);
void validate_loader_cache(const CacheOptions& cache);

/// Runs `check`, and adds to its OptionError the table, such as `cache` `user`, that it is about.
template <class Check>
decltype(auto) within(const char* kind, const std::string& name, Check check) {
  try {
    return check();
  } catch (const OptionError& error) {
    std::vector<std::string> setting{kind, name};
    setting.insert(setting.end(), error.setting().begin(), error.setting().end());
    throw OptionError(std::string(kind) + " '" + name + "': " + error.what(), std::move(setting));
  }
}

}  // namespace levee::engine
