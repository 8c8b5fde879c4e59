#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <toml++/toml.h>
#include <levee/options.hpp>

#include "config/server.hpp"

namespace levee::config {

/// The right-hand side of one setting. Each reading expands `${NAME}`, and so accepts its value in
/// quotes too. Each throws std::invalid_argument, saying what to write and quoting nothing.
class Value {
 public:
  /// Relative paths start at `folder`.
  Value(const toml::node& node, const std::filesystem::path& folder)
      : node_(node), folder_(folder) {}

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::string password() const;
  [[nodiscard]] std::string url() const;
  [[nodiscard]] std::vector<std::string> urls() const;
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::map<std::string, std::string> headers() const;
  /// Throws OptionError naming the entry at fault.
  [[nodiscard]] std::multimap<std::string, Dependency> dependencies() const;
  [[nodiscard]] net::Address address() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] std::size_t count_from_one_to(std::size_t most) const;
  /// `0.1` or `"10%"`.
  [[nodiscard]] double share() const;
  [[nodiscard]] Duration duration() const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] Rows rows() const;
  [[nodiscard]] ReadFrom read_from() const;
  [[nodiscard]] Priority priority() const;
  [[nodiscard]] LogFormat log_format() const;
  [[nodiscard]] std::set<Right> rights() const;
  /// For a setting that `false` turns off.
  [[nodiscard]] bool is_false() const;
  [[nodiscard]] const toml::node& node() const { return node_; }
  /// Text or a whole number.
  [[nodiscard]] std::string label() const;

 private:
  /// A string, number or boolean as text. Empty for anything else.
  [[nodiscard]] std::string spelling() const;

  const toml::node& node_;
  const std::filesystem::path& folder_;
};

}  // namespace levee::config
