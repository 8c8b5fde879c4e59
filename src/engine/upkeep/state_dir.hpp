#pragma once

#include <filesystem>
#include <string>

#include "engine/upkeep/key_list.hpp"

namespace levee::engine {

/// A folder with a file of keys for each cache, private to its owner.
class StateDir {
 public:
  /// Makes it if need be. Throws OptionError unless it can be written.
  explicit StateDir(const std::filesystem::path& path);

  [[nodiscard]] std::filesystem::path file_of(const std::string& cache) const;
  /// Empty if there is no file. These two throw std::runtime_error.
  [[nodiscard]] KeyList read(const std::string& cache) const;
  /// A crash leaves the old file or the new one.
  void write(const std::string& cache, const KeyList& keys) const;

 private:
  std::filesystem::path path_;
};

}  // namespace levee::engine
