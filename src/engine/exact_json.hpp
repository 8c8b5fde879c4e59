#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

namespace levee::engine {

/// Reads JSON, keeping as strings the numbers that a double would respell, such as 1.50.
class ExactJson {
 public:
  using Json = nlohmann::json;

  static std::optional<Json> parse(std::string_view text) {
    Json root;
    ExactJson reader(root);
    if (!Json::sax_parse(text, &reader)) return std::nullopt;
    return root;
  }

  /// As in the JSON, but a string without its quotes.
  static std::string spelling_of(const Json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t number) { return add(number); }
  bool number_unsigned(Json::number_unsigned_t number) { return add(number); }
  bool number_float(double /*number*/, const std::string& text) { return add(text); }
  bool string(std::string& text) { return add(std::move(text)); }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return end_array(); }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  bool key(std::string& name) {
    next_ = &(*open_.back())[name];
    return true;
  }
  static bool binary(Json::binary_t& /*bytes*/) { return false; }
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                          const Json::exception& /*error*/) {
    return false;
  }

 private:
  explicit ExactJson(Json& root) : next_(&root) {}

  bool add(Json value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    return true;
  }
  bool open(Json empty) {
    add(std::move(empty));
    open_.push_back(next_);
    return true;
  }

  Json* next_;
  std::vector<Json*> open_;
};

}  // namespace levee::engine
